"""R's habit of naming an argument by its first letters, as in ``ts(y, freq=12)``."""

import difflib
import functools
import inspect
import re
import sys
from collections.abc import Callable, Collection
from types import MethodType
from typing import Any

from pyfable.core.errors import bad_call, listing

# Under these names a function takes the user's own, such as those of columns and models.
_USERS_NAMES = ("named", "equal_to", "values", "tables", "specs")
_UNEXPECTED = re.compile(r"unexpected keyword argument '(\w+)'")


def takes_prefixes(function: Callable[..., Any]) -> Callable[..., Any]:
    """Let the function take any prefix that only one of its arguments has, and explain others.

    >>> takes_prefixes(lambda frequency=1, start=1: frequency)(freq=12)
    12
    """
    if inspect.ismethod(function):  # a new object at each call, so its class's function is kept
        return MethodType(_of_method(function.__func__), function.__self__)
    parameters = inspect.signature(function).parameters.values()
    rest = next((one.name for one in parameters if one.kind is one.VAR_KEYWORD), None)
    if rest in _USERS_NAMES:
        return function
    positional = [one.name for one in parameters if one.kind <= one.POSITIONAL_OR_KEYWORD]
    names = [
        one.name for one in parameters if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)
    ]
    known, label = frozenset(names), function.__name__

    @functools.wraps(function)
    def matching(*args: Any, **options: Any) -> Any:
        if known.issuperset(options):
            return function(*args, **options)
        free = [name for name in names if name not in (*positional[: len(args)], *options)]
        for given in [name for name in options if name not in known]:
            if full := _completed(label, given, free):
                options[full] = options.pop(given)
                free.remove(full)
        try:
            return function(*args, **options)
        except TypeError as error:  # from the function, or from one that it passes options to
            unexpected = _UNEXPECTED.search(str(error))
            if unexpected is None or unexpected[1] not in options:
                raise
            raise _unknown(label, unexpected[1], names[len(args) :], rest is None) from None

    return matching


_of_method = functools.cache(takes_prefixes)


def _completed(function: str, given: str, names: Collection[str]) -> str | None:
    matches = [name for name in names if name.startswith(given.replace(".", "_"))]
    if len(matches) > 1:
        raise bad_call(
            f"In `{function}()`, `{given}=` could be any of {listing(matches)}.", "write it out."
        )
    return matches[0] if matches else None


def _unknown(function: str, given: str, names: list[str], are_all: bool) -> ValueError:
    near = difflib.get_close_matches(given, names, n=1)
    guess = f"did you mean `{near[0]}`? " if near else ""
    others = f"It takes {listing(names, 40)}." if are_all and names else "See its help."
    hint = guess + others if guess else others[0].lower() + others[1:]
    return bad_call(f"`{function}()` has no argument `{given}`.", hint)


def exports_taking_prefixes(
    package: str, load: Callable[[str], Any], wrap: Callable[[Any], Any] = lambda function: function
) -> Callable[[str], Any]:
    """A package's ``__getattr__``, which gives every function that it exports that habit.

    `wrap` may give them another.
    """

    @functools.cache
    def exported(name: str) -> Any:
        value = load(name)
        if inspect.isfunction(value) and (matching := takes_prefixes(wrap(value))) is not value:
            # pickle finds a function by these names, and wants the very same one.
            matching.__module__, matching.__qualname__ = package, name
            vars(sys.modules[package]).pop(name, None)  # `load` has kept the plain one there
            return matching
        return value

    return exported
