"""ADAM's forecast variances, and the smoothers of its decomposition."""

import math

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.models.es.kernels.seeds import stepped_line
from pyfable.models.es.layout import Method, gamma_at
from pyfable.models.ets.layout import ALPHA, BETA, PHI
from pyfable.numerics.jit import hot, kernel


@kernel
def variances(
    final: Floats,
    method: Method,
    sigma2: Floats,
    skipped: Ints,
    compounds: Bools,
    as_r: bool,
    out: Floats,
) -> None:
    """Each step's variance, relative if the errors are. An error moves the value j steps later by

        c[j] = alpha + beta * (phi + ... + phi**j) + each gamma whose period divides j

    Errors add up to sigma2 * (1 + sum c[j]**2), or compound to
    (1 + sigma2) * prod(1 + c[j]**2 * sigma2) - 1.
    """
    for i in range(len(final)):
        point, damping, power, variance = final[i], 0.0, 1.0, sigma2[i]
        for j in range(skipped[i] + out.shape[1]):
            if j > 0:
                power *= point[PHI]
                damping += power
                effect = point[ALPHA] + point[BETA] * damping
                for season in range(method.seasons):
                    if j % method.periods[season] == 0:
                        effect += point[gamma_at(method, season)]
                variance += effect**2 * sigma2[i] * (1 + variance if compounds[i] else 1.0)
                if as_r and compounds[i]:
                    variance = _state_by_state(point, method, sigma2[i], j)
            if j >= skipped[i]:
                out[i, j - skipped[i]] = variance


@hot
def _state_by_state(point: Floats, method: Method, sigma2: float, j: int) -> float:
    """R's variance, which treats the slope as a second level and the states as independent."""
    total = _growth(point[ALPHA], sigma2, j) + _growth(point[BETA], sigma2, j)
    for season in range(method.seasons):
        total += _growth(point[gamma_at(method, season)], sigma2, j // method.periods[season])
    return total * (1 + sigma2) + sigma2


@hot
def _growth(smoothing: float, sigma2: float, updates: int) -> float:
    return math.expm1(updates * np.log1p(smoothing**2 * sigma2))


@kernel
def blocked_line(y: Floats, block: int, cycle: int) -> Floats:
    """The least-squares line with an intercept for each block of a cycle."""
    line = np.zeros(y.size)
    stepped_line(y, block, cycle, line, np.zeros((3, cycle)))
    return line


@kernel
def lowess(y: Floats, share: float) -> Floats:
    """Cleveland's (1979) robust local lines over a `share` of evenly spaced values; R's defaults.

    Lines are fitted about every hundredth of the series, and their values joined.
    """
    n, smooth, robustness = y.size, y.copy(), np.ones(y.size)
    size, jump = max(2, min(n, int(share * n + 1e-7))), max(int(0.01 * (n - 1)), 1)
    for _ in range(4 if n > 1 else 0):
        smooth[0], previous = _local_line(y, robustness, 0, size), 0
        while previous < n - 1:
            t = min(previous + jump, n - 1)
            smooth[t] = _local_line(y, robustness, t, size)
            for between in range(previous + 1, t):
                part = (between - previous) / (t - previous)
                smooth[between] = part * smooth[t] + (1 - part) * smooth[previous]
            previous = t
        misses = np.abs(y - smooth)
        reach = 6 * np.median(misses)
        if reach <= 1e-7 * misses.mean():
            break
        for t in range(n):
            robustness[t] = _taper(misses[t], reach, 2)
    return smooth


@hot
def _taper(distance: float, reach: float, power: int) -> float:
    if distance <= 0.001 * reach:
        return 1.0
    return (1 - (distance / reach) ** power) ** power if distance <= 0.999 * reach else 0.0


@hot
def _local_line(y: Floats, robustness: Floats, t: int, size: int) -> float:
    left = min(max(t - size // 2, 0), y.size - size)
    reach = max(t - left, left + size - 1 - t)
    total = centre = mean = squares = products = 0.0
    for j in range(left, left + size):
        weight, offset = _taper(abs(j - t), reach, 3) * robustness[j], j - t
        total = total + weight
        centre = centre + weight * offset
        mean = mean + weight * y[j]
        squares = squares + weight * offset**2
        products = products + weight * offset * y[j]
    if total <= 0:
        return y[t]
    centre, mean = centre / total, mean / total
    spread = squares / total - centre**2
    if spread <= (0.001 * (y.size - 1)) ** 2:
        return mean
    return mean - centre * (products / total - centre * mean) / spread
