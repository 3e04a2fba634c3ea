"""Device selection. JAX reads its settings once, so most of these tests run in a subprocess."""

import json
import logging
import os
import subprocess
import sys

import pytest

from genewire._util.errors import GenewireError
from genewire.methods.devices import choose_gpu

REPORT_SCRIPT = """
import json, os, jax
from genewire.methods.devices import choose_gpu
gpu = choose_gpu("auto")
jax.jit(lambda x: x + 1)(1.0)
print(json.dumps({"gpu": gpu, **os.environ}))
"""

FIT_SCRIPT = (
    "import numpy, genewire; values = numpy.random.default_rng(0).random((9, 5)); "
    "print(genewire.infer(values, 'regnann', epochs=2, device='cpu').edges().score.tolist())"
)

MOCK_PLUGIN = """
from jax.extend.backend import register_backend_factory

def open_gpu():
    print("opened")
    raise RuntimeError("no GPU")

def initialize():
    register_backend_factory("mock", open_gpu, fail_quietly=True)
"""


def run_python(code, **environment):
    inherited_environment = {
        key: value for key, value in os.environ.items() if not key.startswith(("JAX_", "XLA_"))
    }
    environment = {**inherited_environment, "CUDA_VISIBLE_DEVICES": "", **environment}
    return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)


@pytest.fixture
def gpu_plugin_environment(tmp_path):
    """Return the environment of an installation that has a GPU plug-in, on a machine that has no GPU."""
    (tmp_path / "site" / "jax_plugins").mkdir(parents=True)
    paths = [str(tmp_path / "site"), *sys.path]
    return {"PYTHONPATH": os.pathsep.join(paths), "XDG_CACHE_HOME": str(tmp_path)}


def test_gpu_probe_disables_preallocation_and_enables_compilation_cache(tmp_path, gpu_plugin_environment):
    report = json.loads(run_python(REPORT_SCRIPT, **gpu_plugin_environment).stdout)
    assert report["gpu"] is None
    assert report["XLA_PYTHON_CLIENT_PREALLOCATE"] == "false"
    assert list((tmp_path / "genewire" / "jax").iterdir())


def test_user_environment_overrides_defaults(tmp_path, gpu_plugin_environment):
    user_settings = {
        "XLA_PYTHON_CLIENT_PREALLOCATE": "true",
        "JAX_COMPILATION_CACHE_DIR": str(tmp_path / "custom_cache"),
    }
    report = json.loads(run_python(REPORT_SCRIPT, **gpu_plugin_environment, **user_settings).stdout)
    assert report["XLA_PYTHON_CLIENT_PREALLOCATE"] == "true"
    assert not (tmp_path / "genewire").exists()


def test_auto_selects_cpu_and_gpu_raises_without_gpu():
    result = run_python(
        "from genewire.methods.devices import choose_gpu; print(choose_gpu('auto')); choose_gpu('gpu')"
    )
    assert result.stdout.strip() == "None"
    assert "GenewireError: device: a GPU was asked for" in result.stderr


def test_selected_device_is_logged(caplog):
    with caplog.at_level(logging.INFO, "genewire.methods.devices"):
        choose_gpu("cpu")
    assert "computing on CPU" in caplog.text


def test_unknown_device_is_rejected():
    with pytest.raises(GenewireError, match="unknown device 'tpu'"):
        choose_gpu("tpu")


def test_cpu_request_opens_no_gpu_and_later_auto_request_does(tmp_path, gpu_plugin_environment):
    (tmp_path / "site" / "jax_plugins" / "mock.py").write_text(MOCK_PLUGIN)
    result = run_python(
        f"{FIT_SCRIPT}; print('fitted'); {FIT_SCRIPT.replace('cpu', 'auto')}", **gpu_plugin_environment
    )
    assert [line for line in result.stdout.splitlines() if "[" not in line] == ["fitted", "opened"]
    assert result.returncode == 0


@pytest.mark.parametrize("device", ["cpu", "auto"])
def test_cpu_is_selected_when_jax_platforms_names_absent_gpu(device, gpu_plugin_environment):
    code = f"from genewire.methods.devices import choose_device; print(choose_device('{device}').platform)"
    assert run_python(code, JAX_PLATFORMS="cuda", **gpu_plugin_environment).stdout.strip() == "cpu"


@pytest.mark.slow
def test_corrupt_or_unwritable_cache_does_not_affect_output(tmp_path):
    first_result = run_python(FIT_SCRIPT, XDG_CACHE_HOME=str(tmp_path))
    entries = list((tmp_path / "genewire" / "jax").iterdir())
    assert first_result.stdout
    assert entries
    results = [first_result, run_python(FIT_SCRIPT, XDG_CACHE_HOME=str(tmp_path))]
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-100])  # simulates a partial write by another job
    results += [
        run_python(FIT_SCRIPT, XDG_CACHE_HOME=str(cache_home)) for cache_home in (tmp_path, entries[0])
    ]
    assert {(result.stdout, result.stderr) for result in results} == {(first_result.stdout, "")}
