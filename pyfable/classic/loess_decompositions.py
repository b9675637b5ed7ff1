"""`stl` and `mstl`, and the filling of missing values that rests on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from pyfable.classic.arguments import records_call
from pyfable.classic.boxcox import BoxCox, InvBoxCox, Lambda, resolve_lambda
from pyfable.classic.containers import Named, Printout, Record, format_matrix
from pyfable.classic.multiseasonal import Msts, periods_of
from pyfable.classic.series import Series, Ts, as_ts
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, one_of, warn, whole_number
from pyfable.core.rformat import format_numbers
from pyfable.stats.stl import MAX_ITERATIONS, Season, Smoother, Stl

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Window = int | str
LARGEST_VALUE = 1e300  # sums of larger ones overflow
_QUARTILES = ("Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.")


def finite_series(x: Series, *, multiple: bool = False) -> Ts:
    """A series that has an observation, and no infinite one."""
    x = as_ts(x, multiple=multiple)
    if np.isnan(x.values).all():
        raise bad_call("Every observation is missing.")
    if np.nanmax(np.abs(x.values)) > LARGEST_VALUE:
        raise bad_call(
            f"The series has a value that is infinite, or beyond {LARGEST_VALUE:g}.",
            "make it NaN to treat it as missing.",
        )
    return x


@dataclass(frozen=True, eq=False, repr=False)
class StlFit(Record):
    """The result of `stl`. `time_series` has the columns seasonal, trend and remainder."""

    time_series: Ts
    weights: Floats
    call: str
    win: Named
    deg: Named
    jump: Named
    inner: int
    outer: int

    def __repr__(self) -> str:
        return f" Call:\n {self.call}\n\nComponents\n{self.time_series!r}"

    def summary(self) -> Printout:
        """Quartiles of the components and the weights, and the smoothers' settings."""
        parts = self.time_series.values
        columns = np.column_stack([parts, parts.sum(axis=1), self.weights])
        quartiles = np.nanquantile(columns, [0, 0.25, 0.5, 0.75, 1], axis=0)
        table = np.insert(quartiles, 3, np.nanmean(columns, axis=0), axis=0)
        names, spreads = ["seasonal", "trend", "remainder", "data"], (table[4] - table[1])[:4]
        shares = np.round(100 * spreads / (spreads[-1] or np.nan), 1)
        weights = Named(zip(_QUARTILES, table[:, 4].round(4), strict=True))
        smoothers = np.array([self.win, self.deg, self.jump])
        return Printout(
            f" Call:\n {self.call}\n\n Time.series components:\n"
            f"{format_matrix(table[:, :3], _QUARTILES, names[:3], 4)}\n IQR:\n"
            f"{format_matrix(np.array([spreads, shares]), ['', '   %'], names, 4)}\n\n Weights:"
            + (" all == 1" if table[0, 4] == 1 else f"\n{weights!r}")
            + f"\n\n Smoothers (inner = {self.inner}, outer = {self.outer}):\n"
            + format_matrix(smoothers, ["win", "deg", "jump"], list(self.win))
        )

    def plot(self, **options: Any) -> "Figure":
        from pyfable.classic.graphics import plot_panels

        parts = {name: self.time_series[name] for name in self.time_series.names or ()}
        data = self.time_series.like(self.time_series.values.sum(axis=1))
        return plot_panels({"data": data, **parts}, **options)


