"""The report of a run's simulated and benchmark studies."""

from pathlib import Path

from genewire.report import study_tables
from genewire.report.claims import describe_scale, evaluate_paper_claims
from genewire.report.page import to_data_url, write_page
from genewire.report.study_content import StudyOutput, StudyReportContent
from genewire.report.study_summary import build_study_verdict


def write_study_report(studies: StudyReportContent, path: str | Path) -> None:
    """Write the self-contained HTML report of a run's studies to `path`."""
    scorecard = studies.scorecard
    failures = studies.failures
    write_page(
        "studies.html",
        path,
        studies=studies,
        claims={
            paper: study_tables.build_claim_table(paper, claims)
            for paper, claims in evaluate_paper_claims(studies).items()
        },
        scale_description=describe_scale(studies),
        has_fixed_cuts=(studies.metrics.design != "reference").any(),
        verdict=build_study_verdict(studies),
        figures=[
            (output, _encode_figure_files(output), study_tables.build_output_tables(output))
            for output in studies.outputs
            if output.png
        ],
        tables=[
            (output, study_tables.build_output_tables(output)) for output in studies.outputs if not output.png
        ],
        sizes=study_tables.build_size_table(studies.outputs),
        scorecard=None
        if scorecard is None or scorecard.ours.isna().all()
        else study_tables.build_scorecard_table(scorecard),
        failures=None if failures is None or failures.empty else study_tables.build_failure_table(failures),
    )


def _encode_figure_files(figure: StudyOutput) -> dict[str, str]:
    """Return the figure's files as data URLs, by format."""
    paths_by_format = {"png": (figure.png, "image/png"), "pdf": (figure.pdf, "application/pdf")}
    return {
        file_format: to_data_url(path.read_bytes(), media_type)
        for file_format, (path, media_type) in paths_by_format.items()
        if path
    }
