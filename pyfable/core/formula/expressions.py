"""The meaning of a formula's expressions: constants, or polars expressions over columns."""

import math
import operator
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import polars as pl

from pyfable.core.errors import bad_call, listing
from pyfable.core.formula.syntax import MAX_RANGE, Call, Literal, Name, Node

Functions = dict[str, Callable[..., Any]]

_ARITHMETIC: Functions = {
    "+": lambda *operands: reduce(operator.add, operands),
    "-": lambda x, *y: x - y[0] if y else -x,
    "*": operator.mul,
    "/": operator.truediv,
    "%%": operator.mod,
}
_CONSTANT_FUNCTIONS: Functions = {
    **_ARITHMETIC,
    "^": math.pow,
    "log": math.log,
    "exp": math.exp,
    "sqrt": math.sqrt,
}
_NUMERIC_FUNCTIONS: Functions = {
    **_ARITHMETIC,
    "^": operator.pow,
    "abs": pl.Expr.abs,
    "exp": pl.Expr.exp,
    "log": pl.Expr.log,
    "log10": pl.Expr.log10,
    "log1p": pl.Expr.log1p,
    "log2": lambda x: x.log(2),
    "sqrt": pl.Expr.sqrt,
    "sin": pl.Expr.sin,
    "cos": pl.Expr.cos,
    "pmax": lambda x, y: x.clip(lower_bound=y),
    "pmin": lambda x, y: x.clip(upper_bound=y),
}
_OTHER_FUNCTIONS: Functions = {
    "I": lambda x: x,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&": operator.and_,
    "|": operator.or_,
    "!": operator.invert,
}
_NAMED_CONSTANTS = {"T": True, "F": False, "pi": math.pi}


def constant(node: Node) -> Any:
    """The value of an expression without columns. Vectors are tuples; named ones are dicts.

    >>> from pyfable.core.formula.syntax import parse
    >>> constant(parse("c(0:2, 1/4)")), constant(parse("list(ar1 = -0.5)"))
    ((0, 1, 2, 0.25), {'ar1': -0.5})
    """
    if isinstance(node, Literal):
        return node.value
    if isinstance(node, Name):
        if node.name in _NAMED_CONSTANTS:
            return _NAMED_CONSTANTS[node.name]
        raise bad_call(
            f"`{node}` stands where a constant is needed.",
            "formulas cannot see Python variables. Quote text; put numbers in with an f-string.",
        )
    args = [constant(arg) for arg in node.args]
    if node.function in ("c", "list") and not (node.keywords and args):
        if node.keywords:
            return {name: constant(value) for name, value in node.keywords}
        return tuple(item for arg in args for item in (arg if type(arg) is tuple else (arg,)))
    if not node.keywords and all(isinstance(arg, int | float) for arg in args):
        try:
            if node.function == ":":
                return _sequence(*args)
            return _CONSTANT_FUNCTIONS[node.function](*(float(arg) for arg in args))
        except (KeyError, TypeError, ValueError, ArithmeticError):
            pass
    raise bad_call(
        f"`{node}` is not a constant that a formula can work out.",
        f"use numbers, quoted text, arithmetic, c(...) and ranges of up to {MAX_RANGE:,} values.",
    )


def _sequence(first: float, last: float) -> tuple[float, ...]:
    if not abs(last - first) < MAX_RANGE:
        raise ValueError
    first = int(first) if first == int(first) else first
    direction = 1 if last >= first else -1
    return tuple(first + direction * step for step in range(int(abs(last - first)) + 1))


def to_polars(node: Node, extra: Mapping[str, Callable[[Call], pl.Expr]] = {}) -> pl.Expr:
    """A polars expression for a formula's expression. `extra` translates further functions."""
    if isinstance(node, Literal):
        return pl.lit(node.value)
    if isinstance(node, Name):
        # pl.col would read a name like "^a$" or "*" as a pattern.
        return pl.selectors.by_name(node.name).as_expr()
    if node.function in extra:
        return extra[node.function](node)
    functions = _NUMERIC_FUNCTIONS | _OTHER_FUNCTIONS
    if node.function not in functions:
        known = sorted(name for name in (*functions, *extra) if name[0].isalpha())
        raise bad_call(
            f"`{node.function}` in `{node}` is not a function that formulas know.",
            f"make the column with `.with_columns()` first, or use {listing(known, 40)}.",
        )
    args = [to_polars(arg, extra) for arg in node.args]
    if node.function in _NUMERIC_FUNCTIONS:
        args = [arg.cast(pl.Float64) for arg in args]  # integers would wrap around
    try:
        return functions[node.function](*args, **{k: to_polars(v, extra) for k, v in node.keywords})
    except TypeError:
        raise bad_call(f"`{node}` has the wrong arguments.") from None
