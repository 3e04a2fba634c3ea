"""Pinned files, from a mirror directory or by download. Each is verified by its SHA-256 checksum."""

import csv
import gzip
import os
import shutil
import subprocess
import sys
import tarfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from genewire._util.errors import GenewireError
from genewire._util.extras import require_package
from genewire._util.files import compute_file_digest
from genewire.io.public.transfer import download_url

MIRROR_VARIABLE = "GENEWIRE_MIRROR"


class FetchError(GenewireError):
    """A pinned file is unavailable. `__cause__` is the underlying error."""


@dataclass(frozen=True)
class Downloads:
    """Provides the files in `pins`, which maps each name to its "source" and its "sha256".

    A source is a URL, `pip:<requirement>`, or `<another file>#<member>` for a tar archive.

    Files are looked up in `mirror`, in the directory that GENEWIRE_MIRROR names, and in `directory`, which
    also receives the downloads. While GENEWIRE_MIRROR is set, no URL is requested.
    """

    pins: dict[str, dict[str, str]]
    directory: Path
    mirror: Path | None = None

    def get(self, name: str) -> Path:
        """Return the path of the pinned file `name`, after checking its sha256."""
        mirrors = [Path(mirror) for mirror in (self.mirror, os.environ.get(MIRROR_VARIABLE)) if mirror]
        for directory in (*mirrors, self.directory):
            if (path := directory / name).is_file():
                remedy = f"Delete it, and fetch {name} again from {self.pins[name]['source']}"
                self._verify_checksum(name, path, str(path), remedy)
                return path
        path = self.directory / name
        compressed = next(filter(Path.is_file, (mirror / f"{name}.gz" for mirror in mirrors)), None)
        source = str(compressed or self.pins[name]["source"])
        path.parent.mkdir(parents=True, exist_ok=True)
        # The directory is unique, since several jobs may fetch one archive at the same time.
        with TemporaryDirectory(prefix=".partial.", dir=path.parent) as temporary_directory:
            fetched_path = Path(temporary_directory, path.name)
            try:
                if compressed:
                    fetched_path.write_bytes(gzip.decompress(compressed.read_bytes()))
                else:
                    self._fetch(source, fetched_path)
            except (OSError, EOFError, zlib.error, GenewireError) as error:
                # An archive's failure is reported with the original cause.
                cause = error.__cause__ if isinstance(error, FetchError) else error
                raise FetchError(
                    f"could not get {name} from {source} ({cause}). Put it at {path}, "
                    f"or set {MIRROR_VARIABLE} to a directory that holds {name}"
                ) from cause
            remedy = (
                "Try again, in case a proxy replaced it. If the source has changed, upgrade genewire, or "
                f"set {MIRROR_VARIABLE} to a directory that holds the pinned {name}, such as an older cache"
            )
            self._verify_checksum(name, fetched_path, f"{name} from {source}", remedy)
            return fetched_path.replace(path)

    def _fetch(self, source: str, path: Path) -> None:
        if source.startswith("pip:"):
            require_package("pip", "this download")
            # pip uses the site's package index. A wheel is only unpacked, never installed or built.
            options = ["--no-deps", "--only-binary=:all:", "--quiet", f"--dest={path.parent}"]
            command = [sys.executable, "-m", "pip", "download", *options, source.removeprefix("pip:")]
            if subprocess.call(command):
                raise GenewireError("pip failed")
        elif "#" in source:
            archive, member = source.split("#")
            with tarfile.open(self.get(archive)) as tar, path.open("wb") as file:
                shutil.copyfileobj(tar.extractfile(member), file)  # type: ignore[arg-type]
        elif mirror := os.environ.get(MIRROR_VARIABLE):
            raise GenewireError(
                f"{MIRROR_VARIABLE} replaces downloads, and {Path(mirror).absolute()} lacks it"
            )
        else:
            download_url(source, path)

    def _verify_checksum(self, name: str, path: Path, description: str, remedy: str) -> None:
        actual = compute_file_digest(path)
        expected = self.pins[name]["sha256"]
        if actual != expected:
            raise GenewireError(
                f"{description} has the sha256 {actual}, not {expected}; it is damaged or another file. "
                f"{remedy}"
            )


def read_pins(resources: Path) -> dict[str, dict[str, str]]:
    """Return the rows of downloads.tsv in the directory `resources`, by file name."""
    with (resources / "downloads.tsv").open(encoding="utf-8") as file:
        return {row.pop("file"): row for row in csv.DictReader(file, delimiter="\t")}
