"""The files behind --organism: downloads from a loopback server, the cache, and the parsed content."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from helpers import ROOT
from http_server import serve_http
from organism_mirror import (
    FACTORS,
    GENES,
    MOUSE_GENES,
    PATCH_ID,
    clear_process_caches,
    get_ensembl_id,
    get_targets,
)

from genewire import GenewireError
from genewire.cli.fetch import fetch_organism
from genewire.io.organisms import Organism, load_organism
from genewire.io.organisms.libraries import parse_signatures, parse_target_sets
from genewire.io.organisms.sources import PINNED_FILES
from genewire.io.public.download import read_pins


@pytest.fixture
def requested_files(organism_mirror, monkeypatch):
    """Serve the mirror on the loopback interface in place of every pinned address, and list the requests."""
    names = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *arguments):
            names.append(self.path[1:])

    monkeypatch.delenv("GENEWIRE_MIRROR")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve_http(partial(Handler, directory=organism_mirror)) as url:
        for name, pinned_file in list(PINNED_FILES.items()):
            monkeypatch.setitem(PINNED_FILES, name, pinned_file._replace(url=f"{url}/{name}"))
        yield names


def test_only_required_files_are_downloaded_once_with_their_terms(requested_files, caplog):
    for _ in range(2):
        clear_process_caches()
        organism = load_organism("human")
        assert organism.transcription_factors == tuple(sorted(FACTORS))
        assert organism.to_symbols(["IRF1"]) == ["IRF1"]
    assert requested_files == ["human/lambert2018.txt"]
    [message] = caplog.messages
    assert "Lambert et al. 2018" in message
    assert "GPL-3" in message


def test_changed_source_is_refused_with_a_remedy_and_not_cached(requested_files, organism_mirror):
    (organism_mirror / "human/lambert2018.txt").write_text("<html>Moved</html>")
    for _ in range(2):
        with pytest.raises(GenewireError, match=r"lambert2018.txt from http.*sha256.*set GENEWIRE_MIRROR"):
            load_organism("human").fetch_all()
    assert len(requested_files) == 2
    assert not any(path.is_file() for path in Path(os.environ["GENEWIRE_CACHE"]).rglob("*"))


def test_commercial_use_requests_no_non_commercial_file(requested_files):
    result = CliRunner().invoke(fetch_organism, ["--organism", "human", "--commercial-use"])
    assert result.stdout.strip() == os.environ["GENEWIRE_CACHE"]
    assert "CC BY-NC" not in result.stderr
    assert not any(PINNED_FILES[name].source.is_non_commercial for name in requested_files)
    organism = load_organism("human", commercial_use=True)
    assert organism.signatures is None
    assert {library.name.split("_")[0] for library in organism.libraries} == {"collectri", "dorothea"}
    assert "CC BY-NC-SA" in CliRunner().invoke(fetch_organism, ["--organism", "human"]).stderr


def test_fetched_cache_works_offline_and_as_a_mirror(requested_files, monkeypatch, tmp_path):
    expected = load_organism("mouse").collectri
    load_organism("mouse").fetch_all()
    requested_files.clear()
    clear_process_caches()
    load_organism("mouse").fetch_all()
    monkeypatch.setenv("GENEWIRE_MIRROR", os.environ["GENEWIRE_CACHE"])
    monkeypatch.setenv("GENEWIRE_CACHE", str(tmp_path))
    clear_process_caches()
    assert load_organism("mouse").collectri.equals(expected)
    assert requested_files == []


def test_concurrent_first_loads_agree(requested_files):
    with ThreadPoolExecutor(4) as executor:
        tables = list(executor.map(lambda _: Organism("human", False).collectri, range(4)))
    assert all(table.equals(tables[0]) for table in tables)
    assert not list(Path(os.environ["GENEWIRE_CACHE"]).rglob(".partial*"))


@pytest.mark.parametrize("size", [0, 100])
def test_truncated_cache_entry_is_parsed_again(organism_mirror, size):
    expected = Organism("human", False).collectri
    [path] = Path(os.environ["GENEWIRE_CACHE"], "parsed").iterdir()
    os.truncate(path, size)
    assert Organism("human", False).collectri.equals(expected)


def test_errors_name_the_variable_to_set(organism_mirror, monkeypatch):
    shutil.rmtree(organism_mirror / "human")
    with pytest.raises(GenewireError, match=r"lambert2018.*GENEWIRE_MIRROR"):
        load_organism("human").fetch_all()
    monkeypatch.setenv("GENEWIRE_CACHE", str(organism_mirror / "genes/grch38.rda"))
    with pytest.raises(GenewireError, match="set GENEWIRE_CACHE"):
        load_organism("human").fetch_all()
    with pytest.raises(GenewireError, match="human or mouse, not 'rat'"):
        load_organism("rat")


def test_libraries_and_signatures_share_their_columns(organism_mirror):
    organism = load_organism("human")
    for library in organism.libraries:
        row = library.weights[[library.regulators.get_loc("RELA")]].toarray()[0]
        assert set(organism.library_genes[row == 1]) == set(get_targets(1))
    signatures = organism.signatures
    index = signatures.studies.tolist().index("GSE1")
    assert (signatures.regulators[index], signatures.perturbations[index]) == ("RELA", "KO")
    row = signatures.directions[[index]].toarray()[0]
    assert set(organism.library_genes[row < 0]) < set(get_targets(1))


def test_target_sets_are_averaged_per_regulator(tmp_path):
    (path := tmp_path / "sets.gmt").write_text("A_X\tB\tC1ORF2\t\nA_Y\tC1orf2\nD\tB\n")
    arrays = parse_target_sets(path)
    assert arrays["genes"].tolist() == ["B", "C1orf2"]
    np.testing.assert_array_equal(arrays["data"], [0.5, 1, 1])


def test_former_symbol_of_a_factor_is_replaced(tmp_path):
    (path := tmp_path / "sets.gmt").write_text("ARNTL_X\tPER1\nCLOCK\tARNTL\tBMAL1\n")
    arrays = parse_target_sets(path)
    assert (arrays["rows"].tolist(), arrays["genes"].tolist()) == (["BMAL1", "CLOCK"], ["BMAL1", "PER1"])
    np.testing.assert_array_equal(arrays["data"], [1, 1])


def test_gene_that_is_both_up_and_down_has_no_direction(tmp_path):
    (tmp_path / "up").write_text("A_GSE1_UP\tB\tC\n")
    (tmp_path / "down").write_text("A_GSE1_DOWN\tC\tD\n")
    arrays = parse_signatures(tmp_path / "up", tmp_path / "down")
    assert dict(zip(arrays["genes"][arrays["indices"]], arrays["data"], strict=True)) == {"B": 1, "D": -1}


def test_ids_map_to_symbols(organism_mirror):
    names = [f"{get_ensembl_id(1)}.12", "1002", PATCH_ID, "ENSG99999999999", "MYC"]
    assert load_organism("human").to_symbols(names) == ["RELA", "STAT1", "IRF1", "ENSG99999999999", "MYC"]


def test_mouse_symbols_map_to_the_libraries_in_any_case(organism_mirror):
    mouse = load_organism("mouse")
    assert mouse.to_library_symbols(MOUSE_GENES) == GENES
    assert mouse.to_library_symbols(map(str.upper, MOUSE_GENES)) == GENES
    assert mouse.from_library_symbols(GENES) == MOUSE_GENES
    assert mouse.transcription_factors == tuple(sorted(MOUSE_GENES[: len(FACTORS)]))
    assert set(mouse.collectri.regulator) == set(mouse.transcription_factors)
    assert not mouse.collectri.duplicated(["regulator", "target"]).any()


@pytest.mark.parametrize("name", ["human/collectri.csv", "genes/grch38.rda"])
def test_pins_agree_with_those_of_the_benchmarks(name):
    expected = read_pins(ROOT / "resources")[name]
    assert {"source": PINNED_FILES[name].url, "sha256": PINNED_FILES[name].sha256} == expected
