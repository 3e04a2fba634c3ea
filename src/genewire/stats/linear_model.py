"""The moderated t-test of one term in a linear model, for many variables (Smyth 2004, as in limma)."""

from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Floats
from genewire.stats.residualize import compute_orthonormal_basis
from genewire.stats.variance import MAX_PRIOR_DEGREES_OF_FREEDOM, fit_variance_prior

RANK_TOLERANCE = 1e-7  # relative to the largest singular value; anything smaller is rounding error
TREND_DEGREE = 4  # of the polynomial in the rank of the mean
MIN_TREND_VARIABLE_COUNT = 500  # with fewer variables, a trend would absorb real differences


class Term(NamedTuple):
    """A predictor, adjusted for nuisance terms (Frisch–Waugh–Lovell)."""

    predictor: Floats  # per sample: the residual on `nuisance_basis`
    nuisance_basis: Floats  # samples × rank, orthonormal; it spans the intercept

    @classmethod
    def from_design(cls, predictor: Floats, nuisance: Floats) -> "Term":
        """Adjust `predictor` for an intercept and `nuisance` (samples × terms), which may be collinear."""
        design = np.column_stack([np.ones(len(predictor)), nuisance])
        basis = compute_orthonormal_basis(design, relative_tolerance=RANK_TOLERANCE)
        centered = predictor - predictor.mean()
        residual = centered - basis @ (basis.T @ centered)
        is_estimable = np.linalg.norm(residual) > RANK_TOLERANCE**0.5 * np.linalg.norm(centered)
        return cls(residual * is_estimable, basis)

    @property
    def is_estimable(self) -> bool:
        """Whether the predictor is not a combination of the nuisance terms."""
        return bool(self.predictor.any())

    @property
    def degrees_of_freedom(self) -> int:
        """The residual degrees of freedom of the full model."""
        return len(self.predictor) - self.nuisance_basis.shape[1] - 1

    def remove_nuisance(self, values: Floats) -> Floats:
        """Return the residuals of `values` (samples × variables) on the nuisance terms."""
        return values - self.nuisance_basis @ (self.nuisance_basis.T @ values)


class TermTest(NamedTuple):
    """The test of one term, per variable."""

    coefficients: Floats
    t_values: Floats
    degrees_of_freedom: float  # residual plus prior

    @property
    def p_values(self) -> Floats:
        """The two-sided p-values."""
        from scipy.special import stdtr

        return 2 * stdtr(self.degrees_of_freedom, -np.abs(self.t_values))


def compute_moderated_t(
    term: Term,
    values: Floats,
    trend_basis: Floats | None = None,
    max_prior_degrees_of_freedom: float = MAX_PRIOR_DEGREES_OF_FREEDOM,
) -> TermTest:
    """Test the coefficient of `term` for each column of `values` (samples × variables).

    Without residual degrees of freedom, the t value is the coefficient over the typical coefficient's size.
    It then orders the variables, and supports no p-value.

    Args:
        term: An estimable term.
        values: The responses.
        trend_basis: The result of `build_trend_basis`, if the prior variance depends on the mean.
        max_prior_degrees_of_freedom: With 0, this is the ordinary t-test of least squares.
    """
    residuals = term.remove_nuisance(values)
    predictor_squares = term.predictor @ term.predictor
    coefficients = term.predictor @ residuals / predictor_squares
    if term.degrees_of_freedom < 1:
        variances = fit_variance_prior(coefficients**2, 1, trend_basis).scales
        return TermTest(coefficients, coefficients / np.sqrt(variances), 0)
    residuals -= np.outer(term.predictor, coefficients)
    variances = np.sum(residuals**2, axis=0) / term.degrees_of_freedom
    prior = fit_variance_prior(variances, term.degrees_of_freedom, trend_basis, max_prior_degrees_of_freedom)
    variances, degrees_of_freedom = prior.moderate_variances(variances, term.degrees_of_freedom)
    return TermTest(coefficients, coefficients * np.sqrt(predictor_squares / variances), degrees_of_freedom)


def build_trend_basis(means: Floats) -> Floats:
    """Return an orthonormal basis (variables × terms) of polynomials in the ranks of `means`."""
    degree = TREND_DEGREE if len(means) >= MIN_TREND_VARIABLE_COUNT else 0
    positions = np.sort(means).searchsorted(means) * 2 / len(means) - 1
    polynomials = np.polynomial.legendre.legvander(positions, degree)
    return compute_orthonormal_basis(polynomials, relative_tolerance=RANK_TOLERANCE)
