"""Covariances between the steps of forecasts, as arrays of shape (series, steps, steps)."""

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call
from pyfable.core.memory import require_memory

# The work on each series grows with the square of this, and the time with its cube.
MAX_JOINT_STEPS = 10_000


def independent(variances: Floats) -> Floats:
    return variances[..., None] * np.eye(variances.shape[1])


@np.errstate(all="ignore")
def correlations_of(covariances: Floats) -> Floats:
    """A step with no variance, or an unknown one, counts as independent of the others."""
    deviations = np.sqrt(np.diagonal(covariances, axis1=1, axis2=2))[..., None]
    correlations = covariances / deviations / deviations.mT
    is_diagonal = np.eye(covariances.shape[1], dtype=bool)
    return np.where(np.isfinite(correlations) & ~is_diagonal, correlations, is_diagonal)


@np.errstate(all="ignore")
def with_variances(covariances: Floats, variances: Floats) -> Floats:
    """The same correlations, with other variances."""
    deviations = np.sqrt(variances)[..., None]
    return correlations_of(covariances) * deviations * deviations.mT


def loadings_of(covariances: Floats) -> Floats:
    """How each step's error is made of its own innovation and the earlier ones, of variance one."""
    deviations = np.sqrt(np.abs(np.diagonal(covariances, axis1=1, axis2=2)))[..., None]
    # Steps that are perfectly correlated would leave the factor undefined.
    correlations = correlations_of(covariances) + 1e-8 * np.eye(covariances.shape[1])
    return deviations * np.linalg.cholesky(correlations)


def require_room_for_covariances(steps: int, doing: str) -> None:
    hint = "shorten the horizon, or forecast at a coarser interval."
    if steps > MAX_JOINT_STEPS:
        raise bad_call(f"{doing} is limited to {MAX_JOINT_STEPS:,} steps, not {steps:,}.", hint)
    require_memory(64.0 * steps**2, doing, hint)
