"""Going on from where R stops to the optimum, by Newton's method from several starts.

One job has all the lanes: they hold the points of its finite differences, then of its line search.
The search runs in coordinates that do not depend on the units and whose limits form a box: beta and
gamma are shares of the room that alpha leaves them, and states are in units of a typical change.
"""

from typing import Any

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.models.ets.kernels.admissible import admissible
from pyfable.models.ets.kernels.blocks import WIDTH, Rules, clear_lane, load_series, new_blocks
from pyfable.models.ets.kernels.sweep import extent_of, is_unusual, score
from pyfable.models.ets.layout import (
    ALPHA,
    BETA,
    GAMMA,
    LEVEL,
    MULTIPLICATIVE,
    NONE,
    PHI,
    SEASON,
    SEASONS,
    SLOPE,
    TREND,
)
from pyfable.numerics.jit import hot, inlined, kernel

# Shares of the room for alpha, beta, gamma and phi. The optima often lie in different corners.
STARTS = np.array(
    [
        [0.0, 0.0, 0.0, 1.0],
        [0.0, 0.0, 0.3, 0.0],
        [0.03, 1.0, 0.0, 0.5],
        [0.2, 0.1, 0.05, 1.0],
        [0.3, 1.0, 0.7, 0.0],
        [0.5, 0.0, 0.0, 0.8],
        [0.7, 0.4, 1.0, 0.5],
        [1.0, 0.0, 0.0, 0.0],
        [1.0, 0.15, 0.0, 1.0],
    ]
)
# The multiples of Newton's step that the line search tries.
REACHES = np.append(1.5 ** np.arange(6, -8, -1), 0.04 * 0.4 ** np.arange(1, 19))
STEP = 2e-5  # of the finite differences
MAX_ITERATIONS = 60
RELATIVE_GAIN = 1e-11  # a smaller improvement ends a search
# The rows of `space`: each parameter's limits, and its size at a coordinate of one.
LOW, HIGH, UNIT = range(3)


def converge(
    values: Floats,
    spans: Ints,
    forms: Ints,
    free: Bools,
    first_guess: Floats,
    parameters: Floats,
    criteria: Floats,
    rules: Rules,
) -> None:
    """Improve `parameters` and `criteria`, as `search` left them, in place."""
    size = parameters.shape[1]
    _converge(
        (values, spans, forms, free, first_guess, parameters, criteria),
        new_blocks(spans, size - SEASONS, rules),
        (np.empty((WIDTH, size)), *np.empty((3, size)), *np.empty((2, size, size))),
        (np.empty((3, size)), np.empty(size, np.int64), np.empty(size, np.int64)),
        np.empty(size),
        rules,
        is_unusual(forms, rules),
    )


@kernel
def _converge(
    jobs: Any, blocks: Any, scratch: Any, layout: Any, x: Floats, rules: Rules, unusual: bool | None
) -> None:
    values, spans, forms, free, first_guess, parameters, criteria = jobs
    block, traits, y = blocks[:3]
    space, estimated, moving = layout
    for job in range(criteria.size):
        if np.isnan(criteria[job]):
            continue
        series = values[spans[job, 0] : spans[job, 1]]
        for i in range(WIDTH):
            load_series(series, forms[job], i, traits, y, rules)
        count = _lay_out(series, forms[job], free[job], rules, space, estimated)
        smoothers = free[job, ALPHA] + free[job, BETA] + free[job, GAMMA] + free[job, PHI]
        extent = extent_of(traits, parameters.shape[1] - SEASONS)
        problem = (blocks, forms[job], free[job], space, extent, rules, unusual)
        for start in range(len(STARTS) + 1):
            # The last start is the best point so far, which may be R's.
            _coordinates(problem, first_guess[job] if start < len(STARTS) else parameters[job], x)
            for k in range(LEVEL):
                if start < len(STARTS) and free[job, k]:
                    shared = k in (BETA, GAMMA)
                    low, high = (0.0, 1.0) if shared else (rules.lower[k], rules.upper[k])
                    x[k] = low + STARTS[start, k] * (high - low)
            # Fitting the states first keeps poor ones from driving the search out of its corner.
            _newton(problem, x, estimated[smoothers:count], moving, scratch)
            value = _newton(problem, x, estimated[:count], moving, scratch)
            if value < criteria[job]:
                criteria[job] = value
                _expand(problem, x, parameters[job], 0, 1)
        for i in range(WIDTH):
            clear_lane(i, block, traits, y)