@records_call
def stl(
    x: Series,
    s_window: Window,
    s_degree: int = 0,
    t_window: int | None = None,
    t_degree: int = 1,
    l_window: int | None = None,
    l_degree: int | None = None,
    s_jump: int | None = None,
    t_jump: int | None = None,
    l_jump: int | None = None,
    robust: bool = False,
    inner: int | None = None,
    outer: int | None = None,
) -> StlFit:
    """Split a series into season, trend and remainder, by loess.

    Parameters
    ----------
    s_window
        The cycles over which the season is smoothed (odd, and 7 or more), or "periodic".
    t_window, l_window
        Observations in the trend's window and the low-pass filter's.
    s_degree, t_degree, l_degree
        0 fits local levels, and 1 local lines.
    s_jump, t_jump, l_jump
        Each smoother is computed at points this far apart; by default, a tenth of its window.
    robust
        Weigh outliers down, so that they stay in the remainder.
    inner, outer
        Passes for each set of robustness weights, and the number of times that those change.

    Notes
    -----
    R equivalent: ``stats::stl``. R refuses missing values; here they are smoothed over.

    Examples
    --------
    >>> fit = stl(np.log(as_ts(pf.datasets.air_passengers())), "periodic")
    >>> fit.time_series["seasonal"].values[:3].round(3)
    array([-0.092, -0.114,  0.016])
    """
    x = finite_series(x)
    season = Season(x.frequency, Smoother.checked("s_", s_window, s_degree, s_jump))
    engine = replace(
        _engine(t_window, t_degree, t_jump, l_window, l_degree, l_jump, robust, inner, outer),
        seasons=(season,),
    )
    parts = engine.decompose(x.panel(), keep_weights=True)
    span = np.count_nonzero(~np.isnan(parts.trend))
    if not parts.has_season.all():
        raise bad_call(
            "STL needs a frequency of 2 or more and two full cycles, but the series has "
            f"frequency {x.frequency} and {span} observations.",
            "set the number of observations per cycle with `ts(y, frequency=12)`.",
        )
    columns = np.column_stack([parts.seasons[0], parts.trend, parts.remainder])
    plan = engine.plans(np.array([span]))[0, 0, :3]
    win, deg, jump = (Named(zip("stl", row, strict=True)) for row in plan.T)
    series = x.like(columns, ["seasonal", "trend", "remainder"])
    return StlFit(series, parts.weights, "", win, deg, jump, *engine.loops)


def _engine(
    t_window: int | None = None,
    t_degree: int | None = None,
    t_jump: int | None = None,
    l_window: int | None = None,
    l_degree: int | None = None,
    l_jump: int | None = None,
    robust: bool = False,
    inner: int | None = None,
    outer: int | None = None,
    **unknown: Any,
) -> Stl:
    if unknown:
        raise bad_call(f"`stl` has no argument `{min(unknown)}`.")
    trend = Smoother.checked("t_", t_window, t_degree, t_jump)
    return Stl((), trend, Smoother.checked("l_", l_window, l_degree, l_jump), robust, inner, outer)


class Mstl(Ts):
    """The result of `mstl`: columns Data, Trend, one such as Seasonal12 per period, Remainder."""

    lambda_: float | None = None


