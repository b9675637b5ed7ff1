"""The Theta method (Assimakopoulos and Nikolopoulos 2000; Hyndman and Billah 2003).

A series is seasonally adjusted if it tests as seasonal, then smoothed simply. With ``drift`` half
the slope of its least-squares line, the adjusted forecast h steps after n periods is

    level[n] + drift * (h - 1 + (1 - (1 - alpha)^n) / alpha)
"""

from collections.abc import Mapping
from dataclasses import replace
from statistics import NormalDist
from typing import Literal

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints, offsets_from, places_within
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import one_of
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_number
from pyfable.core.state import PerSeries, per_row, per_series, record, shared
from pyfable.core.status import FIRST_MODEL_STATUS, OK, REASONS, TOO_SHORT
from pyfable.models.classical.model import Classical
from pyfable.models.coefficients import estimates_table
from pyfable.models.contract import Fit, InnovationsFit, Model, Update
from pyfable.models.definition import Definition, Family, Formula, Special
from pyfable.models.ets.fit import EtsFit
from pyfable.models.ets.layout import ALPHA, LEVEL
from pyfable.models.ets.model import Ets
from pyfable.models.registry import register
from pyfable.numerics.extents import extents_of
from pyfable.stats.correlation import acf
from pyfable.stats.series import bridged, is_constant

NO_FACTORS, NO_CYCLES = FIRST_MODEL_STATUS, FIRST_MODEL_STATUS + 1
LEAST_FACTOR = 1e-4
CRITICAL_VALUE = NormalDist().inv_cdf(0.95)
SMOOTHER = Ets(("A",), ("N",), ("N",), opt_crit="mse")


@register
def THETA(
    formula: Formula = None,
    *,
    period: int | str | None = None,
    method: Literal["multiplicative", "additive"] | None = None,
) -> Definition:
    """Simple exponential smoothing with drift, on seasonally adjusted data.

    Parameters
    ----------
    formula
        A column, a transformation of one, or an R formula with the term ``season(period, method)``.
    period
        The seasonal period, as a number or as "1 week". By default, the index's. A series is
        adjusted if it has over two cycles, and a significant autocorrelation at that lag.
    method
        The kind of classical decomposition. By default it is multiplicative, except for a series
        that changes sign or has a season of zeros.

    Notes
    -----
    R equivalent: ``fable::THETA``. Multiplicative seasons scale the intervals too; in R they
    scale only the means.

    Examples
    --------
    >>> pf.datasets.air_passengers().model(THETA()).forecast(h=3)[".mean"].round(1).to_list()
    [440.1, 428.4, 489.7]
    """
    return _FAMILY.define(**locals())


@record("theta")
class Theta(Model):
    period: float | str | None = None
    method: str | None = None

    def __post_init__(self) -> None:
        if self.method is not None:
            one_of("method", self.method, ("multiplicative", "additive"))

    def fit(self, y: Panel, context: Context, known_seasonal: Bools | None = None) -> "ThetaFit":
        seasons = self.seasons(y, context, known_seasonal)
        return ThetaFit.of(y, self, seasons, SMOOTHER.fit(seasons.removed_from(y), Context()))

    def seasons(self, y: Panel, context: Context, known: Bools | None = None) -> "Seasons":
        """Series `known` to be seasonal skip the test, if they have the two cycles it takes."""
        period = min(round(context.seasonal_period(self.period)), max(y.values.size, 1))
        seasonal = _tests_seasonal(y, period)
        if known is not None:
            seasonal |= known & (extents_of(y).observed >= 2 * period)
        return self.seasons_of(y, period, seasonal)

    def seasons_of(self, y: Panel, period: int, seasonal: Bools) -> "Seasons":
        """Decompose the series that are marked as seasonal."""
        effects = np.zeros((seasonal.sum(), period))
        as_r = matches_r("methods.theta_signs")
        chosen = y.take(np.flatnonzero(seasonal))
        ratios = np.zeros(len(effects), np.bool_)
        if self.method != "additive" and len(effects):
            effects = _figures(chosen, period, "multiplicative")
            ratios = np.abs(effects).min(axis=1) >= LEAST_FACTOR
            if not as_r:  # ratios to a trend that comes near zero mean nothing
                ratios &= (chosen.sums(chosen.values < 0) * chosen.sums(chosen.values > 0)) == 0
        if not ratios.all():
            effects[~ratios] = _figures(chosen.take(np.flatnonzero(~ratios)), period, "additive")
        usable = np.isfinite(effects).all(axis=1)
        factors_lacking = usable & ~ratios & (self.method != "additive")
        usable &= ~(factors_lacking & as_r)

        series, status = np.flatnonzero(seasonal), np.full(len(y), OK)
        if self.method == "multiplicative":
            status[series[factors_lacking]] = NO_FACTORS
        lengths = np.ones(len(y), np.int64)
        multiplicative = np.zeros(len(y), np.bool_)
        lengths[series[usable]], multiplicative[series[ratios]] = period, True
        cycles = Panel(np.zeros(lengths.sum()), offsets_from(lengths))
        cycles.values[cycles.spread(lengths > 1)] = effects[usable].ravel()
        return Seasons(cycles, multiplicative, status)


