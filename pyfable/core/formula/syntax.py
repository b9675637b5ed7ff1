"""R formulas as syntax trees. They are parsed, never evaluated."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from pyfable.core.errors import bad_call
from pyfable.core.printing.rformat import format_number
from pyfable.core.state import record

MAX_CHARACTERS = 100_000
MAX_NESTING = 100
MAX_RANGE = 10_000

# R's precedences; higher binds tighter.
_BINARY = {"~": 1, "|": 2, "&": 3, "+": 6, "-": 6, "*": 7, "/": 7, "%in%": 8, ":": 9, "^": 11}
_BINARY |= dict.fromkeys(("==", "!=", "<", ">", "<=", ">="), 5) | {"%%": 8}
_UNARY = {"~": 1, "!": 4, "+": 10, "-": 10}
_KEYWORDS = {"TRUE": True, "FALSE": False, "NULL": None, "NA": float("nan"), "Inf": float("inf")}
_KEYWORDS |= {"True": True, "False": False, "None": None}
_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*"
_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)L?
      | (?P<name>{_NAME}(?:::{_NAME})?)
      | `(?P<quoted_name>[^`]+)`
      | (?P<text>"[^"]*"|'[^']*')
      | (?P<symbol>%in%|%%|\*\*|[=!<>]=|[-+*/^:~()=,<>!&|])
      | (?P<end>\Z)
      | (?P<stray>.)
    )""",
    re.VERBOSE | re.DOTALL,
)


@record("formula.literal")
class Literal:
    value: Any

    def __str__(self) -> str:
        if isinstance(self.value, str):
            return f"'{self.value}'" if '"' in self.value else f'"{self.value}"'
        if self.value is None or isinstance(self.value, bool):
            return {True: "TRUE", False: "FALSE", None: "NULL"}[self.value]
        is_number = isinstance(self.value, int | float)
        return format_number(self.value, 15) if is_number else repr(self.value)


@record("formula.name")
class Name:
    name: str

    def __str__(self) -> str:
        plain = re.fullmatch(_NAME, self.name) and self.name not in _KEYWORDS
        return self.name if plain else f"`{self.name}`"


@record("formula.call")
class Call:
    """A function call or an operator. A chain of ``+`` is one call with many arguments."""

    function: str
    args: tuple["Node", ...] = ()
    keywords: tuple[tuple[str, "Node"], ...] = ()

    def __str__(self) -> str:
        power = _precedence(self)
        if power is None:
            named = (f"{Name(name)} = {value}" for name, value in self.keywords)
            return f"{self.function}({', '.join([*map(str, self.args), *named])})"
        if len(self.args) == 1:
            return self.function + _bracketed(self.args[0], power)
        first, *rest = self.args
        leans_right = self.function == "^"
        operands = [_bracketed(first, power + leans_right)]
        operands += [_bracketed(operand, power + (not leans_right)) for operand in rest]
        return (self.function if self.function in "/^:" else f" {self.function} ").join(operands)


Node = Literal | Name | Call


def _precedence(node: Node) -> int | None:
    if not isinstance(node, Call):
        return None
    return (_UNARY if len(node.args) == 1 else _BINARY).get(node.function)


def _bracketed(node: Node, least_power: int) -> str:
    power = _precedence(node)
    return f"({node})" if power is not None and power < least_power else str(node)


