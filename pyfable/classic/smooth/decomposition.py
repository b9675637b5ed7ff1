"""The function `msdecompose`, and its result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from pyfable.classic import generics, plots
from pyfable.classic.arguments import match_arg
from pyfable.classic.calls import records_call
from pyfable.classic.containers import Named, Record
from pyfable.classic.forecasts import Levels
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.classic.smooth.arguments import distinct_lags
from pyfable.classic.smooth.estimation import adam
from pyfable.classic.smooth.intervals import SmoothForecast, forecast_smooth
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call
from pyfable.core.options import matches_r
from pyfable.models.adam.decomposition import SMOOTHERS, decompose

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MsDecomposition(Record):
    """A decomposition from `msdecompose`.

    Attributes
    ----------
    y, fitted, residuals
        The series, its trend and seasons together, and the rest: a logarithm if multiplicative.
    states, seasonal
        A column for the "level", its change ("trend") and each season; and the seasons as a list.
    initial
        The "nonseasonal" level and trend, one longest cycle before the data, and each season's
        first cycle under "seasonal".
    """

    y: Ts
    states: Ts
    initial: dict[str, Any]
    seasonal: list[Floats]
    fitted: Ts
    lags: list[int]
    type: str
    smoother: str
    series: str = field(default="y", repr=False)

    @property
    def x(self) -> Ts:
        return self.y

    @property
    def residuals(self) -> Ts:
        if self.type == "additive":
            return self.y.like(self.y.values - self.fitted.values)
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.y.like(np.log(self.y.values / self.fitted.values))

    def plot(self, main: str | None = None) -> Figure:
        """Draw the series, its level and seasons, and the residuals."""
        parts = {name: self.states[name] for name in self.states.names or () if name != "trend"}
        return plots.plot_panels(
            {"actuals": self.y, **parts, "residuals": self.residuals},
            main=main or f"Decomposition of {self.series}",
        )

    def __repr__(self) -> str:
        return (
            f"Multiple seasonal decomposition of {self.series} with "
            f"c({','.join(map(str, self.lags))}) lags\n"
            f"Type of decomposition: {self.type}\nSmoother type: {self.smoother}"
        )


@records_call
def msdecompose(
    y: Series, lags: int | Sequence[int] = 12, type: str = "additive", smoother: str = "lowess"
) -> MsDecomposition:
    """Split a series into a trend and a season for each lag.

    Parameters
    ----------
    y
        The series. Missing values, and non-positive ones if multiplicative, are imputed.
    lags
        The seasonal periods. As in R, the default is 12 whatever the frequency.
    type
        "additive" or "multiplicative".
    smoother
        "lowess" lets the seasons change. With "ma" (moving averages) and "global" (straight lines)
        they are fixed.

    Notes
    -----
    R equivalent: ``smooth::msdecompose``, without the smoother "supsmu".

    Examples
    --------
    >>> parts = msdecompose(pf.datasets.air_passengers(), type="multiplicative", smoother="ma")
    >>> parts.initial["seasonal"][0][:3].round(2)
    array([0.92, 0.89, 1.02])
    """
    if smoother == "supsmu":
        raise bad_call('The smoother "supsmu" is not supported.', 'use "lowess", or `mstl()`.')
    data = as_observed(y)
    smoother = match_arg("smoother", smoother, SMOOTHERS)
    type = match_arg("type", type, ("additive", "multiplicative"))
    periods = distinct_lags(lags) or [1]
    in_logs = type == "multiplicative"
    values = np.log(np.where(data.values > 0, data.values, np.nan)) if in_logs else data.values
    restore = np.exp if in_logs else np.asarray
    least = 2 * periods[-1] if smoother == "ma" else periods[-1] + 1
    if np.isfinite(values).sum() < least:
        raise bad_call(
            f"A lag of {periods[-1]} needs {least} {'positive ' * in_logs}values, "
            f"and the series has {np.isfinite(values).sum()}."
        )

    trend, patterns = decompose(values, periods, smoother)
    slope = np.nanmean(np.diff(trend))
    lead = periods[-1] + (periods[-1] // 2 if smoother == "ma" else 0)
    start = trend[~np.isnan(trend)][0] - slope * lead
    if type == "additive" and np.nanmin(trend) <= 0 and matches_r("smooth.decomposition_shift"):
        trend = trend - np.nanmin(trend) + 1
    level = restore(trend)
    seasons = [restore(pattern) for pattern in patterns]
    change = np.diff(level, prepend=np.nan)
    if smoother == "global":
        change[:] = np.nanmean(change)
    names = [f"seasonal{k + 1}" for k in range(len(seasons))] if len(seasons) != 1 else ["seasonal"]
    return MsDecomposition(
        y=data,
        states=data.like(np.column_stack([level, change, *seasons]), ["level", "trend", *names]),
        initial={
            "nonseasonal": Named({"level": float(restore(start)), "trend": float(restore(slope))}),
            "seasonal": [season[:lag] for season, lag in zip(seasons, periods, strict=False)],
        },
        seasonal=seasons,
        fitted=data.like(restore(trend + sum(patterns))),
        lags=periods,
        type=type,
        smoother=smoother,
    )


@generics.forecast.register(MsDecomposition)
def _forecast(
    object: MsDecomposition,
    h: int = 10,
    interval: str = "parametric",
    level: Levels = 0.95,
    model: str | None = None,
    **options: Any,
) -> SmoothForecast:
    """`adam` forecasts the series less its seasons, which then go on as in their last cycles."""
    y, is_additive = object.y, object.type == "additive"
    remove, restore = (np.subtract, np.add) if is_additive else (np.divide, np.multiply)
    past = restore.reduce(np.reshape(object.seasonal, (-1, len(y))), axis=0)
    letters = model or ("XXX" if is_additive else "YYY")
    fit = adam(y.like(remove(y.values, past)), letters, lags=1, **options)
    plain = forecast_smooth(fit, h, interval=interval, level=level)
    cycles = [
        np.resize(season if matches_r("smooth.decomposition_seasons") else season[-lag:], plain.h)
        for season, lag in zip(object.seasonal, object.lags, strict=False)
    ]
    ahead = restore.reduce(np.reshape(cycles, (-1, plain.h)), axis=0)
    bounds: dict[str, Any] = {
        name: bound.like(restore(bound.values, ahead[:, None]), bound.names)
        for name, bound in (("lower", plain.lower), ("upper", plain.upper))
        if bound is not None
    }
    fitted = y.like(restore(fit.fitted.values, past))
    return replace(
        plain,
        mean=plain.mean.like(restore(plain.mean.values, ahead)),
        x=y,
        fitted=fitted,
        method=f"{fit.model} with decomposition",
        model=replace(fit, data=y, fitted=fitted),
        series=object.series,
        **bounds,
    )
