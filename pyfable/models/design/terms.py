"""The algebra of a formula's right side: sums, removals, interactions and the intercept."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

from pyfable.core.errors import bad_call, whole_number
from pyfable.core.formula.expressions import constant
from pyfable.core.formula.syntax import Call, Literal, Name, Node, bind_arguments
from pyfable.core.state import record

MAX_TERMS = 2_000
# Functions of time alone. Their arguments are constants.
CALENDAR = ("trend", "season", "fourier", "spike", "step", "trading_days", "holidays", "festivals")
# Functions whose first argument alone reads the data, with R's parameters.
PARAMETERS = {
    "lag": ("x", "n"),
    "factor": ("x", "levels"),
    "as.factor": ("x",),
    "poly": ("x", "degree", "raw"),
    "ns": ("x", "df", "knots", "Boundary.knots"),
    "bs": ("x", "df", "knots", "degree", "Boundary.knots"),
}

Term = frozenset[Node]


def function_of(node: Node) -> str | None:
    """The function that a node calls, without any package in front."""
    return node.function.rpartition("::")[2] if isinstance(node, Call) else None


def arguments_of(call: Call) -> dict[str, Node]:
    """The arguments of one of the functions in `PARAMETERS`."""
    arguments = bind_arguments(call, PARAMETERS[function_of(call) or ""])
    if "x" not in arguments:
        raise bad_call(f"`{call}` needs a predictor to work on.")
    return arguments


def lag_of(call: Call) -> int:
    steps = constant(arguments_of(call).get("n", Literal(1)))
    return whole_number("n` in `lag(x, n)", steps, least=0, most=10_000_000)


def inputs_of(node: Node, lag: int = 0) -> Iterator[tuple[Node, int]]:
    """The columns and functions of time that an expression reads, and how many rows back."""
    function = function_of(node)
    if function in CALENDAR or (isinstance(node, Name) and node.name != "pi"):
        yield node, lag
    elif isinstance(node, Call) and function in PARAMETERS:
        yield from inputs_of(arguments_of(node)["x"], lag + (function == "lag" and lag_of(node)))
    elif isinstance(node, Call):
        for child in (*node.args, *(value for _, value in node.keywords)):
            yield from inputs_of(child, lag)


@record("design.terms")
class Terms:
    """A right side, expanded as by R's ``terms()``: main effects first, then interactions.

    >>> from pyfable.core.formula.syntax import parse
    >>> terms = Terms.of([parse("price * season() + lag(ads, 1:2) - 1")])
    >>> terms.labels, terms.intercept
    (['price', 'season()', 'lag(ads, 1)', 'lag(ads, 2)', 'price:season()'], False)
    """

    variables: tuple[Node, ...] = ()
    # Each term multiplies some variables, given by position.
    products: tuple[tuple[int, ...], ...] = ()
    # True for a written ``1``, False for ``0`` or ``- 1``, None if the formula is silent.
    intercept: bool | None = None

    @classmethod
    def of(cls, summands: Iterable[Node]) -> Self:
        expansion = _Expansion()
        terms = sorted(expansion.total(summands), key=len)
        used = frozenset[Node]().union(*terms)
        places = {node: at for at, node in enumerate(v for v in expansion.seen if v in used)}
        products = tuple(tuple(sorted(places[node] for node in term)) for term in terms)
        return cls(tuple(places), products, expansion.intercept)

    def with_variables(self, nodes: Iterable[Node]) -> "Terms":
        """With each of these as a further term, unless it is there already."""
        new = [node for node in dict.fromkeys(nodes) if node not in self.variables]
        products = [(len(self.variables) + k,) for k in range(len(new))]
        return Terms((*self.variables, *new), (*self.products, *products), self.intercept)

    @property
    def labels(self) -> list[str]:
        return [":".join(str(self.variables[at]) for at in term) for term in self.products]

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns of the data that it reads."""
        inputs = (leaf for node in self.variables for leaf, _ in inputs_of(node))
        return tuple(dict.fromkeys(leaf.name for leaf in inputs if isinstance(leaf, Name)))

    @property
    def longest_lag(self) -> int:
        return max((lag for node in self.variables for _, lag in inputs_of(node)), default=0)


