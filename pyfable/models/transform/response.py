"""Splitting a formula's left side into the response and its transformation."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

from pyfable.core.errors import bad_call
from pyfable.core.formula.expressions import constant
from pyfable.core.formula.syntax import Call, Literal, Name, Node, bind_arguments, names_in
from pyfable.models.transform.steps import Affine, BoxCox, Exp, Pair, Power, Step, Transformation


@dataclass(frozen=True)
class OwnCall(Call):
    pair: Pair | None = None


def new_transformation(
    function: Callable[..., Any], inverse: Callable[..., Any]
) -> Callable[..., Node]:
    """Make a transformation from a function of arrays and its inverse.

    Call the result on a column's name, with any further arguments of the two functions, and pass
    that to a model in place of a formula. R equivalent: ``fabletools::new_transformation``.

    >>> logit = new_transformation(
    ...     lambda x, upper: np.log(x / (upper - x)),
    ...     lambda z, upper: upper / (1 + np.exp(-z)),
    ... )
    >>> fit = pf.datasets.air_passengers().model(pf.RW(logit("Passengers", upper=700), drift=True))
    >>> fit.forecast(h=120).hilo(95)["95%_upper"].max() < 700
    True
    """
    if not (callable(function) and callable(inverse)):
        raise bad_call("`new_transformation` takes two functions.")
    name = getattr(function, "__name__", "")

    def apply_to(column: str | Node, *args: Any, **keywords: Any) -> Node:
        return OwnCall(
            name if name.isidentifier() else "transformation",
            (Name(column) if isinstance(column, str) else column, *map(Literal, args)),
            tuple((key, Literal(value)) for key, value in keywords.items()),
            Pair(function, inverse, args, keywords),
        )

    return apply_to


def plain_response(left: Node, columns: Collection[str]) -> Node:
    """A left side without R's package prefixes, and with `pi` as a number unless it is data."""
    pi_is_data = "pi" in columns or set(names_in(left)) == {"pi"}

    def plain(node: Node) -> Node:
        if not isinstance(node, Call):
            return Literal(math.pi) if node == Name("pi") and not pi_is_data else node
        return replace(
            node,
            function=node.function.rpartition("::")[2],
            args=tuple(map(plain, node.args)),
            keywords=tuple((name, plain(value)) for name, value in node.keywords),
        )

    return plain(left)


def split_response(left: Node) -> tuple[Node, Transformation]:
    """Peel invertible operations off an expression. What remains is the response, as in fable.

    >>> from pyfable.core.formula.syntax import parse
    >>> print(split_response(parse("log(GDP / Population + 1)"))[0])
    GDP/Population
    """
    if not any(names_in(left)):
        raise bad_call(f"The response `{left}` names no column.", "leave its name unquoted.")
    steps: tuple[Step, ...] = ()
    while isinstance(left, Call) and left.function != "resp" and (peeled := _peel(left)):
        left, steps = peeled[0], (*peeled[1], *steps)
    if isinstance(left, Call) and left.function == "resp":
        left = _only_argument(left)
    return left, Transformation(steps)


def _peel(call: Call) -> tuple[Node, tuple[Step, ...]] | None:
    """The argument that holds the data, and the steps that the call applies to it."""
    if isinstance(call, OwnCall) and call.pair is not None:
        return call.args[0], (call.pair,)
    if call.function in ("box_cox", "BoxCox"):
        return box_cox_of(call)
    if call.function in ("inv_box_cox", "InvBoxCox"):
        return _inverse_box_cox(call)
    if call.function == "log" and call.args:
        base = bind_arguments(call, ("x", "base")).get("base", Literal(math.e))
        return call.args[0], _logarithm(_number(base, call), call)
    if call.function in _UNARY:
        return _only_argument(call), _UNARY[call.function]
    varying = [i for i, arg in enumerate(call.args) if any(names_in(arg))]
    if call.function not in ("+", "-", "*", "/", "^") or len(varying) != 1:
        return None
    constants = [_number(arg, call) for i, arg in enumerate(call.args) if i != varying[0]]
    return call.args[varying[0]], _arithmetic(call, sum(constants), data_first=varying[0] == 0)


