"""Constants and helper functions that several test modules share."""

import os
import tracemalloc
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from genewire.cli import main
from genewire.core.dataset import Dataset, Timeline, generate_gene_names
from genewire.methods import configure_method
from genewire.methods.base import Problem
from genewire.pipeline.plan.build import build_plan, load_config
from genewire.pipeline.plan.config import merge_configs

ROOT = Path(__file__).parent.parent
REFERENCE_DIRECTORY = ROOT / "tests" / "reference"
PUBLIC_DATA_DIRECTORY = Path(os.environ.get("GENEWIRE_TEST_DATA", ROOT / "downloads"))
needs_public_data = pytest.mark.skipif(
    "GENEWIRE_TEST_DATA" not in os.environ, reason="GENEWIRE_TEST_DATA names no directory of the public files"
)


def make_problem(values, timeline=None, **fields):
    """Return a Problem over all genes of a samples × genes array. `fields` override its fields."""
    values = np.asarray(values, dtype=float)
    all_gene_indices = np.arange(values.shape[1])
    expression = Dataset(values, generate_gene_names(len(all_gene_indices)), timeline)
    return Problem(expression, **{"regulators": all_gene_indices, "targets": all_gene_indices, **fields})


def make_timeline(time_point_count):
    """Return the Timeline of one series with the times 0, 1, 2 and so on."""
    return Timeline(np.arange(time_point_count, dtype=float), np.zeros(time_point_count, dtype=int))


def measure_peak_bytes(function):
    """Call `function`, and return the peak size of the memory that it allocated."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def fit_raw_scores(name, problem, **parameters):
    """Return the scores of the method `name`, with default parameters and no normalisation."""
    method, parameters = configure_method(name, parameters)
    return method.fit(problem, **parameters)


def make_plan(*changes):
    """Return the plan of the default config, with each mapping of `changes` merged over it in turn."""
    return build_plan(load_config(reduce(merge_configs, changes, {})))


def invoke_cli(*arguments, exit_code=0):
    """Run a `genewire` command in this process, assert its `exit_code`, and return click's result."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result
