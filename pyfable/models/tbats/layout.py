"""The rows in which a model's form, parameters and states are held."""

from typing import NamedTuple

from pyfable.core.arrays import Floats

MAX_SEASONS = 8
MAX_HARMONICS = 100
MAX_LAGS = 5

# A form: three switches, the orders of the errors, then each season's number of harmonics. That
# is 0 for a season that the model lacks, and 1 for one of BATS.
BOX_COX, TREND, DAMPED, AR_ORDER, MA_ORDER, HARMONICS = range(6)

# Parameters. Lambda is NaN without a transformation, and other absent ones are zero. From GAMMAS
# come every season's first gain, then every season's second.
LAMBDA, ALPHA, PHI, BETA, AR = range(5)
MA = AR + MAX_LAGS
GAMMAS = MA + MAX_LAGS

# States, in R's order, except that the slope is always there. A season has its harmonics and then
# their conjugates, or in BATS its indices from the latest back. The errors' lags come last.
LEVEL, SLOPE, SEASONS = range(3)


class Seasons(NamedTuple):
    periods: Floats
    # Whether each has a state for every period of its cycle (BATS), rather than harmonics.
    indexed: bool
