"""Which series of a run are still alive, so that all forecasts cover the same future."""

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools
from pyfable.core.errors import bad_call
from pyfable.core.keys import describe_series
from pyfable.numerics.extents import extents_of
from pyfable.tidy.mable.mable import Mable
from pyfable.tidy.stacking import per_model, stack
from pyfable.tidy.table import MODEL
from pyfable.tidy.tsibble.tsibble import Tsibble

# A series needs this many idle periods at its end, at least, to count as discontinued.
LEAST_IDLE = 3
# Under this share of the series in the last period, the file is no one assortment.
LEAST_ALIVE = 0.1


def without_idle_ends(data: Tsibble, response: str, filler: float) -> Tsibble:
    """Cut off the zeros or nulls that were filled in after a series had plainly stopped.

    It has stopped when it has been idle for over twice its longest pause before, and for longer
    than chance explains.
    """
    y = data.panel(response)
    is_idle = np.isnan(y.values) if np.isnan(filler) else y.values == filler
    active = extents_of(y.with_values(np.where(is_idle, np.nan, 0)))
    idle = np.where(active.observed > 0, y.offsets[1:] - active.stop, 0)
    rows = np.flatnonzero(~is_idle)
    series, pauses = y.series_at(rows), np.zeros(len(y), np.int64)
    np.maximum.at(pauses, series[1:], np.where(np.diff(series) == 0, np.diff(rows) - 1, 0))
    # The share of idle periods in its life, as if it had had one more of each kind.
    chance = 1 - (active.observed + 1) / (active.stop - active.first + 2)
    # Unknown values may only be late, so they get a whole cycle.
    least = max(LEAST_IDLE, data.interval.period if np.isnan(filler) else 0)
    has_stopped = (idle >= least) & (idle > 2 * pauses) & (chance**idle < 0.001)
    stops = np.where(has_stopped, active.stop, y.offsets[1:])
    if not has_stopped.any() or has_stopped.all():
        return data
    return data.filter(pl.Series(np.arange(len(data)) < y.spread(stops)))


def ended_early(data: Tsibble) -> Bools:
    """The series that stop before the last period, which are discontinued."""
    last = data.ends()[1]
    ended = last <= last.max() - data.interval.stride
    if (alive := np.flatnonzero(~ended)).size < LEAST_ALIVE * ended.size:
        raise bad_call(
            f"Only {alive.size:,} of {ended.size:,} series reach {data.interval.label(last.max())} "
            f"(first: {describe_series(data.key_data(), alive[0])}), so the others would all count "
            "as discontinued.",
            "if those rows came early, remove them. If the series are unrelated, forecast each "
            "from its own end with `--ends own`.",
        )
    return ended


def failures_of(fit: Mable) -> pl.DataFrame:
    """For `--failures`: the live series that could not be fitted, and the discontinued ones."""
    if fit.ended is None:
        return fit.failures()
    data, ended = fit.data, np.flatnonzero(fit.ended)
    failed = fit.take(np.flatnonzero(~fit.ended)).failures()
    last = data.interval.labels(fit.discontinued()[data.index])
    reasons = per_model(ended, ("discontinued after " + last).alias("reason"))
    return pl.concat([failed, stack(data.key_data(), dict.fromkeys(fit.models, reasons))])


def with_zero_forecasts(table: pl.DataFrame, fit: Mable) -> pl.DataFrame:
    """Where a period without a row sold nothing, so does a discontinued series' future."""
    if fit.ended is None:
        return table
    labels = table.select(MODEL, fit.data.index).unique(maintain_order=True)
    rows = fit.discontinued().select(fit.key).join(labels, how="cross", maintain_order="left_right")
    zeros = rows.with_columns(
        pl.lit(0.0).alias(name) for name in table.columns if name not in rows.columns
    )
    return pl.concat([table, zeros.select(table.columns)]).sort(
        fit.key, nulls_last=True, maintain_order=True
    )
