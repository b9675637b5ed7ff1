"""feasts' features: a few numbers that describe each series.

Give them to a tsibble's `features`, or call one on a single series to get a dict.
"""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.context import Context
from pyfable.core.errors import bad_call, one_of, warn, whole_number
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.numerics.extents import extents_of
from pyfable.stats import unitroot
from pyfable.stats.correlation import acf, pacf, portmanteau
from pyfable.stats.features.kernels.shape import describe_shape
from pyfable.stats.guerrero import feasts_lambda
from pyfable.stats.series import cut, difference, usable_stretches, without_infinite
from pyfable.stats.stl.decompose import MAX_WINDOW, Season, Smoother, Stl

Columns = Mapping[str, np.ndarray]
MAX_DIFFERENCES = 10
SECONDS_PER_POINT = 2e-7
WHY_UNDEFINED = "too short, constant, or infinite somewhere"


def feature(batch: Callable[..., Columns]) -> Callable[..., Any]:
    """Let a function of a panel also take one series, for which it gives a dict of numbers."""

    parameters = inspect.signature(batch).parameters

    @functools.wraps(batch)
    def either(y: Any, *args: Any, **options: Any) -> Any:
        if isinstance(y, Panel):
            return _in_chunks(lambda part: batch(without_infinite(part), *args, **options), y)
        try:
            values = np.asarray(y, np.float64)
        except (TypeError, ValueError):
            values = np.empty(())
        if values.ndim != 1:
            raise bad_call(
                f"`{batch.__name__}` takes the numbers of one series, not {type(y).__name__}.",
                f'for a tsibble, use `data.features("y", pf.{batch.__name__})`.',
            )
        if hasattr(y, "frequency") and "period" in list(parameters)[1 + len(args) :]:
            options.setdefault("period", max(y.frequency, 1))
        columns = either(Panel.of([values]), *args, **options)
        numbers = {name: column[0].item() for name, column in columns.items()}
        if undefined := [name for name, number in numbers.items() if not np.isfinite(number)]:
            warn(f"No value for {', '.join(undefined)}: the series may be {WHY_UNDEFINED}.")
        return numbers

    either.takes_panel = True  # type: ignore[attr-defined]
    return either


def _in_chunks(describe: Callable[[Panel], Columns], y: Panel) -> Columns:
    """Working on a slice of the series at a time shares out the work, and bounds its memory."""

    def describe_chunk(start: int, stop: int) -> Columns:
        offsets = y.offsets[start : stop + 1]
        return describe(Panel(y.values[offsets[0] : offsets[-1]], offsets - offsets[0]))

    chunks = run_in_chunks(
        describe_chunk, y.lengths.astype(float) * SECONDS_PER_POINT, "Describing"
    )
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}


def checked_period(period: float) -> float:
    return min(Context().seasonal_period(period), MAX_WINDOW)


def _lag_table(correlate: Callable[[Panel, int], Panel], y: Panel, lags: int) -> Floats:
    """A row of correlations per series, from lag 0. Columns stop where the longest series does."""
    lags = min(lags, int(y.lengths.max(initial=0)))
    return correlate(y, lags).values.reshape(len(y), lags + 1)


def _at(table: Floats, lag: float) -> Floats:
    return table[:, int(lag)] if int(lag) < table.shape[1] else np.full(len(table), np.nan)


def _sum_of_squares(table: Floats, lags: int, lengths: Ints | None = None) -> Floats:
    """Over the first `lags` lags; or, given the series' lengths, over those that each one has."""
    total = _at(table, 1 if lengths is not None else lags) * 0
    for lag in range(1, min(lags + 1, table.shape[1])):
        total += np.where(lengths is None or lag < lengths, table[:, lag] ** 2, 0)
    return total


