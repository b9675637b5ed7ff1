"""The arguments that `es`, `sma` and their forecasts share."""

from collections.abc import Mapping
from typing import Any

from pyfable.classic.forecasts import LONGEST_HORIZON
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.core.errors import bad_call, one_of, whole_number

_UNSUPPORTED = {
    "Regressors": ("xreg", "regressors", "initialX", "formula", "newdata"),
    "Occurrence models": ("occurrence",),
}


def split_sample(y: Series, h: int, holdout: bool) -> tuple[Ts, Ts | None, int]:
    """The training data, the holdout if there is one, and the horizon."""
    data, steps = as_observed(y), whole_number("h", h, least=0, most=LONGEST_HORIZON)
    if not holdout:
        return data, None, steps
    if not 0 < steps < len(data):
        raise bad_call(
            f"`h` = {steps} values cannot be held out from a series of {len(data)}.",
            "give a positive `h` that leaves data to fit.",
        )
    return data[:-steps], data[-steps:], steps


def is_silent(silent: bool | str) -> bool:
    """Older versions of smooth took "all", which handouts abbreviate."""
    return bool(one_of("silent", silent, (True, False, "a", "all")))


def refuse_others(function: str, arguments: Mapping[str, Any]) -> None:
    """Raise for any of R's further arguments that is set."""
    for name in (name for name, value in arguments.items() if value is not None):
        for feature, names in _UNSUPPORTED.items():
            if name in names:
                raise bad_call(
                    f"{feature} are not supported, so `{function}()` cannot take `{name}`.",
                    "`Arima()` and `tslm()` take regressors." if "xreg" in names else None,
                )
        hint = "pass it to `forecast()`." if name in ("interval", "level", "cumulative") else None
        raise bad_call(f"`{function}()` has no argument `{name}`.", hint)
