"""RegnANN on the CPU beside a plain JAX baseline: `python benchmarks/regnann.py`, in two minutes.

The baseline is a `jax.grad` step, vmapped over all genes, in a scan. Each side runs in a fresh
process on the same cores, from the same weights. Times include compilation but not the imports.
The baseline is timed on `--baseline-epochs` and scaled to `--epochs`, with its start counted once.
"""

import argparse
import multiprocessing
import os
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np

from genewire.core.dataset import Dataset
from genewire.methods.base import Problem
from genewire.methods.regnann.batches import initialize_weights
from genewire.methods.regnann.training import train_networks

LEARNING_RATE = 0.01
MOMENTUM = 0.1


def make_problem(gene_count, sample_count, data_seed=0, **fields):
    """Return a Problem in which all genes depend on 4 latent factors. `fields` are passed to Problem."""
    rng = np.random.default_rng(data_seed)
    factors = rng.normal(size=(sample_count, 4)) @ rng.normal(size=(4, gene_count))
    values = np.tanh((factors + rng.normal(size=factors.shape)) / 2)
    gene_indices = np.arange(gene_count)
    return Problem(
        Dataset(values, tuple(f"G{gene}" for gene in gene_indices)), gene_indices, gene_indices, **fields
    )


def fit_with_genewire(problem, epochs):
    return train_networks([problem], epochs, LEARNING_RATE, MOMENTUM)[0]


def fit_with_plain_jax(problem, epochs):
    """Return RegnANN's scores (genes × genes) from SGD with momentum, written with `jax.grad`."""

    def predict(weights, x):
        return jnp.tanh(jnp.tanh(weights[0] * x) @ weights[1])

    def update_weights(state, profile):
        (weights, velocity) = state
        (x, y) = profile
        gradient = jax.grad(lambda weights: jnp.sum((predict(weights, x) - y) ** 2) / 2)(weights)
        velocity = jax.tree.map(lambda v, g: MOMENTUM * v - LEARNING_RATE * g, velocity, gradient)
        return (jax.tree.map(jnp.add, weights, velocity), velocity), None

    def train(weights, inputs, targets):
        def run_epoch(state, _):
            return jax.lax.scan(update_weights, state, (inputs, targets))

        initial_state = weights, jax.tree.map(jnp.zeros_like, weights)
        (weights, _), _ = jax.lax.scan(run_epoch, initial_state, length=epochs)
        return predict(weights, 1.0)

    jax.config.update("jax_platforms", "cpu")
    values = problem.expression.values
    gene_indices = problem.regulators
    hidden, output = zip(*(initialize_weights(problem, gene) for gene in gene_indices), strict=True)
    output = np.array([np.delete(output[gene], gene, axis=1) for gene in gene_indices])
    targets = np.array([np.delete(values, gene, axis=1) for gene in gene_indices])
    score_rows = np.asarray(jax.jit(jax.vmap(train))((np.array(hidden), output), values.T, targets))
    return np.array([np.insert(score_rows[gene], gene, 0) for gene in gene_indices])


def measure_fit(fit, options, epochs):
    """Return the scores after `epochs`, wall and CPU seconds extrapolated to `options.epochs`, and peak
    MB.
    """
    jax.config.update("jax_enable_compilation_cache", False)
    problem = make_problem(options.genes, options.profiles, cores=options.cores, device="cpu")

    def time_fit(epochs):
        start = np.array([time.perf_counter(), time.process_time()])
        return fit(problem, epochs), [time.perf_counter(), time.process_time()] - start

    startup_seconds = time_fit(2)[1] if epochs < options.epochs else 0  # mostly compilation
    scores, seconds = time_fit(epochs)
    seconds = seconds + (seconds - startup_seconds) * (options.epochs - epochs) / max(epochs - 2, 1)
    return scores.ravel(), *seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    defaults = {"genes": 200, "profiles": 160, "epochs": 10_000, "baseline-epochs": 400, "cores": 2}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    options = parser.parse_args()
    baseline_epochs = min(options.baseline_epochs, options.epochs)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    print(", ".join(f"{value} {name}" for name, value in vars(options).items()) + f"; jax {jax.__version__}")
    print(f"{'':10}{'wall s':>9}{'CPU s':>9}{'peak MB':>9}")
    wall_times = []
    for label, fit, epochs in (
        ("tuned", fit_with_genewire, options.epochs),
        ("baseline", fit_with_plain_jax, baseline_epochs),
    ):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            scores, wall, cpu, megabytes = pool.submit(measure_fit, fit, options, epochs).result()
        note = f"  scaled from {epochs} epochs" if epochs < options.epochs else ""
        print(f"{label:10}{wall:9.1f}{cpu:9.1f}{megabytes:9.0f}{note}", flush=True)
        wall_times.append(wall)
    problem = make_problem(options.genes, options.profiles, cores=options.cores, device="cpu")
    correlation = np.corrcoef(scores, fit_with_genewire(problem, baseline_epochs).ravel())[0, 1]
    speedup = wall_times[1] / wall_times[0]
    print(
        f"{speedup:.1f} times faster; after {baseline_epochs} epochs "
        f"the scores correlate at {correlation:.6f}"
    )


if __name__ == "__main__":
    main()
