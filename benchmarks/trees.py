"""Time GENIE3 and GRNBoost2 beside other tree libraries on one core, and score their networks.

    uv run python benchmarks/trees.py expression.tsv reference.tsv [--regulators FILE] [--trees 200]
        [--targets 20] [--jobs genie3 ranger ...]

The table has genes in columns, and no sample names. With `--targets`, that many evenly spaced targets are
fitted and the time is scaled to all; there is then no AUPR. Times leave out imports and compilation.
`ranger` needs the R of peers/install.sh, in $PEERS; `lightgbm` and `xgboost` need their packages.
"""

import argparse
import math
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness.measure import Program
from peers.trees import fit_boosting, score_each_target
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import _criterion, _splitter, _tree

import genewire
from genewire.core.dataset import Dataset
from genewire.methods import get_method
from genewire.methods.base import Problem

RANGER_SETUP_CODE = """
x <- matrix(readBin("values", "double", file.size("values") / 8), {samples}, byrow = TRUE)
colnames(x) <- paste0("g", seq_len(ncol(x)))
regulators <- scan("regulators") + 1
targets <- scan("targets") + 1
invisible(loadNamespace("ranger"))"""


def fit_random_forest(x, y, tree_count):
    """Return the feature importances of a random forest with the settings of arboreto's GENIE3."""
    model = RandomForestRegressor(tree_count, max_features="sqrt", random_state=0)
    return model.fit(x, y).feature_importances_


def fit_with_tree_builder(x, y, tree_count):
    """Return the same importances from scikit-learn's private tree builder, which skips input validation."""
    sample_count, feature_count = x.shape
    x = np.asfortranarray(x, np.float32)
    y = y[:, None].copy()
    rng = np.random.RandomState(0)
    splitter = _splitter.BestSplitter(
        _criterion.MSE(1, sample_count), math.isqrt(feature_count), 1, 0.0, rng, None
    )
    builder = _tree.DepthFirstTreeBuilder(splitter, 2, 1, 0.0, sample_count, 0.0)
    gain = np.zeros(feature_count)
    for _ in range(tree_count):
        tree = _tree.Tree(feature_count, np.ones(1, np.intp), 1)
        bootstrap_counts = np.bincount(rng.randint(sample_count, size=sample_count), minlength=sample_count)
        builder.build(tree, x, y, bootstrap_counts.astype(float))
        gain += tree.compute_feature_importances(normalize=False)
    return gain / gain.sum()


def fit_lightgbm(x, y, tree_count):
    import lightgbm

    settings = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.632, "num_leaves": len(y)}
    settings |= {"feature_fraction_bynode": x.shape[1] ** -0.5, "min_data_in_leaf": 1, "min_data_in_bin": 1}
    model = lightgbm.train(settings | {"num_threads": 1, "verbose": -1}, lightgbm.Dataset(x, y), tree_count)
    gain = model.feature_importance("gain")
    return gain / gain.sum()


def fit_xgboost(x, y, tree_count):
    from xgboost import XGBRFRegressor

    settings = {"max_depth": 0, "subsample": 0.632, "colsample_bynode": x.shape[1] ** -0.5, "n_jobs": 1}
    model = XGBRFRegressor(n_estimators=tree_count, importance_type="total_gain", **settings)
    return model.fit(x, y).feature_importances_


def time_python_peer(compute_importances, problem, tree_count):
    values = problem.expression.values
    regulators = problem.regulators
    compute_importances(values[:, regulators], values[:, 0], 1)
    start = time.process_time()
    scores = score_each_target(
        lambda x, y: compute_importances(x, y, tree_count), values, regulators, problem.targets
    )
    return scores, time.process_time() - start


def time_genewire(name, problem, tree_count):
    method = get_method(name)
    parameters = dict.fromkeys(method.parameters, tree_count)
    method.fit(Problem(problem.expression, problem.regulators[:2], problem.targets[:1]), **parameters)
    start = time.process_time()
    return method.fit(problem, **parameters), time.process_time() - start


def time_ranger(problem, tree_count):
    values = problem.expression.values
    call = f"per_target(forest({tree_count}, threads = 1), x, regulators, targets)"
    program = Program(
        RANGER_SETUP_CODE.format(samples=len(values)), call, "writeBin(as.vector(result), 'scores')", "R"
    )
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        values.tofile(directory / "values")
        problem.regulators.tofile(directory / "regulators", " ")
        problem.targets.tofile(directory / "targets", " ")
        _, measurement = program.measure(directory)
        return np.fromfile(directory / "scores").reshape(len(problem.targets), -1).T, measurement.cpu


JOBS = {
    "genie3": partial(time_genewire, "genie3"),
    "ranger": time_ranger,
    "forest": partial(time_python_peer, fit_random_forest),
    "bare_builder": partial(time_python_peer, fit_with_tree_builder),
    "lightgbm": partial(time_python_peer, fit_lightgbm),
    "xgboost": partial(time_python_peer, fit_xgboost),
    "grnboost2": partial(time_genewire, "grnboost2"),
    "boosting": partial(time_python_peer, lambda x, y, _: fit_boosting(x, y)),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("expression", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--regulators", type=Path)
    parser.add_argument("--trees", type=int, default=1000)
    parser.add_argument("--targets", type=int)
    parser.add_argument(
        "--jobs", nargs="+", choices=JOBS, default=["genie3", "forest", "grnboost2", "boosting"]
    )
    options = parser.parse_args()

    frame = pd.read_csv(options.expression, sep="\t")
    frame = frame.loc[:, frame.std() > 0]
    genes = frame.columns
    regulator_names = options.regulators.read_text().split() if options.regulators else genes
    target_count = min(options.targets or len(genes), len(genes))
    targets = np.linspace(0, len(genes) - 1, target_count).round().astype(int)
    expression = Dataset(((frame - frame.mean()) / frame.std()).to_numpy(), tuple(genes))
    problem = Problem(expression, np.flatnonzero(genes.isin(regulator_names)), targets)

    print(f"{len(frame)} samples, {len(genes)} genes, {len(problem.regulators)} regulators")
    print("job\tCPU s\tAUPR\ttrees per target")
    for job in options.jobs:
        scores, seconds = JOBS[job](problem, options.trees)
        aupr = ""
        if len(targets) == len(genes):
            edges = pd.DataFrame(scores, genes[problem.regulators], genes).stack()
            edges = edges.rename_axis(["regulator", "target"]).reset_index(name="score")
            accuracy = genewire.score(
                edges.query("regulator != target"), options.reference, measured_only=True
            )
            aupr = f"{accuracy.directed['aupr']:.3f}"
        tree_count = scores.sum(axis=0).mean() if job in ("grnboost2", "boosting") else options.trees
        print(f"{job}\t{seconds * len(genes) / len(targets):.3g}\t{aupr}\t{tree_count:.0f}", flush=True)


if __name__ == "__main__":
    main()
