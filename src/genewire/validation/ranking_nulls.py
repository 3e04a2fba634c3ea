"""How often `rank-regulators` selects a regulator in real data whose groups do not differ."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from genewire.differential.ranking.options import RankingOptions
from genewire.differential.ranking.run import load_ranking_dataset, rank_dataset
from genewire.io.organisms import load_organism
from genewire.preprocessing.options import DataOptions
from genewire.validation import public_data
from genewire.validation.counts import drop_unexpressed_genes, thin_counts
from genewire.validation.inputs import ValidationInputs

SHALLOW_READ_FRACTION = 0.2  # which one group keeps in every second random run
REPLICATE_COUNTS = (3, 4, 6)  # per group
CELL_COUNT = 600
MIN_DETECTED_CELL_COUNT = 10


class NullRun(NamedTuple):
    """The inputs of one ranking."""

    design: str
    counts: pd.DataFrame  # samples × genes
    is_treated: np.ndarray
    replicates: np.ndarray | None


def measure_null_rankings(inputs: ValidationInputs) -> pd.DataFrame:
    """Return, per design and source of targets, the number of runs that select any regulator."""
    collectri = load_organism("human").collectri
    options = RankingOptions(control="control")
    rows = []
    for design, counts, is_treated, replicates in _iterate_null_runs(inputs):
        groups = np.where(is_treated, "treated", "control")
        data_options = DataOptions(by=groups, replicate=replicates, organism="human")
        # The data is loaded once, so the inferred regulons are those of the transcription factors.
        dataset = load_ranking_dataset(counts, data_options, options)
        without_organism = replace(data_options, organism=None)
        options_by_source = {
            "--organism": (data_options, options),
            "--network": (without_organism, replace(options, network=collectri)),
        }
        if len(counts) == CELL_COUNT:  # the other runs have too few samples to infer targets from
            options_by_source["inferred"] = without_organism, options
        for source, source_options in options_by_source.items():
            table = rank_dataset(design, dataset, *source_options, report_notes=lambda notes: None).regulators
            rows.append((design, source, table.selected.any()))
    runs = pd.DataFrame(rows, columns=["design", "targets", "has_selection"])
    by_case = runs.groupby(["design", "targets"]).has_selection
    return by_case.agg(run_count="count", false_positive_run_count="sum").reset_index()


def _iterate_null_runs(inputs: ValidationInputs) -> Iterator[NullRun]:
    """Yield up to `run_count` pairs of control guides, and as many random groups of samples and of cells."""
    counts, sheet = public_data.read_t_cells(inputs.downloads)
    counts = drop_unexpressed_genes(counts)  # no run keeps them
    controls = sheet[sheet.knockout == public_data.T_CELL_CONTROL]
    guide_pairs = list(combinations(controls.guide.unique(), 2))
    for pair in np.random.default_rng(inputs.seed).permutation(guide_pairs)[: inputs.run_count]:
        samples = controls[controls.guide.isin(pair)]
        is_treated = (samples.guide == pair[0]).to_numpy()
        yield NullRun("control guides", counts.loc[samples.index], is_treated, samples.batch.to_numpy())

    blood_cells = public_data.read_blood_cells(inputs.downloads)
    cells = blood_cells[blood_cells.obs.cell_type == "T cell"].to_df()
    for run_index, seed in enumerate(inputs.iterate_seeds("random groups")):
        rng = np.random.default_rng(seed)
        read_fraction = SHALLOW_READ_FRACTION if run_index % 2 else 1
        replicate_count = rng.choice(REPLICATE_COUNTS)
        sample_counts = counts.sample(2 * replicate_count, random_state=rng)
        is_treated = np.arange(len(sample_counts)) < replicate_count
        yield _thin_treated(NullRun("random samples", sample_counts, is_treated, None), read_fraction, rng)

        cell_counts = cells.sample(CELL_COUNT, random_state=rng)
        cell_counts = cell_counts.loc[:, (cell_counts > 0).sum() >= MIN_DETECTED_CELL_COUNT]
        donors = np.arange(CELL_COUNT) % (2 * replicate_count)
        run = NullRun("random cells", cell_counts, donors < replicate_count, donors)
        yield _thin_treated(run, read_fraction, rng)


def _thin_treated(run: NullRun, read_fraction: float, rng: np.random.Generator) -> NullRun:
    """Return `run` in which the treated samples keep `read_fraction` of their reads."""
    rates = np.where(run.is_treated, read_fraction, 1)
    thinned = thin_counts(sparse.csr_matrix(run.counts.to_numpy()), rates, rng)
    return run._replace(
        design=f"{run.design}, {'equal' if read_fraction == 1 else 'unequal'} depth",
        counts=pd.DataFrame(thinned.toarray(), run.counts.index, run.counts.columns),
    )
