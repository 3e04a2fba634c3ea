"""How often each regulator's top targets respond to its knock-down in an independent experiment."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from genewire.core import storage
from genewire.core.dataset import Dataset
from genewire.inference.network import Network
from genewire.inference.public_evidence import collect_evidence, compute_dispersions
from genewire.inference.run import Inference
from genewire.io.organisms import Organism, load_organism
from genewire.io.public.convert import MIN_MEAN_COUNT
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions
from genewire.stats.bootstrap import compute_sum_ratios
from genewire.validation import public_data
from genewire.validation.inputs import ValidationInputs

TOP_TARGET_COUNT = 50
MIN_RESPONSE_COUNT = 20  # a knock-down with fewer responding genes is left out
# A gene responds to a T-cell knock-out if it passes both limits.
MAX_Q_VALUE = 0.05
MIN_LOG2_FOLD_CHANGE = 0.5
MAIN_RANKING = "--organism"
MISMATCH_CONTROL = "control: other regulators' knock-downs"
TIE_BREAKER_SCALE = 1e-6  # below any difference between two sums of library weights


def measure_target_responses(inputs: ValidationInputs) -> pd.DataFrame:
    """Return, per data set and ranking, the enrichment of responding genes among the top targets.

    `enrichment` is the mean over regulators, and `ratio` is that of MAIN_RANKING divided by it, with a 95%
    interval from resampling the regulators.
    """
    downloads = inputs.downloads
    screen = public_data.read_t_cells(downloads)
    counts = screen.counts.loc[:, screen.counts.mean() >= MIN_MEAN_COUNT]
    control_counts = counts[screen.sheet.knockout == public_data.T_CELL_CONTROL]
    human_responses = find_responses(counts, screen.sheet)
    mouse_responses = public_data.read_stem_cell_responses(downloads)

    def compare_in_mouse(expression: pd.DataFrame) -> pd.DataFrame:
        responses = mouse_responses.reindex(expression.columns, fill_value=False)
        return _compare_rankings(expression, responses, "mouse")

    stem_cells = pd.read_table(downloads.get("mesc_knockdown/semrau_log2.tsv.gz"), index_col=0).T
    beeline_cells = public_data.read_benchmark(downloads, "mesc_string").expression
    blood_cells = public_data.read_blood_cells(downloads)
    tables = {
        ("stem cells", "yes"): compare_in_mouse(stem_cells),
        ("blood cells", "yes"): _compare_rankings(blood_cells, human_responses, "human"),
        ("24 T-cell samples", "yes"): _compare_rankings(control_counts, human_responses, "human"),
        ("500 genes of stem cells", "no"): compare_in_mouse(beeline_cells.rename(columns=str.capitalize)),
    }
    return pd.concat(tables, names=["data", "tuned"]).reset_index(level=["data", "tuned"])


def find_responses(counts: pd.DataFrame, sheet: pd.DataFrame) -> pd.DataFrame:
    """Return whether each gene responds to each knock-out (genes × knock-outs) of the T-cell screen.

    The test is a t-test in a linear model of the log `counts` (samples × genes) with donor effects. It uses
    none of genewire's own statistics, so that it can judge them.
    """
    logs = pd.DataFrame(np.log2(1 + counts))
    logs = logs.sub((logs - logs.mean()).median(axis=1), axis=0)
    knockouts = pd.get_dummies(sheet.knockout).drop(columns=public_data.T_CELL_CONTROL)
    design = np.hstack([knockouts, pd.get_dummies(sheet.batch)]).astype(float)
    coefficients, sums_of_squares, rank, _ = np.linalg.lstsq(design, logs.to_numpy())
    degrees_of_freedom = len(design) - rank
    variances = np.outer(np.diag(np.linalg.inv(design.T @ design)), sums_of_squares / degrees_of_freedom)
    p_values = 2 * stats.t.sf(np.abs(coefficients) / np.sqrt(variances), degrees_of_freedom)
    is_significant = stats.false_discovery_control(p_values, axis=1) <= MAX_Q_VALUE
    is_response = is_significant & (np.abs(coefficients) >= MIN_LOG2_FOLD_CHANGE)
    return pd.DataFrame(is_response[: knockouts.shape[1]].T, counts.columns, knockouts.columns)


def compute_enrichments(scores: pd.DataFrame, responses: pd.DataFrame) -> pd.DataFrame:
    """Return how many times more often each regulator's top targets respond than all genes do.

    Args:
        scores: Regulators × genes.
        responses: Whether each gene responds to each knock-down, as genes × knock-downs.

    Returns:
        A row per regulator, with the `enrichment` and `responding_fraction` in its own knock-down, and the
        `mismatched_enrichment`: the mean over the other knock-downs.
    """
    rows = []
    for regulator, row in scores[responses.index].iterrows():
        top_targets = row[row.index != regulator].nlargest(TOP_TARGET_COUNT).index
        fractions = responses.loc[top_targets].mean()
        enrichments = fractions / responses.mean()
        is_same_regulator = responses.columns == regulator
        rows.append(
            (
                enrichments[is_same_regulator].item(),
                fractions[is_same_regulator].item(),
                enrichments[~is_same_regulator].mean(),
            )
        )
    return pd.DataFrame(rows, scores.index, ["enrichment", "responding_fraction", "mismatched_enrichment"])


def _compare_rankings(expression: Any, responses: pd.DataFrame, organism_name: str) -> pd.DataFrame:
    """Return the rows of `measure_target_responses` for one data set."""
    organism = load_organism(organism_name)
    dataset = load_dataset(expression, DataOptions(organism=organism_name, prior=organism.collectri))
    responses = responses[responses.index.isin(dataset.genes)]
    responses = responses.loc[:, responses.sum() >= MIN_RESPONSE_COUNT]
    tested_regulators = responses.columns.intersection(list(organism.transcription_factors))
    results = {
        name: compute_enrichments(scores[scores.index.isin(tested_regulators)], responses)
        for name, scores in _compute_rankings(dataset, organism).items()
    }
    results[MISMATCH_CONTROL] = results[MAIN_RANKING].mismatched_enrichment.to_frame("enrichment")
    enrichments = pd.DataFrame({name: result.enrichment for name, result in results.items()})
    table = pd.DataFrame(
        {"ranking": name, "regulator_count": len(result), **result.mean().to_dict()}
        for name, result in results.items()
    )
    rng = np.random.default_rng(0)
    ratios = compute_sum_ratios(enrichments[[MAIN_RANKING]].to_numpy(), enrichments.to_numpy(), rng)
    return table.drop(columns="mismatched_enrichment").assign(**ratios)


def _compute_rankings(dataset: Dataset, organism: Organism) -> dict[str, pd.DataFrame]:
    """Return the scores (regulators × genes) of each way to run weave, and of the controls."""
    inference = Inference.from_settings("weave", {}, cores=1)
    [weave_scores] = inference.fit([(dataset, inference.seed)])
    weave = Network.from_scores(inference, dataset, weave_scores)
    datasets = {
        MAIN_RANKING: replace(dataset, prior=None),
        "with --commercial-use": replace(dataset, prior=None, commercial_use=True),
        "CollecTRI as --prior instead": replace(dataset, organism=None),
        "weave alone": replace(dataset, prior=None, organism=None),
    }
    library_scores, _ = collect_evidence(organism, dataset.genes, weave.regulators)
    tie_breakers = TIE_BREAKER_SCALE * np.random.default_rng(0).random(len(dataset.genes))
    controls = {
        "libraries alone": library_scores.toarray() + tie_breakers,
        "control: highest variance": storage.compute_column_variances(dataset.values),
        "control: highest variance for the mean": compute_dispersions(dataset),
    }
    regulators = pd.Index(dataset.genes)[weave.regulators]
    return {name: weave.apply_prior(inference, variant).scores for name, variant in datasets.items()} | {
        name: pd.DataFrame(np.broadcast_to(values, weave.matrix.shape), regulators, dataset.genes)
        for name, values in controls.items()
    }
