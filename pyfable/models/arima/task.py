"""What is to be fitted to a panel, and running the search on it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints, offsets_from, ranges
from pyfable.core.errors import bad_call
from pyfable.core.panel import Panel, PerSeries
from pyfable.core.runner import run_in_chunks
from pyfable.models.arima.kernels.plan import COLLINEAR, EXHAUSTIVE, NEVER, Plan
from pyfable.models.arima.kernels.search import (
    D_ORDINARY,
    D_SEASONAL,
    END_OF_CANDIDATES,
    FIRST_CANDIDATE,
    HIGHEST,
    STATUS,
    STOPPED_EARLY,
    Results,
    search_each,
)

if TYPE_CHECKING:
    from pyfable.models.design import Matrix

PARTS = ("ar", "ma", "sar", "sma")
MAX_ORDER = 200
MAX_DIFFERENCES = 5
MAX_PERIOD = 700
# The filter's memory grows with the square of the highest lag, differences included.
MAX_LAG = 2200
MAX_REGRESSORS = 1000
# A status, to which the regressor's position is added.
INFINITE_REGRESSOR = COLLINEAR + MAX_REGRESSORS + 1

_SECONDS_PER_ROW_AND_LAG = 3e-8
_TYPICAL_SEARCH = 25


@dataclass(frozen=True, eq=False)
class Regressors(PerSeries):
    """A matrix whose rows are grouped by series."""

    values: Floats
    offsets: Ints
    names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", np.require(self.values, np.float64, ["C", "W"]))
        if len(self.names) > MAX_REGRESSORS:
            raise bad_call(
                f"ARIMA allows {MAX_REGRESSORS:,} regressors, and this has {len(self.names):,}."
            )

    @classmethod
    def none(cls, offsets: Ints) -> Self:
        return cls(np.empty((offsets[-1], 0)), offsets)

    def take(self, series: Ints) -> Self:
        lengths = np.diff(self.offsets)[series]
        rows = ranges(self.offsets[series], lengths)
        return type(self)(self.values[rows], offsets_from(lengths), self.names)

    @classmethod
    def of(cls, matrix: "Matrix", offsets: Ints, names: tuple[str, ...], left_out: Bools) -> Self:
        """A design's matrix, with zeros in the columns that a series leaves out."""
        lengths = np.diff(offsets)
        values = matrix.by_row(lengths).T
        if left_out.any():
            values = np.where(np.repeat(left_out, lengths, axis=0), 0, values)
        return cls(values, offsets, names)

    def column(self, position: int) -> Panel:
        return Panel(self.values[:, position], self.offsets)


class Task(NamedTuple):
    """The arguments of `search_each`, for a whole panel."""

    y: Panel
    x: Regressors
    candidates: Ints
    scopes: Ints
    fixed: Floats  # in the plan's layout: one row for all series, or a row each
    plan: Plan
    initial: Floats | None = None
    # Without it, only the variances are kept.
    keep_covariance: bool = False

    def run(self) -> Results:
        rows, columns = np.nonzero(np.isinf(self.x.values))
        if not rows.size:
            return self._search(self.y)
        series = self.y.series_at(rows)
        refused = self.y.spread(np.isin(np.arange(len(self.y)), series))
        results = self._search(self.y.with_values(np.where(refused, np.nan, self.y.values)))
        results.outcomes[series, STATUS] = INFINITE_REGRESSOR + columns
        return results

    def _search(self, y: Panel) -> Results:
        width = self.fixed.shape[-1]
        fixed = np.broadcast_to(self.fixed, (len(y), width))
        counts = self.scopes[:, END_OF_CANDIDATES] - self.scopes[:, FIRST_CANDIDATE]
        most = int(counts.max(initial=0))
        # A list of models may be gone through twice: approximately, then exactly.
        longest_trace = 2 * most + 1 if self.plan.trace else 0
        plan = self.plan
        if plan.walk == EXHAUSTIVE:
            plan = plan._replace(most_models=2 * most + 2)

        def search(start: int, stop: int) -> Results:
            count, first, last = stop - start, y.offsets[start], y.offsets[stop]
            givens = np.empty((count, 2, width))
            givens[:, 0] = fixed[start:stop]
            givens[:, 1] = np.nan if self.initial is None else self.initial
            out = Results(
                np.zeros((count, STOPPED_EARLY + 1), np.int64),
                np.full(count, np.nan),
                np.full((count, width), np.nan),
                np.zeros((count, width, width)),
                np.full((count, longest_trace, 7), np.nan),
            )
            offsets, scopes = y.offsets[start : stop + 1] - first, self.scopes[start:stop]
            values, x = y.values[first:last], self.x.values[first:last]
            search_each(values, offsets, x, self.candidates, scopes, givens, plan, out)
            if self.keep_covariance:
                return out
            return out._replace(covariance=out.covariance.diagonal(axis1=1, axis2=2).copy())

        parts = run_in_chunks(search, self._seconds(counts), "Fitting ARIMA")
        return Results(*map(np.concatenate, zip(*parts, strict=True)))

    def _seconds(self, counts: Ints) -> Floats:
        plan, lengths = self.plan, self.y.lengths
        models = counts if plan.walk == EXHAUSTIVE else np.minimum(counts, _TYPICAL_SEARCH)
        lags = 4 + 3 * len(self.x.names) + plan.period * max(plan.widths[2:])
        approximated = (plan.approximation != NEVER) & ((lengths > 150) | (plan.period > 12))
        # Gaps may call for the Kalman filter, whose work grows with the square of the lags.
        for_gaps = np.where(self.y.counts(self.y.values) < lengths, 1 + lags / 8, 1)
        work = np.where(approximated, models * 10 + lags * for_gaps, models * lags * for_gaps)
        return _SECONDS_PER_ROW_AND_LAG * (lengths + 10) * work


def scopes_of(d: Ints, D: Ints, highest: Ints, first: Ints | int, end: Ints | int) -> Ints:
    """Each series' differences, its highest p, q, P and Q, and its range of the candidates."""
    scopes = np.empty((len(d), END_OF_CANDIDATES + 1), np.int64)
    scopes[:, D_ORDINARY], scopes[:, D_SEASONAL] = d, D
    scopes[:, HIGHEST : HIGHEST + 4] = highest
    scopes[:, FIRST_CANDIDATE], scopes[:, END_OF_CANDIDATES] = first, end
    return scopes


def arma_terms(widths: tuple[int, ...]) -> list[str]:
    """
    >>> arma_terms((2, 0, 0, 1))
    ['ar1', 'ar2', 'sma1']
    """
    return [f"{part}{lag + 1}" for part, n in zip(PARTS, widths, strict=True) for lag in range(n)]


def check_reach(p: int, d: int, q: int, P: int, D: int, Q: int, period: int) -> None:
    """Refuse orders whose filter would need too much time or memory."""
    hint = "model a long season with Fourier terms as regressors, and no seasonal orders."
    if period > MAX_PERIOD and P + D + Q > 0:
        raise bad_call(f"ARIMA allows seasonal periods up to {MAX_PERIOD}, not {period}.", hint)
    reach = max(p + d + (P + D) * period, q + Q * period)
    if reach > MAX_LAG:
        raise bad_call(f"ARIMA allows lags up to {MAX_LAG:,}; these orders reach {reach:,}.", hint)
