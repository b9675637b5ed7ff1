"""Choosing and estimating the model of each system: the responses that share their other keys."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.memory import require_memory
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.status import FIRST_MODEL_STATUS, NO_DATA, OK, REASONS, TOO_SHORT
from pyfable.models.autoregression.kernels import estimate as kernels
from pyfable.models.autoregression.kernels.estimate import (
    ESTIMATED,
    EXACT,
    LOG_DETERMINANT,
    MEASURES,
    ROWS,
    Estimates,
)
from pyfable.numerics.criteria import information_criteria
from pyfable.numerics.extents import extents_of, power_of_ten_scales
from pyfable.stats.series import moments

MAX_ORDER = 1000
MAX_RESPONSES = 50
MAX_COLUMNS = 2000
CRITERIA = {"aicc": "AICc", "aic": "AIC", "bic": "BIC"}
SINGULAR, INFINITE_REGRESSOR = range(FIRST_MODEL_STATUS, FIRST_MODEL_STATUS + 2)
FAILURES = {
    **REASONS,
    NO_DATA: "no row has a finite value of every response and regressor",
    TOO_SHORT: "too few observations: an autoregression needs more complete rows, with their "
    "lags, than it has coefficients",
    SINGULAR: "a regressor, a lag or a response is constant or an exact combination of the "
    "others; leave it out, or lower the order",
    INFINITE_REGRESSOR: "a regressor is infinite or undefined in some row",
}
# In a search, a model must have this many rows for each coefficient of an equation.
ROWS_PER_COEFFICIENT = 1.25
_SECONDS_PER_CELL = 2e-9


def criteria_of(
    measures: Floats, orders: Ints, y: Panel, responses: int, as_var: bool, past_pole: bool
) -> Mapping[str, Floats]:
    """fable's criteria, without the responses that fit exactly. `measures` has a series first."""
    rows, estimated, exact, log_determinant = np.moveaxis(measures, -1, 0)
    with np.errstate(all="ignore"):
        log_variance = log_determinant - (responses - exact) * np.log(rows)
        if as_var:
            deviance = rows * (log_variance + (responses - exact) * (np.log(2 * np.pi) + 1))
            parameters = responses * (estimated + responses)
            criteria = information_criteria(deviance, parameters, rows, past_pole)
            return {"log_lik": -deviance / 2, **criteria}
        observed, _, sd = (np.expand_dims(x, tuple(range(1, rows.ndim))) for x in moments(y))
        # fable counts the whole series. Nulls spoil more rows of a higher order, so it counts less.
        count = observed * rows / np.maximum(observed - orders, 1)
        deviance = np.where(exact, 0, count * (log_variance - 2 * np.log(sd)))
        return information_criteria(deviance, estimated, count, past_pole)


