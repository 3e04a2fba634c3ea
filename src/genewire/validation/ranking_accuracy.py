"""How high `rank-regulators --organism` ranks the regulators that are known to have changed."""

from typing import Any

import numpy as np
import pandas as pd

from genewire.api import rank_regulators
from genewire.differential.scoring import accuracy, model
from genewire.differential.scoring.enrichment import MIN_TARGET_COUNT
from genewire.io.organisms import load_organism
from genewire.io.public.convert import MIN_MEAN_COUNT
from genewire.validation import public_data
from genewire.validation.counts import drop_unexpressed_genes
from genewire.validation.inputs import ValidationInputs

PSEUDOCOUNT = 5  # damps the noise of low counts in log fold changes
PRIOR_VARIANCE_WEIGHT = 2  # of a gene's mean variance over all knock-outs, against 1 for a knock-out's own
KNOCKED_OUT_FACTORS = ("IRF1", "RELA")  # the T-cell knock-outs with the best-known targets
LINEAGE_FACTORS = {  # model-labelled
    "B cell": ["PAX5", "EBF1", "SPIB", "POU2AF1"],
    "CD14+": ["SPI1", "CEBPB", "CEBPD", "MAFB"],
    "NK cell": ["TBX21", "EOMES"],
    "T cell": ["LEF1", "TCF7"],
    "CD34+": ["GATA2", "MYB"],
}


def measure_signature_ranks(inputs: ValidationInputs) -> pd.DataFrame:
    """Return `evaluate_rankings` for ChEA3's signatures, which have human symbols."""
    return accuracy.evaluate_rankings(load_organism("human"))


def measure_screen_ranks(inputs: ValidationInputs) -> pd.DataFrame:
    """Return the columns of `compare_rankings` for three knock-out screens, without the factors' own genes.

    genewire's row of a screen with signs also counts the factors that get a `direction`, and those for which
    it is down.
    """
    downloads = inputs.downloads
    t_cell_values = _compute_t_cell_t_values(public_data.read_t_cells(downloads))
    thp1_values = public_data.compute_thp1_t_values(public_data.read_thp1_cells(downloads))
    responses = public_data.read_stem_cell_responses(downloads).T
    mouse_genes = responses.columns.union(model.list_known_genes(load_organism("mouse"), None))
    gene_lists = responses.reindex(columns=mouse_genes, fill_value=False).astype(float)
    tables = {
        ("T cells", "yes"): _compare_on_screen(t_cell_values, "human", is_signed=True),
        ("THP-1 cells", "no"): _compare_on_screen(thp1_values, "human", is_signed=True),
        ("stem cells", "no"): _compare_on_screen(gene_lists, "mouse", is_signed=False),
    }
    return pd.concat(tables, names=["data", "tuned"]).reset_index(level=["data", "tuned"])


def measure_expected_ranks(inputs: ValidationInputs) -> pd.DataFrame:
    """Return the rank of knocked-out factors and of lineage factors, from raw counts.

    Each knock-out is compared with all control guides together, and with each of them alone.
    """
    counts, sheet = public_data.read_t_cells(inputs.downloads)
    counts = drop_unexpressed_genes(counts)  # no run keeps them
    is_control = sheet.knockout == public_data.T_CELL_CONTROL
    control_masks = {"all control guides": is_control}
    control_masks |= {guide: sheet.guide == guide for guide in sorted(set(sheet.guide[is_control]))}
    rows = []
    for regulator in KNOCKED_OUT_FACTORS:
        for versus, control_mask in control_masks.items():
            samples = sheet[control_mask | (sheet.knockout == regulator)]
            table = rank_regulators(
                counts.loc[samples.index],
                samples.knockout,
                control=public_data.T_CELL_CONTROL,
                replicate=samples.batch,
                organism="human",
            ).regulators()
            rows.append(_find_rank(table, regulator, regulator, versus))
    cells = public_data.read_blood_cells(inputs.downloads)
    table = rank_regulators(cells, "cell_type", organism="human").regulators()
    rows += [
        _find_rank(table, cell_type, regulator, "other cell types")
        for cell_type, regulators in LINEAGE_FACTORS.items()
        for regulator in regulators
    ]
    return pd.DataFrame(rows).astype({"rank": "Int64"})


