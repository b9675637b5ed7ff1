"""What a model of your own needs in order to work wherever pyfable's do.

The manual's page "Adding a model" shows how, with examples.
"""

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.parametric import Normal, Parametric, StudentT
from pyfable.core.errors import bad_call
from pyfable.core.panel import Panel
from pyfable.core.state import PerSeries, per_row, per_series, record, shared
from pyfable.core.status import FIRST_MODEL_STATUS, NO_DATA, NOT_ESTIMABLE, OK, REASONS, TOO_SHORT
from pyfable.models.blend import Blend
from pyfable.models.coefficients import estimates_table
from pyfable.models.contract import SERIES, Components, Fit, InnovationsFit, Model, Update
from pyfable.models.definition import Definition, Family, Formula, Special
from pyfable.models.pooling import Pooling
from pyfable.models.registry import register

__all__ = [
    "FIRST_MODEL_STATUS",
    "NOT_ESTIMABLE",
    "NO_DATA",
    "OK",
    "REASONS",
    "SERIES",
    "TOO_SHORT",
    "Blend",
    "Bools",
    "Components",
    "Context",
    "Definition",
    "Distribution",
    "Family",
    "Fit",
    "Floats",
    "Formula",
    "Horizon",
    "InnovationsFit",
    "Ints",
    "Model",
    "Normal",
    "Panel",
    "Parametric",
    "PerSeries",
    "Pooling",
    "Special",
    "StudentT",
    "Update",
    "bad_call",
    "estimates_table",
    "per_row",
    "per_series",
    "record",
    "register",
    "shared",
]
