"""Series that could have happened: the same trend and season, with the remainder shuffled.

The method is that of Bergmeir, Hyndman and Benítez (2016).
"""

from dataclasses import dataclass, replace

import numpy as np

from pyfable.compose.bagging.kernels import draw_blocks, local_trends
from pyfable.core.arrays import Floats, Ints
from pyfable.core.panel import Panel
from pyfable.models.transform.steps import BoxCox, Transformation
from pyfable.numerics.extents import extents_of
from pyfable.stats.guerrero import forecast_lambda
from pyfable.stats.series import drop_missing
from pyfable.stats.stl.decompose import Season, Smoother, Stl

LEAST_POSITIVE = 1e-6
TINY = 1e-4
NONSEASONAL_BLOCK = 8


@dataclass(frozen=True, eq=False)
class Resampler:
    """Series as a smooth part plus a remainder, both on a transformed scale."""

    smooth: Panel  # NaN where the data are
    pool: Panel  # the remainders that were observed
    block_sizes: Ints
    transformation: Transformation
    units: Floats  # what each series was divided by before that

    @classmethod
    def of(
        cls,
        z: Panel,
        smooth: Floats,
        periods: Floats,
        block_size: int | None,
        transformation: Transformation,
    ) -> "Resampler":
        """A block is by default two cycles, or up to eight periods where the period is 1."""
        pool = drop_missing(z.with_values(z.values - smooth))
        short = np.clip(pool.lengths // 2, 1, NONSEASONAL_BLOCK)
        sizes = np.where(periods > 1, 2 * periods, short).astype(np.int64)
        sizes = np.minimum(sizes if block_size is None else block_size, pool.lengths)
        smooth = np.where(np.isnan(z.values), np.nan, smooth)
        return cls(z.with_values(smooth), pool, sizes, transformation, np.ones(len(z)))

    @classmethod
    def by_loess(cls, y: Panel, period: float, block_size: int | None = None) -> "Resampler":
        """After a Box-Cox transformation: STL with over two cycles, and otherwise a local trend."""
        extents = extents_of(y)
        # The transformation subtracts one, which would round tiny values away.
        units = np.where((extents.magnitude > 0) & (extents.magnitude < TINY), extents.magnitude, 1)
        y = y.with_values(y.values / y.spread(units))
        powers = np.where(
            extents.lowest / units > LEAST_POSITIVE, forecast_lambda(y, period, 0, 1), 1
        )
        transformation = Transformation((BoxCox(np.nan_to_num(powers, nan=1)),))
        z = y.with_values(transformation.shaped(y.spread).forward(y.values))
        seasonal = np.zeros(len(y), np.bool_)
        smooth = np.full(y.values.size, np.nan)
        if period >= 2:
            parts = Stl((Season(period, Smoother(np.inf)),), over_two_cycles=True).decompose(z)
            seasonal = parts.has_season[:, 0]
            smooth = parts.trend + parts.seasons[0]
        local_trends(z.values, extents.first[~seasonal], extents.stop[~seasonal], smooth)
        periods = np.where(seasonal, period, 1)
        return replace(cls.of(z, smooth, periods, block_size, transformation), units=units)

    def draw(self, seeds: Ints, times: int) -> Floats:
        """A row for each version, laid out like the data."""
        smooth, pool = self.smooth, self.pool
        remainders = np.full((times, smooth.values.size), np.nan)
        draw_blocks(seeds, pool.values, pool.offsets, self.block_sizes, remainders, smooth.offsets)
        return self.with_remainders(remainders)

    def with_remainders(self, remainders: Floats) -> Floats:
        back = self.transformation.shaped(self.smooth.spread)
        return back.inverse(self.smooth.values + remainders) * self.smooth.spread(self.units)
