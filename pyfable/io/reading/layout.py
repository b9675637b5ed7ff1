"""Finding the table among a file's titles, empty rows, totals and footnotes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby, pairwise

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.errors import bad_call, listing, warn
from pyfable.core.wording import argument
from pyfable.io.reading.cells import SAMPLE_ROWS, Cells, first_true
from pyfable.io.reading.numbers import MISSING, rough_numbers
from pyfable.io.reading.times import is_time

Row = Sequence[str | None]

MOST_DETAILS = 30  # lines between the header and the data
TOTAL = r"(?i)^(grand |sub-? ?)?(totals?|totale|totaal|sum|summe|gesamt|gesamtergebnis)\b|\btotal$"
_FIGURE = re.compile(r"[-+−($€£ ]*[.,]?\d[\d.,' \xa0\u202f]*([eE][-+]?\d+)?[-)%$€£ ]*")


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def has_names(row: Row, names: Iterable[str]) -> bool:
    line = folded(" ".join(filter(None, row)))  # one pass rules out most of a wide file's rows
    wanted = set(map(folded, names))
    return all(name in line for name in wanted) and wanted <= {folded(c) for c in row if c}


def is_data(row: Row) -> bool:
    return any(_FIGURE.fullmatch(cell) or is_time(cell) for cell in row if cell)


def period_names(names: Iterable[str | None]) -> list[str]:
    """The names that are times, if there are enough for a table with a column to each period."""
    filled = [name for name in names if name]
    times = [name for name in filled if is_time(name)] if any(map(is_time, filled[:50])) else []
    if len(times) > 2 and 2 * len(times) >= len(filled):
        return times
    years = [name for name in filled if re.fullmatch(r"(19|20)\d\d", name)]
    in_order = {int(b) - int(a) for a, b in pairwise(years)} in ({1}, {-1})
    return years if len(years) > 2 and in_order else []


def find_table(cells: Cells, header: int | None, names: list[str], only: list[str]) -> Cells:
    """The rows below the header, empty ones too. `only` are the columns to be read, if not all."""
    if header:
        if not (cells.lines == header).any():
            raise bad_call(f"{cells.source} has no line {header} for {argument('header', header)}.")
        at, is_header = first_true(cells.lines == header), True
    elif header == 0:
        at, is_header = -1, False
    else:
        at, is_header = _find_header(cells, names)
    titles = cells.frame.row(at) if is_header else [None] * cells.frame.width
    body = cells.filter(cells.lines > cells.lines[at]) if at >= 0 else cells

    used: dict[str, str] = {}
    last_title = max((n for n, title in enumerate(titles) if title), default=len(titles))
    for n, (column, title) in enumerate(zip(body.frame, titles, strict=True)):
        if title is None and column.null_count() == len(column):
            continue
        if n > last_title and cells.separator:
            row = first_true(column.is_not_null())
            raise bad_call(
                f"{body.place(row)}: {column[row]!r} lies beyond the last column of the header, "
                f"which is line {cells.lines[at]}.",
                f"put quotes around values that hold the separator, or set {argument('separator')} "
                f"or {argument('header')} if either was mistaken.",
            )
        name = unicodedata.normalize("NFC", " ".join(title.split())) if title else column.name
        if name in used and only and folded(name) not in map(folded, only):
            continue
        if name in used:
            hint = f"rename one, or if that line is not the header, pass {argument('header')}."
            raise bad_call(f"{cells.place(at)}: two columns are named {name!r}.", hint)
        used[name] = column.name
    if all(body.frame[name].null_count() == body.frame.height for name in used.values()):
        raise bad_call(f"{cells.source} has no rows of data.")
    if len(used) == 1 and not is_header:
        used = {next(iter(names), "value"): next(iter(used.values()))}
    renamed = {old: new for new, old in used.items()}
    return body.changed(lambda frame: frame[list(renamed)].rename(renamed))


def _find_header(cells: Cells, names: Collection[str]) -> tuple[int, bool]:
    """The last row above the data, and whether it names the columns."""
    sample = cells.frame.head(max(min(SAMPLE_ROWS, 200_000 // max(cells.frame.width, 1)), 8))
    rows = {n: row for n, row in enumerate(sample.rows()) if any(row)}
    if not rows:
        raise bad_call(f"{cells.source} is empty.")
    sizes = {n: sum(map(bool, row)) for n, row in rows.items()}
    usual = Counter(sizes.values()).most_common(1)[0][0]
    full = [n for n in rows if sizes[n] >= min(usual, 2)]
    # A title such as "Month" may hold the name too, so the fullest row wins.
    if named := [n for n in rows if names and has_names(rows[n], names)]:
        return next((n for n in named if n in full), named[0]), True
    for n in full:
        if not is_data([_lead(rows[n])] if rows[n][0] else []) and period_names(rows[n]):
            return n, True

    def holds_data(n: int) -> bool:
        return is_data(rows[n]) or all(cell.lower() in MISSING for cell in rows[n] if cell)

    runs = [list(run) for data, run in groupby(full, holds_data) if data]
    if not runs:
        return full[0], True
    # Details of an export, such as its date, make short or narrow runs above the table.
    kind = is_data(rows[max(runs, key=len)[0]][:1])  # of the table's first column

    def merit(run: list[int]) -> tuple[bool, ...]:
        return len(run) > 2, max(sizes[n] for n in run) >= usual, is_data(rows[run[0]][:1]) == kind

    first = max(runs, key=merit)[0]
    above = [n for n in full if n < first]
    if above:
        last, line = above[-1], cells.lines[above[-1]]
        hint = f"give the header's line, as in {argument('header', line)}"
        for n in above:
            if holds_data(n) and sizes[n] >= usual and _alike(rows[n], rows[first]):
                problem = f"could start the header, but line {cells.lines[n]} looks like data"
                raise bad_call(
                    f"{cells.place(last)}: {_lead(rows[last])!r} {problem}.",
                    f"{hint}; 0 means none.",
                )
        if last - 1 in above and not is_data(rows[last - 1]) and sizes[last - 1] >= sizes[last] > 1:
            upper = f"{argument('header', cells.lines[last - 1])} with {argument('skip', line)}"
            problem = "this line or the next could be the header"
            raise bad_call(f"{cells.place(last - 1)}: {problem}.", f"{hint}, or {upper}.")
        return last, True
    if usual > 1 and not is_data(rows[first][:1]) and is_data(rows[full[-1]][:1]):
        return first, True  # names that are numbers, as stores' often are
    return first - 1, False


def _lead(row: Row) -> str:
    return next(cell for cell in row if cell)


def _alike(one: Row, other: Row) -> bool:
    return all(is_data([a]) == is_data([b]) for a, b in zip(one, other, strict=True))


def spelt_as(cells: Cells, names: Iterable[str]) -> Cells:
    """Give columns the caller's spelling of their names, where only case or spaces differ."""
    columns, renamed = cells.frame.columns, {}
    for name in set(names) - set(columns):
        if len(near := [column for column in columns if folded(column) == folded(name)]) == 1:
            renamed[near[0]] = name
    return cells.changed(lambda frame: frame.rename(renamed))


