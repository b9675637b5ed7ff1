"""The program's spec file, written from a user's options.

The file's grammar has no escapes, and its keywords cannot be quoted. So a value gets in only if it
is made of the words, dates, numbers and brackets that an option can hold.
"""

import math
import re
import textwrap
from collections.abc import Mapping
from numbers import Real
from typing import Any

from pyfable.core.errors import bad_call, listing, one_of
from pyfable.core.formula.expressions import constant
from pyfable.core.formula.syntax import Call, Node

# Each spec with its arguments, as they stand in the file.
Specs = tuple[tuple[str, tuple[tuple[str, str], ...]], ...]

# In the order in which they are written.
SPECS = (
    *("transform", "regression", "arima", "automdl", "pickmdl", "outlier", "estimate", "check"),
    *("identify", "forecast", "x11", "x11regression", "seats", "force", "spectrum"),
    *("slidingspans", "history"),
)
# Those of the R package seasonal.
DEFAULTS: Mapping[str, Mapping[str, Any]] = {
    "transform": {"function": "auto"},
    "regression": {"aictest": ("td", "easter")},
    "automdl": {},
    "outlier": {},
    "seats": {"noadmiss": "yes"},
}
_REPLACES = {"x11": "seats", "arima": "automdl", "pickmdl": "automdl"}
# These name files, or shape output that is thrown away.
_RESERVED = ("file", "format", "title", "name", "print", "save", "savelog")
_WORDS = r"[A-Za-z0-9.+\-/\[\], ]"
_VALUE = re.compile(rf"{_WORDS}+|(?:\({_WORDS}*\) *[0-9]* *)+")
MAX_CHARACTERS = 20_000
_LINE_WIDTH = 100  # the program reads no further than column 132


def gather_specs(terms: tuple[Node, ...], keywords: Mapping[str, Any], defaults: str) -> Specs:
    """Merge a formula's terms, keywords and the defaults."""
    given: dict[str, dict[str, Any]] = {}
    dropped = {name for name, value in keywords.items() if value is False and name in SPECS}
    for name, arguments in (*map(_from_term, terms), *map(_from_keyword, keywords.items())):
        if name not in SPECS:
            raise bad_call(
                f"X_13ARIMA_SEATS has no spec or option {name!r}, and takes no regressors.",
                f"its specs are {listing(SPECS, 20)}.",
            )
        if repeated := set(given.setdefault(name, {})) & set(arguments):
            raise bad_call(f"`{min(repeated)}` of the spec `{name}` is given twice.")
        given[name] |= arguments
    for name in dropped:
        if given.pop(name):
            raise bad_call(f"The spec `{name}` is both switched off and given arguments.")
    for name, other in _REPLACES.items():
        if name in given and other in given:
            raise bad_call(f"X_13ARIMA_SEATS takes `{name}` or `{other}`, not both.")
        dropped |= {other} if name in given else set()

    if one_of("defaults", defaults, ("seasonal", "none")) == "seasonal":
        specs = {name: dict(DEFAULTS[name]) for name in DEFAULTS if name not in dropped}
    else:
        specs = {name: dict(DEFAULTS.get(name, {})) for name in given if given[name]}
    specs |= {name: specs.get(name, {}) | arguments for name, arguments in given.items()}
    if "x11" not in specs and "seats" not in specs:
        raise bad_call("X_13ARIMA_SEATS needs a decomposition.", "add `x11()` or `seats()`.")
    return tuple((name, _arguments(name, specs[name])) for name in SPECS if name in specs)


def _from_term(term: Node) -> tuple[str, dict[str, Any]]:
    if not isinstance(term, Call) or term.function not in SPECS:
        return str(term), {}
    if term.args or len(dict(term.keywords)) < len(term.keywords):
        raise bad_call(f"Name each argument of `{term}` once.", 'as in `x11(mode = "add")`.')
    return term.function, {name: constant(node) for name, node in term.keywords}


def _from_keyword(item: tuple[str, Any]) -> tuple[str, dict[str, Any]]:
    """Both ``transform={"function": "log"}`` and ``transform_function="log"``."""
    keyword, value = item
    name, _, argument = keyword.replace(".", "_").partition("_")
    if argument:
        return name, {argument: value}
    if name in SPECS and not (isinstance(value, Mapping | bool) or value == ""):
        raise bad_call(f"`{name}` must be True, False or a dict of its arguments, not {value!r}.")
    return name, dict(value) if isinstance(value, Mapping) else {}


def _arguments(spec: str, arguments: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
    written = []
    for name, value in arguments.items():
        if not re.fullmatch("[a-z][a-z0-9]{0,30}", str(name)) or name in _RESERVED:
            raise bad_call(
                f"The spec `{spec}` cannot be given {name!r}.",
                f"names are in lower case, and pyfable itself sets {listing(_RESERVED)}.",
            )
        if value is None or (isinstance(value, list | tuple) and not value):
            continue
        if value is False and name in DEFAULTS.get(spec, ()):
            continue
        if (spec, name) == ("arima", "model") and isinstance(value, list | tuple):
            if len(value) not in (3, 6):
                raise bad_call("An ARIMA model is 3 or 6 numbers, or text like '(0 1 1)(0 1 1)'.")
            value = "".join(_text(value[at : at + 3]) for at in range(0, len(value), 3))
        text = _text(value)
        if len(text) > MAX_CHARACTERS or not _VALUE.fullmatch(text) or not text.strip():
            raise bad_call(
                f"`{name}` of the spec `{spec}` cannot be {str(value)[:80]!r}.",
                "use numbers, words such as 'easter[8]' or 'ao2020.mar', and lists of them.",
            )
        written.append((name, text))
    # Coefficients must come after the terms that they belong to.
    return tuple(sorted(written, key=lambda item: (item[0] not in ("model", "variables"), item)))


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"({' '.join(map(_text, value))})"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Real) and math.isfinite(value):
        return f"{value:.15g}"
    if not isinstance(value, str):
        return "?"
    several = re.search(r"[, ]", value.strip()) and "(" not in value
    return f"({value})" if several else value


def write_specs(specs: Mapping[str, Mapping[str, str]]) -> str:
    lines = []
    for spec, arguments in specs.items():
        lines.append(spec + "{")
        for name, text in arguments.items():
            lines += textwrap.wrap(f"{name} = {text}", _LINE_WIDTH, break_on_hyphens=False)
        lines.append("}")
    return "\n".join(lines) + "\n"
