"""Running models whose parameters are known: for seed states, over the data, and onwards."""

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.models.tbats.kernels.sweep import (
    WIDTH,
    Space,
    every,
    index_row,
    put,
    space_of_model,
    spread_series,
    spread_states,
    sweep,
)
from pyfable.models.tbats.layout import LAMBDA, Seasons
from pyfable.numerics.jit import hot, kernel
from pyfable.numerics.least_squares import solve_least_squares


@kernel
def regress_seeds(
    values: Floats, spans: Ints, forms: Ints, parameters: Floats, seasons: Seasons, free: Bools
) -> Floats:
    """The `free` seed states with the least squared innovations; NaN where those do not fix one.

    Innovations are linear in the seeds, so each seed's regressor is what the model fits to a
    series of zeros when that seed alone is one.
    """
    seeds = np.zeros(free.shape)
    for job in range(len(spans)):
        y = values[spans[job, 0] : spans[job, 1]]
        rows = np.empty(free.shape[1], np.int64)
        count = 0
        for row in range(free.shape[1]):
            rows[count] = row
            count += free[job, row]
        space = space_of_model(seasons, forms[job], parameters[job], y.size)
        columns, coefficients = np.zeros((count + 1, y.size)), np.empty(count)

        spread_series(space, y, parameters[job, LAMBDA])
        sweep(space, 0, y.size)
        for t in range(y.size):
            if not np.isnan(y[t]):
                columns[count, t] = space.z[t * WIDTH] - space.fitted[t * WIDTH]
                put(space.z, t, every(0.0))
        for first in range(0, count, WIDTH):
            lanes = min(WIDTH, count - first)
            spread_states(space, seeds[job])
            for lane in range(lanes):
                space.states[rows[first + lane] * WIDTH + lane] = 1
            sweep(space, 0, y.size)
            for lane in range(lanes):
                for t in range(y.size):
                    if not np.isnan(y[t]):
                        columns[first + lane, t] = space.fitted[t * WIDTH + lane]

        solve_least_squares(columns, np.zeros((count, count + 1)), coefficients)
        for j in range(count):
            seeds[job, rows[j]] = coefficients[j]
    return seeds


@hot
def _read_states(space: Space, elapsed: int, out: Floats) -> None:
    for row in range(space.starts[-1]):
        out[row] = space.states[row * WIDTH]
    for i in range(space.seasons.periods.size if space.seasons.indexed else 0):
        last = space.starts[i + 1] - 1
        for ahead in range(last + 1 - space.starts[i]):
            out[last - ahead] = space.states[index_row(space, i, elapsed + ahead) * WIDTH]


@kernel
def filter_each(
    values: Floats,
    spans: Ints,
    forms: Ints,
    parameters: Floats,
    seasons: Seasons,
    states: Floats,
    out: Floats,
    history: Floats,
) -> None:
    """Move each job's `states` on over its span.

    The jobs' fitted values and innovations go end to end in the two rows of `out`, and their
    states after each time in `history`, unless that is empty.
    """
    done = 0
    for job in range(len(spans)):
        y = values[spans[job, 0] : spans[job, 1]]
        space = space_of_model(seasons, forms[job], parameters[job], y.size)
        spread_series(space, y, parameters[job, LAMBDA])
        spread_states(space, states[job])
        stride = 1 if history.size else max(y.size, 1)
        for t in range(0, y.size, stride):
            sweep(space, t, t + stride)
            if history.size:
                _read_states(space, t + 1, history[done + t])
        _read_states(space, y.size, states[job])
        for t in range(y.size):
            out[0, done + t] = space.fitted[t * WIDTH]
            out[1, done + t] = space.z[t * WIDTH] - space.fitted[t * WIDTH]
        done += y.size


@kernel
def simulate_each(
    forms: Ints,
    parameters: Floats,
    seasons: Seasons,
    states: Floats,
    skipped: Ints,
    innovations: Floats,
    extra: Floats,
) -> Floats:
    """Paths of shape (series, steps, paths), which first cross `skipped` times on `extra`."""
    paths = np.empty(innovations.shape)
    _, steps, count = innovations.shape
    for i in range(len(forms)):
        gap = skipped[i]
        space = space_of_model(seasons, forms[i], parameters[i], gap + steps)
        for t in range(gap + steps):
            put(space.z, t, every(np.nan))
        for first in range(0, count, WIDTH):
            lanes = min(WIDTH, count - first)
            for t in range(gap + steps):
                shocks = extra[i, t] if t < gap else innovations[i, t - gap]
                for lane in range(lanes):
                    space.shocks[t * WIDTH + lane] = shocks[first + lane]
            spread_states(space, states[i])
            sweep(space, 0, gap + steps)
            for step in range(steps):
                for lane in range(lanes):
                    cell = (gap + step) * WIDTH + lane
                    paths[i, step, first + lane] = space.fitted[cell] + space.shocks[cell]
    return paths