def mstl(
    x: Series,
    lambda_: Lambda = None,
    iterate: int = 2,
    s_window: Window | Sequence[Window] | None = None,
    *,
    s_degree: int | None = None,
    s_jump: int | None = None,
    **options: Any,
) -> Mstl:
    """Split a series into a trend, a season for each of its periods and a remainder.

    Parameters
    ----------
    x
        A series; one from `msts` has several periods. With none, the trend is Friedman's super
        smoother.
    lambda_
        A Box-Cox parameter or "auto". The components are then on the transformed scale.
    iterate
        Rounds over the seasons.
    s_window
        One window, or one for each period from the shortest; by default 11, 15, 19, ...
    s_degree, s_jump, **options
        As for `stl`.

    Notes
    -----
    R equivalent: ``forecast::mstl``. Missing values are first filled in by `na_interp`.

    Examples
    --------
    >>> mstl(pf.datasets.air_passengers(), lambda_=0).names
    ['Data', 'Trend', 'Seasonal12', 'Remainder']
    """
    x = finite_series(x)
    periods = periods_of(x)
    windows = list(s_window) if isinstance(s_window, list | tuple | np.ndarray) else [s_window]
    windows = windows * len(periods) if len(windows) == 1 else windows
    if len(windows) < len(periods):
        raise bad_call(f"`s_window` needs one value, or one for each of {len(periods)} periods.")
    seasons = tuple(
        Season(period, Smoother.checked("s_", window, s_degree, s_jump))
        for period, window in zip(periods, windows, strict=False)
    )
    rounds = whole_number("iterate", iterate, 1, MAX_ITERATIONS)
    engine = replace(_engine(**options), seasons=seasons, rounds=rounds)
    filled = na_interp(x, lambda_)
    power = resolve_lambda(lambda_, filled)
    parts = replace(engine, over_two_cycles=isinstance(x, Msts)).decompose(
        _transformed(filled, power).panel()
    )
    columns = {"Data": x.values, "Trend": parts.trend}
    for period, season, present in zip(periods, parts.seasons, parts.has_season[0], strict=True):
        if present:
            columns[f"Seasonal{format_numbers([round(period, 2)], 15)[0]}"] = season
        else:
            warn(f"The period {period:g} is left out: the series is too short for two cycles.")
    if (options or s_window is not None) and not parts.has_season.any():
        warn("With no season, the arguments of `stl` do not apply to the trend.")
    columns["Remainder"] = np.where(np.isnan(x.values), np.nan, parts.remainder)
    result = Mstl(np.column_stack(list(columns.values())), x.first, x.frequency, list(columns))
    result.lambda_ = power
    return result


def _transformed(x: Ts, power: float | None) -> Ts:
    z: Ts = x if power is None else BoxCox(x, power)
    if not np.isfinite(z.values[~np.isnan(x.values)]).all():
        raise bad_call(f"The Box-Cox transformation with `lambda_={power:g}` needs positive data.")
    return z


def na_interp(x: Series, lambda_: Lambda = None, linear: bool | None = None) -> Ts:
    """Fill in missing values.

    A seasonal series of over two cycles is seasonally adjusted by a robust STL, interpolated by
    straight lines, and given its season back. Others get the lines alone, as `linear` asks for.
    `lambda_` works on a Box-Cox scale. R equivalent: ``forecast::na.interp``.

    >>> na_interp([1, np.nan, 4, np.nan]).values
    array([1. , 2.5, 4. , 4. ])
    """
    x = finite_series(x)
    known = ~np.isnan(x.values)
    if known.all():
        return x
    power, times = resolve_lambda(lambda_, x), np.arange(len(x))
    z = _transformed(x, power).values
    if one_of("linear", linear, (None, True, False)) is None:
        linear = not periods_of(x) or int(known.sum()) <= 2 * x.frequency
    season = np.zeros(len(x))
    if not linear:
        rough = x.like(np.where(known, z, _harmonic_fit(z, known, x)))
        parts = mstl(rough, robust=True).values
        season = parts[:, 2:-1].sum(axis=1)
    filled = np.interp(times, times[known], (z - season)[known]) + season
    filled = np.where(known, x.values, filled if power is None else InvBoxCox(filled, power))
    lowest, highest = np.nanmin(x.values), np.nanmax(x.values)
    plausible = np.all(np.abs(filled - (lowest + highest) / 2) <= highest - lowest)
    return x.like(filled) if linear or plausible else na_interp(x, power, linear=True)


def _harmonic_fit(y: Floats, known: np.ndarray, x: Ts) -> Floats:
    """A first guess at every value, from a polynomial trend and each period's first harmonics."""
    times, most = np.arange(1, y.size + 1), 20 if len(periods_of(x)) > 1 else 5
    speeds = {k / m for m in periods_of(x) for k in range(1, min(int(m / 2), most) + 1)}
    angles = 2 * np.pi * np.outer(times, sorted(speeds))
    degree = min(max(y.size // 10, 1), 6)
    trend = np.polynomial.legendre.legvander(np.linspace(-1, 1, y.size), degree)
    design = np.column_stack([trend, np.cos(angles), np.sin(angles)])
    return design @ np.linalg.lstsq(design[known], y[known], rcond=1e-8)[0]
