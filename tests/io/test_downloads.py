"""Downloads from a loopback server, and the conversion of the public benchmarks."""

import gzip
import hashlib
import io
import tarfile
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler

import pytest
from helpers import PUBLIC_DATA_DIRECTORY, ROOT, needs_public_data
from http_server import serve_http
from regulons import simulate_regulons

from genewire._util.errors import GenewireError
from genewire.io.public import transfer
from genewire.io.public.catalog import BENCHMARKS, SINGLE_CELL_SOURCES, SOURCES
from genewire.io.public.convert import CONVERTERS, BenchmarkData, withhold_targets
from genewire.io.public.download import Downloads, read_pins


@pytest.fixture(autouse=True)
def isolate_downloads(monkeypatch):
    monkeypatch.delenv("GENEWIRE_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(transfer, "BACKOFF_SECONDS", 0)


@pytest.fixture
def address(tmp_path):
    """The URL of a loopback server for the directory `served`."""
    with serve_http(partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")) as url:
        yield url


@pytest.fixture
def downloads(tmp_path, address):
    served = tmp_path / "served"
    served.mkdir()
    (served / "plain.tsv").write_bytes(b"plain")
    with tarfile.open(served / "all.tar.gz", "w:gz") as tar:
        member = tarfile.TarInfo("inner/x.tsv")
        member.size = 6
        tar.addfile(member, io.BytesIO(b"packed"))
    files = {
        "set/plain.tsv": (f"{address}/plain.tsv", b"plain"),
        "set/changed.tsv": (f"{address}/plain.tsv", b"earlier content"),
        "set/missing.tsv": (f"{address}/missing.tsv", b""),
        "set/all.tar.gz": (f"{address}/all.tar.gz", (served / "all.tar.gz").read_bytes()),
        "set/x.tsv": ("set/all.tar.gz#inner/x.tsv", b"packed"),
    }
    pins = {
        name: {"source": source, "sha256": hashlib.sha256(data).hexdigest()}
        for name, (source, data) in files.items()
    }
    return Downloads(pins, tmp_path / "downloads", tmp_path / "mirror")


def test_files_and_archive_members_are_downloaded_once(downloads, tmp_path):
    assert downloads.get("set/plain.tsv").read_bytes() == b"plain"
    assert downloads.get("set/x.tsv").read_bytes() == b"packed"
    (tmp_path / "served/plain.tsv").unlink()
    assert downloads.get("set/plain.tsv").read_bytes() == b"plain"


def test_checksum_mismatch_leaves_no_file(downloads):
    with pytest.raises(GenewireError, match=r"set/changed\.tsv.*sha256"):
        downloads.get("set/changed.tsv")
    assert not list((downloads.directory / "set").iterdir())


def test_fetch_error_names_destination_and_mirror_provides_file(downloads):
    with pytest.raises(
        GenewireError, match=r"could not get set/missing\.tsv.*Put it at .*downloads/set/missing\.tsv"
    ):
        downloads.get("set/missing.tsv")
    (downloads.mirror / "set").mkdir(parents=True)
    (downloads.mirror / "set/missing.tsv").write_bytes(b"")
    assert downloads.get("set/missing.tsv") == downloads.mirror / "set/missing.tsv"
    (downloads.mirror / "set/missing.tsv").write_bytes(b"tampered")
    with pytest.raises(GenewireError, match="sha256"):
        downloads.get("set/missing.tsv")


PAYLOAD = gzip.compress(b"content" * 100)
RESPONSES = {
    "complete": b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(PAYLOAD), PAYLOAD),
    "encoded": b"HTTP/1.0 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + PAYLOAD,
    "truncated": b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(PAYLOAD), PAYLOAD[:9]),
    "truncated chunk": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n",
    "closed": b"",
    "429": b"HTTP/1.0 429 Too Many Requests\r\nRetry-After: 7\r\n\r\n",
    "503": b"HTTP/1.0 503 Service Unavailable\r\n\r\n",
    "404": b"HTTP/1.0 404 Not Found\r\n\r\n",
}


@pytest.fixture
def scripted_server(tmp_path, monkeypatch):
    """Downloads from a loopback server, its queue of `RESPONSES` keys, and the delays between retries."""
    queue = []
    delays = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(RESPONSES[queue.pop(0)])

    monkeypatch.setattr("time.sleep", delays.append)
    with serve_http(Handler) as url:
        pins = {"x.gz": {"source": f"{url}/x.gz", "sha256": hashlib.sha256(PAYLOAD).hexdigest()}}
        yield Downloads(pins, tmp_path), queue, delays


