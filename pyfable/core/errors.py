"""Errors for bad calls, warnings, and checks of arguments."""

import contextlib
import difflib
import functools
import math
import os
import sys
import warnings
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from pathlib import Path
from traceback import walk_stack
from typing import TypeVar

from pyfable.core.wording import argument_name

Choice = TypeVar("Choice")


# Generic functions and decorators put frames of the standard library between the package's.
OUR_FRAMES = (str(Path(__file__).parents[1]) + os.sep, functools.__file__, contextlib.__file__)


class PyfableWarning(UserWarning):
    """Something in the result needs a look, such as series that could not be fitted."""


def bad_call(problem: str, hint: str | None = None) -> ValueError:
    """The error for a caller's mistake: what is wrong and where, then what to do."""
    return ValueError(problem if hint is None else f"{problem}\n\nHint: {hint}")


def warn(message: str) -> None:
    """Warn at the line of the user's code that called into the package."""
    level = 2
    for frame, _ in walk_stack(sys._getframe(1)):
        if not frame.f_code.co_filename.startswith(OUR_FRAMES):
            break
        level += 1
    warnings.warn(message, PyfableWarning, stacklevel=level)


def listing(items: Iterable[object], most: int = 12) -> str:
    """Items for a message, cut short when there are many."""
    shown = [repr(item) for item in items]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def one_of(name: str, value: Choice, choices: Collection[Choice]) -> Choice:
    """Return an argument's value if it is among the choices."""
    if not any(value == choice for choice in choices):
        raise bad_call(
            f"{argument_name(name)} must be one of {listing(choices, 40)}, not {value!r}."
        )
    return value


def whole_number(name: str, value: object, least: int = 1, most: int | None = None) -> int:
    """Return an argument as an int if it is a whole number within limits."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    limits = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise bad_call(f"{argument_name(name)} must be a whole number {limits}, not {value!r}.")


def require_columns(wanted: Iterable[str], columns: Collection[str], table: str = "data") -> None:
    """Raise if a column is absent, suggesting the nearest name."""
    for name in wanted:
        if name not in columns:
            by_folded_name = {column.casefold(): column for column in columns}
            near = difflib.get_close_matches(str(name).casefold(), by_folded_name, n=1)
            guess = f"did you mean {by_folded_name[near[0]]!r}? " if near else ""
            raise bad_call(
                f"There is no column {name!r} in the {table}.",
                f"{guess}The columns are {listing(columns)}.",
            )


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
