"""Bootstrapped versions of the data, from a mable of decompositions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from pyfable.compose.bagging.bootstrap import Resampler
from pyfable.core.arrays import Ints, offsets_from, ranges
from pyfable.core.errors import bad_call, whole_number
from pyfable.models.decomposition import DecompositionFit
from pyfable.models.stl import StlModel
from pyfable.numerics.draws import series_seeds
from pyfable.tidy.mable.column import ModelColumn, context_of
from pyfable.tidy.mable.future import aligned
from pyfable.tidy.stacking import numbers, per_model, stack
from pyfable.tidy.table import MODEL
from pyfable.tidy.tsibble.time_verbs import refuse_too_many_rows
from pyfable.tidy.tsibble.tsibble import Tsibble

if TYPE_CHECKING:
    from pyfable.tidy.mable.mable import Mable


def bootstrapped_series(
    mable: Mable, h: Any, new_data: Any, times: int, block_size: int | None, seed: int
) -> Tsibble:
    """`generate` for STL: the data's own periods, with their remainders resampled in blocks."""
    data = mable.data
    if new_data is None and not isinstance(h, int | float | str | np.number):
        h, new_data = None, h  # R's first argument is the new data
    if h is not None or not all(isinstance(c.model.model, StlModel) for c in mable.models.values()):
        raise bad_call(
            "Blocks are resampled from STL fits only, and over the data's own periods.",
            "call `.model(pf.STL()).generate(times=10)`, without `h`; for future paths, use "
            "`pf.decomposition_model`.",
        )
    times, seed = whole_number("times", times), whole_number("seed", seed, least=0)
    if block_size is not None:
        block_size = whole_number("bootstrap_block_size", block_size, 1, 10**9)
    refuse_too_many_rows(
        len(data) * times * len(mable.models), len(data.key) + 4, "These series", "lower `times`."
    )
    wanted = np.arange(len(data)) if new_data is None else _rows_of(data, new_data)
    owners = data.series_at(wanted)
    lengths = np.bincount(owners, minlength=data.n_keys)
    repeated = np.repeat(lengths, times)
    picks = ranges(np.repeat(offsets_from(lengths)[:-1], times), repeated)
    rows = wanted[picks]
    version = np.repeat(np.tile(np.arange(times), data.n_keys), repeated)
    seeds = series_seeds(context_of(data).identities, data.n_keys, seed, stream=0)
    tables = {
        name: per_model(
            owners[picks],
            pl.Series(".rep", version + 1),
            data[data.index].gather(rows),
            numbers(".sim", _resampler(data, column, block_size).draw(seeds, times)[version, rows]),
        )
        for name, column in mable.models.items()
    }
    frame = stack(data.key_data(), tables)
    return Tsibble(frame, data.index, (*data.key, MODEL, ".rep"), data.interval)


def _resampler(data: Tsibble, column: ModelColumn, block_size: int | None) -> Resampler:
    fit = column.fit.inner
    assert isinstance(fit, DecompositionFit)
    assert isinstance(fit.model, StlModel)
    columns, longest = fit.components().columns, np.ones(data.n_keys)
    for name, season in fit.model.named_seasons(context_of(data)).items():
        if name in columns:
            longest = np.maximum(longest, season.period * (fit.y.counts(columns[name]) > 0))
    return Resampler.of(fit.y, fit.fitted(), longest, block_size, column.fit.transformation)


def _rows_of(data: Tsibble, new_data: Any) -> Ints:
    """The data's rows that another table names."""
    other = aligned(data, new_data, "new data")
    on = [*other.key, data.index]
    own = data.to_polars().select(on)
    named = other.to_polars().select(on).cast(own.schema)
    if extra := named.join(own, on, how="anti", nulls_equal=True).height:
        raise bad_call(
            f"{extra:,} rows of the new data are not in the data that STL decomposed.",
            "for future paths, use `pf.decomposition_model`.",
        )
    found = own.with_row_index("(row)").join(named, on, how="semi", nulls_equal=True)
    return found["(row)"].sort().cast(pl.Int64).to_numpy()
