"""Matching samples to the rows of a sample sheet that spells their names differently."""

import pytest

from genewire._util.errors import GenewireError
from genewire.preprocessing.sample_metadata import align_sheet

NAMES = ["WT_1", "WT_10", "KO_1"]
LABELS = ["a", "b", "c"]


def align_labels(sample_names, sheet_names):
    """Return the labels that a sheet in reverse order gives to `sample_names`."""
    sheet = {"number": ["1", "2", "3"], "sample": sheet_names[::-1], "label": LABELS[::-1]}
    return align_sheet(sheet, sample_names, len(sample_names))["label"]


@pytest.mark.parametrize(
    "template",
    [
        "{}.bam",
        "/data/{0}/{0}.sorted.bam",
        "star/{}Aligned.sortedByCoord.out.bam",
        "{}_Aligned.out.sam",
        "tophat/{}/accepted_hits.bam",
        r"C:\arrays\{}.CEL.gz",
    ],
)
def test_file_names_match_their_stems_on_either_side(template):
    paths = [template.format(name) for name in NAMES]
    assert align_labels(paths, NAMES) == align_labels(NAMES, paths) == LABELS


def test_names_that_r_changed_match_on_either_side():
    names = ["AAAC-1", "2h", "WT rep 1"]
    r_names = ["AAAC.1", "X2h", "WT.rep.1"]
    assert align_labels(names, r_names) == align_labels(r_names, names) == LABELS


@pytest.mark.parametrize(
    ("sample_names", "sheet_names"),
    [
        (["S10.bam", "S20.bam", "S30.bam"], ["S1", "S2", "S3"]),
        (["run1/A.bam", "run2/A.bam", "run1/B.bam"], ["A", "B", "C"]),
        (["A_day2", "B_day2", "C_day2"], ["A", "B", "C"]),
        (["CD4+", "CD8+", "CD3+"], ["CD4-", "CD8-", "CD3-"]),
        (["CD4+", "CD4-", "CD8+"], ["CD4.", "CD8.", "CD3."]),
    ],
)
def test_different_or_ambiguous_names_do_not_match(sample_names, sheet_names):
    with pytest.raises(GenewireError, match="has no row for sample"):
        align_labels(sample_names, sheet_names)


def test_exact_names_take_precedence():
    sheet = {"stem": ["B", "A"], "file": ["A.bam", "B.bam"]}
    assert align_sheet(sheet, ["B.bam", "A.bam"], 2)["file"] == ["B.bam", "A.bam"]


def test_error_shows_the_end_of_a_long_name():
    paths = [f"/{'directory/' * 6}{name}.bam" for name in NAMES]
    with pytest.raises(GenewireError, match=r"…\S+/WT_10\.bam"):
        align_labels(paths, ["x", "y", "z"])