@lru_cache(maxsize=256)
def parse(text: str) -> Node:
    """Parse an R expression or formula.

    >>> print(parse("log(y+1)~trend('A',alpha=.2)"))
    log(y + 1) ~ trend("A", alpha = 0.2)
    """
    if len(text) > MAX_CHARACTERS:
        raise bad_call(f"A formula can have {MAX_CHARACTERS:,} characters; this has {len(text):,}.")
    parser = _Parser(text)
    tree = parser.expression(0, depth=0)
    if parser.next.lastgroup != "end":
        raise parser.error("expected an operator or the end")
    return tree


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = list(_TOKEN.finditer(text))
        self.position = 0

    @property
    def next(self) -> re.Match[str]:
        return self.tokens[self.position]

    def accept(self, symbol: str) -> bool:
        found = self.next["symbol"] == symbol
        self.position += found
        return found

    def error(self, problem: str) -> ValueError:
        at = self.next.start(self.next.lastgroup or 0)
        before = self.text[max(at - 60, 0) : at]
        return bad_call(
            f"Cannot read the formula at character {at + 1}: {problem}.\n\n"
            f"    {before}{self.text[at : at + 30]}\n    {' ' * len(before)}^",
            "put backticks around column names that hold spaces or symbols, as in `net sales`.",
        )

    def expression(self, least_power: int, depth: int) -> Node:
        left = self.operand(depth)
        while True:
            operator = "^" if self.next["symbol"] == "**" else self.next["symbol"]
            power = _BINARY.get(operator, -1)
            if power < least_power:
                return left
            self.position += 1
            right = self.expression(power + (operator != "^"), depth + 1)
            if operator == "+" and _is_sum(left):
                left = Call("+", (*terms(left), right))
            else:
                left, depth = Call(operator, (left, right)), depth + 1

    def operand(self, depth: int) -> Node:
        if depth > MAX_NESTING:
            raise self.error(f"it is nested more than {MAX_NESTING} deep")
        token = self.next
        if self.accept("("):
            inner = self.expression(0, depth + 1)
            if not self.accept(")"):
                raise self.error("expected a closing bracket")
            return inner
        if token["symbol"] in _UNARY:
            self.position += 1
            return Call(token["symbol"], (self.expression(_UNARY[token["symbol"]] + 1, depth + 1),))
        if token.lastgroup in ("symbol", "end", "stray"):
            raise self.error("expected a name, a number or a quoted string")
        self.position += 1
        if token["number"]:
            number = float(token["number"])
            return Literal(int(number) if number.is_integer() and number < 1e15 else number)
        if token["text"]:
            return Literal(token["text"][1:-1])
        if token["name"] in _KEYWORDS:
            return Literal(_KEYWORDS[token["name"]])
        if token["name"] and self.accept("("):
            return self.call(token["name"], depth + 1)
        return Name(token["name"] or token["quoted_name"])

    def call(self, function: str, depth: int) -> Call:
        args: list[Node] = []
        keywords: list[tuple[str, Node]] = []
        while not self.accept(")"):
            if (args or keywords) and not self.accept(","):
                raise self.error("expected a comma or a closing bracket")
            name = self.next["name"] or self.next["quoted_name"]
            if name and self.tokens[self.position + 1]["symbol"] == "=":
                self.position += 2
                keywords.append((name, self.expression(0, depth)))
            else:
                args.append(self.expression(0, depth))
        return Call(function, tuple(args), tuple(keywords))


def _is_sum(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "+" and len(node.args) > 1


def terms(node: Node) -> tuple[Node, ...]:
    """The summands of a formula's right side."""
    return node.args if isinstance(node, Call) and _is_sum(node) else (node,)


def names_in(node: Node) -> Iterator[str]:
    """The columns that an expression mentions, once for each mention."""
    if isinstance(node, Name):
        yield node.name
    elif isinstance(node, Call):
        for child in (*node.args, *(value for _, value in node.keywords)):
            yield from names_in(child)


def bind_arguments(call: Call, parameters: tuple[str, ...]) -> dict[str, Node]:
    """Match a call's arguments to parameters as R does: by name, then the rest by position."""
    signature = f"it takes {call.function}({', '.join(parameters)})."
    bound = dict(call.keywords)
    if len(bound) < len(call.keywords):
        raise bad_call(f"`{call}` is given an argument twice.")
    for name in bound:
        if name not in parameters:
            raise bad_call(f"`{call.function}()` has no argument `{name}`.", signature)
    unnamed = [name for name in parameters if name not in bound]
    if len(call.args) > len(unnamed):
        raise bad_call(f"`{call}` has too many arguments.", signature)
    return bound | dict(zip(unnamed, call.args, strict=False))