@feature
def feat_stl(
    y: Panel,
    period: float = 1,
    s_window: int | str = 11,
    *,
    t_window: int | None = None,
    robust: bool = False,
    cycle: str | None = None,
) -> Columns:
    """Strengths of trend and season, and the shapes of an STL decomposition's components.

    Parameters
    ----------
    period
        Observations per cycle. A series of no more than two cycles has no seasonal features.
    s_window, t_window, robust
        As for ``stl``.
    cycle
        The suffix of the seasonal features' names, such as "year". By default, the period.

    Notes
    -----
    R equivalent: ``feasts::feat_stl``. Missing values are skipped.
    In a tsibble, the peak and the trough count from the calendar's first season.

    Examples
    --------
    >>> table = pf.datasets.air_passengers().features("Passengers", feat_stl)
    >>> table.select(pl.col("trend_strength", "seasonal_strength_year").round(3)).row(0)
    (0.991, 0.941)
    """
    period = checked_period(period)
    starts, stops = usable_stretches(y)
    _, firsts, lasts, *_ = extents_of(y)
    broken = (stops - starts <= 2 * period) & (lasts - firsts > 2 * period)
    starts, stops = np.where(broken, firsts, starts), np.where(broken, lasts, stops)
    season = Season(period, Smoother.checked("s_", s_window, None, None))
    trend = Smoother.checked("t_", t_window, None, None)
    stl = Stl((season,), trend, robust=robust, over_two_cycles=True)
    parts = stl.decompose(cut(y.values, starts, stops))

    remainder = parts.y.with_values(parts.remainder)
    shape = describe_shape(parts.trend, parts.seasons[0], remainder.values, remainder.offsets)
    columns = {"trend_strength": parts.strength(parts.trend)}
    if period >= 2:
        cycle = cycle or f"{period:.15g}"
        peak, trough = (shape[3:] + 1 + starts - y.offsets[:-1]) % period
        columns[f"seasonal_strength_{cycle}"] = parts.strength(parts.seasons[0])
        columns |= {f"seasonal_peak_{cycle}": peak, f"seasonal_trough_{cycle}": trough}
    correlations = _lag_table(acf, remainder, 10)
    return columns | {
        "spikiness": shape[0],
        "linearity": shape[1],
        "curvature": shape[2],
        "stl_e_acf1": _at(correlations, 1),
        "stl_e_acf10": _sum_of_squares(correlations, 10),
    }


@feature
def feat_acf(y: Panel, period: float = 1, lag_max: int | None = None) -> Columns:
    """The first autocorrelation and the sum of ten squared, of a series and of its differences.

    A seasonal series also gets the autocorrelation at its period. `lag_max` changes the number of
    lags summed for the differences. R equivalent: ``feasts::feat_acf``.

    >>> round(feat_acf(np.arange(20) ** 3)["acf1"], 3)
    0.81
    """
    period = checked_period(period)
    lags = 10 if lag_max is None else whole_number("lag_max", lag_max)
    table = _lag_table(acf, y, max(int(period), 10))
    columns = {"acf1": _at(table, 1), "acf10": _sum_of_squares(table, 10)}
    for name in ("diff1", "diff2"):
        y = difference(y)
        changes = _lag_table(acf, y, lags)
        columns[f"{name}_acf1"] = _at(changes, 1)
        columns[f"{name}_acf10"] = _sum_of_squares(changes, lags, y.lengths)
    return columns | ({"season_acf1": _at(table, period)} if period > 1 else {})


@feature
def feat_pacf(y: Panel, period: float = 1, lag_max: int | None = None) -> Columns:
    """Sums of squared partial autocorrelations, of a series and of its differences.

    R equivalent: ``feasts::feat_pacf``. As there, ``pacf5`` sums five lags, and the sums for the
    differences run to `lag_max`: by default the period, or five if that is more.

    >>> round(feat_pacf(np.arange(20) ** 3)["pacf5"], 3)
    0.671
    """
    period, y = checked_period(period), cut(y.values, *usable_stretches(y))
    lags = max(int(period), 5)
    table = _lag_table(pacf, y, lags)
    lags = lags if lag_max is None else whole_number("lag_max", lag_max)
    columns = {"pacf5": _sum_of_squares(table, 5)}
    for name in ("diff1", "diff2"):
        y = difference(y)
        columns[f"{name}_pacf5"] = _sum_of_squares(_lag_table(pacf, y, lags), lags, y.lengths)
    return columns | ({"season_pacf": _at(table, period)} if period > 1 else {})


@feature
def guerrero(y: Panel, lower: float = -0.9, upper: float = 2, period: float = 2) -> Columns:
    """The Box-Cox parameter that best evens out the spread of a series' cycles.

    R equivalent: ``feasts::guerrero``.

    >>> round(pf.datasets.a10().features("Cost", guerrero).item(), 3)
    0.131
    """
    return {"lambda_guerrero": feasts_lambda(y, checked_period(period), lower, upper)}


@feature
def ljung_box(y: Panel, lag: int = 1, dof: int = 0) -> Columns:
    """The Ljung-Box test that the first `lag` autocorrelations are zero.

    `dof` is the number of parameters fitted, if the series is a model's residuals.
    R equivalent: ``feasts::ljung_box``.

    >>> round(ljung_box([3, 1, 4, 1, 5, 9, 2, 6], lag=2)["lb_pvalue"], 3)
    0.828
    """
    return dict(zip(("lb_stat", "lb_pvalue"), portmanteau(y, lag, dof), strict=True))


