"""The shape of an STL decomposition, in a few numbers per series."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import kernel
from pyfable.numerics.products import longest_of, mean_and_count, mean_and_variance


@kernel
def describe_shape(trend: Floats, season: Floats, remainder: Floats, offsets: Ints) -> Floats:
    """Rows of spikiness, linearity, curvature, and the season's highest and lowest positions.

    Spikiness is the variance of the remainder's leave-one-out variances. Linearity and curvature
    are the trend's coefficients on orthonormal polynomials of time.
    """
    out = np.full((5, offsets.size - 1), np.nan)
    work = np.empty(longest_of(offsets))
    for i in range(offsets.size - 1):
        start, stop = offsets[i], offsets[i + 1]
        n, squares = stop - start, work[: stop - start]
        mean, count = mean_and_count(remainder[start:stop])
        if count < 3:
            continue
        linear = quadratic = 0.0
        peak = trough = 0
        mean_square_time = (n * n - 1.0) / 12
        for t in range(n):
            squares[t] = (remainder[start + t] - mean) ** 2
            time, level = t - (n - 1) / 2, trend[start + t] - trend[start]
            linear += time * level
            quadratic += (time * time - mean_square_time) * level
            peak = t if season[start + t] > season[start + peak] else peak
            trough = t if season[start + t] < season[start + trough] else trough
        out[0, i] = mean_and_variance(squares)[1] / (count - 2.0) ** 2
        out[1, i] = linear / np.sqrt(n * mean_square_time)
        out[2, i] = quadratic / np.sqrt(n * mean_square_time * (n * n - 4.0) / 15)
        if season[start + peak] > season[start + trough]:
            out[3, i], out[4, i] = peak, trough
    return out