@hot
def _lay_out(
    series: Floats, form: Ints, free: Bools, rules: Any, space: Floats, estimated: Ints
) -> int:
    """Fill in `space`, list the estimated parameters, and return how many there are."""
    changes, sizes, last = 0.0, 0.0, series[0]
    for value in series:
        if not np.isnan(value):
            changes = changes + abs(value - last)
            sizes = sizes + abs(value)
            last = value
    change = (changes if changes > 0 else max(sizes, 1.0)) / series.size
    count = 0
    for k in range(space.shape[1]):
        is_ratio = k >= SLOPE and form[TREND if k == SLOPE else SEASON] == MULTIPLICATIVE
        size = change * series.size / sizes if is_ratio else change
        # Larger units than the data's own keep the differences clear of rounding.
        space[UNIT, k] = 1.0 if k < LEVEL else size * (3 if k == SLOPE else 30)
        space[LOW, k], space[HIGH, k] = -np.inf, np.inf
        if k < LEVEL and rules.usual:
            shared = k in (BETA, GAMMA)
            space[LOW, k], space[HIGH, k] = (
                (0.0, 1.0) if shared else (rules.lower[k], rules.upper[k])
            )
        elif k in (BETA, GAMMA) and (k == GAMMA or not free[PHI]):
            space[LOW, k] = 0.0
        if free[k] if k < SEASONS else (k > SEASONS and form[SEASON] != NONE):
            estimated[count], count = k, count + 1
    return count


@inlined
def _room(k: int, alpha: float, rules: Any) -> tuple[float, float]:
    """The least value of beta or gamma, and how much larger it may be."""
    if not rules.usual:
        return 0.0, 1.0
    top = min(rules.upper[k], alpha if k == BETA else 1 - alpha)
    return rules.lower[k], top - rules.lower[k]


@hot
def _coordinates(problem: Any, parameters: Floats, x: Floats) -> None:
    _, _, free, space, _, rules, _ = problem
    for k in range(x.size):
        x[k] = parameters[k] / space[UNIT, k]
        if k in (BETA, GAMMA) and free[k]:
            least, room = _room(k, parameters[ALPHA], rules)
            x[k] = min((parameters[k] - least) / room, space[HIGH, k]) if room > 0 else 0.0


@inlined
def _expand(problem: Any, x: Floats, out: Floats, first: int, step: int) -> bool:
    """Write out a point's parameters. False if a seasonal factor is negative."""
    _, form, free, space, _, rules, _ = problem
    proportional = form[SEASON] == MULTIPLICATIVE
    balance, lowest = float(x.size - SEASONS) * proportional, 0.0
    for k in range(x.size):
        value = x[k] * space[UNIT, k]
        if k in (BETA, GAMMA) and free[k]:
            least, room = _room(k, x[ALPHA], rules)
            value = least + x[k] * room
        elif k > SEASONS:
            balance, lowest = balance - value, min(lowest, value)
        out[first + k * step] = value
    out[first + SEASONS * step] = balance
    return not proportional or min(lowest, balance) >= 0


@hot
def _evaluate(problem: Any, points: Floats, count: int, constrained: bool) -> None:
    """Score the first points. Differences may step over the limits; a line search may not."""
    blocks, _, _, _, extent, rules, unusual = problem
    block, traits, _, scores = blocks
    period, allowed = points.shape[1] - SEASONS, 0
    for i in range(WIDTH):
        allowed |= _expand(problem, points[min(i, count - 1)], block, i, WIDTH) << i
    if constrained and rules.admissible:
        allowed &= admissible(block, traits, period)
    score(blocks, extent, rules, unusual)
    for i in range(count):
        if (constrained and not allowed >> i & 1) or np.isnan(scores[i]):
            scores[i] = np.inf


@inlined
def _copy(source: Floats, target: Floats) -> None:
    for k in range(source.size):
        target[k] = source[k]


@inlined
def _move(x: Floats, reach: float, direction: Floats, moving: Ints, space: Floats) -> None:
    for k in moving:
        x[k] = min(max(x[k] + reach * direction[k], space[LOW, k]), space[HIGH, k])


