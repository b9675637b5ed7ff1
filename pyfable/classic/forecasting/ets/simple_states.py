"""Exponential smoothing from simple initial states, for series too short to estimate them."""

from collections.abc import Mapping

import numpy as np

from pyfable import classic
from pyfable.classic.boxcox import on_model_scale
from pyfable.classic.forecasting.ets.model import EtsModel, apply_parameters
from pyfable.classic.series import Ts
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, finite_number
from pyfable.models.ets.estimate import Filtered, run
from pyfable.models.ets.forms import HAS, NAMES, NEUTRAL, SMOOTHING
from pyfable.models.ets.layout import ALPHA, BETA, FITTED, SQUARES
from pyfable.models.ets.model import Ets
from pyfable.numerics.optim.smoothing import least_squares

Smoothing = Mapping[str, float | None]


def fit_simply(
    x: Ts, trend: str, season: str, given: Smoothing, lambda_: float | None, biasadj: bool
) -> EtsModel:
    """Take the states from the first observations, and find the parameters by least squares.

    `trend` and `season` are "N", "A" or "M". As in Holt's method, `beta` weighs the level's latest
    change, so that the state space model's is ``alpha * beta``.
    """
    z = on_model_scale(x, lambda_)
    period = x.period if season != "N" else 1
    if trend != "N" and given.get("phi") not in (None, 1):
        trend += "d"
    relative = season == "M" or (season == "N" and trend[0] == "M")
    number = NAMES.index(("M" if relative else "A", trend, season))
    if "M" in trend + season and np.nanmin(z.values) <= 0:
        raise bad_call("A multiplicative trend or season needs strictly positive data.")

    values = z.values[z.first_observed :]
    row = np.concatenate([NEUTRAL, _initial_states(z.like(values), trend[0], season, period)])
    free = np.zeros(row.size, bool)
    for k, name in enumerate(SMOOTHING):
        if HAS[number, k] and given.get(name) is None:
            alpha = row[ALPHA]
            row[k], free[k] = (0.2 / period, 0.1 * alpha, 0.05 * (1 - alpha))[k], True
        elif HAS[number, k]:
            row[k] = finite_number(name, given[name], 0, 1)

    def in_state_space(points: Floats) -> Floats:
        rows = np.tile(row, (len(points), 1))
        rows[:, free] = points
        rows[:, BETA] *= rows[:, ALPHA]
        return rows

    def filtered(points: Floats, history_rows: int = 0) -> Filtered:
        spans = np.tile([0, values.size], (len(points), 1))
        additive = np.full(len(points), NAMES.index(("A", trend, season)))
        return run(values, spans, additive, in_state_space(points), history_rows=history_rows)

    def squared_errors(points: Floats) -> Floats:
        return filtered(points).sums[:, SQUARES]

    def searched_from(start: Floats) -> Floats:
        magnitude = np.nanmax(np.abs(values), keepdims=True)
        size = np.array([values.size])
        return least_squares(
            lambda points, _: squared_errors(points[0])[None], start[None], magnitude, size
        )[0]

    if free.any():
        found = [searched_from(row[free])]
        if season == "M" and filtered(found[0][None], FITTED + 1).history.min() <= 0:
            # The level crossed zero, where the search is lost. Faster smoothing keeps it positive.
            starts = np.outer([0.3, 0.6, 0.9], np.ones(free.sum()))
            found += [searched_from(start) for start in starts]
        row[free] = found[squared_errors(np.array(found)).argmin()]
    parameters = in_state_space(row[None, free])[0]
    engine = apply_parameters(z.panel(), Ets(), (False,) * len(SMOOTHING), number, parameters)
    return EtsModel.of(engine, x, period, lambda_, biasadj, holt_beta=float(row[BETA]))


def _initial_states(y: Ts, trend: str, season: str, period: int) -> Floats:
    """The first cycle's mean and pattern, and the change from it to the second."""
    needed = period * (1 + (trend != "N"))
    if len(y) < needed:
        raise bad_call(
            f"Simple initial states for this model need {needed} observations, not {len(y)}."
        )
    if np.isnan(y.values[:needed]).any():
        y = classic.na_interp(y)
    first, second = y.values[:period], y.values[period:needed]
    level, slope = first.mean(), 0.0
    if trend == "A":
        slope = (second.mean() - level) / period
    elif trend == "M":
        slope = (second.mean() / level) ** (1 / period)
    return np.concatenate([[level, slope], first / level if season == "M" else first - level])
