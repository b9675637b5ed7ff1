"""Guerrero's (1993) choice of a Box-Cox parameter."""

from numbers import Real

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.numerics.extents import extents_of
from pyfable.stats.kernels.guerrero import choose_lambdas

SECONDS_PER_BLOCK = 5e-7


def feasts_lambda(y: Panel, period: float, lower: float = -0.9, upper: float = 2) -> Floats:
    """The parameter that best evens out the spread of each series' cycles.

    It is 1 for a constant series, and NaN with fewer than two usable cycles.
    R equivalent: ``feasts::guerrero``.

    >>> y = np.exp(np.arange(24) / 8) * np.tile([1, 2], 12)
    >>> abs(feasts_lambda(Panel.of([y]), 2)).round(3)
    array([0.])
    """
    return _search(y, max(period, 2), np.full(len(y), _bound(lower)), upper)


def forecast_lambda(y: Panel, period: float, lower: float = -1, upper: float = 2) -> Floats:
    """As `feasts_lambda`, by the rules of ``forecast::BoxCox.lambda``.

    The period is rounded. The parameter is not negative for a series with a value that is not
    positive, and it is 1 for a series of no more than two cycles.
    """
    floors = np.full(len(y), _bound(lower))
    floors[y.series_at(np.flatnonzero(y.values <= 0))] = max(lower, 0)
    lambdas = _search(y, round(max(period, 2)), floors, upper)
    return np.where(y.lengths <= 2 * period, 1.0, lambdas)


def _bound(value: object) -> float:
    if not (isinstance(value, Real) and np.isfinite(float(value))):
        raise bad_call(f"`lower` and `upper` must be finite numbers, not {value!r}.")
    return float(value)


def _search(y: Panel, period: float, lower: Floats, upper: float) -> Floats:
    if np.any(lower >= _bound(upper)):
        raise bad_call(
            f"`lower` must be below `upper`, but they are {lower.max():g} and {upper:g}."
        )

    # The choice does not depend on units, but extreme ones would overflow on the way.
    size = extents_of(y).magnitude
    if (extreme := np.isfinite(size) & (size > 0) & ((size > 1e30) | (size < 1e-30))).any():
        y = y.with_values(y.values / y.spread(np.where(extreme, size, 1)))

    def search_chunk(start: int, stop: int) -> Floats:
        offsets = y.offsets[start : stop + 1]
        return choose_lambdas(y.values, offsets, float(period), lower[start:stop], float(upper))

    return np.concatenate(run_in_chunks(search_chunk, y.lengths / period * SECONDS_PER_BLOCK))