@feature
def box_pierce(y: Panel, lag: int = 1, dof: int = 0) -> Columns:
    """The Box-Pierce test; see `ljung_box`. R equivalent: ``feasts::box_pierce``."""
    return dict(zip(("bp_stat", "bp_pvalue"), portmanteau(y, lag, dof, ljung=False), strict=True))


@feature
def unitroot_kpss(y: Panel, type: str = "mu", lags: str | int = "short") -> Columns:
    """The KPSS test that a series is stationary about a level ("mu") or a trend ("tau").

    `lags` is "short", "long", "nil" or a number. The p-value is read from a table, and stays
    within [0.01, 0.1]. R equivalent: ``feasts::unitroot_kpss``.

    >>> unitroot_kpss(np.arange(50))["kpss_pvalue"]
    0.01
    """
    statistic, p_value = unitroot.kpss(y, lags, trend=one_of("type", type, ("mu", "tau")) == "tau")
    return {"kpss_stat": statistic, "kpss_pvalue": p_value}


@feature
def unitroot_pp(
    y: Panel, type: str = "Z-tau", model: str = "constant", lags: str | int = "short"
) -> Columns:
    """The Phillips-Perron test that a series has a unit root.

    `model` is "constant" or "trend", and `lags` is as for `unitroot_kpss`. The p-value stays
    within [0.01, 0.1]; ``type="Z-alpha"`` has none. R equivalent: ``feasts::unitroot_pp``.
    """
    trend = one_of("model", model, ("constant", "trend")) == "trend"
    tau, p_value, alpha = unitroot.phillips_perron(y, lags, trend=trend)
    if one_of("type", type, ("Z-tau", "Z-alpha")) == "Z-alpha":
        return {"pp_stat": alpha}
    return {"pp_stat": tau, "pp_pvalue": p_value}


@feature
def unitroot_ndiffs(
    y: Panel,
    alpha: float = 0.05,
    unitroot_fn: Callable[[Floats], float] | None = None,
    differences: Sequence[int] = (0, 1, 2),
) -> Columns:
    """The number of differences, among `differences`, that makes a series stationary.

    A difference is taken when the p-value of `unitroot_fn`, a function of one series, is below
    `alpha`: `unitroot_kpss` by default. R equivalent: ``feasts::unitroot_ndiffs``.

    >>> unitroot_ndiffs(np.arange(50) ** 2)
    {'ndiffs': 2}
    """
    test = _test(unitroot_fn, alpha) or unitroot.kpss_test(alpha)
    return {"ndiffs": unitroot.feasts_differences(y, test, _choices(differences))}


@feature
def unitroot_nsdiffs(
    y: Panel,
    alpha: float = 0.05,
    unitroot_fn: Callable[[Floats], float] | None = None,
    differences: Sequence[int] = (0, 1, 2),
    period: float = 1,
) -> Columns:
    """The number of seasonal differences, taken while the seasonal strength is 0.64 or more.

    The other arguments are those of `unitroot_ndiffs`. A series too short to have a seasonal
    strength takes no further difference. R equivalent: ``feasts::unitroot_nsdiffs``.

    >>> unitroot_nsdiffs(pf.datasets.air_passengers()["Passengers"], period=12)
    {'nsdiffs': 1}
    """

    period = checked_period(period)

    def is_seasonal(series: Panel) -> Bools:
        columns = feat_stl(series, period)
        strength = columns[f"seasonal_strength_{period:.15g}"]
        # R reads the second feature, whichever that is.
        if matches_r("decomposition.short_nsdiffs"):
            strength = np.where(series.lengths <= 2 * period, columns["spikiness"], strength)
        return strength >= unitroot.STRONG_SEASON

    test = _test(unitroot_fn, alpha) or is_seasonal
    choices = _choices(differences)
    if period < 2:
        return {"nsdiffs": np.full(len(y), min(choices))}
    return {"nsdiffs": unitroot.feasts_differences(y, test, choices, round(period))}


def _test(p_value: Callable[[Floats], float] | None, alpha: float) -> unitroot.Test | None:
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise bad_call(f"`alpha` must be between 0 and 1, not {alpha!r}.")
    if p_value is None:
        return None

    def is_significant(x: Floats) -> bool:
        result: Any = p_value(x.copy())
        if isinstance(result, Mapping):
            raise bad_call(
                "`unitroot_fn` must give one number, which is small when a difference is needed.",
                'pick it out, as in `lambda y: pf.unitroot_kpss(y, "tau")["kpss_pvalue"]`.',
            )
        return bool(result < alpha)

    return lambda y: unitroot.for_each(lambda x: x.size > 1 and is_significant(x), y)


def _choices(differences: Sequence[int]) -> list[int]:
    orders = np.ravel(differences).tolist() or [None]
    return sorted({whole_number("differences", order, 0, MAX_DIFFERENCES) for order in orders})
