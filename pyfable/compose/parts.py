"""Defining a model that is made of other models of the same response."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from pyfable.core.errors import bad_call, listing
from pyfable.core.formula.syntax import Call, Node
from pyfable.models.contract import Model
from pyfable.models.definition import Definition, Family
from pyfable.models.transform.prepared import Prepared
from pyfable.models.transform.response import split_response

MAX_DEPTH = 100


@dataclass(frozen=True, eq=False, repr=False)
class Composite(Definition):
    """Its family builds the model from `parts`, each with its own transformation, and keywords."""

    parts: tuple[Definition, ...]
    text: str
    depth: int

    def resolve(self, columns: Collection[str] = ()) -> tuple[Node | None, Model]:
        models, responses = [], []
        for part in self.parts:
            left, model = part.resolve(columns)
            if not model.forecasts:
                raise bad_call(f"{part} does not forecast, so {self.family.name} cannot use it.")
            if left is None:
                models.append(Prepared(model))
            else:
                response, transformation = split_response(left)
                models.append(Prepared(model, transformation))
                responses.append(response)
        if len(set(responses)) > 1:
            raise bad_call(
                f"The models in {self.family.name} must share one response, but they have "
                f"{listing(dict.fromkeys(map(str, responses)))}."
            )
        # resp() stops the response from being taken for a transformation a second time.
        left = responses[0] if responses else None
        left = Call("resp", (left,)) if isinstance(left, Call) else left
        return left, self.family.build(tuple(models), **self.keywords)

    def __repr__(self) -> str:
        return self.text


def composite(
    name: str,
    build: Callable[..., Model],
    parts: Sequence[Any],
    text: str | None = None,
    **keywords: Any,
) -> Definition:
    for part in parts:
        if not isinstance(part, Definition):
            raise bad_call(f"{name} takes models such as pf.ETS(), not {part!r}.")
    if not parts:
        raise bad_call(f"{name} needs at least one model.")
    depth = 1 + max(part.depth if isinstance(part, Composite) else 0 for part in parts)
    if depth > MAX_DEPTH:
        raise bad_call(f"Models can be nested {MAX_DEPTH} deep.", "use `pf.combination_model`.")
    text = text or f"{name}({', '.join(map(str, parts))})"
    return Composite(Family(name, build), None, keywords, tuple(parts), text, depth)
