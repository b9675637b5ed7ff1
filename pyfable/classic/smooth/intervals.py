"""Forecasts and intervals from smooth's models."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from pyfable.classic import generics, plots
from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.containers import Named, Printout
from pyfable.classic.forecasts import LONGEST_HORIZON, Forecast, Levels, levels_of
from pyfable.classic.series import Series, Ts
from pyfable.classic.smooth.arguments import refuse_others
from pyfable.classic.smooth.error_measures import measures
from pyfable.classic.smooth.exponential import EsCombined
from pyfable.classic.smooth.results import EXPLODES, Estimated, Smooth, StateSpace, rmultistep
from pyfable.core.arrays import Floats
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.derived import Derived
from pyfable.core.distributions.parametric import Normal
from pyfable.core.distributions.sampled import HeldPaths, Sampled
from pyfable.core.errors import bad_call, warn, whole_number
from pyfable.core.options import matches_r
from pyfable.core.printing.rformat import format_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INTERVALS = (
    "none",
    "prediction",
    "parametric",
    "approximate",
    "simulated",
    "semiparametric",
    "nonparametric",
    "empirical",
)
MOST_DRAWS = 50_000_000
_LEAST_WEIGHT = 0.01


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SmoothForecast(Forecast):
    """A smooth model's forecast. As in R, `level` holds fractions, in the order given."""

    interval: str
    side: str
    cumulative: bool
    h: int

    def _columns(self) -> Ts:
        columns = {"Point forecast": self.mean.values}
        for bounds, hidden in ((self.lower, "upper"), (self.upper, "lower")):
            if bounds is not None and self.side != hidden:
                columns |= zip(bounds.names or (), bounds.values.T, strict=True)
        return self.mean.like(np.column_stack(list(columns.values())), list(columns))

    def __repr__(self) -> str:
        return repr(self.mean if self.interval == "none" else self._columns())

    def summary(self) -> Printout:
        return Printout(f"{self.model!r}\n\nForecasts:\n{self!r}")

    def plot(self, include: int | None = None, **options: Any) -> Figure:
        """Draw the data, the fitted values, the forecasts and their intervals."""

        return plots.plot_smooth_forecast(self, include, **options)


@generics.accuracy.register(SmoothForecast)
def _accuracy(object: SmoothForecast, holdout: Series | None = None) -> Named:
    if holdout is None:
        return generics.accuracy(object.model)
    return measures(holdout, object.mean, object.x)


