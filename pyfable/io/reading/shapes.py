"""From a table's cells to a tsibble, whichever way its times and series run."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from pyfable.core.errors import bad_call, listing, require_columns, warn
from pyfable.core.time.text import month_number
from pyfable.core.wording import argument
from pyfable.io.reading import index as indexes, layout
from pyfable.io.reading.cells import Cells, Column, first_true
from pyfable.io.reading.delimited import NO_SEPARATOR
from pyfable.io.reading.numbers import read_numbers
from pyfable.io.reading.times import read_times, refuse_financial_years, unit_spelt
from pyfable.tidy.tsibble.tsibble import Tsibble

LINE = "(line)"


@dataclass(frozen=True)
class Request:
    """What the caller asked for, and the steps from a table's cells to it."""

    index: list[str]
    key: list[str]
    value: list[str]
    wide: bool
    start: indexes.Start | None
    interval: str | int | None
    declare: Callable[..., Tsibble]  # `tsibble`, with the options that only it reads
    date_order: str | None
    date_format: str | None
    decimal: str | None
    missing: list[str]
    fill_down: bool

    @property
    def header_names(self) -> list[str]:
        """The names by which the header is known."""
        if self.start is not None:
            return self.key or self.value
        return [*self.index, *self.key] or self.value

    @property
    def used_names(self) -> list[str]:
        """The columns that will be read, if not all."""
        return [*self.index, *self.key, *self.value] if self.value and self.index else []

    def table(self, cells: Cells) -> Tsibble:
        cells = layout.spelt_as(cells, [*self.index, *self.key, *self.value])
        columns = cells.frame.columns
        require_columns(self.key, columns, f"file {cells.source}")
        if self.start is not None:
            return self._without_times(cells)
        if cells.is_text:
            cells = cells.filter(layout.filled_counts(cells) > 0)
        if not set(self.index) & set(columns) and (periods := layout.period_names(columns)):
            return self._periods_across(cells, periods)
        require_columns(self.index, columns, f"file {cells.source}")
        parts = indexes.with_its_year(cells, self.index, self.key) if self.index else None
        parts = parts or indexes.guess_index(cells, self.key)
        for part in parts if cells.is_text else ():
            cells = layout.without_asides(cells, part)
        if cells.frame.is_empty():
            raise bad_call(f"{cells.source} has no rows of data.")
        cells = self._with_keys(cells, parts)
        measured = [name for name in columns if name not in (*parts, *self.key)]
        if len(parts) == 1 and (across := self._parts_across(cells, parts[0], measured)):
            _warn_of_unused(cells, [name for name in measured if name not in across])
            return self._years_down(cells, parts[0], across)
        joined = indexes.joined_parts(cells, parts, indexes.unit_of_interval(self.interval))
        times = self._times(joined)
        if cells.is_text and times.dtype == pl.Date and not times.is_sorted():
            refuse_financial_years(times, cells.frame.select(self.key), joined)
        # So few times show no spacing, but their spelling may.
        interval = unit_spelt(joined.values[0]) if times.n_unique() <= 3 else None
        return replace(self, interval=self.interval or interval)._series_down(cells, times, parts)

    def _times(self, column: Column) -> pl.Series:
        asked, spelt = indexes.unit_of_interval(self.interval), unit_spelt(column.values[0])
        if spelt and asked not in (None, spelt, "year"):
            raise column.error(0, f"is a {spelt}, but the interval is {self.interval!r}")
        unit = asked or indexes.unit_named(column.values.name)
        return read_times(column, self.date_order, self.date_format, unit)

    def _numbers(self, cells: Cells, columns: Sequence[Column], named: bool) -> list[pl.Series]:
        if not (named or cells.is_text):
            return [column.values for column in columns]
        values = read_numbers(columns, named, self.decimal, cells.separator, self.missing)
        if named and all(column.dtype == pl.String for column in values):
            remedy = f"name another column with {argument('value')}"
            hint = f"keep units and remarks out of the values, or {remedy}."
            raise columns[0].error(first_true(values[0].is_not_null()), "is not a number", hint)
        return values

    def _with_keys(self, cells: Cells, time_parts: Sequence[str] = ()) -> Cells:
        frame = cells.frame
        if self.fill_down:
            frame = frame.with_columns(frame[n].forward_fill() for n in {*self.key, *time_parts})
        for name in self.key if cells.is_text else ():
            column = frame[name]
            # Each name once, above a run of empty cells.
            is_sparse = column.null_count() >= column.count() > 0
            if is_sparse and column[0] and not (column == column.shift()).any():
                raise cells.column(name).error(
                    first_true(column.is_null()),
                    "is empty, as under a merged cell",
                    f"pass {argument('fill_down', True)} to repeat the key above, or fill it in.",
                )
            # Accents and spaces that look alike but differ would split a series in two.
            if (column.str.len_bytes() != column.str.len_chars()).any():
                frame = frame.with_columns(column.str.normalize("NFC").str.replace_all("\xa0", " "))
        return replace(cells, frame=frame)

    def _series_down(self, cells: Cells, times: pl.Series, parts: Sequence[str]) -> Tsibble:
        """A row for each time."""
        columns = cells.frame.columns
        require_columns(self.value, columns, f"file {cells.source}")
        if both := set(self.value) & {*parts, *self.key}:
            raise bad_call(f"{both.pop()!r} cannot be both a value and the index or a key.")
        measured = self.value or [name for name in columns if name not in (*parts, *self.key)]
        if times.name in (*measured, *self.key):
            raise bad_call(
                f"The times need the name {times.name!r}, but {cells.source} has such a column.",
                f"rename it, or leave it out by naming the others with {argument('value')}.",
            )
        if self.wide:
            rows, series = _stacking(cells, measured)
            names = pl.Series("series", measured).gather(series)
            return self._stacked(cells, measured, [names, times.gather(rows)], "value")
        values = self._numbers(cells, [cells.column(name) for name in measured], bool(self.value))
        read = {c.name: c for c in (times, *map(cells.frame.get_column, self.key), *values)}
        place = {name: n for n, name in enumerate(columns)}
        place[times.name] = place[parts[0]] if parts else -1
        frame = pl.DataFrame([read[name] for name in sorted(read, key=place.__getitem__)])
        return self._checked(frame, cells.lines, times.name, self.key)

    def _stacked(
        self, cells: Cells, measured: Sequence[str], labels: Sequence[pl.Series], name: str
    ) -> Tsibble:
        """Columns end to end, beside `labels`: any new keys, then the times."""
        if not measured:
            raise bad_call(f"{cells.source} has no columns of values.")
        rows, _ = _stacking(cells, measured)
        values = self._numbers(cells, [cells.stacked(measured)], named=True)[0]
        added = [*labels, values.alias(name)]
        if len({*self.key, *(c.name for c in added)}) < len(self.key) + len(added):
            names = listing(c.name for c in added)
            raise bad_call(f"The stacked columns are named {names}, and must differ from the keys.")
        frame = pl.DataFrame([*(cells.frame[key].gather(rows) for key in self.key), *added])
        return self._checked(frame, cells.lines.gather(rows), labels[-1].name, frame.columns[:-2])

    def _periods_across(self, cells: Cells, periods: list[str]) -> Tsibble:
        """A row for each series, and a column for each period."""
        others = cells.frame.drop(periods).columns
        labels = [name for name in others if not re.search(layout.TOTAL, name)]
        # A period with a mark, as in "Feb 2024 (p)", would be lost or taken for a key.
        for marked in filter(None, (re.fullmatch(r"(.*\d)\D+", name) for name in labels)):
            if marked[0] not in self.key and marked[1] in layout.period_names(
                [*periods, marked[1]]
            ):
                hint = f"name it {marked[1]!r} if it holds that period's values, or else remove it."
                raise bad_call(f"{cells.source}: {marked[0]!r} is a period with a mark.", hint)
        key = self.key or labels
        _warn_of_unused(cells, [name for name in others if name not in key])
        if key and cells.frame[key[0]].dtype == pl.String:
            cells = layout.without_last_asides(cells, key[0], periods)
        request = replace(self, key=key)
        cells = request._with_keys(cells)
        names = pl.Series(_one(self.index, "index", "time"), periods)
        times = self._times(Column(names, lambda _: f"{cells.source}, header"))
        times = times.gather(_stacking(cells, periods)[1])
        return request._stacked(cells, periods, [times], _one(self.value, "value", "value"))

    def _parts_across(self, cells: Cells, index: str, measured: Sequence[str]) -> list[str]:
        """The columns of months or quarters, if they fill the years that the index holds."""
        parts = [name for name in measured[:50] if indexes.unit_of_parts([name])]
        unit = indexes.unit_of_parts(parts)
        is_whole_year = len(parts) == {"month": 12, "quarter": 4}.get(unit or "")
        if not is_whole_year or set(self.value) & set(parts):
            return []
        return parts if cells.frame[index].cast(pl.String).str.contains(r"^\d{4}$").all() else []

    def _years_down(self, cells: Cells, index: str, parts: Sequence[str]) -> Tsibble:
        unit = str(indexes.unit_of_parts(parts))
        if month_number(parts[0]) not in (None, 1):
            raise bad_call(
                f"The months of {cells.source} start with {parts[0]!r}, so a row spans two years.",
                "save it with a row for each month.",
            )
        rows, part = _stacking(cells, parts)
        years = cells.frame[index].cast(pl.String).gather(rows)
        text = indexes.with_year(years, pl.Series(parts).gather(part), unit).alias(unit)
        times = self._times(Column(text, cells.stacked(parts).place))
        name = _one(self.value, "value", "value")
        data = self._stacked(cells, parts, [times], name)
        # The first and last years are seldom whole.
        known = pl.col(name).is_not_null()
        inside = known.cum_max() & known.cum_max(reverse=True)
        return data.filter(inside.over(self.key) if self.key else inside)

    def _without_times(self, cells: Cells) -> Tsibble:
        """Values in time order, each series from `start`."""
        assert self.start is not None
        name = _one(self.index, "index", "time")
        if self.index and name in cells.frame.columns:
            raise bad_call(
                f"{argument('start')} is for values without times, but the index {name!r} is there."
            )
        if not self.value and (dated := indexes.dated_columns(cells, self.key)):
            raise bad_call(
                f"{argument('start')} is for values without times, but {dated[0]!r} holds times.",
                f"leave it out, or read only the values by naming them with {argument('value')}.",
            )
        filled = layout.filled_counts(cells) > 0
        inside = filled.cum_max() & filled.cum_max(reverse=True)
        if not self.key and (blank := inside & ~filled).any():
            row = first_true(blank)
            raise bad_call(
                f"{cells.place(row)} is empty: it could be a missing value or only a space.",
                f"write NA there, or leave it out with {argument('skip', cells.lines[row])}.",
            )
        cells = self._with_keys(cells.filter(filled))
        columns = cells.frame.drop(self.key).columns
        is_one_each = self.key and cells.frame.select(self.key).is_unique().all()
        is_unnamed = cells.frame.columns[:2] == ["column_1", "column_2"]
        if is_unnamed and not (self.wide or self.key or set(self.value) & set(cells.frame.columns)):
            cells = self._along_lines(cells)
        elif cells.separator == NO_SEPARATOR and cells.lines[0] == 1 and not self.decimal:
            column = cells.column(cells.frame.columns[0])
            if column.values.str.contains(r"^\d+(,\d+)+$").all():
                raise column.error(
                    0,
                    "could be one number or several",
                    f"name the decimal mark with {argument('decimal')}, or pass "
                    f"{argument('separator', ',')}.",
                )
        elif self.key and len(columns) > 2 and not (self.wide or self.value) and is_one_each:
            _, steps = _stacking(cells, columns)  # a row for each series
            times = indexes.counted_times(steps, self.start, self.interval).alias(name)
            data = self._stacked(cells, columns, [times], "value")
            return data.filter(pl.col("value").is_not_null().cum_max(reverse=True).over(self.key))
        count = pl.int_range(pl.len())
        steps = cells.frame.select(count.over(self.key) if self.key else count).to_series()
        times = indexes.counted_times(steps, self.start, self.interval).alias(name)
        return self._series_down(cells, times, ())

    def _along_lines(self, cells: Cells) -> Cells:
        """One series, from several values to a line."""
        height, width = cells.frame.shape
        if height > 1 and not self.value:
            raise bad_call(
                f"{cells.place(0)} has {width} values, which could be of one series or of several.",
                f"pass {argument('value', 'y')} for one series that runs along the lines, "
                f"{argument('wide', True)} for a series in each column, or "
                f"{argument('separator', ';')} if each line is one number.",
            )
        name, order = _one(self.value, "value", "value"), np.arange(height * width)
        lines = cells.lines.gather(order // width)
        along = order % width * height + order // width
        cells = cells.changed(lambda f: pl.concat(f.get_columns()).gather(along).to_frame(name))
        given = cells.frame[name].is_not_null()
        inside = given.reverse().cum_max().reverse()  # the last line may be short
        if (inside & ~given).any() and height > 1:
            line = lines[first_true(~given)]
            raise bad_call(f"{cells.source}, line {line} lacks a value.", "write NA in its place.")
        return replace(cells, lines=lines).filter(inside)

    def _checked(
        self, frame: pl.DataFrame, lines: pl.Series, index: str, key: Sequence[str]
    ) -> Tsibble:
        # The line numbers go along, so that a report of duplicates shows them.
        numbered = frame.insert_column(0, lines.alias(LINE))
        return self.declare(numbered, index, key, interval=self.interval).drop(LINE)


def _stacking(cells: Cells, names: Sequence[str]) -> tuple[pl.Series, pl.Series]:
    """The row and the column of each cell, once columns lie end to end."""
    column, row = np.indices((len(names), cells.frame.height), np.uint32).reshape(2, -1)
    return pl.Series(row), pl.Series(column)


def _warn_of_unused(cells: Cells, names: list[str]) -> None:
    if names:
        warn(f"{cells.source}: left out {listing(names)}, being neither keys nor periods.")


def _one(names: Sequence[str], option: str, default: str) -> str:
    if len(names) > 1:
        raise bad_call(f"`{option}=` names one new column for this file, not {listing(names)}.")
    return names[0] if names else default
