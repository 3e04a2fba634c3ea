"""The entry point of the workflow's scripts: runs jobs, and records their provenance or their errors."""

import argparse
import json
import logging
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from genewire._util.errors import GenewireError, format_error
from genewire._util.garbage_collection import reduce_garbage_collection
from genewire.pipeline.digests import hash_value, require_unchanged_files
from genewire.pipeline.fingerprint import CodeFingerprint
from genewire.pipeline.job import Job
from genewire.pipeline.provenance import ProvenanceRecord, hash_files

REPORTED_ERROR_STATUS = 3  # the exit status of a job that has printed why it failed
LOG_FORMAT = "%(asctime)s %(message)s"

logger = logging.getLogger("genewire")


def run_job(main: Callable[..., None]) -> None:
    """Call a script's `main(job, **job.settings)` for each job on the command line, and exit the process.

    Each argument is a job as JSON, or @ and the path of a file that has one per line. Standard error is
    the rule's log, and standard output is the user's terminal, which gets one line if a job fails.
    """
    reduce_garbage_collection()
    parser = argparse.ArgumentParser(fromfile_prefix_chars="@")
    parser.add_argument("jobs", nargs="+", type=_parse_job)
    jobs = parser.parse_args().jobs
    logging.basicConfig(format=LOG_FORMAT)
    logger.setLevel(logging.INFO)
    for job in jobs:
        with _copy_log_to_file(job.log) if len(jobs) > 1 else nullcontext():
            try:
                _execute_job(main, job)
            except (GenewireError, MemoryError, OSError) as error:
                location = f" (see {job.log})" if len(jobs) > 1 else ""
                # The message is printed first, since logging fails on a full disk.
                print(f"error: {format_error(error)}{location}", flush=True)
                logger.error("error: %s", format_error(error))
                sys.exit(REPORTED_ERROR_STATUS)
    sys.stdout.flush()
    os._exit(0)  # the interpreter's normal shutdown would take a tenth of a short job


def _parse_job(text: str) -> Job:
    fields = json.loads(text)
    return Job(**fields | {"code": CodeFingerprint(*fields["code"])})


def _execute_job(main: Callable[..., None], job: Job) -> None:
    """Call `main` and write the provenance record. After an error, no output of `job` remains."""
    logger.info("%s %s on %d cores: %s", job.rule, job.name, job.cores, json.dumps(job.settings))
    start_time = time.perf_counter()
    try:
        input_digests = hash_files(job.input)
        with require_unchanged_files({job.files[role]: digest for role, digest in job.digests.items()}):
            main(job, **job.settings)
        job.code.check_unchanged()
        record = ProvenanceRecord(hash_value(job.recipe), input_digests, hash_files(job.output))
        record.write(job.record_path)
    except BaseException:
        for path in job.output.values():
            Path(path).unlink(missing_ok=True)
        raise
    logger.info("wrote %s in %.2f s", ", ".join(job.output.values()), time.perf_counter() - start_time)


@contextmanager
def _copy_log_to_file(path: str) -> Iterator[None]:
    """Also write the log records of the `with` block to `path`, the log of one job of a batch."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    handler = logging.FileHandler(path, "w", encoding="utf-8")
    handler.setFormatter(logging.Formatter(LOG_FORMAT))
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        with suppress(OSError):  # the disk may be full
            handler.close()
