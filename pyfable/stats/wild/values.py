"""Wild values: lone ones that stand far out, and that no other season of the series repeats."""

import numpy as np

from pyfable.core.arrays import Bools, Floats
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.numerics.extents import extents_of
from pyfable.stats.wild.kernels import find_wild_values

# A wild value stands out by this many times a large change of its series, and a collapse by this
# many on the scale of logarithms.
WILD, COLLAPSED = 4.0, 3.0
LOG_FLOOR = 0.02  # of the mean: what is added before taking logarithms, so that zero has one


def wild_values(y: Panel, is_sparse: Bools, cycles: tuple[float, ...]) -> Bools:
    """An amount can fall no lower than zero, which beside a strong season is not far.

    So dips are sought in the logarithms too, where a stock-out stands out.
    """
    wild = _sides(y, y.values, WILD, is_sparse, cycles) != 0
    rest = y.with_values(np.where(wild, np.nan, y.values))
    is_whole = y.sums(rest.values > np.floor(rest.values)) == 0
    floor = LOG_FLOOR * rest.means(rest.values) + is_whole
    amounts = rest.only((extents_of(rest).lowest >= 0) & ~is_sparse & (floor > 0))
    logs = np.log1p(amounts.values / y.spread(floor))
    return wild | (_sides(amounts, logs, COLLAPSED, is_sparse, cycles) < 0)


def _sides(
    y: Panel, scaled: Floats, limit: float, is_sparse: Bools, cycles: tuple[float, ...]
) -> Floats:
    """For each row, 1 if it stands out above on this scale, -1 if below, and otherwise 0."""
    sides, periods = np.zeros(y.values.size), np.array(cycles, np.float64)

    def search_chunk(start: int, stop: int) -> None:
        offsets = y.offsets[start : stop + 1]
        find_wild_values(y.values, scaled, offsets, is_sparse[start:stop], periods, limit, sides)

    run_in_chunks(search_chunk, 3e-8 * y.lengths.astype(float), "Cleaning")
    return sides
