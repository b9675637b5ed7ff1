"""The simple moving average as a statistical model (Svetunkov and Petropoulos 2018)."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from pyfable.core.arrays import Floats, Ints, within
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import one_of, whole_number
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import per_series, record, shared
from pyfable.core.status import NO_DATA, OK, REASONS, TOO_SHORT
from pyfable.models.coefficients import estimates_table
from pyfable.models.contract import Fit, InnovationsFit, Model, Update
from pyfable.models.definition import Definition, Family, Formula
from pyfable.models.registry import register
from pyfable.models.sma import kernels
from pyfable.stats.series import drop_missing

LARGEST_SELECTED_ORDER = 200
LARGEST_ORDER = 20_000
SECONDS_PER_VALUE_AND_ORDER = 1e-8


@register
def SMA(
    formula: Formula = None,
    *,
    order: int | None = None,
    fast: bool | None = None,
    period: int | str | None = None,
) -> Definition:
    """The simple moving average, as an autoregression whose weights are all ``1 / order``.

    Forecasts therefore feed on one another. For a flat one, use ``MEAN(window=)``.

    Parameters
    ----------
    order
        How many observations to average; nulls are passed over. By default, the order up to 200
        with the least squared error, which is also the choice of every information criterion.
    fast
        Search by bisection, as R does by default; it often misses the best order. False tries all.
    period
        An order that bisection tries too; by default, the index's seasonal period.

    Notes
    -----
    R equivalent: ``smooth::sma``, which fable lacks.

    Examples
    --------
    >>> data = pf.tsibble({"t": [1, 2, 3, 4], "y": [2, 4, 6, 10]}, index="t")
    >>> data.model(SMA(order=2)).forecast(h=3)[".mean"].to_list()
    [8.0, 9.0, 8.5]
    """
    return _FAMILY.define(**locals())


@record("sma")
class MovingAverage(Model):
    order: int | None = None
    fast: bool = True
    period: float | str | None = None

    def __post_init__(self) -> None:
        one_of("fast", self.fast, (True, False))
        if self.order is not None:
            object.__setattr__(self, "order", whole_number("order", self.order, most=LARGEST_ORDER))

    def fit(self, y: Panel, context: Context) -> "MovingAverageFit":
        if self.order is not None:
            return MovingAverageFit.of(y, self, np.full(len(y), self.order))
        period = round(context.seasonal_period(self.period))

        def best_of_chunk(start: int, stop: int) -> Ints:
            losses = self.losses(y.take(np.arange(start, stop)), period)
            return np.nan_to_num(losses[:, 1:], nan=np.inf).argmin(axis=1) + 1

        tried = 10 if self.fast else np.minimum(y.lengths, LARGEST_SELECTED_ORDER)
        seconds = SECONDS_PER_VALUE_AND_ORDER * (y.lengths + 100.0) * tried
        orders = np.concatenate(run_in_chunks(best_of_chunk, seconds, "Fitting SMA"))
        return MovingAverageFit.of(y, self, orders)

    def losses(self, y: Panel, period: int) -> Floats:
        """Each series' mean squared error, in a column for each order; NaN if it was not tried."""
        observed = drop_missing(y)
        least, most = self.order or 1, self.order or LARGEST_SELECTED_ORDER
        widest = min(max(most, period), int(observed.lengths.max(initial=0)))
        losses = np.full((len(y), widest + 2), np.nan)
        bisects = self.fast and self.order is None
        kernels.try_orders(
            observed.values, observed.offsets, least, most, bool(bisects), period, losses
        )
        return losses


@record("sma.fit")
class MovingAverageFit(InnovationsFit):
    model: MovingAverage = shared()
    orders: Ints = per_series()  # zero for a failed series

    @classmethod
    def of(cls, y: Panel, model: MovingAverage, orders: Ints) -> Self:
        observed = y.counts(y.values)
        status = np.where(observed < np.maximum(orders, 2), TOO_SHORT, OK)
        status[observed == 0] = NO_DATA
        return cls(y, status, model, np.where(status == OK, orders, 0))

    def is_consistent(self) -> bool:
        return within(self.orders, 0, self.y.counts(self.y.values))

    @property
    def reasons(self) -> Mapping[int, str]:
        needs = "as many as its order, and at least two"
        return REASONS | {TOO_SHORT: f"too few observations: a moving average needs {needs}"}

    def labels(self) -> pl.Series:
        return "SMA(" + pl.Series(self.orders).cast(pl.String) + ")"

    def fitted(self) -> Floats:
        """Those at the start rest on backcasts."""
        observed = drop_missing(self.y)
        fitted = np.full(self.y.values.size, np.nan)
        fitted[~np.isnan(self.y.values)] = kernels.fit_each(
            observed.values, observed.offsets, self.orders
        )
        return fitted

    def innovation_variance(self) -> Floats:
        observed = self.y.counts(self.y.values)
        freedom = observed - 1
        if self.matches_r("smooth.zeros"):
            freedom -= self.y.sums(self.y.values == 0)
        mean_square = self.y.means(self.innovations() ** 2)
        return mean_square * observed / np.where(freedom > 0, freedom, np.maximum(observed, 1))

    def forecast(self, horizon: Horizon) -> Normal:
        skipped = self.extra_draws()
        longest = int(skipped.max(initial=0)) + horizon.steps
        calm = np.zeros((len(self.y), longest, 1))
        mean = self.simulate(calm[:, : horizon.steps].copy(), calm, horizon)[:, :, 0]
        ratios = np.cumsum(self.effects(longest) ** 2, axis=1)
        ratios = np.take_along_axis(ratios, skipped[:, None] + np.arange(horizon.steps), axis=1)
        return Normal(mean, ratios * self.innovation_variance()[:, None])

    def effects(self, steps: int) -> Floats:
        """How an error moves each series 0, 1, ... steps later."""
        impulse, none = np.zeros((len(self.y), steps, 1)), np.zeros(len(self.y), np.int64)
        impulse[:, 0] = 1
        zeros = np.zeros(self.y.values.size)
        return kernels.continue_each(zeros, self.y.offsets, self.orders, none, impulse, impulse)[
            :, :, 0
        ]

    def extra_draws(self) -> Ints:
        return self.trailing_nulls()

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        observed = drop_missing(self.y)
        return kernels.continue_each(
            observed.values, observed.offsets, self.orders, self.extra_draws(), innovations, extra
        )

    def multistep_errors(self, steps: int) -> Floats:
        """The first series' in-sample forecast errors, a row per origin and a column per step."""
        y, order = drop_missing(self.y)[0], int(self.orders[0])
        backcasts = np.zeros((order, 1))
        kernels.carry_on(y[order - 1 :: -1].copy(), order, 0, backcasts)
        targets = sliding_window_view(y, steps)
        forecasts = np.zeros((steps, len(targets)))
        kernels.carry_on(np.concatenate([backcasts[::-1, 0], y]), order, 1, forecasts)
        return targets - forecasts.T

    def tidy(self) -> pl.DataFrame:
        return estimates_table({"order": self.orders.astype(np.float64)})

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        """The order is its choice of model, and it has nothing else to estimate."""
        fit = self.of(y, self.model, self.orders)
        return replace(fit, status=self.keeping_failures(fit.status))


_FAMILY = Family("SMA", MovingAverage)