def _tests_seasonal(y: Panel, period: int) -> Bools:
    """Whether the autocorrelation at the period passes Bartlett's 90% limit."""
    observed = extents_of(y).observed
    seasonal = (period > 1) & (observed > 2 * period)
    if seasonal.any():
        tested = y if seasonal.all() else y.take(np.flatnonzero(seasonal))
        squares = acf(tested, period).values.reshape(-1, period + 1) ** 2
        variance = (1 + 2 * np.nansum(squares[:, 1:-1], axis=1)) / observed[seasonal]
        seasonal[seasonal] = (squares[:, -1] > CRITICAL_VALUE**2 * variance) & ~is_constant(tested)
    return seasonal


def _figures(y: Panel, period: int, kind: str) -> Floats:
    """A cycle of seasonal effects for each series, from its first row; NaN if there is none."""
    season = Classical(kind, period).fit(y, Context()).components().columns["seasonal"]
    figures = season[y.offsets[:-1, None] + np.arange(period)]
    hidden = np.flatnonzero(~np.isfinite(figures).all(axis=1) & (y.counts(y.values) < y.lengths))
    if hidden.size:
        figures[hidden] = _figures_across_nulls(y.take(hidden), period, kind)
    return figures


@np.errstate(all="ignore")
def _figures_across_nulls(y: Panel, period: int, kind: str) -> Floats:
    """For series in which nulls leave too few moving averages, as when a shop shuts on Sundays.

    Nulls are interpolated for the trend alone. A season that was never seen has no effect.
    """
    remove = np.divide if kind == "multiplicative" else np.subtract
    trend = Classical(kind, period).fit(bridged(y), Context()).components().columns["trend"]
    detrended = remove(y.values, trend)
    known = ~np.isnan(detrended)
    cells = (y.spread(np.arange(len(y))) * period + places_within(y.lengths) % period)[known]
    totals, counts = (
        np.bincount(cells, weights, len(y) * period).reshape(-1, period)
        for weights in (detrended[known], None)
    )
    means = totals / counts
    centre = np.sum(means, axis=1, where=counts > 0) / np.sum(counts > 0, axis=1)
    return remove(np.where(counts > 0, means, centre[:, None]), centre[:, None])


@record("theta.seasons")
class Seasons(PerSeries):
    """Each series' cycle of effects. One that is not seasonal has a single additive zero."""

    cycles: Panel = per_series()
    multiplicative: Bools = per_series()
    status: Ints = per_series()

    def is_consistent(self) -> bool:
        return bool(np.all(self.cycles.lengths >= 1))

    @property
    def present(self) -> Bools:
        return self.cycles.lengths > 1

    def at(self, series: Ints, positions: Ints) -> tuple[Floats, Floats]:
        """The factors and the shifts that give these positions their seasons."""
        cycles, ratios = self.cycles, self.multiplicative[series]
        effects = cycles.values[cycles.offsets[series] + positions % cycles.lengths[series]]
        return np.where(ratios, effects, 1.0), np.where(ratios, 0.0, effects)

    def along(self, y: Panel) -> tuple[Floats, Floats]:
        return self.at(y.spread(np.arange(len(y))), places_within(y.lengths))

    def removed_from(self, y: Panel) -> Panel:
        if not self.present.any():
            return y
        factors, shifts = self.along(y)
        return y.with_values((y.values - shifts) / factors)


def _slopes(y: Panel) -> Floats:
    """Of each series' least-squares line through time."""
    time = np.where(np.isnan(y.values), np.nan, places_within(y.lengths))
    time -= y.spread(y.means(time))
    with np.errstate(invalid="ignore"):
        return y.sums(time * (y.values - y.spread(y.means(y.values)))) / y.sums(time * time)