@checks_switches
def forecast_smooth(
    model: Smooth,
    h: int | None = None,
    newdata: Any = None,
    *,
    interval: str = "none",
    level: Levels = 0.95,
    side: str = "both",
    cumulative: bool = False,
    nsim: int = 10_000,
    **others: Any,
) -> SmoothForecast:
    """What ``forecast()`` does with a model from `es`, `adam`, `oes`, `ces` or `sma`.

    Parameters
    ----------
    h
        Steps to forecast: by default 10, or as many as the regressors have future values.
    newdata
        The regressors' future values, if they are not those of the holdout.
    interval
        "none"; "approximate" (by formula); "simulated"; "prediction", which simulates
        only where the formula is not enough; or, from in-sample multistep errors,
        "semiparametric" (their variances), "empirical" (their quantiles) or "nonparametric"
        (quantiles that follow a power of the horizon).
    level
        One or more fractions, or percentages.
    side
        "both", or "upper" or "lower" for a single bound.
    cumulative
        Forecast the total of the `h` steps.
    nsim
        The number of simulated paths. They are drawn from the stream of `set_seed`.

    Notes
    -----
    R equivalent: ``forecast`` for the class ``adam``.
    """
    refuse_others("forecast", others)
    if interval in ("confidence", "complete"):
        raise bad_call(
            f"{interval!r} intervals, which redraw the parameters, are not supported.",
            'use `interval="prediction"`.',
        )
    interval = match_arg("interval", interval, INTERVALS)
    side = match_arg("side", side, ("both", "upper", "lower"))
    asked = None if h is None else whole_number("h", h, most=LONGEST_HORIZON)
    members = []
    for member, weight in _weighted_members(model):
        prepared, steps = member.looking_ahead(newdata, asked)
        members.append((prepared, weight))
    levels = [levels_of(one)[0] / 100 for one in np.atleast_1d(level)] or levels_of(level)
    outside = {"both": (0.5, 0.5), "upper": (0.0, 1.0), "lower": (1.0, 0.0)}[side]
    tails = [outside[0] * (1 - one) for one in levels] + [
        1 - outside[1] * (1 - one) for one in levels
    ]
    request = _Request(
        steps,
        np.array(tails),
        cumulative,
        whole_number("nsim", nsim, 2),
    )

    table = sum(weight * request.answer(member, interval) for member, weight in members)
    assert isinstance(table, np.ndarray)
    if np.isnan(table).any() or np.isinf(table[:, 0]).any():
        warn(EXPLODES)
    x, bounds = model.data, {}
    if interval != "none":
        for name, part in (("lower", slice(len(levels))), ("upper", slice(len(levels), None))):
            names = [_bound_name(name, tail) for tail in tails[part]]
            bounds[name] = x.after(table[:, 1:][:, part], names)
    return SmoothForecast(
        mean=x.after(table[:, 0]),
        x=x,
        method=model.model,
        level=levels,
        fitted=model.fitted,
        residuals=model.residuals,
        model=model,
        series=model.series,
        interval=request.resolved(members[0][0], interval) if len(members) == 1 else interval,
        side=side,
        cumulative=cumulative,
        h=steps,
        lower=bounds.get("lower"),
        upper=bounds.get("upper"),
    )


def _bound_name(side: str, tail: float) -> str:
    percent = format_number(100 * tail)
    return f"{side.title()} {percent}%" if tail in (0, 1) else f"{side.title()} bound ({percent}%)"


def _weighted_members(model: Smooth) -> Sequence[tuple[Estimated, float]]:
    """The models to average. Those with under a hundredth of the weight are left out, as in R."""
    if isinstance(model, Estimated):
        return [(model, 1.0)]
    assert isinstance(model, EsCombined)
    kept = {name: weight for name, weight in model.ICw.items() if weight >= _LEAST_WEIGHT}
    return [(model.models[name], weight / sum(kept.values())) for name, weight in kept.items()]


