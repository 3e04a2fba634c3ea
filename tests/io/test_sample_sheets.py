"""Sample sheets with titles, comments and the header layouts of several programs."""

import pytest

from genewire._util.errors import GenewireError
from genewire.io.readers.sample_sheet import read_sample_sheet

BODIES = {
    "numbers": ["s1,0.5", "s2,1.5", "s3,2"],
    "words": ["HeLa,x", "K562,y", "skin,x"],
    "unique first sample": ["HeLa,x", "K562,y", "skin,y"],
}
PREAMBLES = ["", "Samples of the heat shock study\n", "# made by hand\n# on Monday, by Al\n", "Table S1,\n\n"]


def read_text(tmp_path, text):
    (tmp_path / "sheet.txt").write_text(text)
    return read_sample_sheet(tmp_path / "sheet.txt")


@pytest.mark.parametrize("delimiter", ",\t;")
@pytest.mark.parametrize("preamble", PREAMBLES)
@pytest.mark.parametrize("header", [",batch", '"","batch"', "sample,batch", "#SampleID,batch", "batch"])
@pytest.mark.parametrize("body", BODIES)
def test_header_is_distinguished_from_titles_and_comments(tmp_path, body, header, preamble, delimiter):
    sheet = read_text(tmp_path, (preamble + "\n".join([header, *BODIES[body]])).replace(",", delimiter))
    assert list(sheet)[1] == "batch"
    assert list(map(",".join, zip(*sheet.values(), strict=True))) == BODIES[body]


@pytest.mark.parametrize("preamble", ["", "# hours\n", "Hours since the heat shock\n"])
@pytest.mark.parametrize("name", ["time", "time point"])
def test_single_column_sheet(tmp_path, preamble, name):
    assert read_text(tmp_path, f"{preamble}{name}\n0\n5\n10\n20\n") == {name: ["0", "5", "10", "20"]}


@pytest.mark.parametrize(
    "preamble_and_header",
    [
        "#SampleID,time,strain\n#q2:types,numeric,categorical",
        "[Header]\nDate,2020\n[Data]\nlibrary,time,strain",
        "Heat shock, second run, 2020\nlibrary,time,strain",
        "Design,,Genotype\nlibrary,time,strain",
        "Samples\nlibrary,time,strain",
        "# sample,when,which\nlibrary,time,strain",
        "library,time,strain,notes",
    ],
)
def test_preamble_above_samples_is_skipped(tmp_path, preamble_and_header):
    sheet = read_text(tmp_path, preamble_and_header + "\na1,0,wt\na2,5,wt\na3,0,mut\na4,5,mut\n")
    assert sheet["time"] == list("0505") and sheet["strain"] == ["wt", "wt", "mut", "mut"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing\n", "no table"),
        ("sample,time\n", "no samples"),
        ("sample\na1,0,wt\na2,5,wt\na3,9,wt\n", "line 2 has 3 fields"),
        ("sample,time,time\na1,0,1\na2,5,6\n", "two columns are named time"),
    ],
)
def test_invalid_sheet_is_rejected(tmp_path, text, message):
    with pytest.raises(GenewireError, match=message):
        read_text(tmp_path, text)


@pytest.mark.parametrize("delimiter", ",\t;")
@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\n\n"])
def test_quoted_line_breaks_stay_in_their_field(tmp_path, delimiter, line_break):
    text = 'sample,"lab|note",group\ns1,"low ""RIN""|redone",wt\ns2,5 dish,"k|o"\ns3,6" dish,wt\n'
    sheet = read_text(tmp_path, text.replace(",", delimiter).replace("|", line_break))
    assert [" ".join(field.split()) for column in sheet.items() for field in (column[0], *column[1])] == [
        *("sample", "s1", "s2", "s3"),
        *("lab note", 'low "RIN" redone', "5 dish", '6" dish'),
        *("group", "wt", "k o", "wt"),
    ]


def test_rows_between_unbalanced_quotes_are_not_joined(tmp_path):
    sheet = read_text(tmp_path, 'sample,note\ns1,"\ns2,x\ns3,"\n')
    assert sheet["sample"] == ["s1", "s2", "s3"]
