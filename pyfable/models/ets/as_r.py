"""Which rows of a series count, and in which units it is searched. `match_r` changes both."""

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.numerics.extents import ORDINARY_MAGNITUDES, Extents, extents_of, power_of_ten_scales

# R's first simplex steps by a tenth of the level in every parameter, so its path depends on the
# units. Within these it is followed as it is; they take in any country's GDP in dollars.
FOLLOWED_MAGNITUDES = (ORDINARY_MAGNITUDES[0], 1e15)
# Beyond these, R's squared errors meet the constants that it has for zero and for infinity.
REPRODUCED_MAGNITUDES = (1e-8, 1e17)


def search_scales(magnitude: Floats) -> Floats:
    """What each series is divided by for the search."""
    low, high = REPRODUCED_MAGNITUDES if matches_r("ets.units") else FOLLOWED_MAGNITUDES
    return np.where((low <= magnitude) & (magnitude <= high), 1, power_of_ten_scales(magnitude))


def counted_extents(y: Panel, counts_nulls: bool) -> Extents:
    """In R a model runs from the first row to the last, and every row is an observation."""
    extents = extents_of(y)
    if not counts_nulls:
        return extents
    rows = np.where(extents.observed > 0, y.lengths, 0)
    return extents._replace(observed=rows, first=y.offsets[:-1], stop=y.offsets[:-1] + rows)
