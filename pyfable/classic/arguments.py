"""R's habits with arguments: abbreviated choices, and calls that are echoed in printouts."""

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import is_dataclass, replace
from numbers import Real
from typing import Any, ParamSpec, TypeVar

from pyfable.classic.containers import format_call, name_of
from pyfable.core.errors import bad_call, one_of

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def match_arg(name: str, value: str, choices: Sequence[str]) -> str:
    """The choice that a value names or abbreviates. R equivalent: ``match.arg``.

    >>> match_arg("type", "m", ("additive", "multiplicative"))
    'multiplicative'
    """
    matches = [choice for choice in choices if isinstance(value, str) and choice.startswith(value)]
    return matches[0] if len(matches) == 1 else one_of(name, value, choices)


def finite_number(
    name: str, value: object, least: float = -math.inf, most: float = math.inf
) -> float:
    """Return an argument as a float if it is a finite number within limits."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if math.isfinite(number) and least <= number <= most:
            return number
    limits = f" from {least:g} to {most:g}" if math.isfinite(most) else ""
    raise bad_call(f"`{name}` must be a finite number{limits}, not {value!r}.")


def records_call(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Fill in the `call` and `series` fields of a function's result, and of its `model`."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def recording(*args: Parameters.args, **options: Parameters.kwargs) -> Result:
        result = function(*args, **options)
        given = dict(signature.bind(*args, **options).arguments)
        data = next(iter(given))
        given[data] = series = name_of(given[data], data)
        given |= given.pop("options", {})
        return _labelled(result, call=format_call(function.__name__, given), series=series)

    return recording


def _labelled(result: Any, **labels: str) -> Any:
    changes: dict[str, Any] = {name: text for name, text in labels.items() if hasattr(result, name)}
    if is_dataclass(getattr(result, "model", None)):
        changes["model"] = _labelled(result.model, **labels)
    return replace(result, **changes)
