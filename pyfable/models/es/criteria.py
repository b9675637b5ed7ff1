"""Likelihoods and information criteria, as the smooth package counts them."""

from typing import Any

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.es.options import Options
from pyfable.numerics.criteria import bicc, information_criteria

# Criteria this close are equal but for rounding, as those of ANN and MNN are at alpha = 0.
TIE = 1e-9


def smooth_criteria(log_likelihood: Any, parameters: Any, observations: Any) -> dict[str, Any]:
    """The four information criteria that the smooth package reports."""
    counts = -2 * log_likelihood, parameters, observations
    return information_criteria(*counts) | {"BICc": bicc(*counts)}


def parameter_count(estimated: Ints, loss: str) -> Floats:
    """The scale counts only when the loss is the likelihood; backcast states never do."""
    return np.maximum(estimated + (loss == "likelihood"), 1.0)


def log_likelihood_of(value: Floats, jacobian: Floats, size: Ints, options: Options) -> Floats:
    """Normal, Laplace or S, whichever the loss maximises."""
    if options.loss == "likelihood":
        return -value
    logged = value if options.loss in ("GTMSE", "GPL") else np.log(np.maximum(value, 1e-300))
    if options.loss == "MAE":
        each = np.log(2) + 1 + logged
    elif options.loss == "HAM":
        each = 2 + 2 * logged
    else:
        each = (
            np.log(2 * np.pi) + 1 + logged / (options.horizon if options.loss == "GPL" else 1)
        ) / 2
    return -size * each - jacobian
