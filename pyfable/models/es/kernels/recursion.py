"""Filtering many series through different ETS models at once, forwards and backwards."""

from typing import NamedTuple

from pyfable.models.es.kernels.workspace import (
    LENGTH,
    WIDTH,
    Workspace,
    effect_at,
    history_row,
    is_observed,
    longest_of,
    row,
)
from pyfable.models.es.layout import (
    DATA,
    DIRECT,
    PAIRED_ODDS,
    RELATIVE_ERRORS,
    Extras,
    Method,
    gamma_at,
    longest_period,
    states_at,
)
from pyfable.models.ets.kernels.equations import Products, correct, predict
from pyfable.models.ets.layout import (
    ADDITIVE,
    ALPHA,
    BETA,
    ERROR,
    FITTED,
    GAMMA,
    LEVEL,
    LEVELS,
    MULTIPLICATIVE,
    NONE,
    PHI,
    SEASON,
    SEASONALS,
    SEASONS,
    SLOPE,
    SLOPES,
    TREND,
)
from pyfable.numerics.jit import hot, inlined
from pyfable.numerics.lanes import Lanes, Mask, bits, exp, log, select, store, swap_lanes

# Keeps the target of a direct probability off 0 and 1.
_MARGIN = 1e-10


class Equations(NamedTuple):
    """The models in the lanes. Each flag says whether any lane needs some costly step."""

    smoothing: tuple[Lanes, Lanes, Lanes]
    phi: Lanes
    products: Products
    relative: Mask
    # R scales the updates of MNA by each state's share of the fitted value.
    slips_mna: Mask
    # R drops the sign of an additive season under a multiplicative trend.
    slips_sign: Mask
    # R adds the regressors' effect, a logarithm, to the fitted value in the updates of MAA.
    slips_maa: Mask
    any_proportional: bool
    any_slips: bool


class Step(NamedTuple):
    """What the updates of all the states need, at one time."""

    level: Lanes
    growth: Lanes
    base: Lanes
    season: Lanes  # all the seasons together
    fitted: Lanes
    error: Lanes
    relative_error: Lanes


@inlined
def equations(space: Workspace, method: Method) -> Equations:
    jobs, points = space.jobs, space.points
    exponential = row(jobs, TREND) == MULTIPLICATIVE
    proportional = row(jobs, SEASON) == MULTIPLICATIVE
    relative = row(jobs, ERROR) == MULTIPLICATIVE
    # No lane's season is -1.
    mna = row(jobs, SEASON) == (ADDITIVE if method.mna_updates else -1)
    maa = row(jobs, SEASON) == (ADDITIVE if method.maa_regressors else -1)
    unsigned = row(jobs, SEASON) == (ADDITIVE if method.seasonal_sign else -1)
    mna = mna & relative & (row(jobs, TREND) == NONE)
    maa = maa & relative & (row(jobs, TREND) == ADDITIVE)
    return Equations(
        (row(points, ALPHA), row(points, BETA), row(points, GAMMA)),
        row(points, PHI),
        (exponential, proportional, bits(exponential) != 0),
        relative,
        mna,
        unsigned & exponential,
        maa,
        bits(proportional) != 0,
        bits(mna | (unsigned & exponential)) != 0,
    )


