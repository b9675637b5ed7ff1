"""Random draws, seeded per series so that a series gets the same ones in any batch."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import kernel

# numba gives each thread a generator of its own, apart from NumPy's.


@kernel
def draw_normal(seeds: Ints, deviations: Floats, out: Floats) -> None:
    """Fill row ``i`` of `out` in order, so that a longer row starts with the same draws."""
    for i in range(len(out)):
        np.random.seed(seeds[i])
        for k in range(out.shape[1]):
            out[i, k] = deviations[i] * np.random.standard_normal()


@kernel
def draw_residuals(seeds: Ints, residuals: Floats, offsets: Ints, out: Floats) -> None:
    """Like `draw_normal`, but resampling each series' observed residuals, centred."""
    for i in range(len(out)):
        pool, count, total = np.empty(offsets[i + 1] - offsets[i] + 1), 0, 0.0
        pool[0] = np.nan  # for a series with no residuals
        for t in range(offsets[i], offsets[i + 1]):
            if not np.isnan(residuals[t]):
                pool[count], count, total = residuals[t], count + 1, total + residuals[t]
        np.random.seed(seeds[i])
        for k in range(out.shape[1]):
            out[i, k] = pool[int(np.random.random() * count)] - total / count


@kernel
def draw_uniform(seeds: Ints, out: Floats) -> None:
    """Like `draw_normal`, but between 0 and 1."""
    for i in range(len(out)):
        np.random.seed(seeds[i])
        for k in range(out.shape[1]):
            out[i, k] = np.random.random()


def series_seeds(identities: Ints | None, count: int, seed: int, stream: int) -> Ints:
    """A 32-bit seed for each series. `stream` tells apart the uses of one seed."""
    salt = int(np.random.SeedSequence([seed, stream]).generate_state(1)[0])
    own = np.zeros(count, np.int64) if identities is None else identities
    return (own ^ salt) & 0xFFFFFFFF
