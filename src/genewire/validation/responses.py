"""The power and the false positives of the tests of responses to perturbations, on real data."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from genewire._util.arrays import Bools, Floats, Ints
from genewire.analysis.response_tests import compute_q_values
from genewire.api import analyze
from genewire.core.dataset import Dataset, generate_gene_names
from genewire.core.storage import regress_out
from genewire.inference.responses import compute_responses
from genewire.io.public.download import Downloads
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import MAX_Q, DataOptions
from genewire.validation import public_data
from genewire.validation.inputs import ValidationInputs

MIN_STRONG_T_VALUE = 10  # far beyond chance, so that such an effect counts as true
CONTROL_SAMPLE_COUNT = 2  # in the designs of single samples
# The odds with which a sample of the chosen batch is labelled, relative to other samples.
MOSTLY_ONE_BATCH_ODDS = 10
ONE_BATCH_ODDS = 100
BLOOD_CELL_GENE_COUNT = 600  # the most often detected ones


def measure_strong_responses(inputs: ValidationInputs) -> pd.DataFrame:
    """Return each effect in the THP-1 screen whose |t| exceeds MIN_STRONG_T_VALUE, and if it is selected."""
    screen = public_data.read_thp1_cells(inputs.downloads)
    t_values = public_data.compute_thp1_t_values(screen)
    effects = t_values.reset_index(names="regulator").melt(
        "regulator", var_name="target", value_name="t_value"
    )
    effects = effects[(effects.t_value.abs() > MIN_STRONG_T_VALUE) & (effects.regulator != effects.target)]
    edges = analyze(
        screen.counts.join(screen.sheet[["knockout", "batch"]]),
        perturbed="knockout",
        regulators=list(t_values.index),
        regress_out="batch",
        cores=1,
    ).edges()
    is_selected = effects.merge(edges, how="left", on=["regulator", "target"]).selected.eq(True)
    return effects.assign(selected=np.where(is_selected, "yes", "no"))


def measure_null_responses(inputs: ValidationInputs) -> pd.DataFrame:
    """Return, per design, the runs with random labels in which any q-value is significant.

    `analyze` also requires support, which can only lower these counts.
    """
    rows = []
    for design, run_test in _build_null_designs(inputs.downloads).items():
        has_selection = [run_test(np.random.default_rng(seed)).any() for seed in inputs.iterate_seeds(design)]
        rows.append((design, len(has_selection), sum(has_selection)))
    return pd.DataFrame(rows, columns=["design", "run_count", "false_positive_run_count"])


def _build_null_designs(downloads: Downloads) -> dict[str, Callable[[np.random.Generator], Bools]]:
    """Return, by design, a function that draws labels and returns which pairs are significant."""
    thp1_cells = _load_controls(public_data.read_thp1_cells(downloads), public_data.THP1_CONTROL)
    t_cells = _load_controls(public_data.read_t_cells(downloads), public_data.T_CELL_CONTROL)
    blood = public_data.read_blood_cells(downloads)
    detected_genes = np.argsort(-blood.X.getnnz(axis=0), kind="stable")[:BLOOD_CELL_GENE_COUNT]
    blood_cells = _normalize(blood[:, detected_genes].to_df()), blood.obs.cell_type.to_numpy()
    designs: dict[str, Callable[[np.random.Generator], Bools]] = {
        "THP-1 controls, 300 cells mostly of one batch": partial(
            _test_batch, *thp1_cells, 300, MOSTLY_ONE_BATCH_ODDS
        ),
        "THP-1 controls, with that batch regressed out": partial(
            _test_batch, *thp1_cells, 300, MOSTLY_ONE_BATCH_ODDS, is_declared=True
        ),
        "blood cells, 150 mostly of one type": partial(_test_batch, *blood_cells, 150, MOSTLY_ONE_BATCH_ODDS),
        "T-cell controls, 4 samples of one donor": partial(_test_batch, *t_cells, 4, ONE_BATCH_ODDS),
        "T-cell controls, 24 single samples": partial(_test_single_samples, t_cells[0], 24),
    }
    for source_name in "m3d", "precise":
        values = public_data.read_benchmark(downloads, source_name).expression.to_numpy()
        for sample_count in 20, 60:
            design = f"{source_name.upper()}, {sample_count} single samples"
            designs[design] = partial(_test_single_samples, values, sample_count)
    return designs


def _load_controls(screen: public_data.Screen, control: str) -> tuple[Floats, np.ndarray]:
    """Return the normalized values (samples × genes) and the batches of the samples labelled `control`."""
    is_control = screen.sheet.knockout == control
    counts = screen.counts[is_control].reset_index(drop=True)
    return _normalize(counts), screen.sheet.batch[is_control].to_numpy()


def _normalize(counts: pd.DataFrame) -> Floats:
    return np.asarray(load_dataset(counts, DataOptions(genes_in="columns")).to_dense().values, float)


def _test_batch(
    values: Floats,
    batches: np.ndarray,
    sample_count: int,
    batch_odds: float,
    rng: np.random.Generator,
    is_declared: bool = False,
) -> Bools:
    """Test one label on `sample_count` samples, drawn with `batch_odds` times the odds in one batch."""
    weights = np.where(batches == rng.choice(np.unique(batches)), batch_odds, 1.0)
    labels = np.zeros(len(values), int)
    labels[rng.choice(len(values), sample_count, replace=False, p=weights / weights.sum())] = 1
    return _find_significant_pairs(values, labels, batches if is_declared else None)


def _test_single_samples(values: Floats, sample_count: int, rng: np.random.Generator) -> Bools:
    """Test `sample_count` random samples: a few are controls, and each other one has its own label."""
    samples = values[rng.choice(len(values), sample_count, replace=False)]
    labels = (np.arange(1, sample_count + 1) - CONTROL_SAMPLE_COUNT).clip(0)
    labels_name_measured_genes = rng.random() < 0.5
    return _find_significant_pairs(samples, labels, gene_rng=rng if labels_name_measured_genes else None)


def _find_significant_pairs(
    values: Floats,
    labels: Ints,
    batches: np.ndarray | None = None,
    gene_rng: np.random.Generator | None = None,
) -> Bools:
    """Return which pairs of a label and a gene have a significant q-value.

    Args:
        values: Samples × genes.
        labels: Per sample: 0 for a control, or the number of its knock-out, from 1.
        batches: Per sample, to be regressed out.
        gene_rng: Draws a measured gene for each label. Without it, the labels name unmeasured genes.
    """
    values = values[:, np.ptp(values, axis=0) > 0]
    gene_count = values.shape[1]
    basis = None
    if batches is not None:
        indicators = pd.get_dummies(batches, drop_first=True).to_numpy(float)
        basis = np.linalg.qr(indicators - indicators.mean(axis=0))[0]
        values = np.asarray(regress_out(values.copy(), basis)[0])
    if gene_rng is None:
        columns = gene_count + np.arange(labels.max())
        values = np.pad(values, [(0, 0), (0, labels.max())])
    else:
        columns = gene_rng.choice(gene_count, labels.max(), replace=False)
    dataset = Dataset(values, generate_gene_names(values.shape[1]), covariates=basis)
    dataset = replace(
        dataset,
        perturbed=-np.append(0, columns + 1)[labels, None],  # decreases, in the encoding of Dataset
        left_out=dict.fromkeys(dataset.genes[gene_count:], "not measured"),
    )
    return compute_q_values(compute_responses(dataset), dataset, np.random.default_rng(0)) <= MAX_Q.default
