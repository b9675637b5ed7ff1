"""Wild values: lone ones that stand far out, and that no other season of the series repeats."""

import numpy as np

from pyfable.core.arrays import Bools, Floats
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.numerics.extents import extents_of
from pyfable.stats.wild.kernels.changes import remove_seasons
from pyfable.stats.wild.kernels.peaks import find_wild_values

# A wild value stands out by this many times a large change of its series, or of its logarithms.
WILD, WILD_IN_LOGS = 4.0, 3.0
LOG_FLOOR = 0.02  # of the mean: what is added before taking logarithms, so that zero has one


def wild_values(y: Panel, is_sparse: Bools, cycles: tuple[float, ...]) -> Bools:
    """A run of zeros that has ended, as in a stock-out, counts as one value."""
    repeats = _repeated_zeros(y.only(~is_sparse))
    y = _without(y, repeats)
    wild = _standing_out(y, y.values, WILD, is_sparse, cycles)
    wild |= _wild_in_logs(_without(y, wild), is_sparse, cycles)
    firsts = np.maximum.accumulate(np.where(repeats, 0, np.arange(wild.size)))
    return wild[firsts]


def _without(y: Panel, rows: Bools) -> Panel:
    return y.with_values(np.where(rows, np.nan, y.values))


def _repeated_zeros(y: Panel) -> Bools:
    """The zeros that follow a zero, between a series' first other value and its last."""
    is_zero, rows = y.values == 0, np.arange(y.values.size)
    others = extents_of(_without(y, is_zero))
    is_between = (rows > y.spread(others.first)) & (rows < y.spread(others.stop))
    return is_zero & np.roll(is_zero, 1) & is_between


def _wild_in_logs(y: Panel, is_sparse: Bools, cycles: tuple[float, ...]) -> Bools:
    """Beside a strong season even a fall to zero is not far, but its logarithm is."""
    is_whole = y.sums(y.values > np.floor(y.values)) == 0
    floor = LOG_FLOOR * y.means(y.values) + is_whole
    amounts = y.only((extents_of(y).lowest >= 0) & ~is_sparse & (floor > 0))
    logs = without_season(y.with_values(np.log1p(amounts.values / y.spread(floor))), cycles)
    return _standing_out(y.with_values(np.exp(logs)), logs, WILD_IN_LOGS, is_sparse, cycles)


def without_season(y: Panel, cycles: tuple[float, ...]) -> Floats:
    """The values less their shortest season, which no wild value or shift can distort."""
    adjusted, cycle = y.values.copy(), round(min(cycles, default=1))

    def adjust_chunk(start: int, stop: int) -> None:
        remove_seasons(y.values, y.offsets[start : stop + 1], cycle, adjusted)

    if cycle > 1:
        run_in_chunks(adjust_chunk, 1e-7 * y.lengths.astype(float), "Cleaning")
    return adjusted


def _standing_out(
    y: Panel, scaled: Floats, limit: float, is_sparse: Bools, cycles: tuple[float, ...]
) -> Bools:
    wild, periods = np.zeros(y.values.size, np.bool_), np.array(cycles, np.float64)

    def search_chunk(start: int, stop: int) -> None:
        offsets = y.offsets[start : stop + 1]
        find_wild_values(y.values, scaled, offsets, is_sparse[start:stop], periods, limit, wild)

    run_in_chunks(search_chunk, 3e-8 * y.lengths.astype(float), "Cleaning")
    return wild
