"""The model's equations, run over time in eight lanes at once.

With z the transformed series, d its error and e the innovation:

    z[t]     = level + phi * slope + sum(seasons) + d[t]
    d[t]     = sum(ar[j] * d[t-j]) + sum(ma[j] * e[t-j]) + e[t]
    level   <- level + phi * slope + alpha * d[t]
    slope   <- phi * slope + beta * d[t]
    harmonic <- rotation * harmonic + (gamma1, gamma2) * d[t]      in TBATS
    index    <- index + gamma * d[t]                               in BATS

Lanes may hold different models. What a lane's model lacks is zero, which changes no sum.
"""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.tbats.layout import (
    ALPHA,
    AR,
    AR_ORDER,
    BETA,
    GAMMAS,
    HARMONICS,
    LEVEL,
    MA,
    MA_ORDER,
    PHI,
    SEASONS,
    SLOPE,
    Seasons,
)
from pyfable.numerics.jit import hot, inlined, routine
from pyfable.numerics.lanes import Lanes, broadcast, fma, load, select, store

WIDTH = 8
at = np.uint64


class Space(NamedTuple):
    """Blocks with a column for each lane, and room for the states of one form."""

    seasons: Seasons
    room: Ints
    # The part of that room which any lane now uses.
    reach: Ints
    # The first state of each season, of the AR lags and of the MA lags; then the number of states.
    starts: Ints
    # For each harmonic, the cosine of its step in its own row and the sine in its conjugate's.
    rotations: Floats
    parameters: Floats
    states: Floats
    gains: Floats  # of the seasonal states
    # A row for each time. Where `z` is NaN, the innovation is taken from `shocks`.
    z: Floats
    shocks: Floats
    fitted: Floats


@inlined
def get(block: Floats, row: int) -> Lanes:
    return load(block, row * WIDTH, WIDTH)


@inlined
def put(block: Floats, row: int, lanes: Lanes) -> None:
    store(block, row * WIDTH, lanes)


@inlined
def every(number: float) -> Lanes:
    return broadcast(number, WIDTH)


