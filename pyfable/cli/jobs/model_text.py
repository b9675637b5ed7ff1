"""Models from text such as ``ets = ETS(log(units) ~ trend("A"))``: parsed, never evaluated."""

import inspect
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import pyfable as pf
from pyfable.core.errors import bad_call
from pyfable.core.formula.expressions import constant
from pyfable.core.formula.syntax import Call, Literal, Name, Node, parse
from pyfable.models.definition import Definition
from pyfable.models.registry import import_own_models, model_functions

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def read_models(texts: Sequence[str], value: str | None) -> dict[str, Definition]:
    """Models by name. Those that name no response get `value`.

    >>> read_models(['ets, drift = RW(~ drift())'], "units")
    {'ETS': ETS(units), 'drift': RW(units ~ drift())}
    """
    models: dict[str, Definition] = {}
    for text in texts:
        call = parse(f"model({text})")
        if not (
            isinstance(call, Call) and call.function == "model" and (call.args or call.keywords)
        ):
            raise bad_call(f"Cannot read {text!r} as a model.")
        unnamed = [(_label(node), node) for node in call.args]
        for name, node in (*unnamed, *call.keywords):
            if name in models:
                raise bad_call(f"The model {name!r} is given twice.", "name each, as in a=ETS.")
            if not _is_model(node):
                raise _unknown(node)
            models[name] = _build(node, value)
    return models


def _label(node: Node) -> str:
    function = _model_function(node) if isinstance(node, Name) else None
    return function.__name__ if function else str(node)


def _model_function(node: Node) -> Callable[..., Definition] | None:
    if isinstance(node, Literal):
        return None
    written = (node.name if isinstance(node, Name) else node.function).rpartition("::")[2]
    for name in pf.__all__:
        if name.casefold() == written.casefold():
            getattr(pf, name)  # importing a model registers it
    by_folded_name = {name.casefold(): function for name, function in model_functions().items()}
    return by_folded_name.get(written.casefold())


def _is_model(node: Node) -> bool:
    if isinstance(node, Call) and node.function in _ARITHMETIC:
        return any(map(_is_model, node.args))
    return _model_function(node) is not None


def _unknown(node: Node) -> ValueError:
    import_own_models()
    return bad_call(
        f"There is no model `{node}`.", f"the models are {', '.join(model_functions())}."
    )


def _build(node: Node, value: str | None) -> Any:
    """A model, or the constant that is an argument of one."""
    if not _is_model(node):
        return constant(node)
    call = node if isinstance(node, Call) else Call(str(node))
    try:
        if call.function in _ARITHMETIC:
            operands = [_build(operand, value) for operand in call.args]
            if len(operands) == 1:
                operands.insert(0, 0)
            return reduce(_ARITHMETIC[call.function], operands)
        function = _model_function(call)
        assert function is not None
        parameters = list(inspect.signature(function).parameters)
        given, args = dict(call.keywords), list(call.args)
        leading = []
        if parameters[0] == "formula":
            leading = [_formula(args.pop(0) if args else given.pop("formula", None), value)]
        # The models after a decomposition forecast its components, not the data.
        later = None if parameters[0] == "dcmp" else value
        leading += [_build(arg, later if n else value) for n, arg in enumerate(args)]
        keywords = {_keyword(name, parameters): _build(arg, value) for name, arg in given.items()}
        return function(*leading, **keywords)
    except (TypeError, ZeroDivisionError) as error:
        raise bad_call(f"Cannot use `{node}`: {error}.") from None


def _keyword(name: str, parameters: Sequence[str]) -> str:
    name = name.replace(".", "_")
    return f"{name}_" if f"{name}_" in parameters else name


def _formula(node: Node | None, value: str | None) -> Node | None:
    if isinstance(node, Literal) and isinstance(node.value, str):
        node = Name(node.value) if node.value == value else parse(node.value)
    if value is None:
        return node
    if isinstance(node, Call) and node.function == "~" and len(node.args) == 1:
        return Call("~", (Name(value), *node.args))
    return node or Name(value)