@dataclass(frozen=True, eq=False)
class _Request:
    steps: int
    tails: Floats
    cumulative: bool
    nsim: int

    def resolved(self, model: Estimated, interval: str) -> str:
        if interval == "none":
            return interval
        if not isinstance(model, StateSpace):
            raise bad_call("A forecast of a probability has no intervals.")
        if interval in ("prediction", "parametric"):
            interval = "approximate" if model.is_linear_within(self.steps) else "simulated"
        if model.is_intermittent and interval not in ("approximate", "simulated"):
            raise bad_call(
                f"{interval.title()} intervals are not supported with an occurrence model.",
                'use `interval="prediction"`.',
            )
        # Only a sum of normal values has a formula.
        lacks_formula = interval == "approximate" and self.cumulative and not model.is_normal
        return "simulated" if lacks_formula else interval

    def answer(self, model: Estimated, interval: str) -> Floats:
        """The point forecasts, then a column for each tail probability."""
        path, interval = model.path(self.steps), self.resolved(model, interval)
        mean = path.sum(keepdims=True) if self.cumulative else path
        if interval == "none":
            return mean[:, None]
        assert isinstance(model, StateSpace)
        inner = (self.tails > 0) & (self.tails < 1)
        if interval == "simulated":
            paths = self._simulate(model)
            if self.cumulative:
                paths = paths.sum(axis=0, keepdims=True)
                mean = np.nanmean(paths, axis=1)
            future: Distribution = Sampled(HeldPaths(paths[None]))
        else:
            future = self._around(mean, model, path, interval)
        floor = 0.0 if model.has_relative_errors else -np.inf
        bounds = np.tile(np.where(self.tails == 0, floor, np.inf), (mean.size, 1))
        bounds[:, inner] = future.quantiles(self.tails[inner].tolist())[:, 0].T
        return np.column_stack([mean, bounds])

    def _simulate(self, model: StateSpace) -> Floats:
        rows = model.skipped() + self.steps
        if rows * self.nsim > MOST_DRAWS:
            raise bad_call(
                f"Simulating would take {rows * self.nsim:,} draws; the limit is {MOST_DRAWS:,}.",
                'lower `nsim`, or use `interval="approximate"`.',
            )
        errors = np.ascontiguousarray(model.draw_errors(rows * self.nsim).reshape(-1, rows).T)
        if self.nsim <= 500:
            drift = errors.mean(axis=1, keepdims=True)
            errors = (1 + errors) / (1 + drift) - 1 if model.has_relative_errors else errors - drift
        return model.paths(errors)

    def _around(self, mean: Floats, model: StateSpace, path: Floats, interval: str) -> Distribution:
        """The distribution about the point forecasts, or about their total."""
        # What turns each step's error into the data's units.
        units = abs(path) if model.has_relative_errors else np.ones(self.steps)
        is_relative_total = self.cumulative and model.has_relative_errors
        if is_relative_total and matches_r("smooth.cumulative_intervals", model.match_r):
            units[:] = path.sum()  # R takes the sum of relative errors as relative to the sum

        units *= model.allowance

        if interval == "approximate" or (interval == "semiparametric" and self.steps == 1):
            if not (self.cumulative and model.is_normal):
                return model.approximate(self.steps)
            effects = model.effects(model.skipped() + self.steps)
            weights = np.concatenate([np.zeros(model.skipped()), units])
            reach = scipy.signal.convolve(effects, weights[::-1])[: effects.size]
            return Normal(mean[None], np.array([[model.sigma**2 * (reach @ reach)]]))

        if self.steps >= model.nobs or model.skipped():
            raise bad_call(
                f"{interval.title()} intervals need more observations than steps, "
                "and the last one present.",
                'use `interval="prediction"`.',
            )
        single = self.steps == 1
        errors = model.residuals.values[:, None] if single else rmultistep(model, self.steps).values
        errors = errors[~np.isnan(errors).any(axis=1)]
        if not errors.size:
            raise bad_call(f"The series has no {self.steps} observations in a row.")
        if self.cumulative:
            errors, units = errors @ units[:, None], np.ones(1)
        if interval == "semiparametric":
            return model.shaped(mean[None], (np.mean(errors**2, axis=0) * units**2)[None])
        empirical = Sampled(HeldPaths((mean + errors * units).T[None]))
        if interval == "empirical" or errors.shape[1] == 1:
            return empirical
        return _PowerLaw(empirical, mean, errors, units)


@dataclass(frozen=True, eq=False)
class _PowerLaw(Derived):
    """The empirical distribution of past errors, with each quantile smoothed across the steps."""

    points: Floats
    errors: Floats
    units: Floats

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        offsets = np.array([_power_quantile(self.errors, one) for one in probabilities])
        return (self.points + offsets * self.units)[:, None]


def _power_quantile(errors: Floats, probability: float) -> Floats:
    """The quantile regression of errors on ``a * step**b`` (Taylor and Bunn, 1999)."""

    steps = np.arange(1.0, errors.shape[1] + 1)

    def curve(power: float) -> Floats:
        shape = np.broadcast_to(steps**power, errors.shape)
        return shape[0] * np.quantile(
            errors / shape, probability, method="inverted_cdf", weights=shape
        )

    def pinball(power: float) -> float:
        excess = errors - curve(power)
        return float(np.sum(excess * (probability - (excess < 0))))

    # The loss can have several dips, so a grid picks the one to descend.
    start = min(np.linspace(-3, 3, 25), key=pinball)
    return curve(
        scipy.optimize.minimize_scalar(
            pinball, bounds=(start - 0.25, start + 0.25), method="bounded"
        ).x
    )
