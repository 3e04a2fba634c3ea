"""Reuse the fits that other jobs have stored, so that a job trains only those that are new.

A fit is reused from a scores file with other counts of replicates or votes.
"""

import glob
import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from genewire.core.dataset import Dataset
from genewire.core.storage import iterate_stored_arrays
from genewire.io import store
from genewire.pipeline.digests import hash_value
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import logger
from genewire.pipeline.provenance import ProvenanceRecord, hash_files

# Matches the numbers of replicates and votes in a path such as r1-10/rescale/regnann/votes3_r1-10.h5.
BATCH_NUMBER_PATTERN = re.compile(r"((?<=[/_]r)|(?<=/votes))\d+(-\d+)?(?=[/._]|$)")
# The settings in which two files that hold the same fit may differ.
BATCH_SETTINGS = ("replicates", "votes", "data", "failed")
FIT_ARRAY_NAMES = {"scores", "over_time"}  # only a time-varying method has the second

Fit = dict[str, np.ndarray]  # the arrays of one fit, by the names in FIT_ARRAY_NAMES


def build_scores_header(job: Job, datasets: Mapping[int, Dataset]) -> store.Header:
    """Return the header of a scores file, with a digest of each replicate's data for later reuse."""
    data_digests = {str(replicate): _hash_dataset(dataset) for replicate, dataset in datasets.items()}
    return job.build_header("scores", replicates=list(datasets), data=data_digests, files=job.digests)


def load_cached_fits(job: Job, header: store.Header) -> dict[int, list[Fit]]:
    """Return the first votes of each replicate, from files with the code, settings and data of `header`.

    The lists are empty if this same job has run before, because it was then forced to run again.
    """
    cache_keys = _compute_cache_keys(header)
    fits: dict[int, list[Fit]] = {replicate: [] for replicate in cache_keys}
    record = ProvenanceRecord.read(job.record_path)
    if record and record.matches_recipe(job.recipe) and record.inputs == hash_files(job.input):
        return fits

    other_batch_pattern = BATCH_NUMBER_PATTERN.sub("[0-9]*", glob.escape(job.output["scores"]))
    for path in sorted(map(Path, glob.glob(other_batch_pattern))):  # noqa: PTH207
        with suppress(OSError):  # another job may be replacing the file
            for replicate, stored_fits in _read_matching_fits(path, cache_keys).items():
                fits[replicate] += stored_fits[len(fits[replicate]) : header.settings["votes"]]

    reused_count = sum(map(len, fits.values()))
    if reused_count:
        logger.info("reused %d finished fits", reused_count)
    return fits


def _read_matching_fits(path: Path, cache_keys: dict[int, str]) -> dict[int, list[Fit]]:
    """Return the fits of each replicate that has the same cache key in the file as in `cache_keys`."""
    if not _compute_cache_keys(store.read_header(path)).items() & cache_keys.items():
        return {}
    file = store.read_file(path)
    fits = {}
    for replicate, _ in _compute_cache_keys(file.header).items() & cache_keys.items():
        arrays = file.replicates.get(replicate, {})  # a failed plug-in stores none
        names = arrays.keys() & FIT_ARRAY_NAMES
        vote_count = len(arrays.get("scores", ()))
        fits[replicate] = [{name: arrays[name][vote] for name in names} for vote in range(vote_count)]
    return fits


def _hash_dataset(dataset: Dataset) -> str:
    """Return a digest of every part of `dataset` that a method can read."""
    hasher = hashlib.sha256(repr(dataset.genes).encode())
    arrays = [*iterate_stored_arrays(dataset.values), dataset.regulator_indices, *(dataset.timeline or ())]
    for array in arrays:
        hasher.update(np.ascontiguousarray(array).data)
    if dataset.perturbed is not None:
        hasher.update(dataset.perturbed.tobytes())
    if dataset.prior is not None:
        hasher.update(dataset.prior.to_csv().encode())
    return hasher.hexdigest()[:16]


def _compute_cache_keys(header: store.Header) -> dict[int, str]:
    """Return, for each replicate, a digest of everything that determines its fits."""
    fit_settings = {key: value for key, value in header.settings.items() if key not in BATCH_SETTINGS}
    fit_header = header._replace(settings=fit_settings)
    return {
        int(replicate): hash_value([fit_header, replicate, data_digest])
        for replicate, data_digest in header.settings.get("data", {}).items()
    }