@hot
def sweep(space: Workspace, method: Method, extras: Extras | None) -> int:
    """Filter every lane from its point. Return the lanes whose states left their domain, as bits.

    Backcasting first runs to the end, and with the slope reversed back past the start, to find
    where the states begin. Seasons keep their slots throughout.
    """
    points, history, period = space.points, space.history, method.periods[0]
    model, head = equations(space, method), longest_period(method)
    exponential, proportional, any_exponential = model.products
    length, longest = row(space.jobs, LENGTH), longest_of(space)
    lead = select(row(space.jobs, SEASON) == NONE, 1.0, 1 if method.continues else head)
    level, slope = row(points, LEVEL), row(points, SLOPE)
    negative = length < 0.0

    for leg in range(0 if method.backcast else 2, 3):
        backward, records = leg == 1, leg == 2 and len(history) > 0
        if backward:
            slope = select(exponential, 1.0 / slope, -slope)
        else:
            store(space.starts, LEVEL * WIDTH, level)
            store(space.starts, SLOPE * WIDTH, slope)
            for j in range(SEASONS, states_at(method, method.seasons)):
                store(space.starts, j * WIDTH, row(points, j))
            for t in range(head):
                if records:
                    _record(space, method, extras, t - head, (level, level, slope))
                level, slope = _coast(model, level, slope, lead > t + 1)

        t, stride = (longest - 1, -1) if backward else (0, 1)
        slot = t % period
        for _ in range(longest):
            own, live = row(points, SEASONS + slot), length > t
            season, alpha = own, model.smoothing[0]
            if extras is not None and method.seasons > 1:
                season, alpha = _join_seasons(space, method, model, t)
            if model.any_proportional:
                negative = negative | (live & proportional & (season < 0.0))
            if any_exponential:
                negative = negative | (live & exponential & (level < 0.0))
            shown, step = _step(space, method, extras, model, t, (level, slope, season))
            gamma = model.smoothing[2]
            if extras is not None and method.seasons > 1:
                gamma = _gamma_among_several(model, step, own, gamma)
                _update_later_seasons(space, method, model, step, t, live)
            moved = _update(model, step, own, alpha, gamma)
            level, slope = select(live, moved[0], level), select(live, moved[1], slope)
            store(points, (SEASONS + slot) * WIDTH, select(live, moved[2], own))
            store(space.fitted, t * WIDTH, shown)
            if records:
                _record(space, method, extras, t, (shown, level, slope))
            t, slot = t + stride, slot + stride
            slot = 0 if slot == period else period - 1 if slot < 0 else slot

        if backward:
            for t in range(head):
                level, slope = _coast(model, level, slope, lead > t)
            for j in range(SEASONS, states_at(method, method.seasons)):
                season = row(points, j)
                store(points, j * WIDTH, select(model.slips_sign, abs(season), season))
            slope = select(exponential, 1.0 / slope, -slope)

    store(points, LEVEL * WIDTH, level)
    store(points, SLOPE * WIDTH, slope)
    return bits(negative | (exponential & ~(slope >= 0.0)))


@inlined
def _slot_at(method: Method, season: int, t: int) -> int:
    return states_at(method, season) + t % method.periods[season]


@inlined
def _join_seasons(
    space: Workspace, method: Method, model: Equations, t: int
) -> tuple[Lanes, Lanes]:
    """The sum or the product of the seasons, and the alpha that goes with it.

    With an additive error and no additive trend, smooth divides the level's update by the sum of
    multiplicative seasons, not by their product.
    """
    total = product = row(space.points, _slot_at(method, 0, t))
    for later in range(1, method.seasons):
        season = row(space.points, _slot_at(method, later, t))
        total, product = total + season, product * season
    proportional, alpha = model.products[1], model.smoothing[0]
    by_sum = proportional & ~model.relative & (row(space.jobs, TREND) != ADDITIVE)
    if bits(by_sum):
        alpha = select(by_sum, alpha * product / total, alpha)
    return select(proportional, product, total), alpha


@inlined
def _step(
    space: Workspace,
    method: Method,
    extras: Extras | None,
    model: Equations,
    t: int,
    states: tuple[Lanes, Lanes, Lanes],
) -> tuple[Lanes, Step]:
    """The fitted value, or probability, and the errors. A missing value has no error."""
    level, slope, season = states
    growth, base, fitted = predict(level, slope, season, model.phi, model.products)
    value = row(space.y, t)
    shown, error = fitted, value - fitted
    if extras is not None and method.link >= DIRECT:
        shown, error = _occurrence_error(method.link, model.relative, value, fitted)
    elif extras is not None and method.link != DATA:
        whole = fitted + effect_at(space, method, t)
        error = value * whole if method.link == RELATIVE_ERRORS else value
        error = select(model.relative, value * fitted, error)
    error = relative_error = select(is_observed(value), error, 0.0)
    if model.any_proportional:
        relative_error = error / fitted
    if extras is not None and method.maa_regressors:
        error = select(model.slips_maa, error * (1.0 + effect_at(space, method, t) / fitted), error)
    return shown, Step(level, growth, base, season, fitted, error, relative_error)


