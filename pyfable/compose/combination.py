"""Combinations of forecasts: weighted sums and medians."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
import polars as pl

from pyfable.compose.parts import Composite, composite
from pyfable.core.arrays import Bools, Floats
from pyfable.core.context import Context
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import bad_call, one_of
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_number
from pyfable.core.state import record, shared
from pyfable.models.blend import Blend, Spread, first_failure
from pyfable.models.coefficients import estimates_table
from pyfable.models.contract import Fit, Model, Update
from pyfable.models.definition import Definition
from pyfable.models.pooling import Forecasts, Pooling
from pyfable.models.registry import register

Weights = Literal["equal", "inv_var", "median"] | Sequence[float]
_ARITHMETIC = "Arithmetic on models"


@register
def combination_model(*models: Definition, weights: Weights = "equal") -> Definition:
    """Combine the forecasts of models of one response.

    Parameters
    ----------
    weights
        "equal"; "inv_var", inverse to each model's residual variance in each series; "median";
        or a number for each model, which are scaled to add up to one.

    Notes
    -----
    R equivalents: ``combination_model``, ``combination_ensemble`` and ``combination_weighted``.
    Arithmetic on models works too: ``(pf.ETS() + pf.SNAIVE()) / 2``.

    Examples
    --------
    >>> data = pf.tsibble({"t": [1, 2, 3, 4], "y": [2, 4, 6, 12]}, index="t")
    >>> both = combination_model(pf.MEAN(), pf.NAIVE(), weights=[1, 2])
    >>> data.model(both).forecast(h=1)[".mean"].to_list()
    [10.0]
    """
    chosen = combination_rule(weights, len(models))
    text = f"combination_model({', '.join(map(str, models))}, weights={weights!r})"
    return composite(
        "combination_model", Combination, models, text.replace("'", '"'), weights=chosen
    )


def combination_rule(weights: Weights, count: int) -> str | tuple[float, ...]:
    if isinstance(weights, str):
        return one_of("weights", weights, ("equal", "inv_var", "median"))
    numbers = [_weight(weight) for weight in weights]
    if len(numbers) != count or sum(numbers) <= 0:
        raise bad_call(f"`weights` needs {count} numbers with a positive sum, not {numbers}.")
    return tuple(number / sum(numbers) for number in numbers)


def weighted_sum(terms: Sequence[tuple[Any, Any]]) -> Definition:
    """The meaning of arithmetic on models: one flat sum, since a part of it forecasts only a
    part of the response."""
    weights: list[float] = []
    models: list[Any] = []
    for factor, model in terms:
        is_sum = isinstance(model, Composite) and model.family.name == _ARITHMETIC
        weights += [_weight(factor) * w for w in (model.keywords["weights"] if is_sum else [1])]
        models += model.parts if is_sum else [model]
    text = " + ".join(f"{w:.4g} * {model}" for w, model in zip(weights, models, strict=True))
    return composite(_ARITHMETIC, Combination, models, text, weights=tuple(weights))


def _weight(value: Any) -> float:
    if not isinstance(value, Real) or not np.isfinite(float(value)):
        raise bad_call(f"A model can be weighted only by a finite number, not by {value!r}.")
    return float(value)


@record("combination")
class Combination(Model):
    parts: tuple[Model, ...]
    weights: str | tuple[float, ...] = "equal"

    @property
    def submodels(self) -> tuple[Model, ...]:
        return self.parts

    def fit(self, y: Panel, context: Context) -> "CombinationFit":
        return CombinationFit.of(y, [part.fit(y, context) for part in self.parts], self.weights)


@record("combination.fit")
class CombinationFit(Blend):
    """A median has equal weights, and the variance of the mean of the same models."""

    rule: str | tuple[float, ...] = shared()

    pooling = Pooling.CORRELATED_SUM

    @classmethod
    def of(cls, y: Panel, members: Sequence[Fit], rule: str | tuple[float, ...]) -> Self:
        weights = np.full(
            (len(y), len(members)), 1 / len(members) if isinstance(rule, str) else rule
        )
        if rule == "inv_var":
            variances = np.column_stack([y.variances(y.values - one.fitted()) for one in members])
            with np.errstate(all="ignore"):
                least = np.fmin.reduce(variances, axis=1, keepdims=True)
                # A perfect fit takes all the weight, and one with no residuals takes none.
                shares = np.where(variances == least, 1, np.nan_to_num(least / variances))
                weights = np.where(
                    np.isnan(least), weights, shares / shares.sum(axis=1, keepdims=True)
                )
        return cls(y, first_failure(members), tuple(members), weights, rule)

    @property
    def used(self) -> Bools:
        """As in fable, a member counts even if it has no weight."""
        return np.ones(self.weights.shape, np.bool_)

    def name_of_member(self, number: int) -> str:
        return f"model {number + 1} of the combination: "

    def labels(self) -> pl.Series:
        return self.same_label("COMBINATION")

    def weighted_sum(self, answer: Callable[[Fit], Floats], spread: Spread) -> Floats:
        if self.rule == "median":
            return np.median([answer(member) for member in self.members], axis=0)
        return super().weighted_sum(answer, spread)

    def pool(self, forecasts: Forecasts) -> Distribution:
        total = super().pool(forecasts)
        if self.rule != "median":
            return total
        median = np.where(np.isnan(total.mean()), np.nan, np.median(forecasts.means, axis=0))
        return Normal(median, total.variance())

    def tidy(self) -> pl.DataFrame:
        """The weights, which a median does not have."""
        table = estimates_table({f"weight[{n}]": w for n, w in enumerate(self.weights.T, 1)})
        return table.clear() if self.rule == "median" else table

    def report(self) -> str:
        labels = [member.labels()[0] for member in self.members]
        terms = [
            f"{format_number(weight, 4)} * {label}"
            for weight, label in zip(self.weights[0], labels, strict=True)
        ]
        text = f"median({', '.join(labels)})" if self.rule == "median" else " + ".join(terms)
        reports = (
            f"Model: {label} \n{member.report()}"
            for label, member in zip(labels, self.members, strict=True)
        )
        return "\n\n".join([f"Combination: {text}", *reports])

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        members = [member.updated(y, context, update) for member in self.members]
        fresh = CombinationFit.of(y, members, self.rule)
        return fresh if update is Update.REESTIMATE else replace(fresh, weights=self.weights)
