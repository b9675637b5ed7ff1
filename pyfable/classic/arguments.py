"""R's habits with arguments: abbreviated choices, switches and lists of settings."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, ParamSpec, TypeVar

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, listing, one_of

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# Annotations are text in modules that postpone them.
_SWITCH_CHOICES: dict[object, tuple[bool | None, ...]] = {
    **dict.fromkeys((bool, "bool"), (True, False)),
    **dict.fromkeys((bool | None, "bool | None"), (True, False, None)),
}


def match_arg(name: str, value: str, choices: Sequence[str]) -> str:
    """The choice that a value names or abbreviates. R equivalent: ``match.arg``.

    >>> match_arg("type", "m", ("additive", "multiplicative"))
    'multiplicative'
    """
    matches = [choice for choice in choices if isinstance(value, str) and choice.startswith(value)]
    return matches[0] if len(matches) == 1 else one_of(name, value, choices)


def numbers_in(values: Any, what: str, hint: str | None = None) -> Floats:
    """An array of any shape, which is never made by parsing text."""
    with contextlib.suppress(TypeError, ValueError):
        if np.asarray(values).dtype.kind in "biufO":
            return np.array(values, np.float64)
    raise bad_call(f"{what} must hold numbers.", hint)


def named_settings(name: str, given: object, names: Sequence[str]) -> dict[str, Any]:
    """An argument that is a list of settings in R, and a mapping or None here."""
    if given is not None and not isinstance(given, Mapping):
        raise bad_call(f"`{name}` must be a dict with any of {listing(names)}, not {given!r}.")
    return {one_of(f"a name in `{name}`", key, names): v for key, v in (given or {}).items()}


def checks_switches(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Refuse anything but a truth value for the parameters that are annotated as `bool`.

    Otherwise "FALSE" would count as true, and so would the 95 of ``forecast(fit, 12, 80, 95)``.
    """
    parameters = inspect.signature(function).parameters
    switches = {
        name: choices
        for name, parameter in parameters.items()
        if (choices := _SWITCH_CHOICES.get(parameter.annotation))
    }

    @functools.wraps(function)
    def checking(*args: Parameters.args, **options: Parameters.kwargs) -> Result:
        for name, value in (*zip(parameters, args, strict=False), *options.items()):
            if name in switches and not (isinstance(value, Hashable) and value in switches[name]):
                raise bad_call(
                    f"`{name}` must be one of {listing(switches[name])}, not {value!r}.",
                    None if name in options else "it was passed by position; name the arguments.",
                )
        return function(*args, **options)

    return checking
