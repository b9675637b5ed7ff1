"""The cubic smoothing spline of a series, with the knots and the search of R's smooth.spline."""

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.numerics.optim.brent import minimise

# R integrates squared second derivatives with this for a third, and its answers follow.
THIRD = 0.333


class SmoothingSpline:
    """Least squares on B-splines over [0, 1], with a `penalty` on their squared curvature.

    >>> SmoothingSpline(np.array([1, 3, np.nan, 7, 9.0])).fit(1.0)[0].round(6)
    array([1., 3., 5., 7., 9.])
    """

    def __init__(self, y: Floats) -> None:
        from scipy.interpolate import BSpline

        self.known, times = ~np.isnan(y), np.linspace(0, 1, y.size)
        places = np.linspace(1, y.size, _knot_count(y.size)).astype(np.int64) - 1
        knots = np.pad(times[places], 3, mode="edge")
        self.basis = BSpline.design_matrix(times, knots, 3)
        self.y, observed = y[self.known], self.basis[self.known]
        self.gram: Floats = (observed.T @ observed).toarray()
        self.moments = np.asarray(observed.T @ self.y)

        bends = BSpline(knots, np.eye(places.size + 2), 3)(times[places], nu=2)
        widths, first, change = np.diff(times[places]), bends[:-1], np.diff(bends, axis=0)
        mixed = first.T * widths @ change
        self.roughness = (
            first.T * widths @ first + (mixed + mixed.T) / 2 + THIRD * change.T * widths @ change
        )

    def fit(self, penalty: float) -> tuple[Floats, float]:
        """The spline at every period, and its degrees of freedom."""
        sides = np.column_stack([self.moments, self.gram])
        solved = np.linalg.solve(self.gram + penalty * self.roughness, sides)
        return self.basis @ solved[:, 0], float(np.trace(solved[:, 1:]))

    def best_penalty(self) -> float:
        """By generalised cross-validation. As in R, it is the search's last trial."""
        unit = self.gram.diagonal()[2:-3].sum() / self.roughness.diagonal()[2:-3].sum()
        tried = []

        def criterion(spar: Floats) -> Floats:
            tried.append(float(unit * 256 ** (3 * spar[0] - 1)))
            smooth, freedom = self.fit(tried[-1])
            squares = np.mean((self.y - smooth[self.known]) ** 2, keepdims=True)
            with np.errstate(divide="ignore", invalid="ignore"):
                return squares / (1 - freedom / self.y.size) ** 2

        minimise(criterion, np.array([-1.5]), np.array([1.5]), 1e-4)
        return tried[-1]


def _knot_count(n: int) -> int:
    if n < 50:
        return n
    if n >= 3200:
        return int(200 + (n - 3200) ** 0.2)
    return int(2 ** np.interp(n, [50, 200, 800, 3200], np.log2([50, 100, 140, 200])))
