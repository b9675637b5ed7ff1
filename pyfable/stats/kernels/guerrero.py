"""The search for the Box-Cox parameter that makes a series' spread constant."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import kernel
from pyfable.numerics.optim import brent
from pyfable.numerics.products import longest_of, mean_and_variance


@kernel
def choose_lambdas(
    values: Floats, offsets: Ints, period: float, lower: Floats, upper: float
) -> Floats:
    """Minimise the coefficient of variation of ``sd / mean^(1 - lambda)`` over the last cycles."""
    out, search = np.empty(lower.size), np.empty(brent.STATE_SIZE)
    work = np.empty((3, longest_of(offsets)))
    for i in range(lower.size):
        y = values[offsets[i] : offsets[i + 1]]
        if mean_and_variance(y)[1] == 0:
            out[i] = 1.0
            continue
        cycles, width = int(y.size / period), int(period)
        first = y.size - int(cycles * period)
        means, sds, ratios = work[0, :cycles], work[1, :cycles], work[2, :cycles]
        for k in range(cycles):
            means[k], variance = mean_and_variance(y[first + k * width : first + (k + 1) * width])
            sds[k] = np.sqrt(variance)
        brent.begin(search, lower[i], upper, brent.TOLERANCE)
        going = True
        while going:
            for k in range(cycles):
                ratios[k] = sds[k] / means[k] ** (1 - brent.trial(search))
            mean, variance = mean_and_variance(ratios)
            going = brent.advance(search, np.sqrt(variance) / mean)
        out[i] = brent.best(search) if brent.lowest(search) < brent.WORST else np.nan
    return out
