"""The report of a regulator ranking: its verdict and its size."""

from dataclasses import replace

import pytest
from report.ranking_content import make_ranking, make_signature_ranking
from report.report_content import format_verdict

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_percent
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.differential.ranking.result import Comparison
from genewire.differential.scoring.accuracy import TOP_10_FRACTION, TOP_10_FRACTION_COMMERCIAL
from genewire.report import ranking_data
from genewire.report.output_directory import (
    RANKING_FILE_NAMES,
    RANKING_H5AD_FILE_NAMES,
    check_not_published,
    lock_output_directory,
)
from genewire.report.ranking_methods import describe_methods
from genewire.report.ranking_verdict import build_ranking_verdict


def render_verdict(result):
    return format_verdict(build_ranking_verdict(result))


def test_verdict_names_unexpressed_regulators_and_accuracy():
    result = make_ranking(["a", "b"])
    assert "not expressed: TF0 (rank 1 in a)" in render_verdict(result)
    assert "descriptive" not in render_verdict(result)
    assert format_percent(TOP_10_FRACTION) in render_verdict(result)
    assert format_percent(TOP_10_FRACTION_COMMERCIAL) in render_verdict(replace(result, commercial_use=True))
    assert "not been measured for your network" in render_verdict(replace(result, organism=None))


def test_verdict_names_untested_groups():
    result = make_ranking(["a", "b"])
    comparisons = (result.comparisons[0], Comparison("b", "wt"))
    assert "ranks of b are only descriptive" in render_verdict(replace(result, comparisons=comparisons))
    assert "A signature has no replicates" in render_verdict(make_signature_ranking())


def test_embedded_rows_are_the_best_of_every_group(monkeypatch):
    monkeypatch.setattr(ranking_data, "MAX_REGULATOR_ROW_COUNT", 300)
    monkeypatch.setattr(ranking_data, "MAX_TARGET_ROW_COUNT", 503)
    result = make_ranking([f"group{index}" for index in range(100)])
    rows = ranking_data.select_embedded_rows(result.regulators)
    assert rows.groupby("group")["rank"].agg(list).tolist() == [[1, 2, 3]] * 100
    targets = ranking_data.select_embedded_targets(result.targets, rows)
    assert targets.groupby("group").size().tolist() == [5] * 100


def test_rerun_without_h5ad_removes_the_outdated_file(tmp_path):
    for file_names in RANKING_H5AD_FILE_NAMES, RANKING_FILE_NAMES:
        with lock_output_directory(tmp_path, file_names) as publish:
            publish(lambda *paths: [path.write_text(path.name) for path in paths])
        assert {path.name for path in tmp_path.glob("[!.]*")} == set(file_names)


@pytest.mark.parametrize("has_low_sample_count", [False, True])
def test_verdict_warns_only_if_targets_were_inferred_from_few_samples(has_low_sample_count):
    notes = (Note(NoteKind.REGULONS_INFERRED, regulator_count=30, has_low_sample_count=has_low_sample_count),)
    verdict = build_ranking_verdict(replace(make_ranking(["a", "b"]), notes=notes))
    assert (
        verdict.is_warning == verdict.headline.endswith("inferred from few samples.") == has_low_sample_count
    )


def test_verdict_warns_only_of_confounded_groups():
    result = make_ranking(["a", "b"])
    assert not build_ranking_verdict(result).is_warning
    notes = (Note(NoteKind.BATCH_CONFOUNDED, column="plate", comparisons="a against wt"),)
    verdict = build_ranking_verdict(replace(result, notes=notes))
    assert verdict.is_warning and verdict.headline.endswith("but the groups are confounded with plate.")


@pytest.mark.parametrize("commercial_use", [False, True])
def test_methods_paragraph_states_the_weights_and_one_count_of_regulators(commercial_use):
    notes = (Note(NoteKind.ORGANISM_REGULATORS, matched_count=4, factor_count=1647, organism="human"),)
    text = " ".join(
        describe_methods(replace(make_ranking(["a"]), commercial_use=commercial_use, notes=notes))
    )
    assert ("fixed weights" in text) == commercial_use != ("were fitted" in text)
    assert "30 regulators were ranked" in text and "1,647" not in text


def test_other_commands_do_not_replace_a_ranking(tmp_path):
    with lock_output_directory(tmp_path, RANKING_FILE_NAMES) as publish:
        publish(lambda *paths: [path.write_text(path.name) for path in paths])
    check_not_published(tmp_path / "activity.tsv")
    with pytest.raises(GenewireError, match=r"regulators\.tsv is a result"):
        check_not_published(tmp_path / "regulators.tsv")
