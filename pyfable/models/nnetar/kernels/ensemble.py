"""The average of a series' networks, over its past and its future. All values are standardised."""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.nnetar.kernels.network import Shape, blank_units, propagate
from pyfable.numerics.jit import hot, kernel, routine

_PATHS_AT_ONCE = 128


class Ensembles(NamedTuple):
    weights: Floats
    offsets: Ints  # of each series' weights; it has none if it has no model
    orders: Ints  # p, P and the hidden units
    period: int
    networks: int
    skip: bool


@routine
def shape_of(ensembles: Ensembles, i: int, regressors: int) -> tuple[Shape, Ints]:
    """A series' shape of network, and its lags in ascending order."""
    p, cycles, hidden = ensembles.orders[i]
    lags, count = np.arange(1, p + cycles + 1), p
    for cycle in range(p // ensembles.period + 1, cycles + 1):
        lags[count] = cycle * ensembles.period
        count += 1
    return Shape(count + regressors, hidden, ensembles.skip), lags[:count]


@hot
def is_complete(z: Floats, x: Floats, lags: Ints, t: int) -> bool:
    total = 0.0
    for lag in lags:
        total += z[t - lag]
    for j in range(len(x)):
        total += x[j, t]
    return np.isfinite(total)


@hot
def fill_inputs(z: Floats, x: Floats, lags: Ints, t: int, units: Floats, case: int) -> None:
    for j, lag in enumerate(lags):
        units[1 + j, case] = z[t - lag]
    for j in range(len(x)):
        units[1 + lags.size + j, case] = x[j, t]


@hot
def _average(ensembles: Ensembles, i: int, shape: Shape, units: Floats, outputs: Floats) -> None:
    first, stop = ensembles.offsets[i], ensembles.offsets[i + 1]
    count = (stop - first) // ensembles.networks
    outputs[:] = 0.0
    for start in range(first, stop, count):
        propagate(shape, ensembles.weights[start : start + count], units, outputs)
    for case in range(outputs.size):
        outputs[case] /= ensembles.networks


@kernel
def predict(ensembles: Ensembles, z: Floats, x: Floats, offsets: Ints, out: Floats) -> None:
    """One-step predictions, in the rows that have all their inputs."""
    for i in range(offsets.size - 1):
        if ensembles.offsets[i] == ensembles.offsets[i + 1]:
            continue
        shape, lags = shape_of(ensembles, i, len(x))
        first = offsets[i] + lags[-1]
        units = blank_units(shape, max(offsets[i + 1] - first, 0))
        outputs = np.empty(units.shape[1])
        for t in range(first, offsets[i + 1]):
            fill_inputs(z, x, lags, t, units, t - first)
        _average(ensembles, i, shape, units, outputs)
        for t in range(first, offsets[i + 1]):
            out[t] = outputs[t - first] if is_complete(z, x, lags, t) else np.nan


@routine
def _filled(ensembles: Ensembles, i: int, z: Floats, x: Floats, first: int, stop: int) -> Floats:
    """A series up to `stop`, with each null predicted, or else given the mean."""
    shape, lags = shape_of(ensembles, i, len(x))
    history, units = z[first:stop].copy(), blank_units(shape, 1)
    outputs = np.empty(units.shape[1])
    for t in range(history.size):
        if not np.isnan(history[t]):
            continue
        history[t] = 0.0
        if t >= lags[-1]:
            fill_inputs(history, x[:0], lags, t, units, 0)
            _set_regressors(x, first + t, True, units, lags.size)
            _average(ensembles, i, shape, units, outputs)
            history[t] = outputs[0]
    return history


@hot
def _set_regressors(x: Floats, t: int, is_past: bool, units: Floats, lags: int) -> None:
    """Give every case one row's regressors. One that is missing in the past is at its mean."""
    for j in range(len(x)):
        units[1 + lags + j] = 0.0 if is_past and np.isnan(x[j, t]) else x[j, t]


@kernel
def simulate(
    ensembles: Ensembles,
    z: Floats,
    x: Floats,
    offsets: Ints,
    future: Floats,
    gaps: Ints,
    extra: Floats,
    paths: Floats,
) -> None:
    """Turn innovations, as (series, steps, paths), into paths. `extra` cross the trailing nulls."""
    _, steps, times = paths.shape
    for i in range(offsets.size - 1):
        if ensembles.offsets[i] == ensembles.offsets[i + 1]:
            paths[i] = np.nan
            continue
        shape, lags = shape_of(ensembles, i, len(x))
        end, reach = offsets[i + 1] - gaps[i], lags[-1]
        history = _filled(ensembles, i, z, x, offsets[i], end)
        units = blank_units(shape, min(times, _PATHS_AT_ONCE))
        rows = np.zeros((reach + gaps[i] + steps, units.shape[1]))
        for back in range(1, min(reach, history.size) + 1):
            rows[reach - back] = history[-back]
        for start in range(0, times, _PATHS_AT_ONCE):
            for t in range(reach, len(rows)):
                step = t - reach - gaps[i]
                for j, lag in enumerate(lags):
                    for case in range(units.shape[1]):
                        units[1 + j, case] = rows[t - lag, case]
                if step < 0:
                    _set_regressors(x, end + t - reach, True, units, lags.size)
                else:
                    _set_regressors(future, i * steps + step, False, units, lags.size)
                _average(ensembles, i, shape, units, rows[t])
                shocks = extra[i, t - reach] if step < 0 else paths[i, step]
                for path in range(start, min(start + _PATHS_AT_ONCE, times)):
                    rows[t, path - start] += shocks[path]
                    if step >= 0:
                        shocks[path] = rows[t, path - start]