@inlined
def _occurrence_error(
    link: int, relative: Mask, value: Lanes, fitted: Lanes
) -> tuple[Lanes, Lanes]:
    """The probability of a one, and the error that stands in for the unseen one.

    Under odds, the miss is mapped to u = (1 + value - p) / 2, and the error to u's own odds
    (Svetunkov and Boylan, 2023). With an additive error, the states are log odds.
    """
    if link == DIRECT:
        chance = select(fitted < 0.0, 0.0, select(fitted > 1.0, 1.0, fitted))
        target = value * (1 - 2 * _MARGIN) + _MARGIN
        return chance, select(relative, (target - chance) / chance * fitted, value - chance)
    any_additive = bits(~relative) != 0
    odds = select(relative, fitted, exp(fitted)) if any_additive else fitted
    chance = odds / (odds + swap_lanes(odds, 1) if link == PAIRED_ODDS else odds + 1.0)
    miss = (1.0 + value - chance) / 2
    ratio = miss / (1.0 - miss)
    error = (ratio - 1.0) * fitted
    return chance, select(relative, error, log(ratio)) if any_additive else error


@inlined
def _gamma_among_several(model: Equations, step: Step, own: Lanes, gamma: Lanes) -> Lanes:
    """Under an additive error, each multiplicative season moves by gamma * error / base."""
    divides = model.products[1] & ~model.relative
    return select(divides, gamma * step.season / own, gamma) if bits(divides) else gamma


@inlined
def _update_later_seasons(
    space: Workspace, method: Method, model: Equations, step: Step, t: int, live: Mask
) -> None:
    for season in range(1, method.seasons):
        at = _slot_at(method, season, t)
        own, gamma = row(space.points, at), row(space.points, gamma_at(method, season))
        gamma = _gamma_among_several(model, step, own, gamma)
        moved = _update(model, step, own, model.smoothing[0], gamma)
        store(space.points, at * WIDTH, select(live, moved[2], own))


@inlined
def _update(
    model: Equations, step: Step, own: Lanes, alpha: Lanes, gamma: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """The new level and slope, and the new state of one season."""
    if model.any_slips:
        alpha = select(model.slips_mna, alpha * (1.0 - step.season / step.fitted), alpha)
        gamma = select(model.slips_mna, gamma * (own / step.fitted), gamma)
        own = select(model.slips_sign, abs(own), own)
    states = (step.level, own, step.growth, step.base)
    smoothing = (alpha, model.smoothing[1], gamma)
    return correct(states, step.error, step.relative_error, smoothing, model.products)


@inlined
def _coast(model: Equations, level: Lanes, slope: Lanes, moves: Mask) -> tuple[Lanes, Lanes]:
    """Level and slope after an error-free step."""
    growth, base, _ = predict(level, slope, level, model.phi, model.products)
    return select(moves, base, level), select(moves, growth, slope)


@inlined
def _record(
    space: Workspace,
    method: Method,
    extras: Extras | None,
    t: int,
    states: tuple[Lanes, Lanes, Lanes],
) -> None:
    fitted, level, slope = states
    first = history_row(method, longest_period(method) + t, 0)
    store(space.history, (first + FITTED) * WIDTH, fitted)
    store(space.history, (first + LEVELS) * WIDTH, level)
    store(space.history, (first + SLOPES) * WIDTH, slope)
    for season in range(1 if extras is None else method.seasons):
        state = row(space.points, _slot_at(method, season, t))
        store(space.history, (first + SEASONALS + season) * WIDTH, state)
