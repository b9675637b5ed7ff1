"""Information criteria, of numbers in a kernel or of arrays in Python.

`deviance` is minus twice the log-likelihood, and `parameters` counts the variance too.
"""

from typing import Any

import numpy as np

from pyfable.numerics.jit import compilable

# From an argument's spelling to the column's.
R_NAMES = {"aic": "AIC", "aicc": "AICc", "bic": "BIC"}


@compilable
def aic(deviance: Any, parameters: Any) -> Any:
    return deviance + 2 * parameters


@compilable
def aicc(deviance: Any, parameters: Any, observations: Any, past_pole: bool = False) -> Any:
    """Infinite with no observations to spare. R goes `past_pole`, where the penalty is a reward."""
    spare = observations - parameters - 1.0
    divisor = spare if past_pole else np.maximum(spare, 0.0)
    return aic(deviance, parameters) + 2 * parameters * (parameters + 1) / divisor


@compilable
def bic(deviance: Any, parameters: Any, observations: Any) -> Any:
    return deviance + parameters * np.log(observations)


@np.errstate(divide="ignore", invalid="ignore")
def bicc(deviance: Any, parameters: Any, observations: Any) -> Any:
    """The smooth package's correction of BIC for small samples."""
    spare = observations - parameters - 1.0
    penalty = parameters * np.log(observations) * observations / spare
    return deviance + np.where(spare > 0, penalty, np.inf)


@np.errstate(divide="ignore", invalid="ignore")
def information_criteria(
    deviance: Any, parameters: Any, observations: Any, past_pole: bool = False
) -> dict[str, Any]:
    """The three usual ones, under R's names."""
    return {
        "AIC": aic(deviance, parameters),
        "AICc": aicc(deviance, parameters, observations, past_pole),
        "BIC": bic(deviance, parameters, observations),
    }
