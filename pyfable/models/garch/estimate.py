"""Estimating the coefficients of GARCH, for errors about a known mean."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.core.errors import bad_call, finite_number, one_of, whole_number
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import record
from pyfable.core.status import NO_DATA, NOT_ESTIMABLE, OK, TOO_SHORT
from pyfable.models.garch.kernels import search
from pyfable.models.garch.kernels.variances import INVALID
from pyfable.numerics.extents import extents_of, power_of_ten_scales

MAX_COEFFICIENTS = 20
USUAL_START = 0.05
# The totals of the a's and of the b's that a converged search starts from.
CONVERGED_STARTS = ((0.1, 0.8), (0.3, 0.1))
_EPSILON = float(np.finfo(np.float64).eps)
_SECONDS_PER_ROW = 5e-7


@record("garch.estimation")
class Estimation:
    """The orders, and the search under the names of tseries' ``garch.control``."""

    p: int = 1
    q: int = 1
    optimizer: str = "r"
    start: tuple[float, ...] | None = None
    maxiter: int = 200
    abstol: float = 1e-20
    reltol: float = 1e-10
    xtol: float = _EPSILON**0.5
    falsetol: float = 100 * _EPSILON

    def __post_init__(self) -> None:
        for name, most in (("p", MAX_COEFFICIENTS), ("q", MAX_COEFFICIENTS), ("maxiter", 10**6)):
            object.__setattr__(self, name, whole_number(name, getattr(self, name), 0, most))
        for name in ("abstol", "reltol", "xtol", "falsetol"):
            object.__setattr__(self, name, finite_number(name, getattr(self, name), 0, 1))
        one_of("optimizer", self.optimizer, ("r", "converged"))
        if not 0 < self.p + self.q < MAX_COEFFICIENTS:
            raise bad_call(f"GARCH's orders must add up to between 1 and {MAX_COEFFICIENTS - 1}.")
        if self.start is not None:
            start = tuple(finite_number("start", value, 0) for value in self.start)
            if len(start) != len(self.terms) or not start[0]:
                raise bad_call(
                    f"`start` needs values for {', '.join(self.terms)}, with a0 above 0."
                )
            object.__setattr__(self, "start", start)

    @property
    def terms(self) -> list[str]:
        return [*(f"a{i}" for i in range(self.q + 1)), *(f"b{j + 1}" for j in range(self.p))]

    @property
    def reach(self) -> int:
        return max(self.p, self.q)

    @property
    def least_observations(self) -> int:
        return self.reach + len(self.terms) + 1

    def run(self, errors: Panel) -> tuple[Ints, Floats]:
        """Each series' status and coefficients, which are all zero if its errors are."""
        extents, size = extents_of(errors), errors.means(errors.values**2)
        observed, converge = extents.observed, self.optimizer == "converged"
        status = np.select(
            [observed == 0, observed < self.least_observations], [NO_DATA, TOO_SHORT], OK
        )
        unit = np.sqrt(size) if converge else power_of_ten_scales(extents.magnitude)
        unit = np.where((status == OK) & (size > 0), unit, np.nan)
        scaled = errors.with_values(errors.values / errors.spread(unit))
        tries = [self._search(scaled, start) for start in self._starts(scaled, unit)]
        points, values = (np.stack(part) for part in zip(*tries, strict=True))
        best = values.argmin(axis=0), np.arange(len(errors))
        coefficients = points[best]
        coefficients[:, 0] *= unit**2
        status[~np.isnan(unit) & ~(values[best] < INVALID)] = NOT_ESTIMABLE
        coefficients[size == 0] = 0
        return status, np.where((status == OK)[:, None], coefficients, np.nan)

    def _starts(self, scaled: Panel, unit: Floats) -> list[Floats]:
        """Starting coefficients, a row for each series. Those with a NaN are passed over."""
        if self.start is not None:
            lags, levels = [np.array(self.start[1:])], [self.start[0] / unit**2]
        else:
            lags = [np.full(self.p + self.q, USUAL_START)]
            if self.optimizer == "converged":
                counts = np.array([self.q, self.p])
                lags = [
                    np.repeat(totals / np.maximum(counts, 1), counts) for totals in CONVERGED_STARTS
                ]
            variance = scaled.variances(scaled.values)
            size = scaled.means(scaled.values**2)
            variance = np.where((variance > 1e-16 * size) & (self.optimizer == "r"), variance, size)
            levels = [variance * (1 - one.sum()) for one in lags]
        return [
            np.column_stack([level, np.tile(one, (len(scaled), 1))])
            for level, one in zip(levels, lags, strict=True)
        ]

    def _search(self, errors: Panel, start: Floats) -> tuple[Floats, Floats]:
        extents, converge = extents_of(errors), self.optimizer == "converged"
        x = np.sqrt(start) if converge else start
        values = np.full(len(errors), np.inf)
        control = search.Control(self.maxiter, self.abstol, self.reltol, self.xtol, self.falsetol)

        def search_chunk(first: int, last: int) -> None:
            own = slice(first, last)
            rows = extents.first[own], extents.stop[own]
            search.estimate(errors.values, *rows, self.q, converge, control, x[own], values[own])

        run_in_chunks(
            search_chunk,
            (errors.lengths.astype(np.float64) + 50) * _SECONDS_PER_ROW,
            "Fitting GARCH",
        )
        return x**2 if converge else x, values
