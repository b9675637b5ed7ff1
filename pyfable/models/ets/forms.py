"""The thirty ETS models, by number."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from pyfable.core.arrays import Bools, Ints
from pyfable.models.ets.layout import ADDITIVE, MULTIPLICATIVE, NONE, SEASON, TREND

ERRORS, TRENDS, SEASON_TYPES = ("A", "M"), ("N", "A", "Ad", "M", "Md"), ("N", "A", "M")

# In fable's order of trial, which settles ties.
NAMES = [(error, trend, season) for season, trend, error in product(SEASON_TYPES, TRENDS, ERRORS)]
LABELS = [f"ETS({','.join(name)})" for name in NAMES]

_CODES = {"N": NONE, "A": ADDITIVE, "M": MULTIPLICATIVE}
FORMS = np.array([[_CODES[part[0]] for part in name] for name in NAMES], np.int64)

_TRENDING, SEASONAL = FORMS[:, TREND] != NONE, FORMS[:, SEASON] != NONE
_ALWAYS, _DAMPED = np.ones(len(NAMES), bool), np.array([name[1][-1] == "d" for name in NAMES])
# Which of alpha, beta, gamma, phi, level and slope each model has, and their values if not.
HAS = np.column_stack([_ALWAYS, _TRENDING, SEASONAL, _DAMPED, _ALWAYS, _TRENDING])
NEUTRAL = np.array([0.0, 0.0, 0.0, 1.0])
SMOOTHING = ("alpha", "beta", "gamma", "phi")


def is_unstable(error: str, trend: str, season: str) -> bool:
    """The combinations that divide by a state which can come near zero; R's `restrict`."""
    if error == "A":
        return trend[0] == "M" or season == "M"
    return trend[0] == "M" and season == "A"


def free_parameters(fixed: Sequence[bool]) -> Bools:
    """`HAS`, less the smoothing parameters that are fixed."""
    return HAS & ~np.array([*fixed, False, False])


def count_parameters(period: int, fixed: Sequence[bool] = (False,) * 4) -> Ints:
    """For each model, its parameters and initial states that are free to vary."""
    return free_parameters(fixed).sum(axis=1) + SEASONAL * (period - 1)
