"""A decomposition with several seasons, each of which lies between two smoothings of the series."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from pyfable.core.arrays import Floats
from pyfable.models.adam.kernels import blocked_line, lowess
from pyfable.models.es.kernels.regression import impute

SMOOTHERS = ("lowess", "ma", "global")
_WIDE = 2 / 3


class Parts(NamedTuple):
    trend: Floats
    seasons: list[Floats]


def decompose(y: Floats, lags: Sequence[int], smoother: str) -> Parts:
    """Additive parts, for lags in ascending order. Missing values are imputed first."""
    y = y.copy()
    impute(y, np.array([0]), np.array([y.size]), lags[-1])
    smoothings = [y, *(_smoothed(y, lag, lags[-1], smoother) for lag in lags)]
    seasons = [
        _pattern(smoothings[k] - smoothings[k + 1], lag, smoother)
        for k, lag in enumerate(lags if lags[-1] > 1 else ())
    ]
    return Parts(smoothings[-1], seasons)


def _smoothed(y: Floats, lag: int, longest: int, smoother: str) -> Floats:
    if smoother == "lowess":
        return lowess(y, _WIDE if lag in (1, longest) else 1 / lag)
    if smoother == "global":
        return blocked_line(y, lag if lag > 1 else longest, longest)
    weights = np.ones(lag + 1 - lag % 2) / lag
    if lag % 2 == 0:
        weights[[0, -1]] /= 2
    return np.pad(scipy.signal.convolve(y, weights, "valid"), lag // 2, constant_values=np.nan)


def _pattern(deviations: Floats, lag: int, smoother: str) -> Floats:
    """Each season's deviations, smoothed or averaged, and centred over the whole cycles."""
    pattern = np.empty(deviations.size)
    for slot in range(lag):
        own = deviations[slot::lag].copy()
        pattern[slot::lag] = lowess(own, _WIDE) if smoother == "lowess" else np.nanmean(own)
    return pattern - pattern[: pattern.size // lag * lag].mean()
