"""From a formula's predictors to design matrices, for every series of a panel at once."""

from pyfable.models.design.matrix import INTERCEPT, Design, Matrix
from pyfable.models.design.terms import Terms

__all__ = ["INTERCEPT", "Design", "Matrix", "Terms"]
