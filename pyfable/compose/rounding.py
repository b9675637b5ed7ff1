"""Finding the ARIMA fits whose estimates rounding decides, so that none but R can give R's.

The optimiser stops short of the optimum, at a place that depends on its path. The path is
chaotic near a unit root, and arbitrary where regressors, such as Fourier terms, have principal
axes of equal length.
"""

import numpy as np

from pyfable.compose.departing import experiment
from pyfable.compose.joined import JoinedFit
from pyfable.core.arrays import Floats
from pyfable.core.status import OK
from pyfable.models.arima.fit import ArimaFit
from pyfable.models.arima.nudging import TRIALS, nudging
from pyfable.models.blend import Blend
from pyfable.models.contract import Fit
from pyfable.models.transform.prepared import PreparedFit

ROUNDING = "arima.rounding"
# A coefficient counts as moved by this share of its size, or of its standard error if larger.
LEAST_MOVEMENT = 1e-4


def movements(fit: Fit) -> Floats:
    """For each series, the most that rounding moves a coefficient; zero if too little to count."""
    moved = np.zeros(len(fit.y))
    if isinstance(fit, ArimaFit):
        is_searched = (fit.estimated > 0) & np.isfinite(fit.log_likelihood)
        if (series := np.flatnonzero((fit.status == OK) & is_searched)).size:
            moved[series] = _when_nudged(fit if series.size == moved.size else fit.take(series))
    elif isinstance(fit, PreparedFit):
        moved = movements(fit.inner)
    elif isinstance(fit, JoinedFit):
        for part, places in fit.owners():
            moved[places] = movements(part)
    elif isinstance(fit, Blend):
        for member, used in zip(fit.members, fit.used.T, strict=True):
            moved = np.maximum(moved, movements(member) * used)
    return np.where((fit.status == OK) & (moved > LEAST_MOVEMENT), moved, 0)


@np.errstate(invalid="ignore", divide="ignore")
def _when_nudged(fit: ArimaFit) -> Floats:
    """Only the chosen model is estimated again, which is a small part of a search."""
    with experiment(fit.match_r):
        # A fit that has met new data since is compared as it would be if fitted to them now.
        ours = fit.reestimated()
        sizes = np.fmax(np.abs(ours.coefficients), np.sqrt(ours.covariance))
        moved = np.zeros(sizes.shape)
        for trial in TRIALS:
            with nudging(trial):
                changes = fit.reestimated().coefficients - ours.coefficients
            moved = np.fmax(moved, np.abs(changes) / sizes)
    return moved.max(axis=1)
