"""A fable from sample paths."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from pyfable.core.arrays import places_within
from pyfable.core.distributions.base import Gathered
from pyfable.core.distributions.sampled import HeldPaths, Sampled
from pyfable.core.errors import bad_call, require_columns
from pyfable.core.formula.syntax import Name
from pyfable.core.memory import require_memory
from pyfable.tidy.fable.fable import Fable
from pyfable.tidy.keys import find_series
from pyfable.tidy.mable.mable import Mable
from pyfable.tidy.stacking import numbers
from pyfable.tidy.table import MEAN, MODEL
from pyfable.tidy.tsibble.frame_verbs import Grouped
from pyfable.tidy.tsibble.time_verbs import new_data
from pyfable.tidy.tsibble.tsibble import Tsibble

POOLED = "ensemble"


def as_fable(
    data: Tsibble,
    response: str,
    distribution: str = ".sim",
    key: str | Sequence[str] | None = None,
) -> Fable:
    """Make sample paths, such as those of `Mable.generate`, into forecasts.

    Parameters
    ----------
    response
        The name of what is forecast, by which `accuracy` and `autoplot` find it in the data.
    distribution
        The column of draws.
    key
        The keys that stay; by default, all but ``.rep``. The draws of the others are pooled.
        Without ``.model``, the one model is named "ensemble".

    Notes
    -----
    R equivalent: ``summarise(dist = dist_sample(list(.sim)))``, then ``fabletools::as_fable``.

    Examples
    --------
    >>> fit = pf.datasets.a10().model(a=pf.NAIVE(), b=pf.SNAIVE())
    >>> fit.generate(h=3, times=100).as_fable("Cost", key=[]).hilo(80).shape
    (3, 5)
    """
    kept = [name for name in data.key if name != ".rep"] if key is None else key
    kept = [kept] if isinstance(kept, str) else list(dict.fromkeys(kept))
    require_columns(kept, data.key, "keys")
    if len(kept) == len(data.key) or not len(data):
        raise bad_call(
            "`as_fable` needs several draws for each time, told apart by a key such as '.rep'.",
            "make them with `.generate(times=...)`. A fable's own verbs keep it a fable.",
        )
    if not isinstance(response, str) or response in (*kept, data.index, MODEL, MEAN):
        raise bad_call(f"`response` must be a name that no key or index has, not {response!r}.")
    draws = data.panel(distribution).values
    series = [name for name in kept if name != MODEL]
    if MODEL not in kept:
        data = data.with_frame(data.to_polars().with_columns(pl.lit(POOLED).alias(MODEL)))
    rows = Grouped(data, (*series, MODEL)).summarise()
    row = find_series(data.to_polars(), len(data), rows.to_polars(), "paths")
    counts = np.bincount(row)
    require_memory(8.0 * counts.size * counts.max(), "These draws", "take fewer paths.")
    table = np.full((counts.size, 1, counts.max()), np.nan)
    order = np.argsort(row, kind="stable")
    table[row[order], 0, places_within(counts)] = draws[order]
    cells = Gathered((Sampled(HeldPaths(table)),), np.arange(counts.size))

    # All that is known of the past is where it ends.
    past = new_data(Grouped(rows, tuple(series)).summarise(), -1)
    past = past.with_columns(pl.lit(None, pl.Float64).alias(response))
    rows = rows.with_columns(numbers(MEAN, cells.mean()))
    return Fable(rows, cells, Mable(past, Name(response), {}))
