"""`mstl`, and `na_interp`: each of them calls the other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pyfable.classic.arguments import checks_switches
from pyfable.classic.boxcox import InvBoxCox, Lambda, resolve_lambda, transformed
from pyfable.classic.forecasts import Forecast
from pyfable.classic.multiseasonal import Msts, periods_of
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.classic.stats.loess import Window, stl_engine
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, warn, whole_number
from pyfable.core.printing.rformat import format_numbers
from pyfable.stats.stl.decompose import MAX_ITERATIONS, Season, Smoother


class Mstl(Ts):
    """The result of `mstl`: columns Data, Trend, one such as Seasonal12 per period, Remainder."""

    lambda_: float | None = None

    def forecast(self, *args: Any, **options: Any) -> Forecast:
        """Forecast the adjusted series, and repeat the last seasons; see `stlf`."""
        from pyfable.classic.forecasting.stl_method import forecast_decomposition

        return forecast_decomposition(self, *args, **options)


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
    x = as_observed(x)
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
    engine = replace(stl_engine(**options), seasons=seasons, rounds=rounds)
    filled = na_interp(x, lambda_)
    power = resolve_lambda(lambda_, filled)
    parts = replace(engine, over_two_cycles=isinstance(x, Msts)).decompose(
        transformed(filled, power).panel()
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


@checks_switches
def na_interp(x: Series, lambda_: Lambda = None, linear: bool | None = None) -> Ts:
    """Fill in missing values.

    A seasonal series of over two cycles is seasonally adjusted by a robust STL, interpolated by
    straight lines, and given its season back. Others get the lines alone, as `linear` asks for.
    `lambda_` works on a Box-Cox scale. R equivalent: ``forecast::na.interp``.

    >>> na_interp([1, np.nan, 4, np.nan]).values
    array([1. , 2.5, 4. , 4. ])
    """
    x = as_observed(x)
    known = ~np.isnan(x.values)
    if known.all():
        return x
    power, times = resolve_lambda(lambda_, x), np.arange(len(x))
    z = transformed(x, power).values
    if linear is None:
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
    times = np.arange(1, y.size + 1)
    most = 20 if len(periods_of(x)) > 1 else 5
    speeds = {k / m for m in periods_of(x) for k in range(1, min(int(m / 2), most) + 1)}
    angles = 2 * np.pi * np.outer(times, sorted(speeds))
    degree = min(max(y.size // 10, 1), 6)
    trend = np.polynomial.legendre.legvander(np.linspace(-1, 1, y.size), degree)
    design = np.column_stack([trend, np.cos(angles), np.sin(angles)])
    return design @ np.linalg.lstsq(design[known], y[known], rcond=1e-8)[0]
