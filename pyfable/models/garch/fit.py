"""Fitted GARCH models."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints, offsets_from, ranges
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.panel import Panel
from pyfable.core.printing.coefficient_table import format_coefficients
from pyfable.core.state import per_series, record, shared
from pyfable.core.status import NO_DATA, OK, REASONS, TOO_SHORT
from pyfable.models.arima.report import criteria_line, two_decimals
from pyfable.models.coefficients import t_tests
from pyfable.models.contract import Components, InnovationsFit, Update
from pyfable.models.garch.estimate import Estimation
from pyfable.models.garch.kernels import variances as kernels
from pyfable.models.transform import missed_trend
from pyfable.numerics.criteria import information_criteria
from pyfable.numerics.extents import extents_of
from pyfable.stats.series import moments


@record("garch.fit")
class GarchFit(InnovationsFit):
    """y = mean + sqrt(h) z. The innovations are the standardised errors, z."""

    estimation: Estimation = shared()
    has_mean: Bools = per_series()
    mean: Floats = per_series()
    coefficients: Floats = per_series("terms")
    initial: Floats = per_series()  # the first variances
    standard_errors: Floats = per_series("terms")

    @classmethod
    def estimated(cls, y: Panel, has_mean: Bools, estimation: Estimation) -> Self:
        mean = np.where(has_mean, moments(y).mean, 0)
        errors = y.with_values(y.values - y.spread(mean))
        status, coefficients = estimation.run(errors)
        # tseries starts from the model's own long-run variance, which only a stationary one has.
        room = 1 - coefficients[:, 1:].sum(axis=1)
        usual = y.means(errors.values**2)
        as_r = (room > 0) & (estimation.optimizer == "r")
        initial = np.where(as_r, coefficients[:, 0] / np.where(as_r, room, 1), usual)
        fit = cls(y, status, estimation, has_mean, mean, coefficients, initial, coefficients)
        covariance, units = fit.scaled_covariance()
        return replace(fit, standard_errors=np.sqrt(covariance.diagonal(axis1=1, axis2=2)) * units)

    def unless_trending(self) -> Self:
        """Its mean is constant, so the series' own variance is the least that it can miss by."""
        status = missed_trend.refusing_missed_trends(self.y, self.status, np.inf)
        return replace(self, status=status)

    def is_consistent(self) -> bool:
        return self.coefficients.shape[1] == len(self.estimation.terms)

    @property
    def reasons(self) -> Mapping[int, str]:
        least = self.estimation.least_observations
        return {
            **REASONS,
            TOO_SHORT: f"too few observations: this GARCH model needs {least}",
            missed_trend.MISSED_TREND: missed_trend.reason(
                "GARCH", "fit it to the changes, or to another model's residuals"
            ),
        }

    def labels(self) -> pl.Series:
        name = f"GARCH({self.estimation.p},{self.estimation.q})"
        return pl.Series([name, f"{name} w/ mean"]).gather(self.has_mean.astype(np.int64))

    def fitted(self) -> Floats:
        return self.y.spread(np.where(self.status == OK, self.mean, np.nan))

    @cached_property
    def _errors(self) -> Panel:
        return self.y.with_values(self.y.values - self.fitted())

    def _variances(self, errors: Panel) -> Floats:
        h = np.full(errors.values.size, np.nan)
        starts = extents_of(errors).first
        stops = np.where(self.status == OK, errors.offsets[1:], starts)
        coefficients = np.array(self.coefficients, order="C")
        q = self.estimation.q
        kernels.filter_variances(
            errors.values**2, starts, stops, coefficients, q, self.initial.copy(), h
        )
        return h

    def volatility(self) -> Floats:
        """Each row's standard deviation, given the rows before. The first ones have none."""
        given = self.y.spread(extents_of(self.y).first + self.estimation.reach)
        h = self._variances(self._errors)
        return np.where(np.arange(h.size) < given, np.nan, np.sqrt(h))

    def innovations(self) -> Floats:
        volatility = self.volatility()
        return self._errors.values / np.where(volatility == 0, 1, volatility)

    def innovation_variance(self) -> Floats:
        return np.where(self.status == OK, 1.0, np.nan)

    def components(self) -> Components:
        columns = {
            "mean": self.fitted(),
            "volatility": self.volatility(),
            "shock": self.innovations(),
        }
        return Components(
            columns, np.zeros(len(self.y), np.int64), "GARCH", "mean + volatility * shock"
        )

    def forecast(self, horizon: Horizon) -> Normal:
        """The variances are exact. Beyond one step the true tails are heavier than the normal's."""
        lengths, steps = self.y.lengths, horizon.steps
        offsets = offsets_from(lengths + steps)
        longer = Panel(np.full(offsets[-1], np.nan), offsets)
        longer.values[ranges(offsets[:-1], lengths)] = self._errors.values
        variance = self._variances(longer)[offsets[1:, None] + np.arange(-steps, 0)]
        return Normal(np.where(np.isnan(variance), np.nan, self.mean[:, None]), variance)

    def extra_draws(self) -> Ints:
        return self.trailing_nulls()

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        errors, extents = self._errors, extents_of(self._errors)
        rows = extents.stop[:, None] + np.arange(-self.estimation.reach, 0)
        rows = np.where(rows < extents.first[:, None], -1, rows)
        past = np.append(np.stack([errors.values**2, self._variances(errors)]), [[np.nan]] * 2, 1)
        recent = np.ascontiguousarray(past[:, rows].swapaxes(0, 1))
        paths, extra = (np.array(x, np.float64, order="C") for x in (innovations, extra))
        coefficients = np.array(self.coefficients, order="C")
        kernels.simulate(recent, self.extra_draws(), coefficients, self.estimation.q, extra, paths)
        return paths + self.mean[:, None, None]

    @cached_property
    def _assessment(self) -> tuple[Floats, Floats, Floats]:
        """The objective and the information for errors of unit size, and the terms' units."""
        errors, (count, terms) = self._errors, self.coefficients.shape
        extents, size = extents_of(errors), errors.means(errors.values**2)
        units = np.ones((count, terms))
        units[:, 0] = np.where(size > 0, size, np.nan)
        values, information = np.full(count, np.nan), np.full((count, terms, terms), np.nan)
        scaled = errors.values / errors.spread(np.sqrt(units[:, 0]))
        q = self.estimation.q
        kernels.assess(
            scaled, extents.first, extents.stop, self.coefficients / units, q, values, information
        )
        return values, information, units

    def scaled_covariance(self) -> tuple[Floats, Floats]:
        """The estimates' covariance in the units that come with it; NaN if it is singular."""
        _, information, units = self._assessment
        known = np.isfinite(information).all(axis=(1, 2), keepdims=True)
        unit_matrix = np.eye(units.shape[1])
        sizes, axes = np.linalg.eigh(np.where(known, information, unit_matrix))
        regular = known & (sizes[:, :1] > 1e-12 * sizes[:, -1:])[:, None]
        return axes / np.where(regular, sizes[:, None], np.nan) @ axes.swapaxes(1, 2), units

    @property
    def observations(self) -> Floats:
        """Those in the likelihood."""
        return self.y.counts(self.innovations())

    def glance(self) -> Mapping[str, Floats]:
        (values, _, units), count = self._assessment, self.observations
        size = self.y.means(self._errors.values**2)
        deviance = np.where(
            size == 0, -np.inf, 2 * values + count * np.log(2 * np.pi * units[:, 0])
        )
        with np.errstate(all="ignore"):
            criteria = information_criteria(deviance, units.shape[1] + self.has_mean, count)
        persistence = self.coefficients[:, 1:].sum(axis=1)
        return {"sigma2": size, "persistence": persistence, "log_lik": -deviance / 2, **criteria}

    def tidy(self) -> pl.DataFrame:
        with np.errstate(all="ignore"):
            mean_error = moments(self.y).sd / np.sqrt(self.y.counts(self.y.values))
        estimates = np.column_stack([np.where(self.has_mean, self.mean, np.nan), self.coefficients])
        errors = np.column_stack([mean_error, self.standard_errors])
        series, term = cells = np.nonzero(~np.isnan(estimates))
        names = pl.Series(["mean", *self.estimation.terms]).gather(term)
        return t_tests(series, names, estimates[cells], errors[cells], np.full(series.size, np.inf))

    def report(self) -> str:
        table = self.tidy()
        summary = {name: x[0] for name, x in self.glance().items()}
        return (
            "\nCoefficients:\n"
            + format_coefficients(table["term"].to_list(), table[:, 2:].to_numpy())
            + f"\n\nlog likelihood={two_decimals(summary['log_lik'])}\n"
            + criteria_line(summary["AIC"], summary["AICc"], summary["BIC"])
        )

    def refit(self, y: Panel, context: Context, update: Update) -> "GarchFit":
        if update is Update.REESTIMATE:
            fit = self.estimated(y.only(self.status == OK), self.has_mean, self.estimation)
            return replace(fit, y=y, status=self.keeping_failures(fit.status)).unless_trending()
        observed = y.counts(y.values)
        status = np.select(
            [observed == 0, observed < self.estimation.reach], [NO_DATA, TOO_SHORT], OK
        )
        return replace(self, y=y, status=self.keeping_failures(status))
