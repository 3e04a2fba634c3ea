"""The report of a contrast: each statement is also tested on a run where it is false."""

from dataclasses import replace

import numpy as np
import pytest
from report.contrast_content import MUTANT_LABEL, make_contrast
from report.report_content import format_verdict, read_page_text

from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.report.contrast_verdict import build_contrast_verdict


def test_regulator_table_has_q_value_and_effect():
    contrast = make_contrast()
    regulators = contrast.regulators().set_index("group")
    assert regulators.selected.to_dict() == {MUTANT_LABEL: 3, "silent": 4}
    for group, edges in contrast.edges().query("selected").groupby("group"):
        assert regulators.effect[group] == pytest.approx(
            np.abs(edges.strength - edges.strength_against).mean()
        )
        assert regulators.q_value[group] <= edges.q_value.min()


def test_regulator_q_value_is_the_first_stage_of_its_best_edge():
    contrast = make_contrast()
    best_q_values = contrast.edges().groupby(["regulator", "group"]).q_value.min()
    for row in contrast.regulators().itertuples():
        np.testing.assert_allclose(row.q_value, best_q_values[row.regulator, row.group], rtol=1e-9)


def test_empty_result_does_not_claim_equal_networks():
    result = make_contrast().differences
    verdict = build_contrast_verdict(result._replace(edges=result.edges.assign(selected=False)))
    assert verdict.is_warning and "does not show that the networks are the same" in format_verdict(verdict)
    assert "g0 (silent) has the most" in format_verdict(build_contrast_verdict(result))


def test_verdict_names_every_tied_regulator():
    result = make_contrast().differences
    verdict = build_contrast_verdict(result._replace(regulators=result.regulators.assign(selected=4)))
    assert f"g0 (silent), g0 ({MUTANT_LABEL}) each have the most selected edges" in format_verdict(verdict)


def test_verdict_counts_rows_whose_regulator_is_not_expressed():
    result = make_contrast().differences
    assert "In 4 of the 7 selected rows, the regulator is not" in format_verdict(
        build_contrast_verdict(result)
    )
    result = result._replace(edges=result.edges.assign(regulator_off=False))
    assert "not expressed" not in format_verdict(build_contrast_verdict(result))


def test_verdict_warns_only_of_cells_without_donors():
    result = make_contrast().differences
    assert not build_contrast_verdict(result).is_warning
    dataset = replace(result.dataset, notes=(Note(NoteKind.DONORS_UNDECLARED),))
    assert build_contrast_verdict(result._replace(dataset=dataset)).is_warning


@pytest.mark.parametrize("has_donors", [False, True])
def test_page_names_only_the_adjustments_that_were_made(tmp_path, has_donors):
    make_contrast(has_donors=has_donors).write(tmp_path)
    text = read_page_text(tmp_path / "report.html")
    assert ("allow for differences between donors" in text) == has_donors
    assert ("Every sample counts as independent" in text) != has_donors
    assert "depth" not in text
