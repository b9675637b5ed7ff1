"""Bringing fitted models up to date with the rows that have arrived since."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from pyfable.core.arrays import Ints, offsets_from, ranges
from pyfable.core.errors import bad_call, require_columns
from pyfable.core.formula.syntax import names_in
from pyfable.core.keys import describe_series
from pyfable.core.status import OK
from pyfable.models.contract import Update
from pyfable.tidy.keys import find_series
from pyfable.tidy.mable.column import context_of, response_panel
from pyfable.tidy.mable.future import aligned
from pyfable.tidy.mable.responses import in_long_form_of
from pyfable.tidy.tsibble.gaps import require_same_interval
from pyfable.tidy.tsibble.ingest import to_frame
from pyfable.tidy.tsibble.tsibble import Tsibble

if TYPE_CHECKING:
    from pyfable.tidy.mable.mable import Mable

_TABLE = "new rows"


def stream(mable: Mable, new_rows: Any) -> Mable:
    """Run the models on over the observations that follow their data, estimating nothing again.

    Each series keeps its model, its parameters and its initial states. Its last states and its
    residual variance take in the new rows. A series without new rows stays as it is.

    Parameters
    ----------
    new_rows
        A tsibble or a frame with the index, the keys, the response and any regressors. Each
        series' rows must start in the period after its last; a null stands for a missing value.

    Notes
    -----
    R equivalent: ``fabletools::stream``. `update` is another name for it.

    Examples
    --------
    >>> drugs = pf.datasets.a10()
    >>> fit = drugs.filter_index(end="2008 May").model(ets=pf.ETS("Cost"))
    >>> fit.stream(drugs.filter_index(start="2008 Jun")).forecast(h=1)["Month"].to_list()
    [datetime.date(2008, 7, 1)]
    """
    old, columns = mable.data, mable.models.values()
    regressors = [name for column in columns for name in column.model.regressors]
    needed = [*old.key, *names_in(mable.response_expression), *regressors]
    given = in_long_form_of(old, to_frame(new_rows, (old.index,))).columns
    require_columns([name for name in needed if name != old.index], given, _TABLE)
    if isinstance(new_rows, Tsibble):
        require_same_interval(old, new_rows, "the new rows")
    new = aligned(old, new_rows, _TABLE)
    if not len(new):
        return mable
    series = _series_of(old, new)
    strict = [column.family for column in columns if column.model.model.needs_consecutive_rows]
    _check_continuity(old, new, series, strict[0] if strict else None)
    response_panel(new, mable.response_expression)  # which refuses text

    return run_over(mable, _appended(old, new, series))


def run_over(mable: Mable, data: Tsibble) -> Mable:
    """The same models over the same series from the same starts, with later or revised values."""
    y = response_panel(data, mable.response_expression)
    models, lost = {}, False
    for name, column in mable.models.items():
        fit = column.fit.updated(y, context_of(data, column.model.regressors), Update.EXTEND)
        lost |= bool(np.any((fit.status != OK) & (column.fit.status == OK)))
        models[name] = replace(column, fit=fit)
    updated = mable.with_models(models, data)
    return updated.warn_of_failures() if lost else updated


def _series_of(old: Tsibble, new: Tsibble) -> Ints:
    """For each series of the new rows, its place among the old."""
    series = find_series(new.key_data(), new.n_keys, old.key_data(), _TABLE)
    if (unknown := np.flatnonzero(series < 0)).size:
        raise bad_call(
            f"{unknown.size:,} of the {new.n_keys:,} series in the new rows have no model "
            f"(first: {describe_series(new.key_data(), unknown[0])}).",
            "filter them out, and fit them with `.model()`.",
        )
    if np.unique(series).size < series.size:
        raise bad_call("The new rows spell one series' keys in two ways.", "check their types.")
    return series


def _check_continuity(old: Tsibble, new: Tsibble, series: Ints, strict: str | None) -> None:
    """`strict` names a model that allows no gaps, if there is one."""
    interval = old.interval
    times = interval.ordinals(new[new.index])
    previous = np.roll(times, 1)
    previous[new.offsets[:-1]] = old.ends()[1][series]
    steps, misfit = np.divmod(times - previous, interval.stride)

    def refuse(wrong: np.ndarray, problem: str, hint: str) -> None:
        if (rows := np.flatnonzero(wrong)).size:
            owners = np.searchsorted(new.offsets, rows, side="right") - 1
            first = f"{describe_series(new.key_data(), owners[0])} " if new.key else ""
            raise bad_call(
                f"{problem} in {np.unique(owners).size:,} series (first: {first}goes from "
                f"{interval.label(previous[rows[0]])} to {interval.label(times[rows[0]])}).",
                hint,
            )

    refuse(
        times <= previous,
        "The new rows overlap the model's data",
        "keep only later rows, with `.filter_index(start=...)`; for revised history, use "
        "`.refit(all_rows, reinitialise=False)`.",
    )
    refuse(
        misfit != 0,
        f"The new rows are off the model's interval, {interval},",
        "check their dates against `pf.new_data(fit.data, 1)`.",
    )
    if strict:
        refuse(
            steps > 1,
            f"{strict} needs consecutive periods, but the new rows leave a gap",
            "add rows for the periods between, with null where the value is unknown.",
        )


def _appended(old: Tsibble, new: Tsibble, series: Ints) -> Tsibble:
    """The old table with each series' new rows after its own. It keeps its keys and columns."""
    lengths, added = np.diff(old.offsets), np.diff(new.offsets)
    keys = old.key_data()
    later = new.to_polars().with_columns(key.gather(np.repeat(series, added)) for key in keys)
    later = later.select(name for name in old.columns if name in later.columns)
    for column in later.select(pl.selectors.boolean()):
        if old[column.name].dtype == pl.String:  # truth values that were kept as text
            spellings = old[column.name].drop_nulls().unique()
            as_before = {text.lower(): text for text in spellings}
            later = later.with_columns(column.cast(pl.String).replace(as_before))
    try:
        frame = pl.concat([old.to_polars(), later], how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        raise bad_call(f"The new rows' columns do not go with the model's data: {error}") from None

    totals = lengths.copy()
    totals[series] += added
    offsets, order = offsets_from(totals), np.empty(frame.height, np.int64)
    order[ranges(offsets[:-1], lengths)] = np.arange(len(old))
    order[ranges((offsets[:-1] + lengths)[series], added)] = np.arange(len(old), frame.height)
    return old.with_frame(frame[order], offsets)
