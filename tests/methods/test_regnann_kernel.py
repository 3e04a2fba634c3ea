"""The GPU kernel without a GPU: interpreted, and lowered for CUDA."""

from types import SimpleNamespace

import jax
import numpy as np
import pytest
from helpers import make_problem
from jax._src.pallas.mosaic_gpu.interpret.params import InterpretGPUParams

from genewire.methods.regnann import kernel, scan, training
from genewire.methods.regnann.batches import assemble_batch, split_into_batches
from genewire.methods.regnann.shapes import THREAD_GRIDS, choose_thread_grid
from genewire.methods.regnann.training import choose_strategy, train_networks

GRIDS = [grid for grid, _ in THREAD_GRIDS]


def make_two_problems(gene_count, **fields):
    values = np.random.default_rng(0).uniform(-1, 1, (2, 5, gene_count))
    return [make_problem(replicate, device="cpu", **fields) for replicate in values]


@pytest.mark.parametrize("grid", [GRIDS[0], GRIDS[-2]])
def test_interpreted_kernel_matches_cpu(grid, monkeypatch):
    if jax.__version_info__ < (0, 11):  # its interpreter does not support register layouts
        monkeypatch.setattr(kernel, "_load_registers", lambda reference, layout: reference[...])
        monkeypatch.setattr(kernel.plgpu, "layout_cast", lambda array, layout: array)
    problems = make_two_problems(9, regulators=np.array([0, 4, 8]))
    interpreted_scores = train_networks(
        problems, 3, 0.3, 0.4, kernel.build_strategy(9, grid, InterpretGPUParams())
    )
    np.testing.assert_allclose(interpreted_scores, train_networks(problems, 3, 0.3, 0.4), atol=1e-6)


@pytest.mark.parametrize("grid", GRIDS)
def test_kernel_lowers_for_cuda(grid):
    gene_count = next(gene_count for gene_count in range(3, 1000) if choose_thread_grid(gene_count) == grid)
    problems = make_two_problems(gene_count, regulators=np.arange(3))
    strategy = kernel.build_strategy(gene_count, grid)
    state, data = assemble_batch(
        problems, split_into_batches(problems, strategy)[0], strategy.shape, 0.01, 0.1
    )
    traced = jax.jit(strategy.advance).trace(state, data, np.int32(0), 5)
    assert "mosaic_gpu" in traced.lower(lowering_platforms=("cuda",)).as_text()


@pytest.mark.parametrize(
    ("gene_count", "capability", "name"),
    [(200, "9.0", "persistent kernel"), (2000, "9.0", "vmapped scan"), (200, "8.0", "vmapped scan")],
)
def test_kernel_is_default_for_supported_size_and_architecture(gene_count, capability, name):
    assert (
        choose_strategy(gene_count, SimpleNamespace(platform="gpu", compute_capability=capability)).name
        == name
    )


@pytest.mark.parametrize("stage", ["build_strategy", "_advance"])
def test_kernel_failure_falls_back_to_scan(stage, monkeypatch, caplog):
    problems = make_two_problems(6)
    expected = train_networks(problems, 2, 0.01, 0.1, scan.build_strategy(6))

    def raise_type_error(*arguments, **options):
        raise TypeError("unexpected keyword argument 'out_type'")

    monkeypatch.setattr(training, "_supports_kernel", lambda gene_count, device: True)
    monkeypatch.setattr(
        training, "choose_strategy", lambda gene_count, device: kernel.build_strategy(gene_count, GRIDS[0])
    )
    monkeypatch.setattr(kernel, stage, raise_type_error)
    np.testing.assert_array_equal(train_networks(problems, 2, 0.01, 0.1), expected)
    [warning] = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert "GPU kernel failed" in warning and "out_type" in warning and "scan" in warning
