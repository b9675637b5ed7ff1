"""Combinations of forecasts: weighted sums and medians."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
import polars as pl

from pyfable.compose.parts import Composite, composite
from pyfable.core.arrays import Floats, Ints
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution, Normal
from pyfable.core.errors import FIRST_MODEL_STATUS, bad_call, one_of
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_number
from pyfable.models.coefficients import estimates_table
from pyfable.models.contract import Fit, Model
from pyfable.models.definition import Definition

Weights = Literal["equal", "inv_var", "median"] | Sequence[float]
_ARITHMETIC = "Arithmetic on models"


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


@dataclass(frozen=True)
class Combination(Model):
    parts: tuple[Model, ...]
    weights: str | tuple[float, ...] = "equal"

    @property
    def regressors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for part in self.parts for name in part.regressors))

    def fit(self, y: Panel, context: Context) -> "CombinationFit":
        return CombinationFit.of(y, [part.fit(y, context) for part in self.parts], self.weights)


def sum_of_forecasts(
    forecasts: Sequence[Distribution], residuals: Sequence[Panel], weights: Floats
) -> Normal:
    """A weighted sum, with (series, parts) weights, as fable forms it: one part at a time, with
    the errors of the part and of the sum so far correlated as their residuals are."""
    mean, variance = np.zeros((2, *forecasts[0].mean().shape))
    summed = np.zeros(residuals[0].values.size)
    for forecast, errors, weight in zip(forecasts, residuals, weights.T, strict=True):
        added, spread = (
            errors.values * errors.spread(weight),
            forecast.variance() * weight[:, None] ** 2,
        )
        correlation = _correlation(errors, summed, added)[:, None]
        mean = mean + weight[:, None] * forecast.mean()
        with np.errstate(invalid="ignore"):
            variance = variance + spread + 2 * correlation * np.sqrt(variance) * np.sqrt(spread)
        variance, summed = np.maximum(variance, 0), summed + added
    return Normal(mean, variance)


@np.errstate(all="ignore")
def _correlation(layout: Panel, x: Floats, y: Floats) -> Floats:
    """Over the rows where both are known; zero where it is undefined."""
    unknown = np.isnan(x + y)
    x, y = (np.where(unknown, np.nan, values) for values in (x, y))
    x, y = (values - layout.spread(layout.means(values)) for values in (x, y))
    correlation = layout.sums(x * y) / np.sqrt(layout.sums(x * x)) / np.sqrt(layout.sums(y * y))
    return np.where(np.isfinite(correlation), correlation, 0)


@dataclass(frozen=True, eq=False)
class CombinationFit(Fit):
    parts: tuple[Fit, ...]
    rule: str | tuple[float, ...]
    weights: Floats  # (series, parts); equal for a median

    @classmethod
    def of(cls, y: Panel, parts: Sequence[Fit], rule: str | tuple[float, ...]) -> "CombinationFit":
        weights = np.tile(1 / len(parts) if isinstance(rule, str) else rule, (len(y), 1))
        weights = np.broadcast_to(weights, (len(y), len(parts))).copy()
        if rule == "inv_var":
            variances = np.column_stack([y.variances(y.values - part.fitted()) for part in parts])
            with np.errstate(all="ignore"):
                least = np.fmin.reduce(variances, axis=1, keepdims=True)
                # A perfect fit takes all the weight, and one with no residuals takes none.
                shares = np.where(variances == least, 1, np.nan_to_num(least / variances))
                weights = np.where(
                    np.isnan(least), weights, shares / shares.sum(axis=1, keepdims=True)
                )
        status = np.zeros(len(y), np.int64)
        for code, (number, theirs, _) in reversed(_failure_codes(parts).items()):
            status[parts[number].status == theirs] = code
        return cls(y, status, tuple(parts), rule, weights)

    @property
    def reasons(self) -> Mapping[int, str]:
        return {
            code: f"model {number + 1} of the combination: {reason}"
            for code, (number, _, reason) in _failure_codes(self.parts).items()
        }

    def _combine(self, arrays: Sequence[Floats], shape: Callable[[Floats], Floats]) -> Floats:
        if self.rule == "median":
            return np.median(arrays, axis=0)
        return np.sum([shape(w) * a for w, a in zip(self.weights.T, arrays, strict=True)], axis=0)

    def labels(self) -> pl.Series:
        return pl.repeat("COMBINATION", len(self.y), eager=True)

    def fitted(self) -> Floats:
        return self._combine([part.fitted() for part in self.parts], self.y.spread)

    def innovation_variance(self) -> Floats:
        return self.y.variances(self.innovations())

    def forecast(self, horizon: Horizon) -> Normal:
        """A median has the variance of the mean of the same models."""
        forecasts = [part.forecast(horizon) for part in self.parts]
        residuals = [self.y.with_values(self.y.values - part.fitted()) for part in self.parts]
        total = sum_of_forecasts(forecasts, residuals, self.weights)
        if self.rule != "median":
            return total
        return Normal(np.median([forecast.mean() for forecast in forecasts], axis=0), total.sigma2)

    def extra_draws(self) -> Ints:
        return np.max([part.extra_draws() for part in self.parts], axis=0)

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        """All the models see the same future shocks, each at its own scale."""
        variance = self.innovation_variance()
        paths = [
            part.simulate(*rescaled_shocks(variance, part, innovations, extra), horizon)
            for part in self.parts
        ]
        return self._combine(paths, lambda weight: weight[:, None, None])

    def glance(self) -> Mapping[str, Floats]:
        return {"sigma2": self.innovation_variance()}

    def tidy(self) -> pl.DataFrame:
        """The weights, which a median does not have."""
        table = estimates_table({f"weight[{n}]": w for n, w in enumerate(self.weights.T, 1)})
        return table.clear() if self.rule == "median" else table

    def report(self, series: int) -> str:
        one = self.take(np.array([series]))
        labels = [part.labels()[0] for part in one.parts]
        terms = [
            f"{format_number(w, 4)} * {label}"
            for w, label in zip(one.weights[0], labels, strict=True)
        ]
        text = f"median({', '.join(labels)})" if self.rule == "median" else " + ".join(terms)
        reports = (
            f"Model: {label} \n{part.report(0)}"
            for label, part in zip(labels, one.parts, strict=True)
        )
        return "\n\n".join([f"Combination: {text}", *reports])

    def refit(self, y: Panel, context: Context, *, reestimate: bool, reinitialise: bool) -> Fit:
        parts = [
            part.refit(y, context, reestimate=reestimate, reinitialise=reinitialise)
            for part in self.parts
        ]
        fresh = CombinationFit.of(y, parts, self.rule)
        weights = fresh.weights if reestimate else self.weights
        return CombinationFit(y, fresh.status, fresh.parts, self.rule, weights)


def rescaled_shocks(
    variance: Floats, part: Fit, innovations: Floats, extra: Floats
) -> tuple[Floats, Floats]:
    """Shocks that were drawn with the variance of a whole fit, at the scale of one of its parts."""
    divisor = np.where(variance > 0, variance, np.inf)
    scale = np.sqrt(part.innovation_variance() / divisor)[:, None, None]
    return innovations * scale, extra * scale


def _failure_codes(parts: Sequence[Fit]) -> dict[int, tuple[int, int, str]]:
    """A status for each way in which each part can fail."""
    ways = [(n, *way) for n, part in enumerate(parts) for way in part.reasons.items()]
    return dict(enumerate(ways, FIRST_MODEL_STATUS))