@hot
def _newton(problem: Any, x: Floats, estimated: Ints, moving: Ints, scratch: Any) -> float:
    """Move `x` to a local minimum within the box, and return its value."""
    points, up, down, direction, hessian, factor = scratch
    # By way of NumPy scalars, or numba would compile _evaluate again for each literal.
    scores, space, yes = problem[0][-1], problem[3], bool(np.bool_(True))
    _copy(x, points[0])
    _evaluate(problem, points, int(np.int64(1)), yes)
    value = scores[0]
    for _ in range(MAX_ITERATIONS if value < np.inf else 0):
        _differences(problem, x, estimated, points, up, down)
        count = 0
        for k in estimated:
            rises = up[k] > down[k]
            held = x[k] <= space[LOW, k] if rises else x[k] >= space[HIGH, k]
            if not held and up[k] != down[k] and up[k] + down[k] < np.inf:
                moving[count], count = k, count + 1
        _second_differences(problem, x, value, moving[:count], points, up, down, hessian)
        # A coordinate that the step would push past its limit is held, and the rest solved again.
        before = -1
        while count != before:
            _solve(hessian, up, down, moving[:count], factor, direction)
            before, count = count, 0
            for k in moving[:before]:
                if x[k] > space[LOW, k] if direction[k] < 0 else x[k] < space[HIGH, k]:
                    moving[count], count = k, count + 1

        before_step, reach = value, 0.0
        for first in range(0, REACHES.size, WIDTH):
            for i in range(WIDTH):
                _copy(x, points[i])
                _move(points[i], REACHES[first + i], direction, moving[:count], space)
            _evaluate(problem, points, int(np.int64(WIDTH)), yes)
            for i in range(WIDTH):
                if scores[i] < value:
                    value, reach = scores[i], REACHES[first + i]
        gain = before_step - value
        if gain > 0:
            _move(x, reach, direction, moving[:count], space)
        if not gain > RELATIVE_GAIN * abs(value):
            break
    return value


@hot
def _differences(
    problem: Any, x: Floats, estimated: Ints, points: Floats, up: Floats, down: Floats
) -> None:
    """The criterion one step up and one step down each coordinate."""
    scores = problem[0][-1]
    for first in range(0, estimated.size, WIDTH // 2):
        batch = estimated[first : first + WIDTH // 2]
        for i in range(2 * batch.size):
            _copy(x, points[i])
            points[i, batch[i // 2]] += -STEP if i % 2 else STEP
        _evaluate(problem, points, 2 * batch.size, bool(np.bool_(False)))
        for i in range(batch.size):
            up[batch[i]], down[batch[i]] = scores[2 * i], scores[2 * i + 1]


@hot
def _second_differences(
    problem: Any,
    x: Floats,
    value: float,
    moving: Ints,
    points: Floats,
    up: Floats,
    down: Floats,
    hessian: Floats,
) -> None:
    """The Hessian's lower triangle, times the squared step."""
    scores, filled, row, column = problem[0][-1], int(np.int64(0)), 0, 0
    for i in range(moving.size):
        hessian[moving[i], moving[i]] = up[moving[i]] - 2 * value + down[moving[i]]
        for j in range(i):
            _copy(x, points[filled])
            points[filled, moving[i]] += STEP
            points[filled, moving[j]] += STEP
            filled += 1
            if filled == WIDTH or j == moving.size - 2:
                _evaluate(problem, points, filled, bool(np.bool_(False)))
                for both in scores[:filled]:
                    row, column = (row + 1, 0) if column == row else (row, column)
                    a, b = moving[row], moving[column]
                    hessian[a, b] = both - up[a] - up[b] + value if both < np.inf else 0.0
                    column += 1
                filled = 0


@hot
def _solve(
    hessian: Floats, up: Floats, down: Floats, moving: Ints, factor: Floats, direction: Floats
) -> None:
    """Newton's step by Cholesky, with the diagonal raised until the matrix is positive definite."""
    count, damping, i = moving.size, 0.0, 0
    while i < count:
        for j in range(i + 1):
            rest = hessian[moving[i], moving[j]]
            if j == i:
                rest += damping * (abs(rest) + abs(up[moving[i]] - down[moving[i]]) * STEP)
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            factor[i, j] = np.sqrt(rest) if j == i else rest / factor[j, j]
        if factor[i, i] > 0 or damping > 1e12:
            i += 1
        else:
            i, damping = 0, max(4 * damping, 1e-4)
    for i in range(count):
        rest = (down[moving[i]] - up[moving[i]]) * STEP / 2
        for k in range(i):
            rest -= factor[i, k] * direction[moving[k]]
        direction[moving[i]] = rest / factor[i, i]
    for i in range(count - 1, -1, -1):
        for k in range(i + 1, count):
            direction[moving[i]] -= factor[k, i] * direction[moving[k]]
        direction[moving[i]] /= factor[i, i]
