"""Every GPU check and timing of RegnANN, in under three minutes: `python benchmarks/gpu.py`.

Needs only genewire's library, numpy and JAX with CUDA. Exits with 1 if a check fails.
"""

import dataclasses
import logging
import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import jax
import numpy as np
import regnann

from genewire._util.errors import GenewireError
from genewire.core.dataset import Size
from genewire.methods import configure_method
from genewire.methods.devices import choose_gpu
from genewire.methods.regnann import scan
from genewire.methods.regnann.shapes import (
    choose_thread_grid,
    estimate_batch_gpu_seconds,
    estimate_sgd_gpu_seconds,
)
from genewire.methods.regnann.training import choose_strategy, train_networks

EPOCHS = 10_000
CORE_COUNT = len(os.sched_getaffinity(0))
failures = []


def make_problem(gene_count, sample_count=160, seed=0, device="gpu"):
    return regnann.make_problem(gene_count, sample_count, seed, cores=CORE_COUNT, device=device)


def fit_scores(problems, epochs, strategy=None):
    return np.array(train_networks(problems, epochs, 0.01, 0.1, strategy))


def time_fit(problems, epochs=EPOCHS, strategy=None):
    """Return the wall seconds of a second fit, which excludes compilation, extrapolated to EPOCHS."""
    fit_scores(problems, epochs, strategy)
    start = time.perf_counter()
    fit_scores(problems, epochs, strategy)
    return (time.perf_counter() - start) * EPOCHS / epochs


def record_check(name, passed, details):
    print(f"{'ok    ' if passed else 'FAILED'} {name}: {details}", flush=True)
    if not passed:
        failures.append(name)


def submit_to_new_process(function, *arguments):
    """Run `function` in a fresh process, where JAX has not yet chosen its devices. Return a Future."""
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    future = pool.submit(function, *arguments)
    pool.shutdown(wait=False)
    return future


def fit_on_cpu(cases):
    return [
        fit_scores([select_regulators(make_problem(gene_count, device="cpu"))], epochs)
        for gene_count, epochs, select_regulators in cases
    ]


