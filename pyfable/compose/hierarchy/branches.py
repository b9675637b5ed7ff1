"""Reading the hierarchy from the series' keys, and checking it against the data."""

import numpy as np
import polars as pl
import scipy

from pyfable.compose.hierarchy import structure
from pyfable.compose.hierarchy.structure import Hierarchy
from pyfable.core.arrays import Ints, ranges
from pyfable.core.context import Context
from pyfable.core.errors import bad_call, warn
from pyfable.core.keys import AGGREGATED, as_labels, describe_series
from pyfable.core.panel import Panel
from pyfable.core.state import record, shared
from pyfable.core.wording import advice

# Of the sum of the parts' absolute values.
SUM_TOLERANCE = 1e-6


@record("reconciled.branch", eq=False)
class Branch:
    """Series of a batch that end in the same period, and form a hierarchy of their own."""

    series: Ints = shared("series")
    hierarchy: Hierarchy


def key_codes(keys: pl.DataFrame) -> Ints:
    """A number for each series and key. A null key has one like any other value."""
    columns = []
    for key in map(as_labels, keys):
        codes = key.rank("dense").fill_null(0).cast(pl.Int64).to_numpy()
        columns.append(np.where(key.eq_missing(AGGREGATED).to_numpy(), structure.AGGREGATED, codes))
    if not any((column == structure.AGGREGATED).any() for column in columns):
        raise bad_call(
            "The data have no aggregates, so there is nothing to reconcile.",
            "call `.aggregate_key()` on them before `.model()` or `.cross_validate()`.",
        )
    return np.column_stack(columns)


def keys_from_the_top(context: Context) -> list[str]:
    """The aggregated keys. Of nested ones, a lower key is aggregated in more series."""
    counts = (key_codes(context.key_table) == structure.AGGREGATED).sum(axis=0)
    return [context.key_table.columns[key] for key in np.argsort(counts) if counts[key]]


def hierarchy_numbers(context: Context) -> Ints:
    """Each series' hierarchy. There is one for each value of the keys that are never aggregated."""
    codes = key_codes(context.key_table)
    return structure.row_numbers(codes[:, (codes != structure.AGGREGATED).all(axis=0)])


def find_branches(y: Panel, context: Context, warn_of_ended: bool = True) -> tuple[Branch, ...]:
    """The hierarchies, each without the series that stop before its others."""
    assert context.interval is not None
    codes = key_codes(context.key_table)
    last = context.ordinals(y.offsets[1:] - 1)
    group = hierarchy_numbers(context)
    ends = np.full(group.max() + 1, last.min())
    np.maximum.at(ends, group, last)
    if warn_of_ended and (ended := np.flatnonzero(last < ends[group])).size:
        first, label = ended[0], context.interval.label
        remedy = advice(
            python="call `.fill_gaps(full=True)` before `.model()`",
            command="pass `--ends own --gaps missing`",
        )
        warn(
            f"{ended.size:,} series end before the rest of their hierarchy (first: "
            f"{describe_series(context.key_table, first)}, at {label(last[first])}, not "
            f"{label(ends[group[first]])}). They count as discontinued: they add nothing to the "
            f"sums, and their reconciled forecasts are null. If they are only late, {remedy}."
        )
    current = np.flatnonzero(last == ends[group])
    current = current[np.argsort(group[current], kind="stable")]
    groups = np.split(current, np.flatnonzero(np.diff(group[current])) + 1)
    return tuple(Branch(series, Hierarchy.of(codes[series])) for series in groups)


def require_sums(y: Panel, context: Context) -> None:
    """Raise unless every aggregate is the sum of its bottom series, wherever all are known.

    A series counts as zero before its first row and after its last.
    """
    assert context.interval is not None
    hierarchy = Hierarchy.of(key_codes(context.key_table))
    aggregates = np.sort(hierarchy.aggregates)
    times, period = np.unique(context.ordinals(), return_inverse=True)
    table = scipy.sparse.csr_array((y.values, period, y.offsets), shape=(len(y), times.size))
    parts, summing = table[hierarchy.bottom], hierarchy.summing[aggregates]
    lengths = y.lengths[aggregates]
    rows = ranges(y.offsets[aggregates], lengths)
    if not rows.size:
        return
    cells = np.repeat(np.arange(aggregates.size), lengths), period[rows]
    sums, sizes = ((summing @ values).sorted_indices()[cells] for values in (parts, abs(parts)))
    with np.errstate(invalid="ignore"):
        wrong = np.flatnonzero(np.abs(y.values[rows] - sums) > SUM_TOLERANCE * sizes)
    if wrong.size:
        row, series = rows[wrong[0]], aggregates[cells[0][wrong]]
        raise bad_call(
            f"{np.unique(series).size:,} aggregates are not the sum of the series beneath them. "
            f"At {context.interval.label(times[period[row]])}, "
            f"{describe_series(context.key_table, series[0])} is {y.values[row]:.7g}, and those "
            f"add up to {sums[wrong[0]]:.7g}.",
            "filter before `.aggregate_key()` or after `.reconcile()`, not between them; aggregate "
            "with `.sum()`; and cross keys with `*`, not `+`. If the aggregates were adjusted on "
            "purpose, pass `check_sums=False`.",
        )
