"""Select and log the device that a JAX method computes on, and configure JAX before its first use."""

import json
import logging
import os
import subprocess
import sys
import warnings
from contextlib import suppress
from importlib.util import find_spec
from threading import Event
from typing import Any

from genewire._util.errors import GenewireError
from genewire._util.memory import get_process_limits
from genewire.parameters import format_unknown_name

DEVICES = ("auto", "cpu", "gpu")
THREAD_BYTES = 72 * 2**20  # the virtual memory of a thread: its stack and its malloc arena
COMPILER_BYTES = 256 * 2**20  # the virtual memory that compiling a method may need beyond the probe's
PROBE_TIMEOUT_SECONDS = 120
ULIMIT_FLAGS = {"vms": "-v", "data": "-d"}  # by field of psutil's memory_info
# Prints by how much each field of psutil's memory_info grows when JAX starts and compiles.
PROBE_SCRIPT = """
import json, numpy, psutil
before = psutil.Process().memory_info()._asdict()
import jax
jax.jit(jax.numpy.dot)(numpy.eye(64), numpy.eye(64)).block_until_ready()
after = psutil.Process().memory_info()._asdict()
print(json.dumps({field: after[field] - before[field] for field in before}))
"""

logger = logging.getLogger(__name__)
_jax_started_without_gpus = Event()


def choose_gpu(requested: str = "auto") -> Any | None:
    """Return the JAX GPU to compute on, or None for the CPU, and log the choice.

    Args:
        requested: One of DEVICES. "auto" selects a GPU if JAX has one.

    Raises:
        GenewireError: If `requested` is unknown, or is "gpu" and there is none.
    """
    if requested not in DEVICES:
        raise GenewireError(format_unknown_name("device", requested, DEVICES))
    # JAX is slow to import, and supports a GPU only through a package under jax_plugins.
    should_probe = requested == "gpu" or (requested == "auto" and find_spec("jax_plugins"))
    gpu = _find_first_gpu() if should_probe else None
    if requested == "gpu" and gpu is None:
        raise GenewireError(
            "device: a GPU was asked for, but JAX has none (it needs a visible NVIDIA GPU and genewire[cuda])"
        )
    logger.info("computing on %s; device: %s", f"GPU ({gpu.device_kind})" if gpu else "CPU", requested)
    return gpu


def choose_device(requested: str = "auto") -> Any:
    """Return the JAX GPU that `choose_gpu` selects, or else JAX's CPU device without opening any GPU."""
    if gpu := choose_gpu(requested):
        return gpu
    if requested == "cpu":
        _jax_started_without_gpus.set()
    # At its first use, JAX opens every GPU that it finds and allocates memory on each.
    os.environ.setdefault("JAX_SKIP_CUDA_CONSTRAINTS_CHECK", "1")  # that check starts the driver
    jax = _import_jax()
    original_platforms = jax.config.jax_platforms
    jax.config.update("jax_platforms", "cpu")
    try:
        return jax.devices("cpu")[0]
    finally:
        jax.config.update("jax_platforms", original_platforms)


def check_address_space(cores: int = 1) -> None:
    """Raise if `ulimit` leaves too little virtual memory to start JAX and call it from `cores` threads.

    XLA aborts the process when it cannot start a thread, and its thread count depends on the machine. So
    under a limit, a child process measures what JAX takes, before this process imports it.
    """
    if "jax" in sys.modules or not (limits := get_process_limits()):
        return
    import psutil

    usage = psutil.Process().memory_info()._asdict()
    try:
        probe = subprocess.run(
            [sys.executable, "-P", "-c", PROBE_SCRIPT],
            env=os.environ | {"JAX_PLATFORMS": "cpu"},
            capture_output=True,
            timeout=PROBE_TIMEOUT_SECONDS,
            check=True,
        )
        growth = json.loads(probe.stdout.splitlines()[-1])
    except subprocess.SubprocessError:
        growth = limits  # the probe itself exceeded a limit
    for field, limit in limits.items():
        if usage[field] + growth[field] + COMPILER_BYTES + cores * THREAD_BYTES > limit:
            raise GenewireError(
                f"`ulimit {ULIMIT_FLAGS[field]}` allows {limit / 1e9:.1f} GB of virtual memory, which is too "
                "little to start JAX; raise that limit, or choose a method other than regnann"
            )


def _find_first_gpu() -> Any | None:
    """Return JAX's first GPU or None, restarting JAX's backends if `choose_device` had disabled the GPUs."""
    with suppress(RuntimeError, AssertionError):  # the latter if JAX_PLATFORMS names only an absent GPU
        return _import_jax().devices("gpu")[0]
    if not _jax_started_without_gpus.is_set():
        return None
    from jax.extend.backend import clear_backends

    _jax_started_without_gpus.clear()
    clear_backends()
    return _find_first_gpu()


def _import_jax() -> Any:
    """Return the jax module, configured for many short jobs on one machine. User settings take precedence."""
    check_address_space()
    import jax
    from platformdirs import user_cache_path

    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if jax.config.values["jax_compilation_cache_dir"] is None:
        with suppress(RuntimeError):  # there is no home directory
            jax.config.update("jax_compilation_cache_dir", str(user_cache_path("genewire") / "jax"))
            jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        # A read-only cache directory, or an entry that another job is writing, only causes a recompilation.
        warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
    return jax
