"""Forecasts and intervals from smooth's models."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from pyfable.classic import generics, plots
from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.containers import Named, Printout
from pyfable.classic.forecasts import LONGEST_HORIZON, Forecast, Levels, levels_of
from pyfable.classic.series import Series, Ts
from pyfable.classic.smooth.arguments import refuse_others
from pyfable.classic.smooth.bounds import Request
from pyfable.classic.smooth.error_measures import measures
from pyfable.classic.smooth.exponential import EsCombined
from pyfable.classic.smooth.results import EXPLODES, Estimated, Smooth
from pyfable.core.errors import bad_call, warn, whole_number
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
    tails = _tails(levels, side)
    request = Request(steps, np.array(tails), cumulative, whole_number("nsim", nsim, 2))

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


def _tails(levels: Sequence[float], side: str) -> list[float]:
    """The probability below each lower bound, and then below each upper bound."""
    below, above = {"both": (0.5, 0.5), "upper": (0.0, 1.0), "lower": (1.0, 0.0)}[side]
    return [below * (1 - one) for one in levels] + [1 - above * (1 - one) for one in levels]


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
