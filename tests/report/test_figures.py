"""The positions of markers and of the baseline in the figure of a sweep."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from genewire.studies.figures import sweep
from genewire.studies.study import Study
from genewire.studies.tables.scorecard import SCORECARD_KEYS

METHODS = ["regnann", "aracne", "clr", "keller"]
GENE_COUNTS = [20, 35, 50]


@pytest.fixture(scope="module")
def sweep_figure():
    metrics = pd.DataFrame(
        {"genes": genes, "level": genes, "setting": str(genes), "method": method, "line": method}
        | {"replicate": replicate, "metric": metric, "value": value}
        for genes in GENE_COUNTS
        for method in METHODS
        for replicate in (1, 2)
        for metric, value in {"mcc": 0.2 + replicate / 100, "aupr": 0.3, "true_edges": genes - 1}.items()
    ).assign(
        topology="barabasi", simulator="slc", panel="slc", reading_of="slc", profiles=9, normalization="none"
    )
    published = pd.DataFrame(columns=["figure", *SCORECARD_KEYS, "mcc", "two_sd"])
    study = Study("", methods=[(name, name) for name in METHODS])
    figure, table = sweep.draw_sweep_figure(study, metrics, published, "genes")
    figure.draw_without_rendering()
    return figure.axes, table


def test_marker_positions_and_axis_limits(sweep_figure):
    axes = sweep_figure[0][0]
    for bars in axes.containers[::2]:
        line = bars.lines[0]
        plotted_coordinates = (line.get_transform() - axes.transData).transform(line.get_xydata())
        assert plotted_coordinates[:, 0] == pytest.approx(GENE_COUNTS, abs=0.5)
    assert 0.22 < axes.get_ylim()[1] < 0.25


def test_baseline_matches_mean_aupr_of_random_rankings(sweep_figure):
    [line] = [line for line in sweep_figure[0][1].lines if line.get_linestyle() == ":"]
    truth = np.arange(190) < 19
    rng = np.random.default_rng(0)
    random_aupr = np.mean([average_precision_score(truth, rng.random(190)) for _ in range(300)])
    assert line.get_ydata()[0] == pytest.approx(random_aupr, abs=0.006)
