"""Hashes of keys that are the same in every release; polars does not promise that of its own."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pyfable.core.arrays import offsets_from, ranges


def stable_hashes(keys: pl.DataFrame) -> NDArray[np.uint64]:
    """A number for each row, from the text of its values."""
    cells = (column.cast(pl.String).fill_null("\0") + "\x1f" for column in keys)
    text = sum(cells, pl.Series([""]))
    lengths = text.str.len_bytes().to_numpy().astype(np.int64)
    content = np.frombuffer(text.str.join().item().encode(), np.uint8)
    places = ranges(np.zeros_like(lengths), lengths)
    # The sum of a scrambled number for each byte in its place.
    mixed = (places * 256 + content).astype(np.uint64)
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed *= np.uint64(multiplier)
        mixed ^= mixed >> np.uint64(31)
    return np.add.reduceat(mixed, offsets_from(lengths)[:-1]) if lengths.size else mixed