def filled_counts(cells: Cells) -> pl.Series:
    return cells.frame.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()


def _are_totals(values: pl.DataFrame, rows: pl.Series, is_labelled: pl.Series) -> Bools:
    """Whether each of these rows sums the others, or the run above or below it.

    With a label, one column is proof enough. Without, all its numbers must sum two rows or more.
    """
    at, labelled = rows.to_numpy().astype(np.int64), is_labelled.fill_null(False).to_numpy()
    fewest = np.where(labelled, 1, 2)  # a zero is not the total of no rows
    sums, fails = np.zeros((2, at.size), bool)
    for column in values:
        is_sum, has_number = np.zeros((2, at.size), bool)
        for numbers in (rough_numbers(column, mark) for mark in ".,"):
            claimed, numbers[at] = numbers[at], np.nan
            totals, counts = (_run_totals(x, at) for x in (numbers, np.isfinite(numbers)))
            # Published totals are rounded apart from their parts.
            is_sum |= (np.isclose(totals, claimed, rtol=0.002) & (counts >= fewest)).any(0)
            has_number |= np.isfinite(claimed)
        sums, fails = sums | is_sum, fails | (has_number & ~is_sum)
    return sums & (labelled | ~fails)


def _run_totals(numbers: np.ndarray, at: Ints) -> Floats:
    runs = np.diff([0, *np.nancumsum(numbers)[at], np.nansum(numbers)])
    return np.stack([runs[:-1], runs[1:], np.full(at.size, runs.sum())])