def test_transient_failures_are_retried_after_the_requested_delay(scripted_server):
    downloads, queue, delays = scripted_server
    queue += ["429", "503", "closed", "truncated", "truncated chunk", "complete"]
    assert downloads.get("x.gz").read_bytes() == PAYLOAD
    assert delays == [7]


def test_gzip_file_labelled_as_content_encoded_keeps_its_bytes(scripted_server):
    downloads, queue, _ = scripted_server
    queue.append("encoded")
    assert downloads.get("x.gz").read_bytes() == PAYLOAD


@pytest.mark.parametrize(
    ("response", "cause", "request_count"),
    [
        ("429", "HTTP 429 Too Many Requests", 6),
        ("truncated", "connection was interrupted", 6),
        ("closed", "closed connection without response", 6),
        ("404", "HTTP 404 Not Found", 1),
    ],
)
def test_persistent_failure_names_its_cause(scripted_server, response, cause, request_count):
    downloads, queue, _ = scripted_server
    queue += [response] * 10
    with pytest.raises(GenewireError, match=cause):
        downloads.get("x.gz")
    assert len(queue) == 10 - request_count
    assert not list(downloads.directory.iterdir())


def test_mirror_variable_replaces_every_download(downloads, tmp_path, monkeypatch):
    mirror = tmp_path / "site mirror" / "set"
    mirror.mkdir(parents=True)
    monkeypatch.setenv("GENEWIRE_MIRROR", str(mirror.parent))
    for name in ("set/plain.tsv", "set/x.tsv"):  # the server has both
        with pytest.raises(
            GenewireError, match=r"GENEWIRE_MIRROR replaces downloads, and .*site mirror"
        ) as info:
            downloads.get(name)
        assert str(info.value).count("Put it at") == 1
    (mirror / "plain.tsv.gz").write_bytes(gzip.compress(b"plain"))
    (tmp_path / "served/all.tar.gz").rename(mirror / "all.tar.gz")
    assert downloads.get("set/plain.tsv").read_bytes() == b"plain"
    assert downloads.get("set/x.tsv").read_bytes() == b"packed"


def test_every_source_but_that_of_table_8_belongs_to_one_benchmark():
    sources = [source for benchmark in BENCHMARKS.values() for source in benchmark.sources]
    assert sorted([*sources, "m3d_regulondb"]) == sorted(SOURCES)
    assert all(benchmark.sources for benchmark in BENCHMARKS.values())


def test_every_source_is_pinned():
    assert {name for source in SOURCES.values() for name in source.files} <= read_pins(
        ROOT / "resources"
    ).keys()


@needs_public_data
@pytest.mark.parametrize(
    "name",
    [
        "dream4_multifactorial_5",
        "dream4_time_series_1",
        "m3d",
        "beeline_gsd",
        "yeast_deletions_chip",
        "tcell_prior_1",
        *SINGLE_CELL_SOURCES,
    ],
)
def test_catalog_size_matches_converted_data(name, tmp_path):
    layout, files, size, _, _ = SOURCES[name]
    mirrored = Downloads(read_pins(ROOT / "resources"), tmp_path, PUBLIC_DATA_DIRECTORY)
    expression, _, regulators, _ = CONVERTERS[layout](*map(mirrored.get, files))
    assert (
        *expression.drop(columns=["Time", "knocked_out"], errors="ignore").shape,
        len(regulators),
    ) == size[:3]


@pytest.mark.parametrize("genes_per_block", [1, 4])
def test_folds_withhold_every_target_once_in_blocks(genes_per_block):
    frame, edges = simulate_regulons(target_count=100)
    benchmark = BenchmarkData(frame, edges, sorted(set(edges.regulator)), genes_per_block)
    withheld = []
    for fold in range(5):
        data, prior = withhold_targets(benchmark, fold)
        targets = set(data.reference.target)
        assert targets.isdisjoint(prior.target) and len(data.reference) == 12 * len(targets)
        assert data.reference.label.sum() + len(prior) == len(edges)
        assert len(targets) == genes_per_block * len(
            {frame.columns.get_loc(gene) // genes_per_block for gene in targets}
        )
        withheld += targets
    assert sorted(withheld) == sorted(set(edges.target))
