"""The classical Holt-Winters recursion.

Unlike ETS, it updates a season against the new level rather than the predicted one.

    level[t]  = alpha * (y[t] / season[t-m]) + (1 - alpha) * (level[t-1] + trend[t-1])
    trend[t]  = beta * (level[t] - level[t-1]) + (1 - beta) * trend[t-1]
    season[t] = gamma * (y[t] / level[t]) + (1 - gamma) * season[t-m]

Additive seasons subtract where these divide.
"""

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.numerics.jit import kernel


@kernel
def smooth(
    y: Floats,
    parameters: Floats,
    multiplicative: bool,
    level: Floats,
    trend: Floats,
    season: Floats,
) -> Floats:
    """The sum of squared errors for each row of (alpha, beta, gamma).

    The states come in with their initial values in front (one level, one trend, m seasons) and
    room for one more per observation. They leave with the last row's history.
    """
    period, squares = season.size - y.size, np.zeros(len(parameters))
    for row in range(len(parameters)):
        alpha, beta, gamma = parameters[row, 0], parameters[row, 1], parameters[row, 2]
        for t in range(y.size):
            expected, index = level[t] + trend[t], season[t]
            error = y[t] - (expected * index if multiplicative else expected + index)
            squares[row] += error * error
            adjusted = y[t] / index if multiplicative else y[t] - index
            level[t + 1] = alpha * adjusted + (1 - alpha) * expected
            trend[t + 1] = beta * (level[t + 1] - level[t]) + (1 - beta) * trend[t]
            if gamma != 0:
                seen = y[t] / level[t + 1] if multiplicative else y[t] - level[t + 1]
                index = gamma * seen + (1 - gamma) * index
            season[t + period] = index
    return squares
