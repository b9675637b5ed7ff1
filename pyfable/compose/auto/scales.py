"""Effects that multiply in some series of a panel, and add in the others."""

import numpy as np

from pyfable.core.arrays import Bools, Floats
from pyfable.core.panel import Panel


def logged(y: Panel, multiplicative: Bools) -> Panel:
    """The logarithms of the series that are marked, and the others as they are."""
    return y.with_values(np.log(y.values, out=y.values.copy(), where=y.spread(multiplicative)))


def factors_and_shifts(effect: Floats, multiplicative: Bools) -> tuple[Floats, Floats]:
    """What an effect on the scale of `logged` does: ``value * factor + shift``."""
    return np.exp(np.where(multiplicative, effect, 0)), np.where(multiplicative, 0, effect)
