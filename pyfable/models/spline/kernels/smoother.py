"""The cubic smoothing spline: least squares on B-splines, with a penalty on their curvature."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.spline.basis import BANDS, Basis
from pyfable.numerics.jit import hot, kernel, routine
from pyfable.numerics.optim import brent


@kernel
def smooth_each(
    values: Floats, starts: Ints, basis: Basis, penalties: Floats, smooth: Floats
) -> None:
    """Smooth the series of the basis's length that begin at `starts`, into `smooth`.

    A penalty of NaN is replaced by that of generalised cross-validation. As in R, that is the
    search's last trial.
    """
    length, count = basis.first.size, len(basis.roughness)
    work, search = np.empty((3, count + BANDS, BANDS)), np.empty(brent.STATE_SIZE)
    for i in range(starts.size):
        y = values[starts[i] : starts[i] + length]
        out = smooth[starts[i] : starts[i] + length]
        gram, moments, observed = _normal_equations(y, basis)
        if not np.isnan(penalties[i]):
            _fit(gram, moments, basis, penalties[i], work, out)
            continue
        unit = _inner_trace(gram) / _inner_trace(basis.roughness)
        brent.begin(search, -1.5, 1.5, 1e-4)
        going = True
        while going:
            penalties[i] = unit * 256 ** (3 * brent.trial(search) - 1)
            freedom = _fit(gram, moments, basis, penalties[i], work, out)
            squares = 0.0
            for t in range(length):
                squares += 0.0 if np.isnan(y[t]) else (y[t] - out[t]) ** 2
            going = brent.advance(search, squares / observed / (1 - freedom / observed) ** 2)


@routine
def _normal_equations(y: Floats, basis: Basis) -> tuple[Floats, Floats, int]:
    """The bands of B'B, and B'y, over the observed periods; and their number."""
    gram = np.zeros(basis.roughness.shape)
    moments = np.zeros(len(basis.roughness))
    observed = 0
    for t in range(y.size):
        if not np.isnan(y[t]):
            observed += 1
            for j in range(BANDS):
                moments[basis.first[t] + j] += basis.values[t, j] * y[t]
                for k in range(j, BANDS):
                    gram[basis.first[t] + j, k - j] += basis.values[t, j] * basis.values[t, k]
    return gram, moments, observed


@hot
def _inner_trace(bands: Floats) -> float:
    total = 0.0
    for j in range(2, len(bands) - 3):
        total += bands[j, 0]
    return total


@hot
def _fit(
    gram: Floats, moments: Floats, basis: Basis, penalty: float, work: Floats, out: Floats
) -> float:
    """Put the spline in `out`, and return its degrees of freedom: the trace of A⁻¹B'B.

    A = B'B + penalty * roughness = LDL'. The trace needs only the bands of A⁻¹, which follow
    from L and D, last row first (Takahashi, Fagan and Chen 1973).
    """
    count, factor, inverse, solution = moments.size, work[0], work[1], work[2, :, 0]
    for j in range(count + BANDS):
        solution[j] = moments[j] if j < count else 0.0
        for k in range(BANDS):
            factor[j, k] = gram[j, k] + penalty * basis.roughness[j, k] if j < count else 0.0
            inverse[j, k] = 0.0
    for j in range(count):
        for k in range(1, BANDS):
            share = factor[j, k] / factor[j, 0]
            for later in range(k, BANDS):
                factor[j + k, later - k] -= share * factor[j, later]
            solution[j + k] -= share * solution[j]
            factor[j, k] = share

    freedom = 0.0
    for j in range(count - 1, -1, -1):
        solution[j] /= factor[j, 0]
        inverse[j, 0] = 1 / factor[j, 0]
        for k in range(1, BANDS):
            solution[j] -= factor[j, k] * solution[j + k]
            for other in range(1, BANDS):
                inverse[j, k] -= factor[j, other] * inverse[j + min(k, other), abs(k - other)]
            inverse[j, 0] -= factor[j, k] * inverse[j, k]
            freedom += 2 * inverse[j, k] * gram[j, k]
        freedom += inverse[j, 0] * gram[j, 0]
    for t in range(out.size):
        out[t] = 0.0
        for k in range(BANDS):
            out[t] += basis.values[t, k] * solution[basis.first[t] + k]
    return freedom
