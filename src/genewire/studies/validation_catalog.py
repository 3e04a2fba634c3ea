"""The measurements that a study of the kind `validation` can name. Their code is in `genewire.validation`."""

from typing import NamedTuple

from genewire.io.public.catalog import SOURCES, YEAST_DELETION_FILES
from genewire.studies.registry import FunctionReference


class Measurement(NamedTuple):
    """A function from `ValidationInputs` to a table, and what the planner needs to know about it."""

    function: FunctionReference
    title: str
    caption: str
    cpu_seconds: float  # in total, or per run if `is_repeated`
    is_repeated: bool = False  # whether it takes a number of random runs
    downloads: tuple[str, ...] = ()  # as named in resources/downloads.tsv
    organisms: tuple[str, ...] = ()
    table_kind: str = "validation"  # a key of `registry.TABLES`


def _locate_function(module: str, name: str) -> FunctionReference:
    return FunctionReference(f"genewire.validation.{module}", name)


_T_CELLS = "tcell/counts.csv"
_THP1_CELLS = "human/papalexi.rda"
_BLOOD_CELLS = "human/pbmc_facs.RData"
_STEM_CELL_RESPONSES = "mesc_knockdown/mESC_KDUnion.txt"
_ECOLI = (*SOURCES["m3d"].files, *SOURCES["precise"].files)
_RANK_CAPTION = (
    "The columns give the fraction of signatures whose factor ranks first and in the top 10, and the mean of "
    "1 / rank. The ratio divides that mean by that of ULM, the univariate linear model of decoupler, with a "
    "95% interval over factors. The degree control ranks regulators by their number of targets."
)

