"""Chosen rows or seasons of a series, and its totals over longer periods."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.arguments import match_arg
from pyfable.classic.series import TIME_TOLERANCE, Series, Ts, as_ts, frequency_of
from pyfable.classic.stats.time_tools import cycle
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, one_of, whole_number

Seasons = int | str | Sequence[int | str]

SEASON_NAMES = {
    "month": (
        *("january", "february", "march", "april", "may", "june", "july"),
        *("august", "september", "october", "november", "december"),
    ),
    "quarter": ("q1", "q2", "q3", "q4"),
}
SUMMARIES: dict[str, Callable[..., Any]] = {
    "sum": np.sum,
    "mean": np.mean,
    "median": np.median,
    "min": np.min,
    "max": np.max,
}


def subset(
    x: Series,
    subset: ArrayLike | None = None,
    month: Seasons | None = None,
    quarter: Seasons | None = None,
    season: int | Sequence[int] | None = None,
    start: int | None = None,
    end: int | None = None,
) -> Ts | Floats:
    """Part of a series, chosen in one of these ways.

    Parameters
    ----------
    subset
        True or False for each observation. The result is then an array, without times.
    month, quarter, season
        Seasons to keep, by numbers from 1 or by names such as "Jan" and "Q3". Their count is the
        result's frequency.
    start, end
        The first and last observation to keep. As in R, and unlike a slice, they count from 1.

    Notes
    -----
    R equivalent: ``forecast::subset.ts``.

    Examples
    --------
    >>> y = Ts(range(1, 13), 2020, frequency=4)
    >>> subset(y, quarter="Q3").values
    array([ 3.,  7., 11.])
    >>> subset(y, start=len(y) - 1)
         Qtr3 Qtr4
    2022   11   12
    """
    x = as_ts(x, multiple=True)
    ways = {"subset": subset, "month": month, "quarter": quarter, "season": season}
    given = [name for name, value in ways.items() if value is not None]
    if len(given) + (start is not None or end is not None) != 1:
        raise bad_call("Give one of `subset`, `month`, `quarter`, `season`, or `start` and `end`.")
    if not given:
        first = 1 if start is None else whole_number("start", start, 1, len(x))
        return x[first - 1 : None if end is None else whole_number("end", end, first, len(x))]
    if subset is not None:
        wanted = np.asarray(subset)
        if wanted.dtype != np.bool_ or wanted.shape != (len(x),):
            raise bad_call(f"`subset` needs True or False for each of the {len(x)} observations.")
        return x.values[wanted]
    seasons = _season_numbers(given[0], ways[given[0]], x)
    rows = np.flatnonzero(np.isin(cycle(x).values, list(seasons)))
    if not rows.size:
        raise bad_call(f"No observation is in that {given[0]}: they run from {x.start} to {x.end}.")
    return Ts(x.values[rows], x.time_at(rows[0]), len(seasons), x.names)


def _season_numbers(kind: str, given: Any, x: Ts) -> set[int]:
    names = SEASON_NAMES.get(kind, ())
    if names and x.frequency != len(names):
        raise bad_call(f"`{kind}` needs a frequency of {len(names)}, not {x.frequency}.")
    if x.frequency <= 1:
        raise bad_call("The series has no seasons.", x.frequency_hint)
    return {
        names.index(match_arg(kind, one.lower(), names)) + 1
        if names and isinstance(one, str)
        else whole_number(kind, one, 1, int(x.frequency))
        for one in np.ravel(np.array(given, object))
    }


def aggregate(
    x: Series,
    nfrequency: float | None = None,
    FUN: str | Callable[..., Any] = "sum",
    ndeltat: float | None = None,
    **options: Any,
) -> Ts:
    """Summarise consecutive blocks of a series, so as to leave a lower frequency.

    Parameters
    ----------
    nfrequency, ndeltat
        The new frequency, 1 by default, or its reciprocal. It must divide the old one.
    FUN, **options
        "sum", "mean", "median", "min" or "max", or a function that makes one number of an array,
        called as ``FUN(block, **options)``.

    Notes
    -----
    R equivalent: ``stats::aggregate.ts``. Blocks start at the first observation, whatever its
    season, and an incomplete last one is dropped. For calendar years, `window` the series first.

    Examples
    --------
    >>> aggregate(pf.datasets.air_passengers(), nfrequency=4)[:4]
         Qtr1 Qtr2 Qtr3 Qtr4
    1949  362  385  432  341
    """
    x = as_ts(x, multiple=True)
    wanted = frequency_of(nfrequency, ndeltat) or 1
    # Python's own `min` and `max` pass over a NaN or not, by where it stands.
    FUN = FUN.__name__ if callable(FUN) and FUN in (min, max) else FUN
    summarise = FUN if callable(FUN) else SUMMARIES[one_of("FUN", FUN, SUMMARIES)]
    size = round(x.frequency / wanted)
    if size < 1 or abs(x.frequency / wanted - size) > TIME_TOLERANCE:
        raise bad_call(
            f"A frequency of {x.frequency} cannot be aggregated to {wanted:g}.",
            "each new period must hold a whole number of observations.",
        )
    if size == 1:
        return x
    if len(x) < size:
        raise bad_call(f"One new period takes {size} observations, but there are {len(x)}.")

    def summary(block: Floats) -> float:
        value = summarise(block, **options)
        if not isinstance(value, Real | np.bool_):
            raise bad_call(f"`FUN` must make one number of each block, not {value!r}.")
        return float(value)

    blocks = x.values[: len(x) - len(x) % size].reshape(-1, size, *x.shape[1:])
    return Ts(np.apply_along_axis(summary, 1, blocks), x.first, wanted, x.names)
