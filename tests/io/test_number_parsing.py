"""Parsing in bulk gives the same values and errors as parsing row by row."""

import random
import subprocess
import sys

import numpy as np
import pytest

from genewire._util.errors import GenewireError
from genewire.io.readers import bulk_parsing
from genewire.io.readers.expression import read_table
from genewire.io.readers.networks.edges import read_edges

IRREGULAR_FIELDS = [
    *("", "NA", "nan", "-inf", "1e400", "-0", "+.5", "5.", " 7", "7 ", "1_0", "½", "٣", "−2", "0x1", "1d2"),
    *("1,5", "1.5", "x", "#", "#x", '"3"', '"a,b"', '"a;b"', '"a\tb"', '"a b"', '"', "1\t2", "1e", "--1"),
    *(
        "True",
        "nan(1)",
        "NAN",
        "-",
        ".",
        "e5",
        "1e+",
        "1.2.3",
        "1e-30",
        "\t",
        "\ufeff1",
        "0.1234567890123456789",
    ),
]


@pytest.fixture
def enable_bulk_parsing(monkeypatch):
    """Return a function that makes tables of any size use the bulk parser."""

    def enable(patch=monkeypatch):
        patch.setattr(bulk_parsing, "MIN_PYARROW_FIELD_COUNT", 0)
        patch.setattr(bulk_parsing, "BLOCK_FIELD_COUNT", 20)

    return enable


def read_table_or_error(path):
    try:
        table = read_table(path)
    except GenewireError as error:
        return str(error)
    return (
        repr(table.values.tolist()),
        table.row_names,
        table.column_names,
        table.row_annotations,
        table.line_numbers,
        table.format_name,
    )


def generate_damaged_table(rng, delimiter):
    decimal_mark = rng.choice(".,") if delimiter == ";" else "."
    digit_count = rng.choice([4, 4, 17])
    rows = [["gene", "a", "b", "c", rng.choice(["d", "Length"])]]
    for index in range(8):
        values = [f"{rng.gauss():.{digit_count}g}".replace(".", decimal_mark) for _ in range(4)]
        rows.append([f"g{index}", *values])
    for _ in range(rng.randint(0, 2)):
        rng.choice(rows[1:])[rng.randrange(5)] = rng.choice(IRREGULAR_FIELDS)
    rows.insert(rng.randint(1, 9), rng.choice([[], ["# note"], [""] * 5]))
    first_column = rng.randint(0, 1)
    return "\n".join(delimiter.join(row[first_column:]) for row in rows)


@pytest.mark.parametrize("delimiter", "\t,;| ")
def test_bulk_and_row_parsing_agree_on_damaged_tables(tmp_path, monkeypatch, enable_bulk_parsing, delimiter):
    rng = random.Random(0)
    path = tmp_path / "table"
    valid_count = 0
    for _ in range(150):
        path.write_text(generate_damaged_table(rng, delimiter), "utf-8")
        expected = read_table_or_error(path)
        with monkeypatch.context() as patch:
            enable_bulk_parsing(patch)
            assert read_table_or_error(path) == expected, path.read_text("utf-8")
        valid_count += not isinstance(expected, str)
    assert 50 < valid_count < 150


@pytest.mark.parametrize("quoted_name", ['"a b"', '"a,b"'])
@pytest.mark.parametrize("use_bulk_parser", [False, True])
def test_numbers_are_rounded_as_by_python(tmp_path, enable_bulk_parsing, use_bulk_parser, quoted_name):
    if use_bulk_parser:
        enable_bulk_parsing()
    rng = random.Random(0)
    rows = [
        [f"{rng.gauss() * 10.0 ** rng.randint(-320, 300):.{digits}g}" for digits in range(1, 31)]
        for _ in range(100)
    ]
    (tmp_path / "table").write_text("\n".join(",".join([quoted_name, *row]) for row in rows))
    table = read_table(tmp_path / "table")
    assert table.values.tolist() == [list(map(float, row)) for row in rows]
    assert table.row_names == [quoted_name.strip('"')] * 100


def test_bulk_parser_is_exact_or_declines(enable_bulk_parsing):
    enable_bulk_parsing()
    rng = random.Random(0)
    for digit_count in range(1, 20):
        for exponent in (-30, -12, -6, -2, 0, 8, 18, 30):
            fields = [f"{rng.uniform(1, 9) * 10.0**exponent:.{digit_count}g}" for _ in range(200)]
            values = bulk_parsing.parse_number_block(fields, "\t")
            if digit_count <= 12 and -6 <= exponent <= 18:
                assert values is not None
            assert values is None or values.tolist() == list(map(float, fields))


def test_regular_table_is_never_parsed_by_row(tmp_path, monkeypatch, enable_bulk_parsing):
    enable_bulk_parsing()
    monkeypatch.setattr("genewire.io.readers.text_table.body._parse_by_row", None)
    (tmp_path / "table").write_text('gene;a;b;c;description\n"x";1,5;NA;-2;"p q"\n\ny;;2e3;4;r\n')
    table = read_table(tmp_path / "table")
    np.testing.assert_array_equal(table.values, [[1.5, np.nan, -2], [np.nan, 2000, 4]])
    assert table.row_names == ["x", "y"]
    assert table.row_annotations == {"description": ["p q", "r"]}
    assert table.line_numbers == [2, 4]


def test_edge_scores_are_parsed_in_bulk(tmp_path, enable_bulk_parsing):
    enable_bulk_parsing()
    path = tmp_path / "edges"
    path.write_text("TF,target,score\na,b,0.5\nb,c,1e-3\n")
    assert read_edges(path).score.tolist() == [0.5, 0.001]
    path.write_text("TF,target,score\na,b,0.5\nb,c,NA\n")
    with pytest.raises(GenewireError, match=r"line 3 \(b, c\): the score 'NA'"):
        read_edges(path)


def test_small_table_imports_no_parsing_library(tmp_path):
    (tmp_path / "table").write_text("gene,a,b,c\nx,1,2,3\ny,4,5,6\n")
    script = (
        "import sys; from genewire.io.readers.expression import read_table; read_table(sys.argv[1]); "
        "assert not {'pandas', 'pyarrow', 'pydantic_core'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "table"], check=True)