def without_asides(cells: Cells, index: str) -> Cells:
    """Leave out totals, repeats of the header and footnotes, none of which has a time."""
    label = cells.frame[index]
    words = label.drop_nulls().unique()
    words = words.filter(~words.str.contains(r"^[\d\-/.:+ TZ]+$"))
    others = [word for word in words if not is_data([word])]
    if not others and not label.has_nulls():
        return cells
    untimed = (label.is_in(others) | label.is_null()).fill_null(True)
    rows = cells.frame.with_row_index("(row)").filter(untimed)
    every = pl.exclude("(row)")
    is_last = pl.col("(row)") - pl.int_range(pl.len()) == cells.frame.height - rows.height
    is_note = (pl.sum_horizontal(every.is_not_null()) == 1) & pl.any_horizontal(
        every.str.contains(r"\p{L}{2}|^[\W_]+$")
    )
    is_aside = (rows[index].str.to_lowercase() == index.lower()) | (is_last & is_note)
    labelled = rows.select(pl.any_horizontal(every.str.contains(TOTAL))).to_series()
    is_total = _are_totals(cells.frame.drop(index), rows["(row)"], labelled)
    dropped = rows.select((is_aside | pl.Series(is_total)).fill_null(False)).to_series()
    # Units and other details may lie below the header. One refusal names them all.
    top = cells.lines.filter(untimed.cum_min())
    if len(top) < min(len(untimed), MOST_DETAILS) and not dropped[: len(top)].all():
        skip = argument("skip", top.to_list())
        raise cells.column(index).error(0, "is not a time", f"if no data are there, pass {skip}.")
    return _left_out(cells, rows["(row)"].filter(dropped))


def without_last_asides(cells: Cells, key: str, periods: Sequence[str]) -> Cells:
    """Leave out the totals and notes below a table with a row for each series."""
    is_labelled = cells.frame[key].str.contains(TOTAL)
    rows, ends = is_labelled.fill_null(True).arg_true(), cells.frame[[periods[0], periods[-1]]]
    totals = rows.filter(_are_totals(ends, rows, is_labelled.is_not_null()[rows]))
    # A legend has words beside its signs.
    has_words = ends[periods[0]].cast(pl.String).str.contains(r"^\p{L}{3}\D*$").fill_null(False)
    is_note = filled_counts(cells) == cells.frame[key].is_not_null().cast(pl.UInt32) + has_words
    last = is_note.scatter(totals, True).cum_min(reverse=True)
    return cells if last.all() else _left_out(cells, last.arg_true())


def _left_out(cells: Cells, rows: pl.Series) -> Cells:
    if rows.is_empty():
        return cells
    leads = dict.fromkeys(_lead(cells.frame.row(row))[:40] for row in rows.head(20))
    more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
    warn(f"{cells.place(rows[0])}{more}: left out as a total or a note ({listing(leads, 4)}).")
    return cells.filter(pl.repeat(True, cells.frame.height, eager=True).scatter(rows, False))
