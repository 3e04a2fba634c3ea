"""A second analysis into the same directory computes only the parts whose inputs changed."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import genewire
from genewire.analysis import cache, runner
from genewire.api.analysis import CACHE_DIRECTORY_NAME
from genewire.core import dataset as dataset_module
from genewire.core.dataset import Dataset
from genewire.core.sparse_matrix import SparseExpression
from genewire.inference.run import Inference
from genewire.report.output_directory import ANALYSIS_FILE_NAMES

ALL_PARTS = {"scores", "support", "q_values", "instability", "advice"}
FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 6)).cumsum(axis=1), columns=list("abcdef"))


@pytest.fixture(scope="module")
def finished_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("finished")
    genewire.analyze(FRAME, "aracne", output_directory=directory)
    return directory


@pytest.fixture
def output_directory(finished_directory, tmp_path):
    return shutil.copytree(finished_directory, tmp_path / "copy")


@pytest.fixture
def computed_tasks(monkeypatch):
    """The (method, part) pairs that were computed, and not loaded."""
    tasks = []
    load_or_compute = cache.PartCache.load_or_compute

    def record_cache_miss(self, inference, part, part_options, compute):
        def compute_and_record():
            arrays = compute()
            tasks.append((inference.method.name, part))
            return arrays

        return load_or_compute(self, inference, part, part_options, compute_and_record)

    monkeypatch.setattr(cache.PartCache, "load_or_compute", record_cache_miss)
    return tasks


@pytest.fixture
def skip_report(monkeypatch):
    """Write empty result files."""
    monkeypatch.setattr(
        genewire.Analysis, "_write_files", lambda self, *paths: [path.touch() for path in paths]
    )


def read_results(directory):
    return {name: (directory / name).read_bytes() for name in ANALYSIS_FILE_NAMES}


def test_unchanged_rerun_computes_nothing_and_keeps_the_files(
    finished_directory, output_directory, computed_tasks, monkeypatch
):
    monkeypatch.setattr("genewire.analysis.scenarios.Scenario.simulate", None)
    monkeypatch.setattr(genewire.Analysis, "_write_files", None)
    genewire.analyze(FRAME, "aracne", output_directory=output_directory, cores=1)
    assert computed_tasks == []
    assert read_results(output_directory) == read_results(finished_directory)


def test_deleted_result_is_rewritten_identically(finished_directory, output_directory, computed_tasks):
    (output_directory / "regulons.gmt").unlink()
    genewire.analyze(FRAME, "aracne", output_directory=output_directory, cores=1)
    assert computed_tasks == []
    assert read_results(output_directory) == read_results(finished_directory)


@pytest.mark.usefixtures("skip_report")
def test_results_that_differ_from_the_last_run_are_replaced(output_directory):
    shutil.copy(output_directory / "edges.tsv", output_directory / "report.html")
    genewire.analyze(FRAME, "aracne", output_directory=output_directory)
    assert read_results(output_directory)["report.html"] == b""


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"max_q": 0.01, "top": 5}, set()),
        ({"reference": pd.DataFrame({"regulator": ["a"], "target": ["b"]})}, set()),
        ({"subsamples": 51}, {("aracne", "support")}),
        ({"top": None}, {("aracne", "support"), ("aracne", "q_values")}),
        ({"q_value_test": "permutation"}, {("aracne", "q_values")}),
        ({"eps": 0.1}, {("aracne", part) for part in ALL_PARTS}),
        ({"compare": "mrnet"}, {("mrnet", part) for part in ("scores", "instability", "advice")}),
    ],
)
@pytest.mark.usefixtures("skip_report")
def test_changed_option_recomputes_only_dependent_parts(output_directory, computed_tasks, change, expected):
    genewire.analyze(FRAME, "aracne", output_directory=output_directory, **change)
    assert set(computed_tasks) == expected
    assert not any(read_results(output_directory).values())  # skip_report has rewritten them


@pytest.mark.parametrize("changed_input", ["data", "seed", "code"])
@pytest.mark.usefixtures("skip_report")
def test_changed_shared_input_replaces_every_cache_file(
    output_directory, computed_tasks, monkeypatch, changed_input
):
    cache_paths = set((output_directory / CACHE_DIRECTORY_NAME).iterdir())
    if changed_input == "code":
        monkeypatch.setattr(cache, "compute_source_digest", lambda: "edited")
    frame = FRAME.iloc[1:] if changed_input == "data" else FRAME
    genewire.analyze(frame, "aracne", output_directory=output_directory, seed=int(changed_input == "seed"))
    assert len(computed_tasks) == sum(path.suffix == ".npz" for path in cache_paths)
    assert set((output_directory / CACHE_DIRECTORY_NAME).iterdir()) == cache_paths


def test_instability_from_reused_scores_is_not_loaded_for_a_refit(tmp_path, computed_tasks, monkeypatch):
    monkeypatch.setattr(dataset_module, "MAX_DENSE_SAMPLE_COUNT", 0)
    monkeypatch.setattr(dataset_module, "MAX_DENSE_VALUE_COUNT", 0)
    monkeypatch.setattr(runner, "compute_part", lambda *arguments: {})
    dataset = Dataset(FRAME.to_numpy(), tuple(FRAME.columns))
    for names in ("aracne", "clr"), ("clr", "aracne"):
        computed_tasks.clear()
        inferences = {name: Inference.from_settings(name, {}, cores=1) for name in names}
        runner.run_parts(dataset, inferences, None, 2, lambda fraction: None, cache_directory=tmp_path)
    assert {part for method, part in computed_tasks if method == "aracne"} == {"instability"}


def test_interrupted_analysis_resumes(finished_directory, tmp_path, computed_tasks, monkeypatch):
    compute_part = runner.compute_part

    def interrupt_support(part, *arguments):
        if part == "support":
            raise KeyboardInterrupt
        return compute_part(part, *arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(runner, "compute_part", interrupt_support)
        genewire.analyze(FRAME, "aracne", output_directory=tmp_path)
    assert ("aracne", "q_values") in computed_tasks
    genewire.analyze(FRAME, "aracne", output_directory=tmp_path)
    assert len(computed_tasks) == len(set(computed_tasks))
    assert read_results(tmp_path) == read_results(finished_directory)


@pytest.mark.parametrize("byte_count", [0, 200])
@pytest.mark.usefixtures("skip_report")
def test_truncated_cache_file_is_recomputed(output_directory, computed_tasks, byte_count):
    [path] = (output_directory / CACHE_DIRECTORY_NAME).glob("support-*")
    path.write_bytes(path.read_bytes()[:byte_count])
    genewire.analyze(FRAME, "aracne", output_directory=output_directory)
    assert computed_tasks == [("aracne", "support")]


@pytest.mark.usefixtures("skip_report")
def test_edited_plugin_recomputes_only_its_own_parts(output_directory, computed_tasks, monkeypatch):
    # A stub replaces the plug-in's process, which would start about 30 times.
    monkeypatch.setattr(
        "genewire.methods.plugins.running.run_plugin",
        lambda problem, *_: np.abs(np.corrcoef(problem.expression.values.T))[problem.regulators],
    )
    plugin_path = output_directory / "plugin.py"
    name = f"{plugin_path}:fit"
    for source, expected_methods in [("x = 1", {name}), ("x = 1", set()), ("x = 2", {name})]:
        plugin_path.write_text(source)
        computed_tasks.clear()
        genewire.analyze(FRAME, "aracne", compare=name, output_directory=output_directory)
        assert {method for method, _ in computed_tasks} == expected_methods


@pytest.mark.parametrize("file_name", ["clr.py", "page.html"])
def test_source_digest_changes_with_a_source_file(tmp_path, monkeypatch, file_name):
    monkeypatch.setattr(cache, "PACKAGE_DIRECTORY", tmp_path)
    (tmp_path / "methods").mkdir()
    digests = set()
    for source in ("x = 1", "x = 2"):
        (tmp_path / "methods" / file_name).write_text(source)
        digests.add(cache.compute_source_digest())
    assert len(digests) == 2


@pytest.mark.parametrize("is_sparse", [False, True])
def test_dataset_digest_depends_on_values_and_annotations_but_not_notes(is_sparse):
    def build_dataset(values):
        stored_values = SparseExpression.from_values(sparse.csr_array(values)) if is_sparse else values
        return Dataset(stored_values, ("a", "b", "c"))

    dataset = build_dataset(np.eye(3))
    variants = [
        dataset,
        build_dataset(2 * np.eye(3)),
        dataset.select_samples(np.array([2, 1, 0])),
        replace(dataset, regulators=np.array([0])),
        replace(dataset, groups=np.array([0, 0, 1])),
        replace(dataset, prior=pd.DataFrame({"regulator": ["a"], "target": ["b"]})),
    ]
    assert len(set(map(cache.compute_dataset_digest, variants))) == len(variants)
    equal_dataset = replace(build_dataset(np.eye(3)), notes=("Read another path",))
    assert cache.compute_dataset_digest(equal_dataset) == cache.compute_dataset_digest(dataset)