def without_fixed(summands: Iterable[Node]) -> tuple[list[Node], list[Any]]:
    """The summands, and the coefficients that any ``xreg(x, fixed = list(...))`` fixes."""
    plain, pins = list[Node](), []
    for node in summands:
        if isinstance(node, Call) and node.function == "xreg":
            if any(name != "fixed" for name, _ in node.keywords):
                raise bad_call(f"`{node}` can hold predictors and `fixed = list(...)` only.")
            pins += [constant(value) for _, value in node.keywords]
            plain += node.args
        else:
            plain.append(node)
    return plain, pins


class _Expansion:
    def __init__(self) -> None:
        self.seen: dict[Node, None] = {}  # in order of first mention, which orders a term's name
        self.intercept: bool | None = None

    def total(self, summands: Iterable[Node], adding: bool = True) -> list[Term]:
        terms: list[Term] = []
        for node in summands:
            if isinstance(node, Call) and node.function == "-" and len(node.args) == 1:
                terms = _without(terms, self.expand(node.args[0], not adding))
            else:
                terms = _distinct([*terms, *self.expand(node, adding)])
        return terms

    def expand(self, node: Node, adding: bool) -> list[Term]:
        if isinstance(node, Literal):
            return self.set_intercept(node, adding)
        if isinstance(node, Call) and node.function == "xreg":
            if node.keywords:
                raise bad_call(f"In this model, `{node}` can hold predictors only.")
            return self.total(node.args, adding)
        if isinstance(node, Name) or node.function not in ("+", "-", "*", ":", "/", "^", "%in%"):
            return self.variable(node)
        if node.function == "+":
            return self.total(node.args, adding)
        if len(node.args) == 1:
            return self.total([node], adding)
        if node.function not in ("^", "-") and any(isinstance(side, Literal) for side in node.args):
            raise bad_call(
                f"In a formula, `{node}` is an interaction, which cannot hold a number.",
                f"for arithmetic, write `I({node})`.",
            )
        left = self.expand(node.args[0], adding)
        if node.function == "^":
            return _up_to_order(left, node)
        if node.function == "-":
            return _without(left, self.expand(node.args[1], not adding))
        right = self.expand(node.args[1], adding)
        if node.function == "/":
            return _distinct([*left, *_crossed([frozenset[Node]().union(*left)], right)])
        if node.function == "%in%":
            return _crossed(left, [frozenset[Node]().union(*right)])
        return _distinct(([*left, *right] if node.function == "*" else []) + _crossed(left, right))

    def set_intercept(self, node: Literal, adding: bool) -> list[Term]:
        if node.value not in (0, 1):
            raise bad_call(
                f"`{node}` cannot be a term of a formula: the only constants are 0 and 1.",
                "write a column's name without quotes (in backticks if it has spaces), and "
                "arithmetic inside `I()`.",
            )
        self.intercept = bool(node.value) == adding
        return []

    def variable(self, node: Name | Call) -> list[Term]:
        if node == Name("."):
            raise bad_call(
                "`.` cannot stand for the other columns here.",
                'name the predictors, as in `"y ~ " + " + ".join(columns)`.',
            )
        nodes: list[Node] = [node]
        if isinstance(node, Call) and function_of(node) == "lag":
            arguments = arguments_of(node)
            if isinstance(lags := constant(arguments.get("n", Literal(1))), tuple):
                nodes = [Call("lag", (arguments["x"], Literal(lag))) for lag in lags]
        self.seen |= dict.fromkeys(nodes)
        return [frozenset([one]) for one in nodes]


def _up_to_order(terms: list[Term], power: Call) -> list[Term]:
    exponent = power.args[1]
    if len(terms) == 1 or not (isinstance(exponent, Literal) and type(exponent.value) is int):
        raise bad_call(
            f"In a formula, `^` crosses terms, as in `(a + b + c)^2`, so `{power}` is not a power.",
            f"for a power, write `I({power})`.",
        )
    crossed = terms
    for _ in range(min(whole_number("^", exponent.value), len(terms)) - 1):
        crossed = _crossed(terms, crossed)
    return crossed


def _crossed(left: list[Term], right: list[Term]) -> list[Term]:
    return _distinct(one | other for one in left for other in right)


def _without(terms: list[Term], removed: list[Term]) -> list[Term]:
    return [term for term in terms if term not in removed]


def _distinct(terms: Iterable[Term]) -> list[Term]:
    kept: dict[Term, None] = {}
    for term in terms:
        kept[term] = None
        if len(kept) > MAX_TERMS:
            raise bad_call(f"The formula expands to more than {MAX_TERMS:,} terms.")
    return list(kept)
