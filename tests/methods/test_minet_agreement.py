"""ARACNE, CLR, MRNET and their estimators against the outputs of R's minet and infotheo."""

import numpy as np
import pytest
from helpers import REFERENCE_DIRECTORY, fit_raw_scores, make_problem

from genewire.methods.kernels.binning import DISCRETIZATIONS
from genewire.methods.kernels.mutual_information import compute_mutual_information

ESTIMATORS = {
    "spearman": ("spearman", "equal_frequency"),
    "pearson": ("pearson", "equal_frequency"),
    "mi.empirical_equalfreq": ("empirical", "equal_frequency"),
    "mi.empirical_equalwidth": ("empirical", "equal_width"),
    "mi.mm_equalfreq": ("miller_madow", "equal_frequency"),
    "mi.mm_equalwidth": ("miller_madow", "equal_width"),
}
pytestmark = pytest.mark.parametrize("case", ["continuous_12x30", "counts_25x60", "duplicate_15x20"])


def read_matrix(case, name):
    return np.loadtxt(REFERENCE_DIRECTORY / "minet" / case / f"{name}.tsv", skiprows=1)


def read_minet_output(case, name):
    path = REFERENCE_DIRECTORY / "minet" / case / f"{name}.tsv"
    return np.genfromtxt(path, names=True, dtype=None, deletechars="", encoding="utf-8")


def extract_upper_triangle(matrix):
    """Check that `matrix` is symmetric with a zero diagonal, and return one value per pair."""
    np.testing.assert_array_equal(matrix, matrix.T)
    assert not matrix.diagonal().any()
    return matrix[np.triu_indices(len(matrix), 1)]


@pytest.mark.parametrize(
    ("name", "file_stem"), [("equal_frequency", "equalfreq"), ("equal_width", "equalwidth")]
)
def test_bins_match_infotheo(case, name, file_stem):
    values = read_matrix(case, "input")
    bins = DISCRETIZATIONS[name](values.T, int(len(values) ** 0.5))
    np.testing.assert_array_equal(bins.T + 1, read_matrix(case, f"bins_{file_stem}"))


@pytest.mark.parametrize("file_stem", ESTIMATORS)
def test_mutual_information_matches_minet(case, file_stem):
    matrix = compute_mutual_information(
        make_problem(read_matrix(case, "input")), *ESTIMATORS[file_stem], progress_fraction=1
    ).matrix
    np.testing.assert_allclose(
        extract_upper_triangle(matrix), read_minet_output(case, file_stem)["mim"], rtol=0, atol=1e-9
    )


@pytest.mark.parametrize("file_stem", ESTIMATORS)
@pytest.mark.parametrize(
    ("method", "parameters", "column", "tie_bit"),
    [
        ("aracne", {}, "aracne_eps0", 1),
        ("aracne", {"eps": 0.05}, "aracne_eps0.05", 2),
        ("clr", {}, "clr", 0),
        ("mrnet", {}, "mrnet", 4),
    ],
)
def test_scores_match_minet(case, file_stem, method, parameters, column, tie_bit):
    estimator, discretization = ESTIMATORS[file_stem]
    problem = make_problem(read_matrix(case, "input"))
    scores = extract_upper_triangle(
        fit_raw_scores(method, problem, estimator=estimator, discretization=discretization, **parameters)
    )
    expected = read_minet_output(case, file_stem)
    is_tied = expected["tie"] & tie_bit > 0
    np.testing.assert_allclose(scores[~is_tied], expected[column][~is_tied], rtol=0, atol=1e-9)
    if method == "aracne":
        assert np.all((scores == 0) | (np.abs(scores - expected["mim"]) < 1e-9))
