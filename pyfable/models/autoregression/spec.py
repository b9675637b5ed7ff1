"""The specifications of AR and VAR."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import field, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.context import Context
from pyfable.core.errors import bad_call, finite_number, listing, one_of
from pyfable.core.formula.syntax import Call, Name, Node, names_in
from pyfable.core.keys import stable_hashes
from pyfable.core.memory import require_memory
from pyfable.core.panel import Panel
from pyfable.core.state import record
from pyfable.models.arima.candidates import Orders, orders_of
from pyfable.models.autoregression.estimate import (
    CRITERIA,
    MAX_COLUMNS,
    MAX_ORDER,
    MAX_RESPONSES,
    Systems,
)
from pyfable.models.autoregression.fit import AutoregressionFit, response_names
from pyfable.models.autoregression.report import lag_terms
from pyfable.models.contract import Model
from pyfable.models.definition import Definition, Family, Formula, Special
from pyfable.models.design import Design, Terms
from pyfable.models.design.columns import design_of, past_columns
from pyfable.models.design.terms import without_fixed
from pyfable.models.registry import register


@register
def AR(
    formula: Formula = None,
    *,
    p: int | Sequence[int] | None = None,
    constant: bool | None = None,
    fixed: Mapping[str, float] | None = None,
    ic: Literal["aicc", "aic", "bic"] | None = None,
) -> Definition:
    """Regress a series on its own lags, and on any other predictors, by least squares.

    Parameters
    ----------
    formula
        A column, a transformation of one, or an R formula. Its right side can hold ``order(p)``,
        ``0`` or ``1`` for the constant, and any predictor of `TSLM`.
    p
        The number of lags, or several to choose among: by default 0 to 15.
    constant
        Whether there is an intercept. By default both are tried.
    fixed
        Coefficients that are not to be estimated, by their names in `tidy`: ``{"ar2": 0}``.
    ic
        The criterion that chooses the model: "aicc" by default.

    Notes
    -----
    R equivalent: ``fable::AR``.

    Examples
    --------
    >>> pf.datasets.us_change().model(ar=AR("Consumption", ic="bic")).to_polars().item()
    'AR(3) w/ mean'
    """
    return _AR.define(**locals())


@register
def VAR(
    formula: Formula = None,
    *,
    p: int | Sequence[int] | None = None,
    constant: bool | None = None,
    ic: Literal["aicc", "aic", "bic"] | None = None,
) -> Definition:
    """Vector autoregression: each of several responses on the lags of them all.

    The mable, and every table that comes from it, has a row for each response, under the key
    ``.response``. Their values are in the column ``.value``.

    Parameters
    ----------
    formula
        ``"vars(a, b)"``, or that and a right side, which can hold ``AR(p)``, ``0`` or ``1`` for
        the constant, and any predictor of `TSLM`. The responses can share a transformation, as in
        ``"vars(log(a), log(b))"``.
    p
        The number of lags, or several to choose among: by default 0 to 5.
    constant
        Whether there are intercepts. By default both are tried.
    ic
        The criterion that chooses the model: "aicc" by default.

    Notes
    -----
    R equivalent: ``fable::VAR``.

    Examples
    --------
    >>> fit = pf.datasets.us_change().model(bic=VAR("vars(Consumption, Income)", ic="bic"))
    >>> fit.to_polars().rows()
    [('Consumption', 'VAR(1) w/ mean'), ('Income', 'VAR(1) w/ mean')]
    """
    plain = _VAR.define(**locals())
    return _VarDefinition(plain.family, plain.formula, plain.keywords)


class _VarDefinition(Definition):
    """VAR takes one response or several, so its model depends on the formula's left side."""

    def resolve(self, columns: Collection[str] = ()) -> tuple[Node | None, Model]:
        left, model = super().resolve(columns)
        assert isinstance(model, Autoregression)
        if left is None or not _lists_responses(left):
            return left, replace(model, name=next(names_in(left), "y") if left else "y")
        return _transformed_together(left), replace(model, name=None)


def _lists_responses(node: Node) -> bool:
    return isinstance(node, Call) and (
        node.function == "vars" or any(map(_lists_responses, node.args))
    )


