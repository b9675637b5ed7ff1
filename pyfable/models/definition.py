"""A model as a user writes it: a formula, keywords, or both."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from pyfable.core.errors import bad_call
from pyfable.core.formula.expressions import constant
from pyfable.core.formula.syntax import Call, Literal, Name, Node, bind_arguments, parse, terms
from pyfable.models.contract import Model
from pyfable.models.transform.response import plain_response

Formula = str | Node | None


@dataclass(frozen=True)
class Special:
    """A function on a formula's right side that stands for keywords, as ``trend("A")`` does."""

    # R's parameter names in R's order, each with the keyword that it sets.
    parameters: Mapping[str, str]
    # Keywords that merely naming the function sets, as ``drift()`` does.
    implied: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Family:
    """What a model function such as `ETS` needs to turn a call into a `Model`."""

    name: str
    build: Callable[..., Model]
    specials: Mapping[str, Special] = field(default_factory=dict)
    # If so, the terms that are not specials go to `build` as `predictors`.
    takes_predictors: bool = False

    def define(self, formula: Formula, **keywords: Any) -> "Definition":
        """Keywords that are None are left to `build`'s defaults."""
        if not isinstance(formula, Formula):
            raise bad_call(
                f"{self.name}() takes a column name or a formula, not {type(formula).__name__}.",
                f'write it as text, as in `data.model(pf.{self.name}("log(y)"))`.',
            )
        given = {name: value for name, value in keywords.items() if value is not None}
        if formula is None or "~" not in str(formula):
            self.build(**given)  # reports a bad keyword where it was written
        return Definition(self, formula, given)


@dataclass(frozen=True, eq=False)
class Definition:
    """A model waiting for data, which decide whether its text is a column's name or a formula."""

    family: Family
    formula: Formula
    keywords: Mapping[str, Any]

    def resolve(self, columns: Collection[str] = ()) -> tuple[Node | None, Model]:
        """The formula's left side, if it has one, and the model."""
        tree = self.formula
        if isinstance(tree, str):
            tree = Name(tree) if tree in columns else parse(tree)
        if not (isinstance(tree, Call) and tree.function == "~"):
            return tree and plain_response(tree, columns), self.family.build(**self.keywords)
        *left, right = tree.args
        response = plain_response(left[0], columns) if left else None
        return response, self.family.build(**self._with_terms(terms(right)))

    def _with_terms(self, right: tuple[Node, ...]) -> dict[str, Any]:
        family, keywords = self.family, dict(self.keywords)
        for term in right:
            if isinstance(term, Call) and term.function in family.specials:
                special = family.specials[term.function]
                bound = bind_arguments(term, tuple(special.parameters))
                values = {special.parameters[name]: constant(node) for name, node in bound.items()}
                for keyword, value in {**special.implied, **values}.items():
                    if keyword in keywords:
                        raise bad_call(f"`{keyword}` is given twice in {self}.")
                    if value is not None:
                        keywords[keyword] = value
            elif family.takes_predictors:
                keywords["predictors"] = (*keywords.get("predictors", ()), term)
            elif term != Literal(1):
                allowed = ", ".join(f"{name}()" for name in family.specials) or "nothing"
                raise bad_call(
                    f"{family.name} cannot use the term `{term}`: it takes no regressors.",
                    f"the right side of its formula can hold {allowed}.",
                )
        return keywords

    def __add__(self, other: Any) -> "Definition":
        if isinstance(other, int) and other == 0:  # so that sum() works
            return self
        return _weighted_sum((1, self), (1, other))

    __radd__ = __add__

    def __sub__(self, other: Any) -> "Definition":
        return _weighted_sum((1, self), (-1, other))

    def __mul__(self, factor: float) -> "Definition":
        return _weighted_sum((factor, self))

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> "Definition":
        return _weighted_sum((1 / divisor, self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Definition) and self.resolve() == other.resolve()

    def __hash__(self) -> int:
        return hash(self.family.name)

    def __repr__(self) -> str:
        written = [] if self.formula is None else [str(self.formula)]
        written += [f"{name}={value!r}".replace("'", '"') for name, value in self.keywords.items()]
        return f"{self.family.name}({', '.join(written)})"


def _weighted_sum(*terms: tuple[Any, Any]) -> Definition:
    """Arithmetic on models is spelt here, and given its meaning by the layer above."""
    from pyfable.compose.combination import weighted_sum

    return weighted_sum(terms)
