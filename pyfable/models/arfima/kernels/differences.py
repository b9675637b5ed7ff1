"""The operator (1 - B)^d, for any real d, on series that are zero before they start."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import kernel, routine
from pyfable.numerics.products import lagged_product


@routine
def _reversed_weights(d: float, count: int) -> Floats:
    """The operator's first coefficients, with that of lag zero last."""
    weights = np.ones(count)
    for lag in range(1, count):
        weights[count - 1 - lag] = weights[count - lag] * (lag - 1 - d) / lag
    return weights


@kernel
def difference(values: Floats, offsets: Ints, d: Floats, skipped: Ints, out: Floats) -> None:
    """Apply the operator to each series. Its first `skipped` rows are read, and not written."""
    for i in range(d.size):
        x = values[offsets[i] : offsets[i + 1]]
        if np.isnan(d[i]):
            continue
        weights = _reversed_weights(d[i], x.size)
        for t in range(skipped[i], x.size):
            out[offsets[i] + t] = lagged_product(x[: t + 1], weights[x.size - 1 - t :], 0)


@kernel
def integrate_paths(paths: Floats, d: Floats) -> None:
    """Undo the operator in place, along the steps of (series, steps, paths)."""
    _, steps, times = paths.shape
    for i in range(d.size):
        weights = _reversed_weights(-d[i], steps)
        for step in range(steps - 1, 0, -1):
            now = paths[i, step]
            for before in range(step):
                weight, earlier = weights[steps - 1 - step + before], paths[i, before]
                for path in range(times):
                    now[path] += weight * earlier[path]
