"""`TBATS` as a call to the forecast package's ``tbats``."""

from typing import Any

from pyfable.core.arrays import Ints
from pyfable.core.context import Context
from pyfable.models.tbats.model import Tbats
from pyfable.verify.fable_calls import unsupported


def tbats_arguments(model: Tbats, context: Context, lengths: Ints) -> tuple[int, dict[str, Any]]:
    """The frequency to give the series, and the arguments."""
    if model.harmonics is not None:
        raise unsupported("`harmonics`", "R always chooses them.")
    periods = model.seasons(context)[1]
    usable = model.usable(periods, lengths)
    if (usable != usable[0]).any():
        raise unsupported("series that cover different seasons", "name them, with `period=`.")
    periods = periods[: usable[0].sum()] or (1.0,)
    return int(periods[-1]), {
        "seasonal_periods": periods,
        "use_box_cox": model.box_cox,
        # R fails if it is told to damp a trend that is left open.
        "use_trend": model.damped or model.trend,
        "use_damped_trend": model.damped,
        "use_arma_errors": model.arma_errors,
        "bc_lower": model.lambda_range[0],
        "bc_upper": model.lambda_range[1],
        "use_parallel": False,
    }
