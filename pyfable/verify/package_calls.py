"""Arguments for R's functions of one series, and the tidy models that are put to those."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from pyfable.core.arrays import Ints
from pyfable.core.context import Context
from pyfable.models.adam.spec import Adam
from pyfable.models.ces.spec import Ces
from pyfable.models.es.spec import Es
from pyfable.models.tbats.model import Tbats
from pyfable.tidy.tsibble.tsibble import Tsibble
from pyfable.verify.fable_calls import unsupported

# Unsmoothed, several types are one model, and rounding picks its name. ask.R drops it too.
OCCURRENCE_TYPE = r"\[[A-Z]\]$"
SMOOTH_FUNCTIONS = {"ES": "es", "ADAM": "adam", "CES": "auto.ces"}
# They draw, simulate, hold data back or take other series, or `verify` sets them itself.
_RESERVED = (
    "level fan simulate bootstrap holdout outplot silent trace xreg newxreg forecastfunction "
    "modelfunction x y"
)


def r_name(name: str) -> str:
    return name.rstrip("_").replace("_", ".")


def r_arguments(options: Mapping[str, Any]) -> dict[str, Any]:
    """Arguments under R's names. Only numbers, words and switches may pass."""
    for name, value in options.items():
        items = value if isinstance(value, list | tuple) else [value]
        if name in _RESERVED.split() or not all(isinstance(x, Real | str | None) for x in items):
            raise unsupported(f"the argument `{name}`")
    return {r_name(name): value for name, value in options.items() if value is not None}


def smooth_arguments(
    model: Es | Adam | Ces, keywords: Mapping[str, Any], data: Tsibble, context: Context
) -> dict[str, Any]:
    renamed = {"initial_season": "initialSeason"}
    arguments = {renamed.get(name, name): value for name, value in keywords.items()}
    return arguments | (_adam_arguments(model, data, context) if isinstance(model, Adam) else {})


def _adam_arguments(model: Adam, data: Tsibble, context: Context) -> dict[str, Any]:
    """R gets the regressors as a matrix of numbers."""
    is_plain = model.terms is None or model.terms.labels == list(model.regressors)
    if not (is_plain and all(data[name].dtype.is_numeric() for name in model.regressors)):
        raise unsupported("regressors other than numeric columns", "make them columns first.")
    lags = [round(context.seasonal_period(period)) for period in model.periods]
    return {"lags": lags, "distribution": model.options.distribution}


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
