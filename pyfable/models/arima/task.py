"""What is to be fitted to a panel, and running the search on it."""

from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.errors import bad_call
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import Ragged, record, shared
from pyfable.models.arima.kernels.search import Results, search_each
from pyfable.models.arima.nudging import as_seen
from pyfable.models.arima.plan import (
    COLLINEAR,
    EXHAUSTIVE,
    MAX_LAG,
    MAX_PERIOD,
    MAX_REGRESSORS,
    NEVER,
    OUTCOME,
    SCOPE,
    Plan,
    Search,
)

if TYPE_CHECKING:
    from pyfable.models.design import Matrix

PARTS = ("ar", "ma", "sar", "sma")
# A status, to which the regressor's position is added.
INFINITE_REGRESSOR = COLLINEAR + MAX_REGRESSORS + 1

_SECONDS_PER_ROW_AND_LAG = 3e-8
_TYPICAL_SEARCH = 25


@record("arima.regressors")
class Regressors(Ragged):
    """A matrix whose rows are grouped by series."""

    values: Floats = shared("rows", "names")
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
    scopes: np.ndarray  # of SCOPE
    fixed: Floats  # in the search's layout: one row for all series, or a row each
    search: Search
    initial: Floats | None = None
    # Without it, only the variances are kept.
    keep_covariance: bool = False
    trace: bool = False

    def run(self) -> Results:
        rows, columns = np.nonzero(np.isinf(self.x.values))
        if not rows.size:
            return self._search(self.y)
        series = self.y.series_at(rows)
        refused = self.y.spread(np.isin(np.arange(len(self.y)), series))
        results = self._search(self.y.with_values(np.where(refused, np.nan, self.y.values)))
        results.outcomes["status"][series] = INFINITE_REGRESSOR + columns
        return results

    def _search(self, y: Panel) -> Results:
        y, regressors = as_seen(y, self.x.values)
        width = self.fixed.shape[-1]
        fixed = np.broadcast_to(self.fixed, (len(y), width))
        counts = self.scopes["end_row"] - self.scopes["first_row"]
        most = int(counts.max(initial=0))
        # A list of models may be gone through twice: approximately, then exactly.
        longest_trace = 2 * most + 1 if self.trace else 0
        plan = self.search.plan(self.trace)
        if plan.walk == EXHAUSTIVE:
            plan = plan._replace(most_models=2 * most + 2)

        def search(start: int, stop: int) -> Results:
            count, first, last = stop - start, y.offsets[start], y.offsets[stop]
            givens = np.empty((count, 2, width))
            givens[:, 0] = fixed[start:stop]
            givens[:, 1] = np.nan if self.initial is None else self.initial
            out = Results(
                np.zeros(count, OUTCOME),
                np.full(count, np.nan),
                np.full((count, width), np.nan),
                np.zeros((count, width, width)),
                np.full((count, longest_trace, 7), np.nan),
            )
            offsets = y.offsets[start : stop + 1] - first
            scopes = self.scopes[start:stop]
            values, x = y.values[first:last], regressors[first:last]
            search_each(values, offsets, x, self.candidates, scopes, givens, plan, out)
            if self.keep_covariance:
                return out
            return out._replace(covariance=out.covariance.diagonal(axis1=1, axis2=2).copy())

        parts = run_in_chunks(search, self._seconds(plan, counts), "Fitting ARIMA")
        return Results(*map(np.concatenate, zip(*parts, strict=True)))

    def _seconds(self, plan: Plan, counts: Ints) -> Floats:
        lengths = self.y.lengths
        models = counts if plan.walk == EXHAUSTIVE else np.minimum(counts, _TYPICAL_SEARCH)
        lags = 4 + 3 * len(self.x.names) + plan.period * max(plan.widths[2:])
        approximated = (plan.approximation != NEVER) & ((lengths > 150) | (plan.period > 12))
        # Gaps may call for the Kalman filter, whose work grows with the square of the lags.
        for_gaps = np.where(self.y.counts(self.y.values) < lengths, 1 + lags / 8, 1)
        work = np.where(approximated, models * 10 + lags * for_gaps, models * lags * for_gaps)
        return _SECONDS_PER_ROW_AND_LAG * (lengths + 10) * work


def scopes_of(d: Ints, D: Ints, highest: Ints, first: Ints | int, end: Ints | int) -> np.ndarray:
    """Each series' differences, its highest p, q, P and Q, and its range of the candidates."""
    scopes = np.empty(len(d), SCOPE)
    scopes["d"], scopes["D"], scopes["highest"] = d, D, highest
    scopes["first_row"], scopes["end_row"] = first, end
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
