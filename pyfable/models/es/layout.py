"""The codes that the kernels share.

Forms and points (parameters, then starting states) are laid out as for ETS, except that a seasonal
model's level and slope stand one period (the longest) before the first observation, not one step.
After the first season's states come any further seasons' states, their gammas, the regressors'
coefficients and the generalised normal's shape.
"""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.models.ets.layout import GAMMA, SEASONS
from pyfable.numerics.jit import compilable

LOSSES = ("likelihood", "MSE", "MAE", "HAM", "MSEh", "TMSE", "GTMSE", "MSCE", "GPL")
LIKELIHOOD, MSE, MAE, HAM, MSEH, TMSE, GTMSE, MSCE, GPL = range(9)

BOUNDS = ("usual", "admissible", "none")
USUAL, ADMISSIBLE, UNBOUNDED = range(3)

# The default is normal for an additive error, and gamma for a multiplicative one.
DISTRIBUTIONS = ("default", "dnorm", "dlaplace", "ds", "dgnorm", "dlnorm", "dinvgauss", "dgamma")
BY_ERROR_TYPE, NORMAL, LAPLACE, S_LAW, GENERALISED = range(5)
# These are for positive data, so their errors are always relative.
LOG_NORMAL, INVERSE_GAUSSIAN, GAMMA_LAW = range(5, 8)

# What the values are: data; errors to simulate from, of the model's own type or all relative; or
# ones and zeros, whose probability follows from the states in one of four ways. Under `PAIRED_ODDS`
# each job is two rows, which model the odds for and against.
DATA, ERRORS, RELATIVE_ERRORS, DIRECT, ODDS, INVERSE_ODDS, PAIRED_ODDS = range(7)

MOST_SEASONS = 4
# The cost of a point that is out of bounds or has no finite loss.
UNUSABLE = 1e300


class Method(NamedTuple):
    """What all the jobs of one call share."""

    periods: tuple[int, ...]  # in ascending order, then zeros up to `MOST_SEASONS`
    backcast: bool
    loss: int
    horizon: int
    bounds: int
    # R's slips, as departures.toml names them under "smooth".
    mna_updates: bool
    seasonal_sign: bool
    multistep_errors: bool
    maa_regressors: bool = False
    seasons: int = 1
    regressors: int = 0
    distribution: int = NORMAL
    link: int = DATA
    # Zeros are periods without demand, which say nothing about its size.
    intermittent: bool = False
    # The level and slope stand one step before the first value, as final states do.
    continues: bool = False


class Extras(NamedTuple):
    """What ADAM's models need besides the values, laid out like them. Either can be empty.

    Plain ES passes None, and numba then compiles none of what only ADAM needs. Such a method
    must leave the fields from `maa_regressors` on at their defaults.
    """

    x: Floats  # a column per regressor
    # Of intermittent demand with its zeros imputed: a row without seasons, and a row with.
    logs: Floats


EMPTY_EXTRAS = Extras(np.zeros((0, 0)), np.zeros((0, 0)))


@compilable
def longest_period(method: Method) -> int:
    return method.periods[method.seasons - 1]


@compilable
def states_at(method: Method, season: int) -> int:
    """Where a season's states start in a point. Past the last season, where they all end."""
    position = SEASONS
    for earlier in range(season):
        position += method.periods[earlier]
    return position


@compilable
def gamma_at(method: Method, season: int) -> int:
    return GAMMA if season == 0 else states_at(method, method.seasons) + season - 1


@compilable
def coefficients_at(method: Method) -> int:
    return states_at(method, method.seasons) + method.seasons - 1


@compilable
def width_of(method: Method) -> int:
    return coefficients_at(method) + method.regressors + (method.distribution == GENERALISED)
