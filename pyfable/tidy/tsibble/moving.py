"""Moving windows, as polars expressions that stay within each series."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import polars as pl

from pyfable.core.errors import one_of, whole_number
from pyfable.tidy.tsibble.frame_verbs import OWN_SERIES

LONGEST_WINDOW = 1_000_000

# What polars computes without a call for each window, by R's name and by Python's function.
_ROLLING: dict[str, Callable[..., pl.Expr]] = {
    "mean": pl.Expr.rolling_mean,
    "median": pl.Expr.rolling_median,
    "sum": pl.Expr.rolling_sum,
    "min": pl.Expr.rolling_min,
    "max": pl.Expr.rolling_max,
    "sd": pl.Expr.rolling_std,
    "var": pl.Expr.rolling_var,
}
_NAMES: dict[Any, str] = {
    function: function.__name__
    for function in (np.mean, np.median, np.sum, np.min, np.max, sum, min, max)
}


def slide_dbl(
    column: str | pl.Expr,
    f: str | Callable[[Any], float] = "mean",
    *,
    before: int = 0,
    after: int = 0,
    complete: bool = False,
    na_rm: bool = False,
) -> pl.Expr:
    """Summarise the window from `before` rows back to `after` rows on.

    Parameters
    ----------
    f
        "mean", "median", "sum", "min", "max", "sd" or "var". Any function of a numpy array works
        too, but is called for each row.
    complete
        Give null where the window reaches past an end of the series, rather than use what is there.
    na_rm
        Skip missing values. Otherwise a window that has one gives null.

    Notes
    -----
    R equivalent: ``slider::slide_dbl``. A window never reaches into another series. It counts rows,
    so fill any gaps first.

    Examples
    --------
    >>> data = pf.tsibble({"t": [1, 2, 3, 4], "y": [1, 2, 6, 4]}, "t")
    >>> data.with_columns(m=slide_dbl("y", before=1, after=1, complete=True))["m"].to_list()
    [None, 3.0, 4.0, None]
    """
    before = whole_number("before", before, 0, LONGEST_WINDOW)
    after = whole_number("after", after, 0, LONGEST_WINDOW)
    size = before + after + 1
    values = (pl.col(column) if isinstance(column, str) else column).cast(pl.Float64).fill_nan(None)

    def slid(of: pl.Expr, rolling: Callable[..., pl.Expr]) -> pl.Expr:
        # polars' windows end at their row, so run on past the series' end and move them back.
        return rolling(of.extend_constant(None, after), size, min_samples=1).slice(after)

    result = slid(values, _rolling(f))
    if not one_of("na_rm", na_rm, (True, False)):
        missing = slid(values.is_null().cast(pl.Int64), pl.Expr.rolling_sum)
        result = pl.when(missing == 0).then(result)
    if one_of("complete", complete, (True, False)):
        row = pl.int_range(pl.len())
        result = pl.when(row >= before, row + after < pl.len()).then(result)
    return result.over(OWN_SERIES)


def _rolling(f: str | Callable[[Any], float]) -> Callable[..., pl.Expr]:
    if not callable(f):
        return _ROLLING[one_of("f", f, _ROLLING)]
    if f in _NAMES:
        return _ROLLING[_NAMES[f]]

    def apply(window: pl.Series) -> float:
        return float(f(window.drop_nulls().to_numpy()))

    return lambda values, size, **options: values.rolling_map(apply, size, **options)


def rollmean(
    column: str | pl.Expr, k: int, align: Literal["center", "left", "right"] = "center"
) -> pl.Expr:
    """The mean of `k` rows, or null near the ends of a series; see `slide_dbl`.

    A centred window of even length leans forward. R equivalent: ``zoo::rollmean(fill = NA)``.

    >>> data = pf.tsibble({"t": [1, 2, 3], "y": [1, 2, 6]}, "t")
    >>> data.with_columns(m=rollmean("y", 2, align="right"))["m"].to_list()
    [None, 1.5, 4.0]
    """
    k = whole_number("k", k, most=LONGEST_WINDOW)
    ahead = {"center": k // 2, "left": k - 1, "right": 0}
    after = ahead[one_of("align", align, ahead)]
    return slide_dbl(column, before=k - 1 - after, after=after, complete=True)
