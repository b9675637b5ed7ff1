"""Fitted ARFIMA models."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints, offsets_from, places_within, ranges, within
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.panel import Panel
from pyfable.core.state import per_row, per_series, record, shared
from pyfable.core.status import OK, TOO_SHORT
from pyfable.models.arfima import memory
from pyfable.models.arima import report as tables
from pyfable.models.arima.fit import ArimaFit
from pyfable.models.coefficients import t_tests
from pyfable.models.contract import SERIES, InnovationsFit, Update
from pyfable.models.transform import missed_trend
from pyfable.stats.series import moments


def observed_part(differences: Panel, y: Panel) -> Panel:
    """What the ARMA model sees: nothing where the series was missing."""
    return differences.with_values(np.where(np.isnan(y.values), np.nan, differences.values))


@record("arfima.fit")
class ArfimaFit(InnovationsFit):
    """(1 - B)^d (y - mean) follows `arma`."""

    mean: Floats = per_series()
    d: Floats = per_series()
    d_error: Floats = per_series()
    differences: Panel = per_row()
    arma: ArimaFit = per_row()
    limits: tuple[float, float] = shared()

    @classmethod
    def estimated(
        cls, y: Panel, context: Context, status: Ints, arma: ArimaFit, limits: tuple[float, float]
    ) -> Self:
        """Estimate d for the orders of an ARMA model, and then that model again."""
        status = np.where(status == OK, arma.status, status)
        usable = y.only(status == OK)
        found = memory.estimate_memory(usable, arma.arma_orders[:, :2], limits)
        mean = moments(y).mean
        status = np.where((status == OK) & np.isnan(found.d), TOO_SHORT, status)
        differences = memory.centred_differences(usable, mean, found.d)
        arma = arma.refit(observed_part(differences, y), context, Update.REESTIMATE)
        status = np.where(status == OK, arma.status, status)
        status = missed_trend.refusing_missed_trends(y, status, arma.sigma2)
        return cls(y, status, mean, found.d, found.standard_error, differences, arma, limits)

    def is_consistent(self) -> bool:
        return within(self.limits, -0.5, 0.5) and not (self.arma.d.any() or self.arma.D.any())

    @property
    def reasons(self) -> Mapping[int, str]:
        return {
            **self.arma.reasons,
            TOO_SHORT: f"too few observations: ARFIMA needs {memory.LEAST_OBSERVATIONS}, and more "
            "than its coefficients and lags",
            memory.TOO_LONG: f"ARFIMA allows {memory.MAX_LENGTH:,} rows; use the latest ones",
            missed_trend.MISSED_TREND: missed_trend.reason("ARFIMA"),
        }

    def labels(self) -> pl.Series:
        p, q = (pl.Series(orders).cast(pl.String) for orders in self.arma.arma_orders[:, :2].T)
        d = pl.Series(np.char.mod("%.2f", self.d), dtype=pl.String)
        return "ARFIMA(" + p + "," + d + "," + q + ")"

    def innovations(self) -> Floats:
        return np.where(self.y.spread(self.status == OK), self.arma.innovations(), np.nan)

    def fitted(self) -> Floats:
        errors = self.innovations()
        if self.matches_r("autoregression.fractional_history"):
            summed = memory.differenced(self.y.with_values(np.nan_to_num(errors)), -self.d)
            errors = np.where(np.isnan(errors), np.nan, summed.values)
        return self.y.values - errors

    def interpolated(self) -> Floats:
        summed = memory.differenced(self._complete_differences(), -self.d)
        return summed.values + self.y.spread(np.where(self.status == OK, self.mean, np.nan))

    def innovation_variance(self) -> Floats:
        return self.arma.sigma2

    def extra_draws(self) -> Ints:
        return self.arma.extra_draws()

    def _complete_differences(self) -> Panel:
        """With the ARMA model's forecasts for the trailing nulls."""
        known = self.differences.values
        if not self.extra_draws().any():
            return self.differences
        return self.y.with_values(np.where(np.isnan(known), self.arma.interpolated(), known))

    def _means(self, horizon: Horizon) -> Floats:
        past = self._complete_differences()
        lengths = self.y.lengths
        steps = horizon.steps
        if self.matches_r("autoregression.fractional_history"):
            recent = places_within(lengths) >= self.y.spread(lengths - steps)
            past = past.with_values(np.where(recent, past.values, 0))
        offsets = offsets_from(lengths + steps)
        ahead = ranges(offsets[1:] - steps, np.full(len(past), steps))
        values = np.empty(offsets[-1])
        values[ranges(offsets[:-1], lengths)] = past.values
        values[ahead] = self.arma.forecast(horizon).mu.ravel()
        summed = memory.differenced(Panel(values, offsets), -self.d, lengths).values[ahead]
        return summed.reshape(-1, steps) + np.where(self.status == OK, self.mean, np.nan)[:, None]

    def respond(self, shocks: Floats) -> Floats:
        """What shocks of shape (series, steps, paths) add to a path."""
        return memory.integrated(self.arma.respond(shocks), self.d)

    def impulse_response(self, steps: int) -> Floats:
        impulse = np.zeros((len(self.y), steps, 1))
        impulse[:, 0] = 1
        rows = Panel(self.arma.respond(impulse).ravel(), np.arange(len(self.y) + 1) * steps)
        return memory.differenced(rows, -self.d).values.reshape(-1, steps)

    def forecast(self, horizon: Horizon) -> Normal:
        """As in R, the variance is that of an endless past, and of known coefficients."""
        gaps, means = self.extra_draws(), self._means(horizon)
        with np.errstate(over="ignore", invalid="ignore"):
            totals = np.cumsum(
                self.impulse_response(horizon.steps + gaps.max(initial=0)) ** 2, axis=1
            )
            ratios = np.take_along_axis(totals, gaps[:, None] + np.arange(horizon.steps), axis=1)
            return Normal(
                means, np.where(np.isnan(means), np.nan, ratios * self.arma.sigma2[:, None])
            )

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        """Extra shocks go backwards from the end of the data, through the trailing nulls."""
        width = extra.shape[1]
        missing = np.arange(width) < self.extra_draws()[:, None]
        shocks = np.concatenate(
            [np.where(missing[..., None], extra, 0)[:, ::-1], innovations], axis=1
        )
        return self._means(horizon)[:, :, None] + self.respond(shocks)[:, width:]

    def glance(self) -> Mapping[str, Floats]:
        return self.arma.glance()

    def tidy(self) -> pl.DataFrame:
        series, unknown = np.arange(len(self.y)), np.full(len(self.y), np.nan)
        own = (("mu", self.mean, unknown), ("d", self.d, self.d_error))
        rows = [
            t_tests(series, term, x, error, np.full(series.size, np.inf)) for term, x, error in own
        ]
        return pl.concat([*rows, self.arma.tidy()]).sort(SERIES, maintain_order=True)

    def report(self) -> str:
        table = self.tidy()
        block = tables.coefficient_lines(
            table["term"].to_list(), table["estimate"].to_numpy(), table["std.error"].to_numpy()
        )
        return f"\nCoefficients:\n{block}\n\nsigma^2" + self.arma.report().rpartition("sigma^2")[2]

    def refit(self, y: Panel, context: Context, update: Update) -> "ArfimaFit":
        if update is Update.REESTIMATE:
            return self.estimated(
                y, context, self.keeping_failures(memory.screen(y)), self.arma, self.limits
            )
        status = self.keeping_failures(memory.screen(y, 1))
        differences = memory.centred_differences(
            y, self.mean, np.where(status == OK, self.d, np.nan)
        )
        arma = self.arma.updated(observed_part(differences, y), context, update)
        status = np.where(status == OK, arma.status, status)
        return replace(self, y=y, status=status, differences=differences, arma=arma)