def _arithmetic(call: Call, number: float, data_first: bool) -> tuple[Step, ...]:
    if call.function == "+":
        return (Affine(1, number),)
    if call.function == "-":
        return (Affine(1, -number) if data_first and len(call.args) == 2 else Affine(-1, number),)
    if number == 0 or (call.function == "^" and not data_first and (number < 0 or number == 1)):
        raise bad_call(f"`{call}` cannot be undone, so its forecasts could not be brought back.")
    if call.function == "*":
        return (Affine(number),)
    if call.function == "/":
        return (Affine(1 / number),) if data_first else (Power(-1), Affine(number))
    return (Power(number),) if data_first else (Affine(math.log(number)), Exp())


def _logarithm(base: float, call: Call | None = None) -> tuple[Step, ...]:
    if base <= 0 or base == 1:
        raise bad_call(f"The base of `{call}` must be positive, and not 1.")
    return (BoxCox(0.0),) if base == math.e else (BoxCox(0.0), Affine(1 / math.log(base)))


def box_cox_of(call: Call) -> tuple[Node, tuple[Step, ...]]:
    """What a call of ``box_cox`` transforms, and the step that does it."""
    bound = bind_arguments(call, ("x", "lambda"))
    hint = "give a number or a column, or write `box_cox(y, guerrero(y))` to choose it."
    if len(bound) < 2:
        raise bad_call(f"`{call}` needs a column and a lambda.", hint)
    power = bound["lambda"]
    if power == Literal("auto"):
        return bound["x"], (BoxCox(None),)
    if isinstance(power, Call) and power.function == "guerrero":
        return bound["x"], (_by_guerrero(power, bound["x"]),)
    if not any(names_in(power)):
        return bound["x"], (BoxCox(_number(power, call)),)
    if isinstance(power, Call) and power.function == "first":  # how fable asks for one value
        power = _only_argument(power)
    if not isinstance(power, Name):
        raise bad_call(f"The lambda of `{call}` is neither a constant nor a column.", hint)
    return bound["x"], (BoxCox(power.name),)


def _by_guerrero(call: Call, column: Node) -> BoxCox:
    """Inside a formula R's ``guerrero`` sees no index, so its period is 2 unless it is given."""
    bound = bind_arguments(call, ("x", "lower", "upper", ".period"))
    if bound.pop("x", None) != column:
        raise bad_call(f"`{call}` must be given what is transformed, which is `{column}`.")
    given = {name: _number(node, call) for name, node in bound.items()}
    limits = given.get("lower", BoxCox.limits[0]), given.get("upper", BoxCox.limits[1])
    return BoxCox(None, max(given.get(".period", 2.0), 2.0), limits)


def _inverse_box_cox(call: Call) -> tuple[Node, tuple[Step, ...]]:
    bound = bind_arguments(call, ("x", "lambda"))
    if len(bound) < 2:
        raise bad_call(f"`{call}` needs a column and a lambda.")
    power = _number(bound["lambda"], call)
    return bound["x"], (Affine(power, 1), Power(1 / power)) if power else (Exp(),)


def _only_argument(call: Call) -> Node:
    bound = bind_arguments(call, ("x",))
    if not bound:
        raise bad_call(f"`{call}` needs a column.")
    return bound["x"]


def _number(node: Node, call: Call) -> float:
    value = constant(node)
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise bad_call(f"`{node}` in `{call}` must be a finite number.")
    return float(value)


_UNARY: dict[str, tuple[Step, ...]] = {
    "log10": _logarithm(10),
    "log2": _logarithm(2),
    "log1p": (Affine(1, 1), BoxCox(0.0)),
    "exp": (Exp(),),
    "expm1": (Exp(), Affine(1, -1)),
    "sqrt": (Power(0.5),),
}