@routine
def new_block(rows: int) -> Floats:
    """Zeros that start on a cache line, so that no row straddles two."""
    spare = np.zeros((rows + 1) * WIDTH)
    start = -np.int64(spare.ctypes.data // 8) % WIDTH
    return spare[start : start + rows * WIDTH]


@inlined
def season_size(seasons: Seasons, form: Ints, i: int) -> int:
    return form[HARMONICS + i] * (int(seasons.periods[i]) if seasons.indexed else 2)


@inlined
def rotation(period: float, harmonic: int) -> tuple[float, float]:
    if 2 * harmonic == period:  # an alternating season has no conjugate
        return -1.0, 0.0
    angle = 2 * np.pi / period * harmonic
    return np.cos(angle), np.sin(angle)


@routine
def new_space(seasons: Seasons, room: Ints, length: int) -> Space:
    count = seasons.periods.size
    starts = np.empty(count + 3, np.int64)
    starts[0] = SEASONS
    for i in range(count):
        starts[i + 1] = starts[i] + season_size(seasons, room, i)
    starts[count + 1] = starts[count] + room[AR_ORDER]
    size = starts[count + 2] = starts[count + 1] + room[MA_ORDER]
    rotations = np.zeros(size)
    for i in range(0 if seasons.indexed else count):
        k = room[HARMONICS + i]
        for j in range(k):
            row = starts[i] + j
            rotations[row], rotations[row + k] = rotation(seasons.periods[i], j + 1)
    parameters, states, gains = new_block(GAMMAS), new_block(size), new_block(size)
    z, shocks, fitted = new_block(length), new_block(length), new_block(length)
    return Space(
        seasons, room, room.copy(), starts, rotations, parameters, states, gains, z, shocks, fitted
    )


@hot
def place_parameters(space: Space, lane: int, form: Ints, parameters: Floats) -> None:
    for row in range(GAMMAS):
        space.parameters[at(row * WIDTH + lane)] = parameters[row]
    count = space.seasons.periods.size
    for i in range(count):
        conjugates = 0 if space.seasons.indexed else space.room[HARMONICS + i] * WIDTH
        for j in range(form[HARMONICS + i]):
            cell = (space.starts[i] + j) * WIDTH + lane
            space.gains[at(cell + conjugates)] = parameters[GAMMAS + count + i]
            space.gains[at(cell)] = parameters[GAMMAS + i]


@routine
def space_of_model(seasons: Seasons, form: Ints, parameters: Floats, length: int) -> Space:
    """A space that just fits one model, and has it in every lane."""
    space = new_space(seasons, form, length)
    for lane in range(WIDTH):
        place_parameters(space, lane, form, parameters)
    return space


@hot
def spread_states(space: Space, states: Floats) -> None:
    for row in range(space.starts[-1]):
        put(space.states, row, every(states[row]))


@hot
def spread_series(space: Space, y: Floats, power: float) -> None:
    """Give every lane a series, on its Box-Cox scale unless the power is NaN."""
    for t in range(y.size):
        z = y[t]
        if not np.isnan(power):
            z = np.expm1(power * np.log(z)) / power if power else np.log(z)
        put(space.z, t, every(z))


@inlined
def index_row(space: Space, i: int, t: int) -> int:
    """BATS's indices stay where they are, and this one belongs to time `t`."""
    return space.starts[i + 1] - 1 - t % int(space.seasons.periods[i])


@inlined
def _older_lags(space: Space, first_row: int, count: int, coefficients: int, total: Lanes) -> Lanes:
    """Move the lags one place back, and add the effect of all but the newest to `total`."""
    for j in range(count - 1, 0, -1):
        lag = get(space.states, first_row + j - 1)
        put(space.states, first_row + j, lag)
        total = fma(get(space.parameters, coefficients + j), lag, total)
    return total


@hot
def sweep(space: Space, first: int, stop: int) -> Lanes:
    """Move the states on over these times. Return the sum of the squared innovations."""
    seasons, room, reach, starts, rotations, parameters, states, gains, z, shocks, fitted = space
    count = seasons.periods.size
    rotating, indexed = (0, count) if seasons.indexed else (count, 0)
    p = reach[AR_ORDER]
    q = reach[MA_ORDER]
    ar_row = starts[count]
    ma_row = starts[count + 1]
    alpha, phi, beta = get(parameters, ALPHA), get(parameters, PHI), get(parameters, BETA)
    level, slope = get(states, LEVEL), get(states, SLOPE)
    season = total_gain = expected = squares = every(0.0)
    for i in range(rotating):
        for row in range(starts[i], starts[i] + reach[HARMONICS + i]):
            season += get(states, row)
            total_gain += get(gains, row)
    for j in range(p):
        expected = fma(get(parameters, AR + j), get(states, ar_row + j), expected)
    for j in range(q):
        expected = fma(get(parameters, MA + j), get(states, ma_row + j), expected)

    for t in range(first, stop):
        for i in range(indexed):
            if reach[HARMONICS + i]:
                season += get(states, index_row(space, i, t))
        trend, value, shock = fma(phi, slope, level), get(z, t), get(shocks, t)
        seen, error = value == value, value - season - trend
        innovation = select(seen, error - expected, shock)
        error = select(seen, error, expected + shock)
        put(fitted, t, trend + season + expected)
        squares = fma(innovation, innovation, squares)
        level, slope = fma(alpha, error, trend), fma(beta, error, phi * slope)

        # Summing the harmonics before they take in the error keeps that off the critical path.
        season = every(0.0)
        for i in range(rotating):
            conjugates = room[HARMONICS + i]
            for row in range(starts[i], starts[i] + reach[HARMONICS + i]):
                other = row + conjugates
                cosine, sine = rotations[at(row)], rotations[at(other)]
                own, conjugate = get(states, row), get(states, other)
                turned = fma(cosine, own, sine * conjugate)
                conjugate = fma(cosine, conjugate, -sine * own)
                put(states, row, fma(get(gains, row), error, turned))
                put(states, other, fma(get(gains, other), error, conjugate))
                season += turned
        season = fma(total_gain, error, season)
        for i in range(indexed):
            if reach[HARMONICS + i]:
                row = index_row(space, i, t)
                put(states, row, fma(get(gains, starts[i]), error, get(states, row)))

        expected = _older_lags(space, ar_row, p, AR, every(0.0))
        expected = _older_lags(space, ma_row, q, MA, expected)
        if p:
            put(states, ar_row, error)
            expected = fma(get(parameters, AR), error, expected)
        if q:
            put(states, ma_row, innovation)
            expected = fma(get(parameters, MA), innovation, expected)

    put(states, LEVEL, level)
    put(states, SLOPE, slope)
    return squares
