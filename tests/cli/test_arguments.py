"""No command ignores an option or an output's suffix."""

import click
import pytest
from click.testing import CliRunner

from genewire import GenewireError
from genewire.cli import main
from genewire.io.writers import ACTIVITY_FORMATS, resolve_output_format


@pytest.fixture(autouse=True)
def enter_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_single_valued_option_is_rejected_when_repeated():
    options = [
        (name, option)
        for name, command in main.commands.items()
        for option in command.params
        if isinstance(option, click.Option) and not (option.multiple or option.is_flag)
    ]
    assert len(options) > 50
    for name, option in options:
        result = CliRunner().invoke(main, [name, option.opts[0], "1", f"{option.opts[-1]}=2"])
        assert result.exit_code == 2
        assert f"{option.opts[-1]} takes one value, but was given 2 times" in result.output


def test_repeatable_options_and_flags_may_repeat():
    arguments = "simulate -o out --genes 12 --force --force --set noise=0.1 --set clustering=0.5"
    assert CliRunner().invoke(main, arguments.split()).exit_code == 0


@pytest.mark.parametrize("output", ["out.xlsx", "out.XLSX", "out.parquet", "out.tsv.bz2", "out.tar.gz"])
@pytest.mark.parametrize(
    "command",
    [
        "infer absent.tsv",
        "infer absent.tsv --format tsv",
        "activity absent.tsv --network absent.tsv",
        "analyze absent.tsv",
        "contrast absent.tsv --by group",
        "simulate",
    ],
)
def test_unsupported_format_is_rejected_before_input_is_read(command, output, tmp_path):
    result = CliRunner().invoke(main, [*command.split(), "-o", output])
    assert result.exit_code == 1
    assert result.output.startswith(f"Error: {output}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("path", "format", "expected"),
    [
        ("-", None, "tsv"),
        ("edges.CSV.gz", None, "csv"),
        ("x.decoupler.tsv", None, "decoupler"),
        ("x.h5", None, "hdf5"),
        ("rankedEdges.csv", "beeline", "beeline"),
        ("x.txt", "sif", "sif"),
        ("x.edges", "csv", "csv"),
    ],
)
def test_format_follows_the_suffix_or_a_compatible_request(path, format, expected):
    assert resolve_output_format(path, format) == expected


@pytest.mark.parametrize(
    ("path", "format"),
    [("x.h5", "tsv"), ("x.csv", "tsv"), ("x.tsv", "hdf5"), ("x.h5ad", "hdf5"), ("x.tsv.GZ", "tsv")],
)
def test_suffix_that_contradicts_format_is_rejected(path, format):
    with pytest.raises(GenewireError, match=path):
        resolve_output_format(path, format)


@pytest.mark.parametrize("path", ["x.gmt", "x.h5", "x.h5ad.gz", "x.unknown"])
def test_activity_rejects_unsupported_formats(path):
    with pytest.raises(GenewireError, match=path):
        resolve_output_format(path, formats=ACTIVITY_FORMATS)
