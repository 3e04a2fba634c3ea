"""Digests of files and code, and the caches that depend on them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT

from genewire import GenewireError
from genewire.io import store
from genewire.methods.plugins import RUNTIME_MODULES
from genewire.pipeline import digests
from genewire.pipeline.fingerprint import PLUGIN_RUNTIME_MODULES, CodeFingerprint
from genewire.pipeline.fit_cache import load_cached_fits
from genewire.pipeline.job import Job
from genewire.pipeline.plan.parsing import parse_dataset_cached
from genewire.preprocessing import dataset as dataset_module
from genewire.preprocessing.options import DataOptions


@pytest.fixture(autouse=True)
def temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_table(seed):
    values = np.random.default_rng(seed).normal(size=(20, 4)).round(3)
    pd.DataFrame(values, columns=["G1", "G2", "G3", "G4"]).to_csv("table.csv", index=False)
    return values


def test_cached_digest_invalidated_by_replacement_with_same_size_and_time(monkeypatch):
    monkeypatch.setattr(digests, "LARGE_FILE_BYTES", 0)
    for name in "ab":
        Path(name).write_text(name)
        os.utime(name, (0, 0))
    original_digest = digests.hash_file("a")
    replacement_digest = digests.hash_file("b")
    Path("b").replace("a")
    assert digests.hash_file("a") == replacement_digest != original_digest


def test_parsed_data_is_cached_and_isolated_from_later_edits(monkeypatch):
    values = write_table(0)
    parse_dataset_cached("table.csv", DataOptions(), {})
    monkeypatch.setattr(dataset_module, "load_dataset", None)
    metadata, parsed_path = parse_dataset_cached("table.csv", DataOptions(), {})
    write_table(1)
    assert metadata.size[:2] == values.shape
    np.testing.assert_allclose(store.read_expression(parsed_path)[0].values, values)


def test_edit_during_parsing_is_rejected_even_if_reverted(monkeypatch):
    def load_during_edit(*arguments, load_dataset=dataset_module.load_dataset):
        write_table(1)
        loaded = load_dataset(*arguments)
        write_table(0)
        return loaded

    values = write_table(0)
    with monkeypatch.context() as patch:
        patch.setattr(dataset_module, "load_dataset", load_during_edit)
        with pytest.raises(GenewireError, match=r"table\.csv was changed during the run"):
            parse_dataset_cached("table.csv", DataOptions(), {})
    np.testing.assert_allclose(
        store.read_expression(parse_dataset_cached("table.csv", DataOptions(), {})[1])[0].values, values
    )


def test_changed_code_is_rejected():
    Path("script.py").write_text("x = 1")
    code = CodeFingerprint.from_script("script.py")
    code.check_unchanged()
    with pytest.raises(GenewireError, match="code was changed during the run"):
        code._replace(digest="that of an earlier script").check_unchanged()


@pytest.mark.parametrize(
    ("overrides", "expected_fit_count"),
    [({}, 2), ({"votes": 1}, 1), ({"parameters": {"epochs": 2}}, 0), ({"data": {"1": "other", "2": "b"}}, 0)],
)
def test_cached_fits_require_same_settings_and_data(overrides, expected_fit_count):
    settings = {"parameters": {"epochs": 1}, "votes": 2, "data": {"1": "a"}}
    store.write_file(
        "votes2_r1.h5", store.Header("scores", settings, 0, ""), {1: {"scores": np.ones((2, 3, 3))}}
    )
    settings |= {"votes": 3, "data": {"1": "a", "2": "b"}} | overrides
    job = Job("train", "", settings, output={"scores": "./votes3_r1-2.h5"})
    assert {
        replicate: len(fits) for replicate, fits in load_cached_fits(job, job.build_header("scores")).items()
    } == {1: expected_fit_count, 2: 0}


@pytest.mark.parametrize(
    ("limit", "line"),
    [
        ("RLIMIT_FSIZE, (999, 999)", "error: out.h5: File too large"),
        ("RLIMIT_AS, (2**32, 2**32)", "error: out of memory"),
    ],
)
def test_resource_exhaustion_gives_one_line_and_no_output(limit, line):
    script = f"""if True:
        import numpy as np
        from resource import *
        from genewire.io import store
        from genewire.pipeline.job_runner import run_job
        setrlimit({limit})
        size = {10**9 if "AS" in limit else 10**4}
        def main(job):
            store.write_file("out.h5", job.build_header("x"), {{0: {{"x": np.zeros(size)}}}})
        run_job(main)
    """
    job = json.dumps({"rule": "", "name": "", "settings": {}, "code": []})
    result = subprocess.run([sys.executable, "-c", script, job], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (3, f"{line}\n")
    assert list(Path().iterdir()) == []


FINGERPRINTED_JOBS = {
    "clr": ("infer.py", "genewire.methods.clr"),
    "aracne": ("infer.py", "genewire.methods.aracne"),
    "sweep": ("figure.py", "genewire.studies.figures.sweep"),
    "cost": ("figure.py", "genewire.studies.figures.cost"),
}


def compute_code_digests(directory):
    """Return the digest of each of FINGERPRINTED_JOBS, for the copy of the package in `directory`."""
    program = f"""if True:
        from genewire.pipeline.fingerprint import CodeFingerprint
        for script, module in {list(FINGERPRINTED_JOBS.values())!r}:
            print(CodeFingerprint.from_script({str(ROOT / "scripts")!r} + "/" + script, [module]).digest)
    """
    output_lines = subprocess.check_output([sys.executable, "-c", program], cwd=directory).split()
    return dict(zip(FINGERPRINTED_JOBS, output_lines, strict=True))


@pytest.mark.parametrize(
    ("file_name", "old_text", "new_text", "expected_changes"),
    [
        ("labels.py", '"clr": "CLR",', '"clr": "Clr", "newcomer": "New",', {"sweep", "cost"}),
        ("methods/registry.py", '"clr":', '"newcomer": "genewire.methods.newcomer", "clr":', set()),
        ("methods/clr.py", "\nMETHOD =", "\nEDIT = 1\nMETHOD =", {"clr"}),
        ("studies/registry.py", '"cost":', '"newcomer": FunctionReference("a", "b"), "cost":', set()),
        ("studies/figures/cost.py", "\ndef ", "\nEDIT = 1\ndef ", {"cost"}),
    ],
)
def test_edit_changes_only_affected_fingerprints(tmp_path, file_name, old_text, new_text, expected_changes):
    shutil.copytree(
        ROOT / "src/genewire", tmp_path / "genewire", ignore=shutil.ignore_patterns("__pycache__")
    )
    original_digests = compute_code_digests(tmp_path)
    path = tmp_path / "genewire" / file_name
    path.write_text(path.read_text(encoding="utf-8").replace(old_text, new_text, 1), encoding="utf-8")
    assert new_text in path.read_text(encoding="utf-8")
    new_digests = compute_code_digests(tmp_path)
    assert {name for name in new_digests if new_digests[name] != original_digests[name]} == expected_changes


def test_fingerprint_skips_exactly_the_plugin_runtime_modules():
    assert set(PLUGIN_RUNTIME_MODULES) == set(RUNTIME_MODULES)
