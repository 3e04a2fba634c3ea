"""Write results into a directory, under a lock, replacing only genewire's results of the same kind."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from genewire._util.errors import GenewireError
from genewire._util.files import compute_file_digest, ensure_writable, try_lock, write_atomically
from genewire.io.writers import check_output_directory

REGULON_FILE_NAMES = ("regulons.gmt", "regulons.decoupler.tsv")
# The report is last in each tuple, since it is published last.
ANALYSIS_FILE_NAMES = ("edges.tsv", *REGULON_FILE_NAMES, "report.html")
CONTRAST_FILE_NAMES = ("edges.tsv", "report.html")
RANKING_FILE_NAMES = ("regulators.tsv", "targets.tsv", "report.html")
RANKING_H5AD_FILE_NAMES = ("regulators.tsv", "targets.tsv", "activity.h5ad", "report.html")
RESULT_KINDS = {
    ANALYSIS_FILE_NAMES: "analysis",
    CONTRAST_FILE_NAMES: "contrast",
    RANKING_FILE_NAMES: "ranking",
    RANKING_H5AD_FILE_NAMES: "ranking",
}
ALL_FILE_NAMES = tuple(dict.fromkeys(file_name for file_names in RESULT_KINDS for file_name in file_names))
# The manifest has a line "DIGEST KIND" for each result ever written to the directory. It is also the lock.
MANIFEST_FILE_NAME = ".genewire"

ResultWriter = Callable[..., object]  # takes one path per result file, and writes them


@contextmanager
def lock_output_directory(
    output_directory: str | Path, file_names: tuple[str, ...] = ANALYSIS_FILE_NAMES
) -> Iterator[Callable[[ResultWriter], None]]:
    """Create and lock `output_directory`, and yield a function that publishes the files `file_names`.

    That function calls its argument with a temporary path per file. If the call succeeds, they replace the
    previous results.

    Raises:
        GenewireError: If another process holds the lock, or the directory has results of another kind, or a
            file of `file_names` that genewire did not write.
    """
    directory = Path(output_directory)
    check_output_directory(directory)
    result_paths = [directory / file_name for file_name in file_names]
    for path in result_paths:
        ensure_writable(path)
    manifest_path = directory / MANIFEST_FILE_NAME
    if not manifest_path.exists():  # checked first, so that no manifest is created in a rejected directory
        _check_replaceable(directory, file_names, "")
    with manifest_path.open("a+", buffering=1, errors="replace") as manifest:
        if not try_lock(manifest.fileno()):
            raise GenewireError(
                f"another analysis is writing to {output_directory}; wait for it, or name another directory"
            )

        def check_results() -> list[str]:
            manifest.seek(0)
            return _check_replaceable(directory, file_names, manifest.read())

        def record_digests(digests: list[str]) -> None:
            manifest.writelines(f"{digest} {RESULT_KINDS[file_names]}\n" for digest in digests)

        def publish_results(write_results: ResultWriter) -> None:
            with ExitStack() as stack:
                # The stack renames the files in the reverse order of entry, so the report is entered first.
                temporary_paths = [stack.enter_context(write_atomically(path)) for path in result_paths[::-1]]
                write_results(*temporary_paths[::-1])
                check_results()
                record_digests([compute_file_digest(path) for path in temporary_paths])
                # Several files cannot be replaced atomically. The old report is deleted first, so that it
                # never accompanies the new edges.
                result_paths[-1].resolve().unlink(missing_ok=True)
                # An optional file of the previous run, such as activity.h5ad, would contradict the new ones.
                manifest.seek(0)
                for path in _list_obsolete_results(directory, file_names, manifest.read()):
                    path.unlink()

        # Recorded now, since a failed run may delete the workflow's copies that identify these results.
        record_digests(check_results())
        yield publish_results


def check_not_published(path: str | Path) -> None:
    """Raise if `path` is a result of an analysis, contrast or ranking, whose report describes it."""
    path = Path(path)
    if path.name in ALL_FILE_NAMES and path.is_file() and path.with_name(MANIFEST_FILE_NAME).exists():
        raise GenewireError(f"{path} is a result of an analysis, contrast or ranking; name another output")


def _check_replaceable(directory: Path, file_names: tuple[str, ...], manifest_text: str) -> list[str]:
    """Raise if `directory` has results of another kind, or one of `file_names` that genewire did not write.

    Return the digests of the results that the manifest lacks, but that are copies of the workflow's files.
    """
    kind_by_digest = _parse_manifest(manifest_text, directory)
    unrecorded_digests = []
    for file_name in ALL_FILE_NAMES:
        path = directory / file_name
        if not path.exists():
            continue
        kind = None
        if path.is_file():
            digest = compute_file_digest(path)
            kind = kind_by_digest.get(digest)
            workflow_copies = directory.glob(f"workflow/results/analysis/*/{file_name}")
            if kind is None and digest in map(compute_file_digest, workflow_copies):
                kind = "analysis"
                unrecorded_digests.append(digest)
        if kind is None and file_name in file_names:
            raise GenewireError(
                f"{path} was not written by genewire, or has been edited since; "
                "move it, or name another directory"
            )
        if kind is not None and kind != RESULT_KINDS[file_names]:
            article = "an" if kind[0] in "aeiou" else "a"
            raise GenewireError(f"{directory} holds the results of {article} {kind}; name another directory")
    return unrecorded_digests


def _list_obsolete_results(directory: Path, file_names: tuple[str, ...], manifest_text: str) -> list[Path]:
    """Return the unedited results in `directory` that are of the kind of `file_names`, but not among them."""
    kind_by_digest = _parse_manifest(manifest_text, directory)
    paths = [directory / file_name for file_name in ALL_FILE_NAMES if file_name not in file_names]
    return [
        path
        for path in paths
        if path.is_file() and kind_by_digest.get(compute_file_digest(path)) == RESULT_KINDS[file_names]
    ]


def _parse_manifest(manifest_text: str, directory: Path) -> dict[str, str]:
    """Return the kind of result for each digest in the manifest of `directory`."""
    # Version 0.2.0 recorded no kinds. Only an analysis writes regulons.
    has_regulons = any((directory / file_name).exists() for file_name in REGULON_FILE_NAMES)
    default_kind = "analysis" if has_regulons else "contrast"
    kind_by_digest = {}
    for line in manifest_text.splitlines():
        digest, _, kind = line.partition(" ")
        kind_by_digest[digest] = kind or default_kind
    return kind_by_digest