@dataclass(frozen=True, eq=False)
class Systems:
    """A panel in which each system's responses are consecutive series, of one length."""

    y: Panel
    count: int  # of responses
    regressors: Floats  # (regressor, row)
    fixed: Floats  # (series, column, response); NaN in the columns to estimate

    @cached_property
    def responses(self) -> tuple[Panel, ...]:
        """For each series, each of the responses of its system."""
        if self.count == 1:
            return (self.y,)
        first = np.arange(len(self.y)) // self.count * self.count
        return tuple(self.y.take(first + k) for k in range(self.count))

    @cached_property
    def _for_kernels(self) -> kernels.Systems:
        values = np.stack([one.values for one in self.responses])
        offsets = self.y.offsets
        rows = offsets[:-1][:: self.count].copy(), offsets[1:][:: self.count].copy()
        return kernels.Systems(values, self.regressors, *rows, self.fixed[:: self.count].copy())

    def _between(self, start: int, stop: int) -> kernels.Systems:
        every, own = self._for_kernels, slice(start, stop)
        return every._replace(
            starts=every.starts[own], stops=every.stops[own], fixed=every.fixed[own]
        )

    @property
    def _seconds(self) -> Floats:
        return self.y.lengths[:: self.count] * (self.fixed.shape[1] + 10) ** 2 * _SECONDS_PER_CELL

    def measure(self, orders: Ints, constants: Bools, as_var: bool) -> Floats:
        """Every candidate's measures, as (system, constant, order, measure)."""
        shape = (len(self.y) // self.count, constants.size, orders.size, MEASURES)
        require_memory(40.0 * np.prod(shape), "This search", "try fewer orders.")
        out = np.empty(shape)
        as_r = not as_var and matches_r("autoregression.conditioning")

        def measure_chunk(start: int, stop: int) -> None:
            chunk = self._between(start, stop)
            kernels.measure_candidates(chunk, orders, constants, as_r, out[start:stop])

        run_in_chunks(measure_chunk, 2 * self._seconds, "Choosing orders")
        return out

    def scores(self, measures: Floats, orders: Ints, criterion: str, as_var: bool) -> Floats:
        """Each candidate's criterion; NaN for those that are singular or have too few rows."""
        rows, estimated = measures[..., ROWS], measures[..., ESTIMATED]
        as_r = matches_r("autoregression.short_series")
        first = self.y.take(np.arange(0, len(self.y), self.count)) if self.count > 1 else self.y
        scores = criteria_of(measures, orders, first, self.count, as_var, as_r)[CRITERIA[criterion]]
        if as_var:  # its orders are compared on different rows, so the choice depends on the units
            scales = power_of_ten_scales(extents_of(self.y).magnitude).reshape(-1, self.count)
            scores = scores - 2 * rows * np.log(scales).sum(axis=1)[:, None, None]
        usable = (rows > np.maximum(estimated, 1)) & ~np.isnan(measures[..., LOG_DETERMINANT])
        if not as_r:
            roomy = usable & (rows >= ROWS_PER_COEFFICIENT * estimated + self.count)
            usable = np.where(roomy.any(axis=2, keepdims=True), roomy, usable)
            # A few rows cannot be judged with a constant, which is no reason to forecast zero.
            unjudged = usable[:, 0].any(axis=1) & ~(usable & (scores < np.inf))[:, 0].any(axis=1)
            usable[unjudged, 1:] = False
            usable[:, 1:] &= self._has_room(measures)[:, :1, None] | (estimated[:, 1:] > 0)
        return np.where(usable, scores, np.nan)

    def _has_room(self, measures: Floats) -> Bools:
        """Whether some order leaves a row to spare for each response, as (system, constant)."""
        needed = np.maximum(measures[..., ESTIMATED], 1) + self.count
        return np.count_nonzero(measures[..., ROWS] >= needed, axis=2) > 0

    def choose(
        self, orders: Ints, constants: Bools, criterion: str, as_var: bool
    ) -> tuple[Ints, Ints, Bools]:
        """Each series' status, order and constant. An exact fit is best; the first wins ties."""
        measures = self.measure(orders, constants, as_var)
        scores = self.scores(measures, orders, criterion, as_var).reshape(len(measures), -1)
        exact = np.where(np.isnan(scores), -1, measures[..., EXACT].reshape(scores.shape))
        best = np.lexsort((scores, -exact), axis=1)[:, 0]
        has_room = self._has_room(measures)[:, 0]
        status = np.select(
            [exact.max(axis=1) >= 0, has_room],
            [OK, SINGULAR],
            TOO_SHORT,
        )
        status = self.screened(np.repeat(status, self.count))
        constant, order = np.divmod(np.repeat(best, self.count), orders.size)
        return status, orders[order], constants[constant]

    def screened(self, status: Ints) -> Ints:
        """The statuses, with those of systems that have no usable data put right."""
        complete = np.all(np.isfinite(self._for_kernels.responses), axis=0)
        infinite = self.y.sums(complete * np.isinf(self.regressors).sum(axis=0)) > 0
        empty = self.y.sums(complete & (np.isnan(self.regressors).sum(axis=0) == 0)) == 0
        return np.select([infinite, empty], [INFINITE_REGRESSOR, NO_DATA], status)

    def estimate(self, status: Ints, orders: Ints, constants: Bools) -> tuple[Ints, Estimates]:
        """Each series' status and its system's estimates, for orders that are given."""
        step, (_, width, count) = self.count, self.fixed.shape
        shapes = (width, count), (width,), (count, count), (MEASURES,)
        out = Estimates(*(np.full((len(self.y) // step, *shape), np.nan) for shape in shapes))
        wanted = np.where(status == OK, orders, -1)[::step].copy()
        constants = constants[::step].copy()

        def estimate_chunk(start: int, stop: int) -> None:
            own = Estimates(*(part[start:stop] for part in out))
            kernels.estimate(
                self._between(start, stop), wanted[start:stop], constants[start:stop], own
            )

        run_in_chunks(estimate_chunk, self._seconds, "Fitting")
        found = Estimates(*(np.repeat(part, step, axis=0) for part in out))
        rows, estimated, _, log_determinant = found.measures.T
        singular = np.isnan(log_determinant) & (estimated > 0)
        failure = np.select([rows <= estimated, singular], [TOO_SHORT, SINGULAR], OK)
        return np.where(status == OK, self.screened(failure), status), found


def is_exact(measures: Floats) -> Bools:
    return measures[..., EXACT] > 0
