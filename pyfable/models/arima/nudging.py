"""Estimating on data that are changed as rounding might change them, to see what it decides."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from pyfable.core.arrays import Floats, places_within
from pyfable.core.panel import Panel

TRIALS = range(3)
# The response moves by up to this share of its average change. That is more than its last digit,
# because R's filter loses many digits to its diffuse prior, and pyfable's loses none.
RESPONSE_SHARE = 1e-6
# A regressor moves by up to this share of itself, which is enough to turn axes of equal length.
REGRESSOR_SHARE = 1e-10

_trial: ContextVar[int | None] = ContextVar("trial", default=None)


@contextmanager
def nudging(trial: int) -> Iterator[None]:
    """In this block, ARIMA's optimiser sees slightly changed data, alike for the same trial."""
    token = _trial.set(trial)
    try:
        yield
    finally:
        _trial.reset(token)


def as_seen(y: Panel, x: Floats) -> tuple[Panel, Floats]:
    """The response and the regressors. A series is nudged alike whatever its neighbours."""
    if (trial := _trial.get()) is None:
        return y, x
    shape = int(y.lengths.max(initial=0)), 1 + x.shape[1]
    places = places_within(y.lengths)
    draws = np.random.default_rng(trial).uniform(-1, 1, shape)[places]
    changes = np.where(places > 0, np.abs(np.diff(y.values, prepend=0)), np.nan)
    steps = RESPONSE_SHARE * y.spread(np.nan_to_num(y.means(changes)))
    return y.with_values(y.values + steps * draws[:, 0]), x * (1 + REGRESSOR_SHARE * draws[:, 1:])
