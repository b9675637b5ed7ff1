"""Covariance matrices of forecast errors, held as a diagonal plus a part of low rank."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call

# Of the correlation matrix; below it, the inverse is mostly rounding error.
LEAST_EIGENVALUE = 1e-10
LEAST_SHRINKAGE = 1e-8
MAX_FACTOR_SIZE = 100_000_000
# The latest periods on which weights are tested.
TESTED_PERIODS = 200


@dataclass(frozen=True, eq=False)
class Covariance:
    """``diag(diagonal) + factor @ factor.T``, with a row of `factor` for each series."""

    diagonal: Floats
    factor: Floats
    # If it was estimated from errors, what some periods gave it: each column times its transpose.
    terms: Floats | None = None

    @classmethod
    def uncorrelated(cls, variances: Floats) -> Self:
        return cls(variances, np.empty((variances.size, 0)))

    @property
    def variances(self) -> Floats:
        return self.diagonal + row_products(self.factor, self.factor)


def row_products(left: Floats, right: Floats) -> Floats:
    """The diagonal of ``left @ right.T``."""
    return np.einsum("ij,ij->i", left, right)


@dataclass(frozen=True, eq=False)
class Errors:
    """One-step errors, scaled so that ``joint @ joint.T`` is their sample covariance."""

    joint: Floats  # (series, periods)
    own_variances: Floats  # from all of each series' errors, not only those in `joint`
    periods: int

    @classmethod
    def of(cls, residuals: Floats) -> Self:
        """From a (series, periods) array with NaN for gaps, which it overwrites.

        As in fabletools, only the periods that every series has are compared. Where that would
        leave under half of them, a few short series would decide for all, so each series
        brings what it has instead.
        """
        known = np.isfinite(residuals)
        counts, periods = known.sum(axis=1), residuals.shape[1]
        residuals[~known] = 0
        complete = known[counts > 0].all(axis=0)
        if 2 * complete.sum() >= known.any(axis=0).sum():
            residuals /= np.sqrt(periods)
            joint = residuals if complete.all() else residuals[:, complete]
        else:
            residuals /= np.sqrt(np.maximum(counts, 1))[:, None]
            joint = residuals
        return cls(joint, row_products(residuals, residuals), periods)

    @property
    def variances(self) -> Floats:
        return row_products(self.joint, self.joint)

    def sample_covariance(self) -> Covariance:
        """The sample covariance, which must have full rank among the series that vary."""
        varying = np.flatnonzero(self.variances > 0)
        deviations = np.sqrt(self.variances[varying])[:, None]
        if not varying.size:
            return Covariance.uncorrelated(self.variances)
        hint = 'use method="mint_shrink".'
        if varying.size > self.joint.shape[1]:
            raise bad_call(
                f"mint_cov needs at least as many periods as series, but has "
                f"{self.joint.shape[1]:,} for {varying.size:,}.",
                hint,
            )
        standard = self.joint[varying] / deviations
        eigenvalues, vectors = np.linalg.eigh(standard @ standard.T)
        if eigenvalues[0] < LEAST_EIGENVALUE:
            raise bad_call(
                "mint_cov cannot invert the covariance of the residuals, since some are sums of "
                "others. That happens where an aggregate has one series beneath it, and with "
                "models such as NAIVE, whose fitted values add up already.",
                hint,
            )
        # The solver needs a diagonal, so a part of every eigenvalue is moved there.
        moved = eigenvalues[0] / 2
        factor = np.zeros((len(self.joint), varying.size))
        factor[varying] = deviations * vectors * np.sqrt(eigenvalues - moved)
        return Covariance(moved * self.variances, factor, self.joint[:, -TESTED_PERIODS:])

    def shrunk_covariance(self) -> Covariance:
        """The sample covariance, shrunk towards its diagonal."""
        series, periods = self.joint.shape
        if series * min(series, periods) > MAX_FACTOR_SIZE:
            raise bad_call(
                f"mint_shrink would work on {series:,} series by {periods:,} periods; the limit "
                f"is {MAX_FACTOR_SIZE:,} values.",
                'use method="wls_var", or a shorter history.',
            )
        intensity = self.shrinkage()
        factor = self.joint if periods <= series else np.transpose(np.linalg.qr(self.joint.T, "r"))
        factor = np.multiply(factor, np.sqrt(1 - intensity), order="C")
        terms = self.joint[:, -TESTED_PERIODS:] * np.sqrt(1 - intensity)
        return Covariance(intensity * self.own_variances, factor, terms)

    def shrinkage(self) -> float:
        """Schäfer and Strimmer's intensity, over the pairs of different series:

            sum(estimated variance of r[i, j]) / sum(r[i, j]^2)

        Both sums follow from the Gram matrix of the periods, without the correlations r.
        """
        variances, n = self.variances, self.periods
        standard = self.joint / np.sqrt(np.where(variances > 0, variances, 1))[:, None]
        gram = standard.T @ standard if len(standard) > n else standard @ standard.T
        correlations = np.sum(gram**2) - np.count_nonzero(variances)
        squares = np.square(standard, out=standard)
        products = np.sum(squares.sum(axis=0) ** 2) - row_products(squares, squares).sum()
        if n < 2 or correlations <= 0:
            return 1.0
        intensity = (n * products - correlations) / ((n - 1) * correlations)
        return float(np.clip(intensity, LEAST_SHRINKAGE, 1))
