"""What R knows of a call: its text, which printouts echo, and the caller's variables."""

import functools
import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass, replace
from types import FrameType
from typing import Any

from pyfable.classic.arguments import Parameters, Result, checks_switches
from pyfable.classic.containers import Printout, format_argument, is_literal
from pyfable.core.errors import OUR_FRAMES


def records_call(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Fill in the `call` and `series` fields of a function's result, and of its `model`.

    It also `checks_switches`.
    """
    signature = inspect.signature(function)
    checked = checks_switches(function)

    @functools.wraps(function)
    def recording(*args: Parameters.args, **options: Parameters.kwargs) -> Result:
        result = checked(*args, **options)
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


def format_call(function: str, arguments: Mapping[str, Any]) -> str:
    """A call as R echoes it. A `Printout` among the arguments is shown as it stands."""
    written = (
        f"{name.rstrip('_').replace('_', '.')} = {_as_written(value)}"
        for name, value in arguments.items()
    )
    return f"{function}({', '.join(written)})"


def wrap_call(call: str) -> str:
    """R breaks a call at the first argument that starts beyond column 60."""
    lines = [""]
    for part in call.split(", "):
        if len(lines[-1].removeprefix("    ")) > 60:
            lines.append("    ")
        lines[-1] += f"{part}, "
    return "\n".join(lines).removesuffix(", ")


def _as_written(value: Any) -> str:
    if isinstance(value, Printout):
        return value
    return format_argument(value) if is_literal(value) else name_of(value, format_argument(value))


def callers_scopes() -> tuple[Mapping[str, Any], ...]:
    """The local and then the global variables of the code that called into this package."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_code.co_filename.startswith(OUR_FRAMES):
        frame = frame.f_back
    return () if frame is None else (frame.f_locals, frame.f_globals)


def name_of(value: object, default: str = "y") -> Printout:
    """The caller's variable that holds a value, for the printouts in which R names the data."""
    for scope in callers_scopes():
        for name, held in list(scope.items()):
            if held is value and name.isidentifier() and not name.startswith("_"):
                return Printout(name)
    return Printout(default)
