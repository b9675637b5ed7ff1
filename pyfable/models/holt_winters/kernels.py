"""The classical Holt-Winters recursion.

Unlike ETS, it updates a season against the new level rather than the predicted one.

    level[t]  = alpha * (y[t] / season[t-m]) + (1 - alpha) * (level[t-1] + trend[t-1])
    trend[t]  = beta * (level[t] - level[t-1]) + (1 - beta) * trend[t-1]
    season[t] = gamma * (y[t] / level[t]) + (1 - gamma) * season[t-m]

Additive seasons subtract where these divide.
"""

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.models.classical.moving_average import centred_average, seasonal_figure
from pyfable.numerics.jit import hot, inlined, kernel

# A series' states are a row of these, then its seasons in the order of their next use.
LEVEL, TREND, SEASONS = range(3)


@kernel
def start_states(
    values: Floats, spans: Ints, trended: bool, multiplicative: bool, out: Floats
) -> None:
    """Decompose each span; its seasonal figure and a line through its trend are the states."""
    for i in range(len(spans)):
        y = values[spans[i, 0] : spans[i, 1]]
        average = np.empty(y.size)
        centred_average(y, out.shape[1] - SEASONS, average)
        seasonal_figure(y, average, multiplicative, out[i, SEASONS:])
        # As in R, the line's time is 1 at the first average.
        skipped = (out.shape[1] - SEASONS) // 2
        count = time_sum = average_sum = 0.0
        for t in range(y.size):
            if not np.isnan(average[t]):
                count = count + 1
                time_sum = time_sum + t
                average_sum = average_sum + average[t]
        centre = time_sum / count
        mean = average_sum / count
        products = 0.0
        squares = 0.0
        for t in range(y.size):
            if not np.isnan(average[t]):
                products += (t - centre) * (average[t] - mean)
                squares += (t - centre) ** 2
        slope = products / squares
        out[i, LEVEL] = mean - slope * (centre - skipped + 1)
        out[i, TREND] = slope if trended else 0.0


@inlined
def _predict(level: float, trend: float, index: float, multiplicative: bool) -> float:
    return (level + trend) * index if multiplicative else level + trend + index


@inlined
def _update(
    y: float, level: float, trend: float, index: float, parameters: Floats, multiplicative: bool
) -> tuple[float, float, float]:
    """The next level, trend and seasonal index. A missing value corrects nothing."""
    if np.isnan(y):
        return level + trend, trend, index
    alpha, beta, gamma = parameters[0], parameters[1], parameters[2]
    adjusted = y / index if multiplicative else y - index
    new_level = alpha * adjusted + (1 - alpha) * (level + trend)
    if gamma != 0:
        seen = y / new_level if multiplicative else y - new_level
        index = gamma * seen + (1 - gamma) * index
    return new_level, beta * (new_level - level) + (1 - beta) * trend, index


@hot
def _filter(
    y: Floats, parameters: Floats, multiplicative: bool, states: Floats, history: Floats
) -> float:
    """The sum of squared errors. The states move on in place, their seasons as a ring.

    If `history` has rows, it gets each prediction with the level, trend and index that made it.
    """
    level, trend, slot, squares = states[LEVEL], states[TREND], SEASONS, 0.0
    for t in range(y.size):
        prediction = _predict(level, trend, states[slot], multiplicative)
        if len(history):
            history[0, t], history[1, t] = prediction, level
            history[2, t], history[3, t] = trend, states[slot]
        squares += 0.0 if np.isnan(y[t]) else (y[t] - prediction) ** 2
        level, trend, states[slot] = _update(
            y[t], level, trend, states[slot], parameters, multiplicative
        )
        slot = slot + 1 if slot + 1 < states.size else SEASONS
    states[LEVEL], states[TREND] = level, trend
    return squares


@kernel
def squared_errors(
    values: Floats,
    spans: Ints,
    points: Floats,
    initial: Floats,
    multiplicative: bool,
    wanted: Bools,
) -> Floats:
    """For each wanted series and each of its rows of (alpha, beta, gamma)."""
    squares = np.zeros(points.shape[:2])
    states = np.empty(initial.shape[1])
    no_history = np.empty((0, 0))
    for i in range(len(spans)):
        y = values[spans[i, 0] : spans[i, 1]]
        for j in range(points.shape[1] if wanted[i] else 0):
            for k in range(states.size):
                states[k] = initial[i, k]
            squares[i, j] = _filter(y, points[i, j], multiplicative, states, no_history)
    return squares


@kernel
def run(
    values: Floats,
    spans: Ints,
    parameters: Floats,
    initial: Floats,
    multiplicative: bool,
    history: Floats,
) -> Floats:
    """The final states. `history` has four rows laid out like the values, or none."""
    final, states = np.empty(initial.shape), np.empty(initial.shape[1])
    period = states.size - SEASONS
    for i in range(len(spans)):
        start, stop = spans[i, 0], spans[i, 1]
        for k in range(states.size):
            states[k] = initial[i, k]
        _filter(values[start:stop], parameters[i], multiplicative, states, history[:, start:stop])
        final[i, LEVEL], final[i, TREND] = states[LEVEL], states[TREND]
        for k in range(period):
            final[i, SEASONS + k] = states[SEASONS + (stop - start + k) % period]
    return final


@kernel
def simulate(
    parameters: Floats,
    final: Floats,
    skipped: Ints,
    multiplicative: bool,
    innovations: Floats,
    extra: Floats,
) -> Floats:
    """Paths from innovations. The `extra` ones cross the periods that were `skipped`."""
    paths, seasons = np.empty(innovations.shape), np.empty(final.shape[1] - SEASONS)
    for i in range(len(final)):
        for path in range(innovations.shape[2]):
            level, trend = final[i, LEVEL], final[i, TREND]
            for k in range(seasons.size):
                seasons[k] = final[i, SEASONS + k]
            for t in range(skipped[i] + innovations.shape[1]):
                step, slot = t - skipped[i], t % seasons.size
                y = _predict(level, trend, seasons[slot], multiplicative)
                y += extra[i, t, path] if step < 0 else innovations[i, step, path]
                level, trend, seasons[slot] = _update(
                    y, level, trend, seasons[slot], parameters[i], multiplicative
                )
                if step >= 0:
                    paths[i, step, path] = y
    return paths


@kernel
def variance_ratios(
    parameters: Floats, leaving: Floats, entering: Floats, skipped: Ints, steps: int, as_r: bool
) -> Floats:
    """Each step's variance over that of one error: the squared effects of the errors up to it.

    An error enters the level divided by its own season's factor, and leaves times the target's.
    R weighs the latest error like the others, where it should count whole.
    """
    ratios, period = np.empty((len(parameters), steps)), leaving.shape[1]
    for i in range(len(parameters)):
        alpha, beta, gamma = parameters[i, 0], parameters[i, 1], parameters[i, 2]
        for season in range(min(period, skipped[i] + steps)):
            total = 0.0
            for lag in range(skipped[i] + steps):
                effect = alpha * (1 + lag * beta) + (0.0 if lag % period else gamma * (1 - alpha))
                effect = effect if lag or as_r else 1.0
                total += (effect * leaving[i, season] / entering[i, (season - lag) % period]) ** 2
                if lag % period == season and lag >= skipped[i]:
                    ratios[i, lag - skipped[i]] = total
    return ratios
