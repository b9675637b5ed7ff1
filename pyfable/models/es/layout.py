"""The codes that the kernels share.

Forms and points (parameters, then starting states) are laid out as for ETS, except that a seasonal
model's level and slope stand one period before the first observation, not one step.
"""

from typing import NamedTuple

LOSSES = ("likelihood", "MSE", "MAE", "HAM", "MSEh", "TMSE", "GTMSE", "MSCE", "GPL")
LIKELIHOOD, MSE, MAE, HAM, MSEH, TMSE, GTMSE, MSCE, GPL = range(9)

BOUNDS = ("usual", "admissible", "none")
USUAL, ADMISSIBLE, UNBOUNDED = range(3)

# The cost of a point that is out of bounds or has no finite loss.
UNUSABLE = 1e300


class Method(NamedTuple):
    """What all the jobs of one call share."""

    period: int
    backcast: bool
    loss: int
    horizon: int
    bounds: int
    # R's slips, as departures.toml names them under "smooth".
    mna_updates: bool
    seasonal_sign: bool
    multistep_errors: bool