MEASUREMENTS = {
    "signature_ranks": Measurement(
        _locate_function("ranking_accuracy", "measure_signature_ranks"),
        "Which regulator was perturbed?",
        "Each signature holds the genes that moved when one transcription factor was perturbed (from ChEA3, "
        "Keenan et al. 2019), without that factor's own gene. genewire is judged on regulators and studies "
        f"that were left out of its fit. {_RANK_CAPTION}",
        cpu_seconds=30,
        organisms=("human",),
        table_kind="regulators",
    ),
    "screen_ranks": Measurement(
        _locate_function("ranking_accuracy", "measure_screen_ranks"),
        "Which regulator was knocked out in a screen?",
        "The screens are those of Freimer et al. 2022, Papalexi et al. 2021 and McCalla et al. 2023, without "
        f"each factor's own gene. {_RANK_CAPTION}",
        cpu_seconds=10,
        downloads=(_T_CELLS, _THP1_CELLS, _STEM_CELL_RESPONSES),
        organisms=("human", "mouse"),
    ),
    "expected_ranks": Measurement(
        _locate_function("ranking_accuracy", "measure_expected_ranks"),
        "Ranks of expected regulators",
        "Two knock-outs in T cells of three donors, and model-labelled lineage factors of sorted blood "
        "cells. genewire was tuned on these data.",
        cpu_seconds=40,
        downloads=(_T_CELLS, _BLOOD_CELLS),
        organisms=("human",),
    ),
    "target_responses": Measurement(
        _locate_function("targets", "measure_target_responses"),
        "Do the top targets respond to knock-downs?",
        "The enrichment says how many times more often a regulator's top 50 targets respond to its "
        "knock-down than a random gene does. The ratio divides that of --organism by it, with a 95% interval "
        "over regulators.",
        cpu_seconds=65,
        downloads=(
            _T_CELLS,
            _BLOOD_CELLS,
            *SOURCES["semrau_knockdowns"].files,
            *SOURCES["mesc_string"].files,
        ),
        organisms=("human", "mouse"),
    ),
    "expected_activities": Measurement(
        _locate_function("activity", "measure_expected_activities"),
        "Activities of expected regulators",
        "A deleted yeast regulator is correct if it is the least active one of its sample, and a "
        "model-labelled lineage factor if it is most active in its own cell type. ULM is the univariate "
        "linear model of decoupler. genewire was tuned on these data.",
        cpu_seconds=10,
        downloads=(*YEAST_DELETION_FILES, "yeast/gold_standard.tsv", _BLOOD_CELLS),
        organisms=("human",),
    ),
    "strong_responses": Measurement(
        _locate_function("responses", "measure_strong_responses"),
        "Are the strongest effects of a screen selected?",
        "The rows are the effects in THP-1 cells (Papalexi et al. 2021) whose Welch's t value exceeds 10 in "
        "size. genewire was tuned on these data.",
        cpu_seconds=40,
        downloads=(_THP1_CELLS,),
    ),
    "confirmed_edges": Measurement(
        _locate_function("edge_selection", "measure_confirmed_edges"),
        "Selected edges against public references",
        "Precision is the fraction of weave's selected candidate pairs that the reference lists, and recall "
        "the fraction of its edges that are selected. genewire was tuned on these data.",
        cpu_seconds=60,
        downloads=_ECOLI,
    ),
    "null_edges": Measurement(
        _locate_function("edge_selection", "measure_null_edges"),
        "Selected edges among independent genes",
        "No gene regulates another, but each design has an artefact of real data. weave runs on five sizes "
        "of data, and the other methods on one.",
        cpu_seconds=20,
        is_repeated=True,
    ),
    "planted_edges": Measurement(
        _locate_function("edge_selection", "measure_planted_edges"),
        "Selected edges with planted links",
        "In 60 samples with an artefact of real data, 15 of 100 genes follow another gene. Values are means "
        "over runs.",
        cpu_seconds=35,
        is_repeated=True,
    ),
    "selection_cuts": Measurement(
        _locate_function("edge_selection", "measure_selection_cuts"),
        "The selection against the best cut",
        "The mean MCC of weave's selected pairs, and of the cut on its scores that is best in hindsight.",
        cpu_seconds=25,
        is_repeated=True,
    ),
    "cell_edges": Measurement(
        _locate_function("cell_selection", "measure_cell_edges"),
        "Selected edges within clusters of cells",
        "8,000 simulated cells of 1,000 genes. The recall and false discovery rate are from one further run, "
        "in which 20 regulators each act on 10 targets.",
        cpu_seconds=45,
        is_repeated=True,
    ),
    "edge_drivers": Measurement(
        _locate_function("drivers", "measure_edge_drivers"),
        "Edges that rest on samples or groups",
        "The fraction of 1,000 simulated pairs of genes that are attributed to a few samples or to groups.",
        cpu_seconds=5,
    ),
    "null_rankings": Measurement(
        _locate_function("ranking_nulls", "measure_null_rankings"),
        "Selected regulators without a true difference",
        "Pairs of control guides in T cells, and random groups of T-cell samples and of single T cells. At "
        "unequal depth, one group keeps a fifth of its reads.",
        cpu_seconds=3,
        is_repeated=True,
        downloads=(_T_CELLS, _BLOOD_CELLS),
        organisms=("human",),
    ),
    "null_responses": Measurement(
        _locate_function("responses", "measure_null_responses"),
        "Responses to knock-outs that did not happen",
        "Real samples get random labels. A run is a false positive if any q-value is at most 0.05.",
        cpu_seconds=1,
        is_repeated=True,
        downloads=(_T_CELLS, _THP1_CELLS, _BLOOD_CELLS, *_ECOLI),
        organisms=("human",),
    ),
    "simulated_contrasts": Measurement(
        _locate_function("contrasts", "measure_simulated_contrasts"),
        "Contrasts of simulated groups",
        "The groups share one network. In a fifth as many further runs, one regulator is inactive in one "
        "group; these give the recall and the numbers of selected and false edges.",
        cpu_seconds=14,
        is_repeated=True,
    ),
    "null_contrasts": Measurement(
        _locate_function("contrasts", "measure_null_contrasts"),
        "Contrasts of random groups of studies",
        "Whole studies of a compendium are assigned to two random groups, and are not declared.",
        cpu_seconds=1,
        is_repeated=True,
        downloads=(*_ECOLI, *SOURCES["yeast_stress"].files),
    ),
    "depth_effects": Measurement(
        _locate_function("activity", "measure_depth_effects"),
        "Activities at unequal depth",
        "A random half of the samples keeps a fraction of its reads. The last columns count the regulators "
        "whose activity then differs between the halves, at a q-value of 0.05.",
        cpu_seconds=30,
        downloads=(_T_CELLS, _BLOOD_CELLS),
        organisms=("human",),
    ),
}