@record("theta.fit")
class ThetaFit(InnovationsFit):
    model: Theta = shared()
    seasons: Seasons = per_series()
    smoothed: EtsFit = per_row()  # of the seasonally adjusted series
    drift: Floats = per_series()

    @classmethod
    def of(cls, y: Panel, model: Theta, seasons: Seasons, smoothed: EtsFit) -> "ThetaFit":
        status = np.where(seasons.status == OK, smoothed.status, seasons.status)
        drift = np.where(status == OK, _slopes(smoothed.y) / 2, np.nan)
        return cls(y, status, model, seasons, smoothed, drift)

    @property
    def reasons(self) -> Mapping[int, str]:
        return REASONS | {
            TOO_SHORT: "too few observations: the Theta method needs four",
            NO_FACTORS: "the series changes sign or has a season of zeros, so its seasons cannot "
            'be factors; use `method="additive"`',
            NO_CYCLES: "the model is seasonal, and the new data have fewer than two cycles",
        }

    @property
    def alpha(self) -> Floats:
        return np.maximum(self.smoothed.parameters[:, ALPHA], 1e-10)

    def labels(self) -> pl.Series:
        return self.same_label("THETA")

    def fitted(self) -> Floats:
        """Without the drift, as in R."""
        factors, shifts = self.seasons.along(self.y)
        fitted = self.smoothed.fitted() * factors + shifts
        return np.where(self.y.spread(self.status == OK), fitted, np.nan)

    def innovations(self) -> Floats:
        errors = self.y.values - self.fitted()
        if self.matches_r("methods.theta_intervals"):
            return errors
        return errors / self.seasons.along(self.y)[0]

    def innovation_variance(self) -> Floats:
        return self.smoothed.sigma2

    def _ahead(self, steps: int) -> tuple[Floats, Floats, Floats]:
        """What the drift adds at each step, and the seasons' factors and shifts."""
        extents = self.smoothed.extents()
        alpha = self.alpha
        later = np.arange(steps)
        lead = (1 - (1 - alpha) ** (extents.stop - extents.first)) / alpha + self.smoothed.skipped
        series = np.arange(len(self.y))[:, None]
        factors, shifts = self.seasons.at(series, self.y.lengths[series] + later)
        return self.drift[:, None] * (lead[:, None] + later), factors, shifts

    def forecast(self, horizon: Horizon) -> Normal:
        level = self.smoothed.moments(horizon.steps)
        rise, factors, shifts = self._ahead(horizon.steps)
        as_r = self.matches_r("methods.theta_intervals")
        variance = level.sigma2 if as_r else level.sigma2 * factors**2
        mean = (level.mu + rise) * factors + shifts
        return Normal(mean, np.where(np.isnan(mean), np.nan, variance))

    def extra_draws(self) -> Ints:
        return self.smoothed.extra_draws()

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        rise, factors, shifts = (part[..., None] for part in self._ahead(horizon.steps))
        return (self.smoothed.simulate(innovations, extra, horizon) + rise) * factors + shifts

    def tidy(self) -> pl.DataFrame:
        level = self.smoothed.parameters[:, LEVEL]
        return estimates_table({"alpha": self.alpha, "level": level, "drift": self.drift})

    def report(self) -> str:
        shown = {"Alpha": self.alpha, "Drift": self.drift, "sigma^2": self.smoothed.sigma2}
        return "".join(
            f"\n{name}: {format_number(round(values[0], 4), 15)} " for name, values in shown.items()
        )

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        """Alpha and the drift stay. Seasonal effects are states, which other data set afresh."""
        if update is Update.REESTIMATE:
            return self.model.fit(y, context)
        seasons, seasonal = self.seasons, self.seasons.present
        if update is not Update.EXTEND:
            period = round(context.seasonal_period(self.model.period))
            seasonal = seasonal & (extents_of(y).observed >= 2 * period)
            seasons = self.model.seasons_of(y, min(period, max(y.values.size, 1)), seasonal)
        bare = Context(delays=context.delays)
        smoothed = self.smoothed.updated(seasons.removed_from(y), bare, update)
        fit = ThetaFit.of(y, self.model, seasons, smoothed)
        status = self.keeping_failures(fit.status)
        status[(status == OK) & self.seasons.present & ~seasonal] = NO_CYCLES
        return replace(fit, status=status, drift=np.where(status == OK, self.drift, np.nan))


_FAMILY = Family("THETA", Theta, {"season": Special({"period": "period", "method": "method"})})
