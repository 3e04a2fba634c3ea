"""The verdict for a network that was learned from a prior, from its cross-validation."""

import numpy as np
import pandas as pd

from genewire._util.formatting import format_count, format_percent
from genewire.analysis.assessment import Assessment
from genewire.analysis.prior_validation import PriorCheck
from genewire.report.verdict import Paragraph

CALIBRATION_TOLERANCE = 0.1
MIN_AUPR_GAIN = 1.1  # the ratio to a control's AUPR; a smaller gain is within the noise of cross-validation
CALIBRATED_LABEL = "about right"
ADVICE_BY_CALIBRATION = {
    "too high": "Read those as the observed share, and test the highest probabilities first.",
    "too low": "Read those as the observed share: such edges are likelier than stated.",
}


def classify_calibration(check: PriorCheck) -> pd.Series:
    """Return, per bin, whether its mean probability is "too high", "too low" or CALIBRATED_LABEL.

    To be off, it must differ from the observed fraction of known edges by more than both
    CALIBRATION_TOLERANCE and two standard deviations.
    """
    bins = check.calibration
    errors = bins.probability - bins.known
    tolerances = bins.two_sd.clip(lower=CALIBRATION_TOLERANCE)
    labels = np.select([errors > tolerances, errors < -tolerances], ["too high", "too low"], CALIBRATED_LABEL)
    return pd.Series(labels, bins.index)


def describe_prior_result(assessment: Assessment) -> tuple[str, bool]:
    """Return the headline for a selection by probability, and whether any new edge is selected."""
    new_edge_count = int((assessment.edges.selected & ~assessment.edges.known).sum())
    if not new_edge_count:
        return "The data bears out your prior, but no new edge is more likely than not", False
    verb = "is" if new_edge_count == 1 else "are"
    return f"{format_count(new_edge_count, 'new edge')} {verb} more likely than not", True


def describe_prior_validation(assessment: Assessment, check: PriorCheck) -> list[Paragraph | str]:
    """Return paragraphs that explain the probabilities and state their cross-validated accuracy."""
    is_known_edge_selected = assessment.edges.selected[assessment.edges.known]
    return [
        "A gene that is expressed like a regulator's known targets is likely to be another. Edges are "
        f"selected from a probability of {format_percent(assessment.min_probability)} up. "
        f"By that rule, and without being told of them, the data bears out {is_known_edge_selected.sum():,} "
        f"of the {format_count(len(is_known_edge_selected), 'known edge')} that were analysed.",
        _describe_accuracy(check.accuracy),
        _describe_calibration(check),
        "Support and q-values here describe the link between the regulator's own expression and its "
        "target's. Many true edges have none, as a regulator's activity need not follow its expression.",
    ]


def _describe_accuracy(accuracy: dict[str, float]) -> Paragraph:
    """Compare the pooled and the per-regulator AUPR of withheld edges with those of both controls."""
    text = (
        f"With parts of your prior withheld, the probabilities find them with an AUPR of "
        f"{accuracy['aupr']:.2f}. Counting each regulator's known targets gives "
        f"{accuracy['aupr_degree']:.2f}, and expression without the prior {accuracy['aupr_no_prior']:.2f}. "
        f"Among one regulator's candidates, the mean AUPR is {accuracy['regulator_aupr']:.2f}, against "
        f"{accuracy['regulator_aupr_no_prior']:.2f} without the prior."
    )
    if accuracy["aupr"] < MIN_AUPR_GAIN * accuracy["aupr_degree"]:
        return Paragraph("", text, "counting each regulator's known targets predicts about as well")
    if accuracy["regulator_aupr"] < MIN_AUPR_GAIN * accuracy["regulator_aupr_no_prior"]:
        text += (
            " So the prior adds little or nothing to the order of one regulator's targets: use support too."
        )
        return Paragraph("", text, "the prior hardly improves the order of each regulator's targets")
    return Paragraph("", text)


def _describe_calibration(check: PriorCheck) -> Paragraph:
    """Name each band of probabilities that is off, with the direction and what to do."""
    labels = classify_calibration(check)
    links = [("Calibration", "prior")]
    sentences = []
    for label, advice in ADVICE_BY_CALIBRATION.items():
        bins = check.calibration[labels == label]
        sentences += [
            f"Probabilities from {row['low']:g} to {row['high']:g} were {label}: they averaged "
            f"{row['probability']:.2f}, and {format_percent(row['known'])} of those pairs were known edges."
            for row in bins.to_dict("records")
        ]
        sentences += [advice] if len(bins) else []
    if not sentences:
        text = "In cross-validation, no band of probabilities was clearly too high or too low."
        return Paragraph("", text, links=links)
    directions = " and others ".join(label for label in ADVICE_BY_CALIBRATION if label in labels.values)
    return Paragraph("", " ".join(sentences), f"some probabilities are {directions}", links=links)
