"""Verbs over windows of each series: copying them out, and backtesting models on them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyfable.core.arrays import Ints, offsets_from, places_within, ranges
from pyfable.core.errors import bad_call, warn, whole_number
from pyfable.core.keys import describe_series
from pyfable.tidy.tsibble.time_verbs import refuse_too_many_rows, steps_in
from pyfable.tidy.tsibble.tsibble import Tsibble

if TYPE_CHECKING:
    pass

Length = int | str


WINDOW = ".id"


def stretch_tsibble(data: Tsibble, step: Length = 1, init: Length = 1, id: str = WINDOW) -> Tsibble:
    """Each series' first `init` rows, then its first ``init + step``, and so on, numbered by `id`.

    This copies the data for every window; `cross_validate` does not.
    R equivalent: ``tsibble::stretch_tsibble``.

    >>> data = pf.tsibble({"t": [1, 2, 3], "y": [5, 6, 7]}, index="t")
    >>> stretch_tsibble(data, init=2).to_polars().rows()
    [(1, 5, 1), (2, 6, 1), (1, 5, 2), (2, 6, 2), (3, 7, 2)]
    """
    step, init = _rows(data, step, "step"), _rows(data, init, "init")
    series, number = _windows(data, (data.lengths - init) // step + 1, f"`init` ({init})")
    return _copied(data, number, data.offsets[series], init + number * step, id)


def slide_tsibble(data: Tsibble, size: Length = 1, step: Length = 1, id: str = WINDOW) -> Tsibble:
    """Windows of `size` rows, starting `step` apart in each series, numbered by `id`.

    A negative `size` starts from the end. R equivalent: ``tsibble::slide_tsibble``.

    >>> data = pf.tsibble({"t": [1, 2, 3], "y": [5, 6, 7]}, index="t")
    >>> slide_tsibble(data, size=2).to_polars().rows()
    [(1, 5, 1), (2, 6, 1), (2, 6, 2), (3, 7, 2)]
    """
    backwards = isinstance(size, int) and size < 0
    size = _rows(data, -size if isinstance(size, int) and backwards else size, "size")
    step = _rows(data, step, "step")
    series, number = _windows(data, (data.lengths - size) // step + 1, f"`size` ({size})")
    starts = data.offsets[series] + number * step
    if backwards:
        starts = data.offsets[series + 1] - size - number * step
    return _copied(data, number, starts, np.full(series.size, size), id)


def tile_tsibble(data: Tsibble, size: Length = 1, id: str = WINDOW) -> Tsibble:
    """Each series cut into runs of `size` rows, numbered by `id`. The last may be shorter.

    R equivalent: ``tsibble::tile_tsibble``.

    >>> data = pf.tsibble({"t": [1, 2, 3], "y": [5, 6, 7]}, index="t")
    >>> tile_tsibble(data, size=2).to_polars().rows()
    [(1, 5, 1), (2, 6, 1), (3, 7, 2)]
    """
    size = _rows(data, size, "size")
    series, number = _windows(data, -(-data.lengths // size), "one")
    starts = data.offsets[series] + number * size
    return _copied(data, number, starts, np.minimum(data.offsets[series + 1] - starts, size), id)


def _rows(data: Tsibble, length: Length, name: str) -> int:
    return whole_number(name, steps_in(length, data.interval, name), most=2**40)


def _windows(data: Tsibble, counts: Ints, least: str) -> tuple[Ints, Ints]:
    """Each window's series and its number there, from zero, in order of that number."""
    short = np.flatnonzero(counts < 1)
    if short.size == data.n_keys:
        raise bad_call(f"No series has as many rows as {least}.")
    if short.size:
        warn(
            f"{short.size:,} of {data.n_keys:,} series have fewer rows than {least}, and were left "
            f"out (first: {describe_series(data.key_data(), short[0])})."
        )
    counts = np.maximum(counts, 0)
    number = places_within(counts)
    order = np.argsort(number, kind="stable")
    return np.repeat(np.arange(data.n_keys), counts)[order], number[order]


def _copied(data: Tsibble, number: Ints, starts: Ints, lengths: Ints, id: str) -> Tsibble:

    if not isinstance(id, str) or id in data.columns:
        raise bad_call(f"`id` must be the name of a new column, not {id!r}.")
    refuse_too_many_rows(
        lengths.sum(),
        len(data.columns),
        "These windows",
        "use `.cross_validate()`, which does not copy the data.",
    )
    numbers = pl.Series(id, np.repeat(number + 1, lengths))
    frame = data.to_polars()[ranges(starts, lengths)].with_columns(numbers)
    return Tsibble(frame, data.index, (id, *data.key), data.interval, offsets_from(lengths))