def _transformed_together(left: Node) -> Node:
    """``vars(log(a), log(b))`` as ``log(vars(a, b))``."""
    if not (isinstance(left, Call) and left.function == "vars" and left.args) or left.keywords:
        return left
    names = tuple(Name(next(names_in(arg), "")) for arg in left.args)
    together = replace(left, args=names)
    first, *others = (
        _substituted(arg, name, together) for arg, name in zip(left.args, names, strict=True)
    )
    if any(other != first for other in others):
        raise bad_call(
            f"The responses of `{left}` must all have the same transformation.",
            "make the transformed columns first, with `.with_columns()`.",
        )
    return first


def _substituted(node: Node, old: Node, new: Node) -> Node:
    if isinstance(node, Call):
        return replace(node, args=tuple(_substituted(arg, old, new) for arg in node.args))
    return new if node == old else node


@record("autoregression")
class Autoregression(Model):
    p: Orders
    as_var: bool = False
    name: str | None = "y"  # of its one response; None if it has several
    constant: bool | None = None
    terms: Terms = field(default_factory=Terms)
    fixed: tuple[tuple[str, float], ...] = ()
    ic: str = "aicc"

    def __post_init__(self) -> None:
        object.__setattr__(self, "p", orders_of("p", self.p, MAX_ORDER))
        one_of("constant", self.constant, (True, False, None))
        one_of("ic", self.ic, CRITERIA)
        for name, value in self.fixed:
            finite_number(f"fixed[{name!r}]", value)

    @property
    def regressors(self) -> tuple[str, ...]:
        return self.terms.columns

    @property
    def has_several_responses(self) -> bool:
        return self.name is None

    def fit(self, y: Panel, context: Context) -> AutoregressionFit:
        names = response_names(y, context) if self.name is None else (self.name,)
        design = design_of(self.terms, y, context)
        systems = Systems(y, len(names), past_columns(design, y), self._fixed(y, names, design))
        constants = np.array([True, False] if self.constant is None else [bool(self.constant)])
        choice = systems.choose(np.array(self.p), constants, self.ic, self.as_var)
        identity = None
        if self.name is None and context.key_table.width > 1:
            identity = stable_hashes(context.key_table[:, :-1]).view(np.int64)
        return AutoregressionFit.of(systems, choice, self.as_var, names, design, identity)

    def _fixed(self, y: Panel, responses: tuple[str, ...], design: Design | None) -> Floats:
        """Coefficients as (series, column, response), with NaN for those to estimate."""
        count = len(responses)
        regressors = [] if design is None else design.names
        terms = ["constant", *regressors, *lag_terms(self.p[-1], responses, self.as_var)]
        hint = "use fewer responses or lags."
        if count > MAX_RESPONSES or len(terms) > MAX_COLUMNS:
            raise bad_call(
                f"An autoregression allows {MAX_RESPONSES} responses and {MAX_COLUMNS:,} "
                f"coefficients for each; this has {count:,} and {len(terms):,}.",
                hint,
            )
        require_memory(32.0 * count * (len(y) * len(terms) + y.values.size), "This model", hint)
        fixed = np.full((len(y), len(terms), count), np.nan)
        for name, value in self.fixed:
            if name not in terms[self.constant is False :]:
                raise bad_call(
                    f"`{name}` is fixed, but no model to be tried has such a coefficient.",
                    f"the coefficients are {listing(terms[self.constant is False :], 30)}.",
                )
            fixed[:, terms.index(name)] = value
        if design is not None:
            fixed[:, 1 : 1 + design.width][~design.present] = 0
        return fixed


def _build(
    as_var: bool, highest: int, predictors: Sequence[Node] = (), **keywords: Any
) -> Autoregression:
    summands, pins = (predictors, []) if as_var else without_fixed(predictors)
    pins.insert(0, keywords.pop("fixed", {}))
    if not all(isinstance(pin, Mapping) or pin == () for pin in pins):
        raise bad_call('`fixed` must name its coefficients, as in {"ar2": 0}.')
    fixed = {str(name): value for pin in pins for name, value in dict(pin).items()}
    terms = Terms.of(summands)
    if terms.intercept is not None:
        if "constant" in keywords:
            raise bad_call("The constant is given twice: in the formula, and as `constant`.")
        keywords["constant"] = terms.intercept
    keywords.setdefault("p", range(highest + 1))
    return Autoregression(
        as_var=as_var,
        terms=replace(terms, intercept=None),
        fixed=tuple(sorted(fixed.items())),
        **keywords,
    )


_AR = Family(
    "AR", partial(_build, False, 15), {"order": Special({"p": "p", "fixed": "fixed"})}, True
)
_VAR = Family("VAR", partial(_build, True, 5), {"AR": Special({"p": "p"})}, True)