def subsample_regulators(problem):
    return dataclasses.replace(problem, regulators=problem.regulators[:: len(problem.regulators) // 3])


def select_all_regulators(problem):
    return problem


def get_gpu_memory_mb():
    query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return int(subprocess.check_output(query))


def measure_job(device, epochs):
    """Return the scores, the wall seconds including GPU start-up and compilation, and the GPU's used MB."""
    start = time.perf_counter()
    result = fit_scores([make_problem(200, device=device)], epochs)
    return result, time.perf_counter() - start, get_gpu_memory_mb()


def list_gpu_files_after_cpu_fit():
    fit_scores([make_problem(20, device="cpu")], 1)
    return [path for path in Path("/proc/self/fd").iterdir() if "nvidia" in path.resolve().name]


def get_error_without_gpu():
    logging.disable()  # JAX logs a traceback when it finds no GPU
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    try:
        choose_gpu("gpu")
    except GenewireError as error:
        return str(error)
    return None


def check_processes():
    """Check device selection, GPU memory use, and that concurrent processes give the same scores."""
    idle_mb = get_gpu_memory_mb()
    open_files = submit_to_new_process(list_gpu_files_after_cpu_fit).result()
    record_check("a forced CPU leaves the GPU alone", not open_files, f"{len(open_files)} device files open")
    error_message = submit_to_new_process(get_error_without_gpu).result()
    record_check("an absent GPU is an error", error_message is not None, error_message)
    for cache in ("as found", "filled"):
        expected_scores, wall_seconds, used_mb = submit_to_new_process(measure_job, "auto", EPOCHS).result()
        details = f"{wall_seconds:.1f} s, {used_mb - idle_mb} MB"
        record_check(f"a fresh process, compilation cache {cache}", 50 < used_mb - idle_mb < 2000, details)
    futures = [submit_to_new_process(measure_job, "gpu", EPOCHS) for _ in range(2)]
    job_scores, job_seconds, job_mb = zip(*(future.result() for future in futures), strict=True)
    details = f"{max(job_seconds):.1f} s, {max(job_mb) - idle_mb} MB"
    record_check(
        "two processes share the GPU",
        all(np.array_equal(scores, expected_scores) for scores in job_scores),
        details,
    )


def check_scores():
    """Check that GPU scores match the CPU's, and do not depend on how problems are batched."""
    gene_counts = (3, 13, 40, 100, 200, 300, 500, 750, 1000)
    cases = [
        *((gene_count, 100, subsample_regulators) for gene_count in gene_counts),
        (200, EPOCHS, select_all_regulators),
    ]
    *short_cpu_scores, long_cpu_scores = submit_to_new_process(fit_on_cpu, cases).result()
    for gene_count, expected in zip(gene_counts, short_cpu_scores, strict=True):
        strategies = (choose_strategy(gene_count, choose_gpu()), scan.build_strategy(gene_count))
        for name, strategy in {strategy.name: strategy for strategy in strategies}.items():
            error = np.abs(
                fit_scores([subsample_regulators(make_problem(gene_count))], 100, strategy) - expected
            ).max()
            record_check(
                f"{gene_count} genes, {name}, against the CPU over 100 epochs", error < 1e-4, f"{error:.1e}"
            )
    gpu_scores = fit_scores([make_problem(200)], EPOCHS)
    correlation = np.corrcoef(gpu_scores.ravel(), long_cpu_scores.ravel())[0, 1]
    details = f"r = {correlation:.6f}, largest difference {np.abs(gpu_scores - long_cpu_scores).max():.1e}"
    record_check("200 genes against the CPU over 10,000 epochs", correlation > 0.99, details)
    max_row_differences = np.abs(gpu_scores - long_cpu_scores).max(axis=-1)
    print(f"       largest difference in a row: median {np.median(max_row_differences):.1e}")
    block = subsample_regulators(make_problem(200))
    is_equal = np.array_equal(fit_scores([block], EPOCHS), gpu_scores[:, block.regulators])
    record_check("a block of regulators equals the whole fit", is_equal, is_equal)
    problems = [
        dataclasses.replace(make_problem(13, seed=data_seed), seed=vote)
        for data_seed in (0, 1)
        for vote in (0, 1, 2)
    ]
    is_equal = np.array_equal(
        fit_scores(problems, 1000), [fit_scores([problem], 1000)[0] for problem in problems]
    )
    record_check("votes and replicates together equal their own fits", is_equal, is_equal)


def time_sizes():
    print("\nSeconds for 10,000 epochs (* and beyond 500 genes: scaled from a shorter run)")
    print(f"{'':38}{'default':>9}{'scan*':>9}{'ratio':>7}{'estimate':>10}")
    cases = {
        f"{gene_count} genes x 160": [make_problem(gene_count)]
        for gene_count in (20, 50, 100, 200, 300, 500, 750, 1000)
    }
    cases["100 votes, 13 genes x 278"] = [
        dataclasses.replace(make_problem(13, 278), seed=seed) for seed in range(100)
    ]
    cases["10 replicates, 200 genes x 160"] = [make_problem(200, seed=seed) for seed in range(10)]
    timings = {}
    for name, problems in cases.items():
        sample_count, gene_count = problems[0].expression.values.shape
        scan_seconds = time_fit(problems, 200, scan.build_strategy(gene_count))
        default_seconds = (
            time_fit(problems, EPOCHS if gene_count <= 500 else 500)
            if choose_thread_grid(gene_count)
            else scan_seconds
        )
        estimate = estimate_sgd_gpu_seconds(
            Size(sample_count, gene_count, gene_count * len(problems)), EPOCHS
        )
        speedup = scan_seconds / default_seconds
        print(f"{name:38}{default_seconds:9.2f}{scan_seconds:9.1f}{speedup:7.1f}{estimate:10.1f}", flush=True)
        timings[name] = default_seconds, speedup
    wall_seconds, speedup = timings["200 genes x 160"]
    record_check(
        "200 x 160 in 2 s, at 10 times the scan",
        wall_seconds <= 2 and speedup >= 10,
        f"{wall_seconds:.2f} s, {speedup:.1f}",
    )


def solve_scores(problem):
    """Return the batch solver's scores, with its default parameters."""
    method, parameters = configure_method("regnann", {"solver": "batch"})
    return method.fit(problem, **parameters)


def time_batch_solver(gene_count, sample_count):
    """Return the wall seconds of a first fit, with the GPU's start-up and compilation, and of a second."""
    jax.config.update("jax_enable_compilation_cache", False)
    problem = make_problem(gene_count, sample_count)
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        solve_scores(problem)
        seconds.append(time.perf_counter() - start)
    return seconds


def check_batch_solver():
    """Check the batch solver against the CPU and in blocks, and time it with all genes as regulators."""
    print("\nThe batch solver")
    for gene_count, sample_count in (200, 160), (4000, 300):
        first, second = submit_to_new_process(time_batch_solver, gene_count, sample_count).result()
        estimate = estimate_batch_gpu_seconds(Size(sample_count, gene_count, gene_count))
        details = f"{first:.2f} s in a fresh process, {second:.3f} s again; estimated {estimate:.1f} s"
        record_check(f"{gene_count} genes x {sample_count} in 10 s", first <= 10, details)
    gpu_scores = solve_scores(make_problem(200))
    differences = np.abs(gpu_scores - solve_scores(make_problem(200, device="cpu")))
    details = f"median difference {np.median(differences):.1e}, largest {differences.max():.1e}"
    record_check(
        "200 genes against the CPU", np.median(differences) < 1e-4 and differences.max() < 0.05, details
    )
    block = subsample_regulators(make_problem(200))
    is_equal = np.array_equal(solve_scores(block), gpu_scores[block.regulators])
    record_check("a block of regulators equals the whole fit", is_equal, is_equal)


if __name__ == "__main__":
    check_processes()
    print(f"{choose_gpu('gpu').device_kind}, jax {jax.__version__}")
    check_batch_solver()
    check_scores()
    time_sizes()
    sys.exit(bool(failures))
