"""Keys as text: their labels, their part in messages, and their hashes."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pyfable.core.arrays import offsets_from, places_within


def stable_hashes(keys: pl.DataFrame) -> NDArray[np.uint64]:
    """A number for each row that is the same in every release, as polars' own is not."""
    cells = (as_labels(column).fill_null("\0") + "\x1f" for column in keys)
    text = sum(cells, pl.Series([""]))
    lengths = text.str.len_bytes().to_numpy().astype(np.int64)
    content = np.frombuffer(text.str.join().item().encode(), np.uint8)
    places = places_within(lengths)
    # The sum of a scrambled number for each byte in its place.
    mixed = (places * 256 + content).astype(np.uint64)
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed *= np.uint64(multiplier)
        mixed ^= mixed >> np.uint64(31)
    return np.add.reduceat(mixed, offsets_from(lengths)[:-1]) if lengths.size else mixed


# The key of a series that is summed over that key.
AGGREGATED = "<aggregated>"


def as_labels(key: pl.Series) -> pl.Series:
    """A key as text, in which 3 and 3.0 are both "3"."""
    if key.dtype.is_float():
        return (key + 0.0).cast(pl.String).str.strip_suffix(".0")  # adding drops the sign of -0.0
    return key.dt.to_string("polars") if key.dtype == pl.Duration else key.cast(pl.String)


def describe_series(keys: pl.DataFrame, series: int) -> str:
    """A series by its keys, for a message: ``Region="Perth", Purpose=null``."""
    if not keys.width:
        return "the series"
    values = keys.row(int(series), named=True)
    return ", ".join(
        f'{name}="{value}"'
        if isinstance(value, str)
        else f"{name}={'null' if value is None else value}"
        for name, value in values.items()
    )
