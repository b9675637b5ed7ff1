"""Differences, stretches and moments of every series of a panel."""

from typing import NamedTuple

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints, offsets_from, ranges
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.numerics.extents import extents_of
from pyfable.numerics.products import summarise
from pyfable.numerics.stretches import find_longest_runs

# R's `all.equal` takes a smaller relative difference for rounding.
ROUNDING = 1.5e-8


class Moments(NamedTuple):
    count: Floats  # type: ignore[assignment]
    mean: Floats
    sd: Floats


def moments(y: Panel) -> Moments:
    """The number of observed values, and their mean and standard deviation."""
    return Moments(*summarise(y.values, y.offsets))


def is_constant(y: Panel) -> Bools:
    """Whether the observed values are equal but for rounding, whatever their units."""
    _, mean, sd = moments(y)
    return ~(sd > ROUNDING * np.abs(mean))


def standardised(y: Panel, centre: bool = True) -> Panel:
    """Each series in units of its standard deviation, and all NaN if it is constant."""
    _, mean, sd = moments(y)
    unit = np.where(is_constant(y), np.nan, sd)
    return y.with_values((y.values - y.spread(mean * centre)) / y.spread(unit))


def quantiles(y: Panel, *probabilities: float) -> Floats:
    """A row for each probability, of the observed values' quantiles by R's default rule."""
    series = pl.Series("series", y.spread(np.arange(len(y)))).set_sorted()
    frame = pl.DataFrame([series, pl.Series("y", y.values, nan_to_null=True)])
    table = frame.group_by("series").agg(
        pl.col("y").quantile(p, "linear").alias(str(p)) for p in probabilities
    )
    out = np.full((len(probabilities), len(y)), np.nan)
    out[:, table["series"].to_numpy()] = table.drop("series").to_numpy().T
    return out


def runs_of(y: Panel) -> tuple[Panel, Floats]:
    """The lengths of each series' runs of equal values, and those values. R equivalent: ``rle``."""
    is_start = np.diff(y.values, prepend=np.nan) != 0
    is_start[y.offsets[:-1][y.lengths > 0]] = True
    starts = np.flatnonzero(is_start)
    lengths = np.diff(starts, append=y.values.size).astype(float)
    return Panel(lengths, np.searchsorted(starts, y.offsets)), y.values[starts]


def cut(values: Floats, starts: Ints, stops: Ints) -> Panel:
    """The panel of ``values[start:stop]`` for ascending stretches that do not overlap."""
    offsets = offsets_from(stops - starts)
    whole = offsets[-1] == values.size
    return Panel(values if whole else values[ranges(starts, stops - starts)], offsets)


def bridged(y: Panel) -> Panel:
    """Each series with straight lines across the nulls between its observations.

    >>> bridged(Panel.of([[np.nan, 1, np.nan, 2]]))[0]
    array([nan, 1. , 1.5, 2. ])
    """
    extents, values = extents_of(y), y.values.copy()
    missing, known = np.flatnonzero(np.isnan(values)), np.flatnonzero(~np.isnan(values))
    series = y.series_at(missing)
    inner = missing[(missing > extents.first[series]) & (missing < extents.stop[series])]
    if inner.size:
        values[inner] = np.interp(inner, known, values[known])
    return y.with_values(values)


def usable_stretches(y: Panel) -> tuple[Ints, Ints]:
    """Where each series' observations start and stop. R takes only its longest run of them."""
    extents = extents_of(y)
    has_holes = np.any(extents.observed < extents.stop - extents.first)
    if has_holes and matches_r("decomposition.longest_run"):
        return find_longest_runs(y.values, y.offsets)
    return extents.first, extents.stop


def unbroken(y: Panel) -> Panel:
    """The `usable_stretches`, `bridged` for statistics that can take no nulls."""
    usable = cut(y.values, *usable_stretches(y))
    return bridged(usable) if np.isnan(usable.values).any() else usable


def drop_missing(y: Panel) -> Panel:
    """Each series' observed values, closed up. R equivalent: ``na.omit``."""
    missing = np.flatnonzero(np.isnan(y.values))
    if missing.size == 0:
        return y
    return Panel(np.delete(y.values, missing), y.offsets - np.searchsorted(missing, y.offsets))


def without_infinite(y: Panel) -> Panel:
    """The same panel, but with every value missing in a series that has an infinite one."""
    rows = np.flatnonzero(np.isinf(y.values))
    if rows.size == 0:
        return y
    spoilt = np.isin(np.arange(len(y)), y.series_at(rows))
    return y.only(~spoilt)


def difference(y: Panel, lag: int = 1, times: int = 1) -> Panel:
    """Shorter series of changes over `lag` rows. R equivalent: ``diff(y, lag, times)``.

    >>> difference(Panel.of([[1, 4, 9], [5]])).values
    array([3., 5.])
    """
    for _ in range(times):
        lost = np.minimum(y.lengths, lag)
        kept = np.ones(y.values.size, np.bool_)
        kept[ranges(y.offsets[:-1], lost)] = False
        with np.errstate(invalid="ignore", over="ignore"):
            changes = y.values[lag:] - y.values[:-lag]
        y = Panel(changes[kept[lag:]], y.offsets - offsets_from(lost))
    return y