def _find_rank(table: pd.DataFrame, group: str, regulator: str, versus: str) -> dict[str, Any]:
    """Return the row of `regulator` in `group`. Its rank and q-value are NaN if `table` lacks them."""
    row = table[table.group == group].set_index("regulator").reindex([regulator]).iloc[0]
    return {
        "group": group,
        "regulator": regulator,
        "versus": versus,
        "rank": row["rank"],
        "q_value": row.q_value,
    }


def _compute_t_cell_t_values(screen: public_data.Screen) -> pd.DataFrame:
    """Return moderated t values (knock-outs × genes) against the controls of the same donor."""
    counts = screen.counts.loc[:, screen.counts.mean() >= MIN_MEAN_COUNT]
    log_counts = counts.add(0.5).apply(np.log)
    size_factors = np.exp((log_counts - log_counts.mean()).median(axis=1))
    values = pd.DataFrame(np.log2(counts.div(size_factors, axis=0) + PSEUDOCOUNT))
    is_control = screen.sheet.knockout == public_data.T_CELL_CONTROL
    control_means = values[is_control].groupby(screen.sheet.batch).mean()
    changes = values - control_means.loc[screen.sheet.batch].to_numpy()
    by_knockout = changes[~is_control].groupby(screen.sheet.knockout)
    variances = by_knockout.var()
    variances = (variances + PRIOR_VARIANCE_WEIGHT * variances.mean()) / (1 + PRIOR_VARIANCE_WEIGHT)
    return by_knockout.mean() / variances.div(by_knockout.size(), axis=0) ** 0.5


def _compare_on_screen(statistics: pd.DataFrame, organism_name: str, is_signed: bool) -> pd.DataFrame:
    """Return `compare_rankings` for `statistics` (perturbed regulators × genes)."""
    organism = load_organism(organism_name)
    candidates = pd.Index(model.build_regulator_model(None, organism).regulators)
    statistics = statistics[statistics.index.isin(candidates)]
    statistics = statistics.mask(statistics.index.to_numpy()[:, None] == statistics.columns.to_numpy(), 0)
    statistics = statistics[(statistics != 0).sum(axis=1) >= MIN_TARGET_COUNT]
    sources_by_ranking: dict[str, dict[str, Any]] = {
        "genewire": {"organism": organism},
        "genewire, commercial use": {"organism": load_organism(organism_name, commercial_use=True)},
        accuracy.BASELINE_RANKING: {"network": organism.collectri},
    }
    scores = {}
    effects = {}
    for ranking, sources in sources_by_ranking.items():
        regulator_model = model.build_regulator_model(statistics.columns.tolist(), **sources)
        result = regulator_model.score_signatures(statistics.to_numpy(), is_signed)
        values = regulator_model.scale_by_effects(*result) if is_signed else result.score
        scores[ranking] = pd.DataFrame(values, columns=regulator_model.regulators)
        effects[ranking] = pd.DataFrame(result.effect, columns=regulator_model.regulators)
    scores["degree control"] = pd.DataFrame([organism.collectri.regulator.value_counts()] * len(statistics))
    table = accuracy.compare_rankings(
        {name: frame.reindex(columns=candidates, fill_value=0).to_numpy() for name, frame in scores.items()},
        candidates.get_indexer(statistics.index),
    )
    if not is_signed:
        return table
    true_effects = effects["genewire"].reindex(columns=statistics.index).to_numpy().diagonal()
    directed_effects = true_effects[np.abs(true_effects) >= model.MIN_DIRECTED_EFFECT]
    counts = {"directed_count": [len(directed_effects)], "down_count": [np.sum(directed_effects < 0)]}
    return table.join(pd.DataFrame(counts, dtype="Int64"))
