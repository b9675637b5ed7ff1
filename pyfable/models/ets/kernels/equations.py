"""The equations of all thirty ETS models (Hyndman et al. 2008, chapter 2), in one form.

No trend is a slope of zero with beta = 0, no damping is phi = 1, and no season is an additive
one of zero with gamma = 0. Both error types share the update. The functions take numbers or
lanes alike.
"""

from typing import Any

import numpy as np

from pyfable.models.ets.layout import MULTIPLICATIVE, SEASON, TREND
from pyfable.numerics.jit import inlined
from pyfable.numerics.lanes import Lanes, Mask, fma, power, select

# (multiplicative trend, multiplicative season, whether any lane has a multiplicative trend)
Products = tuple[Mask, Mask, bool]


@inlined
def products_of(form: Any) -> Products:
    """For one model on its own."""
    exponential = form[TREND] == MULTIPLICATIVE
    return exponential, form[SEASON] == MULTIPLICATIVE, exponential


@inlined
def predict(
    level: Lanes, slope: Lanes, season: Lanes, damping: Lanes, products: Products
) -> tuple[Lanes, Lanes, Lanes]:
    """The damped slope, the level that it leads to, and the prediction.

    `damping` is phi for one step ahead, and phi + ... + phi**h for h steps.
    """
    exponential, proportional, any_exponential = products
    growth = damping * slope
    base = level + growth
    if any_exponential:
        damped = select(damping == 1.0, slope, power(slope, damping))
        growth = select(exponential, select(slope < 0.0, np.nan, damped), growth)
        base = select(exponential, level * growth, base)
    # Adding minus zero changes no number, so the compiler can drop it.
    factor, term = select(proportional, season, 1.0), select(proportional, -0.0, season)
    return growth, base, fma(base, factor, term)


@inlined
def correct(
    states: tuple[Lanes, Lanes, Lanes, Lanes],
    error: Lanes,
    relative_error: Lanes,
    smoothing: tuple[Lanes, Lanes, Lanes],
    products: Products,
) -> tuple[Lanes, Lanes, Lanes]:
    """The new level, slope and season, from the old level and season and `predict`'s first two.

    Under a multiplicative season, error / season is relative_error * base and error / base is
    relative_error * season, so one division serves the whole step.
    """
    level, season, growth, base = states
    alpha, beta, gamma = smoothing
    exponential, proportional, any_exponential = products
    shock, unit = select(proportional, relative_error, error), select(proportional, base, 1.0)
    slope_unit = select(exponential, unit / level, unit) if any_exponential else unit
    return (
        fma(alpha * unit, shock, base),
        fma(beta * slope_unit, shock, growth),
        fma(gamma * select(proportional, season, 1.0), shock, season),
    )


@inlined
def first_damping_power(phi: Lanes, repeats_phi: bool) -> Lanes:
    """What phi is multiplied by for the second step of the multi-step errors.

    fable sums phi + phi + phi**2 + ..., where the model has phi + phi**2 + phi**3 + ...
    """
    return select(repeats_phi, 1.0, phi)
