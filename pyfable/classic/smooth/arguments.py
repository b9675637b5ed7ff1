"""The arguments that smooth's functions and their forecasts share."""

from collections.abc import Mapping, Sequence
from typing import Any

from pyfable.classic.forecasts import LONGEST_HORIZON
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.core.errors import bad_call, one_of, warn, whole_number
from pyfable.models.es.options import numbers
from pyfable.models.es.pools import parse_pool

# R's arguments, and what to say of each where a function lacks it.
_UNSUPPORTED = {
    "Regressors are not supported here": ("xreg", "regressors", "initialX", "formula", "newdata"),
    "Occurrence models are not supported here": ("occurrence",),
}


def split_sample(y: Series, h: int, holdout: bool) -> tuple[Ts, Ts | None, int]:
    """The training data, the holdout if there is one, and the horizon."""
    data = as_observed(y)
    steps = whole_number("h", h, least=0, most=LONGEST_HORIZON)
    if not holdout:
        return data, None, steps
    if not 0 < steps < len(data):
        raise bad_call(
            f"`h` = {steps} values cannot be held out from a series of {len(data)}.",
            "give a positive `h` that leaves data to fit.",
        )
    return data[:-steps], data[-steps:], steps


def distinct_lags(lags: int | Sequence[int]) -> list[int]:
    return sorted({whole_number("lags", lag) for lag in numbers("`lags`", lags)})


def seasonal_periods(lags: int | Sequence[int] | None, data: Ts) -> list[int]:
    """In ascending order, or just 1. Of several, any that the data do not outlast is dropped."""
    if lags is None:
        return [data.period]
    periods = [lag for lag in distinct_lags(lags) if lag > 1]
    while len(periods) > 1 and periods[-1] >= data.n_observed:
        warn(f"The data have too few values for a season of {periods.pop()}, so it is left out.")
    return periods or [1]


def without_impossible_season(model: str, data: Ts, period: int) -> str:
    if parse_pool(model).code[-1] not in "AM" or 1 < period < data.n_observed:
        return model
    lack = "no seasonal period" if period == 1 else "too few values for a season"
    warn(f"The data have {lack}, so {model[:-1]}N is fitted in place of {model}.")
    return model[:-1] + "N"


def is_silent(silent: bool | str) -> bool:
    """Older versions of smooth took "all", which handouts abbreviate."""
    return bool(one_of("silent", silent, (True, False, "a", "all")))


def refuse_others(function: str, arguments: Mapping[str, Any]) -> None:
    """Raise for any of R's further arguments that is set."""
    for name in (name for name, value in arguments.items() if value is not None):
        for feature, names in _UNSUPPORTED.items():
            if name in names:
                raise bad_call(
                    f"{feature}, so `{function}()` cannot take `{name}`.",
                    "`adam()` has them.",
                )
        hint = "pass it to `forecast()`." if name in ("interval", "level", "cumulative") else None
        raise bad_call(f"`{function}()` has no argument `{name}`.", hint)
