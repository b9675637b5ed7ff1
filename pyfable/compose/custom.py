"""A user's own model, written in plain Python for one series."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import bad_call, warn
from pyfable.core.panel import Panel
from pyfable.core.state import per_row, per_series, record, shared
from pyfable.core.status import FIRST_MODEL_STATUS, NO_DATA, OK
from pyfable.models.contract import SERIES, Components, Fit, InnovationsFit, Model, Update
from pyfable.models.definition import Definition, Family, Formula


def new_model(train: Callable[..., Any], name: str | None = None) -> Callable[..., Definition]:
    """Make a model function, like `ETS`, from a class or function that fits one series.

    ``train(y, period, **keywords)`` gets the values, NaN for nulls, and returns an object with:

    - ``forecast(h)``, giving `h` means, or a pair of means and variances;
    - ``fitted``, the one-step fitted values (optional, but intervals and accuracy lean on it);
    - ``coefficients`` and ``components``, dicts of numbers and of arrays like `y` (optional);
    - ``refit(y)``, giving such an object for new values with the same parameters (optional).

    Without variances, the error is taken to grow as a random walk's does, from the residuals' mean
    square. An exception in `train` fails that series alone, with its message as the reason.

    Examples
    --------
    >>> @new_model
    ... class MEDIAN:
    ...     def __init__(self, y, period, window=5):
    ...         self.level = np.nanmedian(y[-window:])
    ...         self.fitted = np.full(len(y), self.level)
    ...     def forecast(self, h):
    ...         return np.full(h, self.level)
    >>> data = pf.tsibble({"t": [1, 2, 3, 4], "y": [1, 50, 6, 7]}, index="t")
    >>> data.model(MEDIAN("y", window=3)).forecast(h=2)[".mean"].to_list()
    [7.0, 7.0]
    """
    if not callable(train):
        raise bad_call("`new_model` takes a class or a function that fits one series.")
    name = name or getattr(train, "__name__", "CUSTOM")
    family = Family(name, partial(_custom, train, name))

    def define(formula: Formula = None, **keywords: Any) -> Definition:
        return family.define(formula, **keywords)

    return define


def _custom(
    train: Callable[..., Any], name: str, /, period: Any = None, **keywords: Any
) -> "Custom":
    return Custom(train, name, period, keywords)


@dataclass(frozen=True)
class Custom(Model):
    train: Callable[..., Any]
    name: str
    period: float | str | None
    keywords: Mapping[str, Any]

    is_from_r: ClassVar[bool] = False

    def fit(self, y: Panel, context: Context) -> "CustomFit":
        period = context.seasonal_period(self.period)
        return _fit_each(self, y, lambda _, values: self.train(values, period, **self.keywords))


def _fit_each(model: Custom, y: Panel, train: Callable[[int, Floats], Any]) -> "CustomFit":
    status = np.where(y.counts(y.values) > 0, OK, NO_DATA)
    trained = np.full(len(y), None)
    fitted = y.with_values(np.full(y.values.size, np.nan))
    errors: list[str | None] = [None] * len(y)
    for i in np.flatnonzero(status == OK).tolist():
        try:
            one = train(i, y[i].copy())
            _forecast_one(one, 1)
            fitted[i][:] = _sized(_attribute(one, "fitted", fitted[i]), y[i].size, "fitted")
            trained[i] = one
        except Exception as error:  # the user's code can raise anything
            status[i], errors[i] = FIRST_MODEL_STATUS, f"{type(error).__name__}: {error}"
    return CustomFit(y, status, model, trained, fitted, pl.Series(errors, dtype=pl.String))


def _attribute(trained: Any, name: str, default: Any) -> Any:
    value = getattr(trained, name, default)
    return value() if callable(value) else value


def _sized(values: Any, size: int, name: str) -> Floats:
    array = np.asarray(values, float)
    if array.shape != (size,):
        raise ValueError(f"`{name}` must give {size} values, not an array of shape {array.shape}")
    return array


def _forecast_one(trained: Any, steps: int) -> tuple[Floats, Floats]:
    answer = trained.forecast(steps)
    mean, variance = answer if isinstance(answer, tuple) else (answer, np.full(steps, np.nan))
    mean, variance = _sized(mean, steps, "forecast"), _sized(variance, steps, "forecast")
    if not np.isfinite(mean).all() or (variance < 0).any():
        raise ValueError("`forecast` must give finite means, and no negative variance")
    return mean, variance


@record()
class CustomFit(InnovationsFit):
    model: Custom = shared()
    trained: np.ndarray = per_series()  # the user's objects
    one_step: Panel = per_row()
    errors: pl.Series = per_series()  # what the user's code raised

    def failure_reasons(self) -> pl.Series:
        return self.errors.fill_null(super().failure_reasons())

    def labels(self) -> pl.Series:
        return self.same_label(self.model.name)

    def fitted(self) -> Floats:
        return self.one_step.values

    def innovation_variance(self) -> Floats:
        return self.y.means(self.innovations() ** 2)

    def forecast(self, horizon: Horizon) -> Normal:
        mean, variance = np.full((2, len(self.y), horizon.steps), np.nan)
        errors = []
        for i in np.flatnonzero(self.status == OK):
            try:
                mean[i], variance[i] = _forecast_one(self.trained[i], horizon.steps)
            except Exception as error:
                errors.append(f"{type(error).__name__}: {error}")
        if errors:
            warn(
                f"{self.model.name} could not forecast {len(errors):,} series (first: {errors[0]})."
            )
        walk = np.outer(self.innovation_variance(), np.arange(1, horizon.steps + 1))
        return Normal(mean, np.where(np.isnan(variance), walk, variance))

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        """Random walks, scaled so that each step has the forecast's variance."""
        forecast = self.forecast(horizon)
        walk = np.outer(self.innovation_variance(), np.arange(1, horizon.steps + 1))
        scale = np.sqrt(forecast.sigma2 / np.where(walk > 0, walk, np.inf))
        return forecast.mu[..., None] + scale[..., None] * np.cumsum(innovations, axis=1)

    def tidy(self) -> pl.DataFrame:
        rows = [
            (i, str(term), float(estimate))
            for i, one in enumerate(self.trained)
            for term, estimate in _attribute(one, "coefficients", {}).items()
        ]
        return pl.DataFrame(
            rows, {SERIES: pl.Int64, "term": pl.String, "estimate": pl.Float64}, orient="row"
        )

    def components(self) -> Components:
        columns: dict[str, Panel] = {}
        for i, one in enumerate(self.trained):
            for name, values in _attribute(one, "components", {}).items():
                if name not in columns:
                    columns[name] = self.y.with_values(np.full(self.y.values.size, np.nan))
                columns[name][i][:] = _sized(values, self.y[i].size, f"components[{name!r}]")
        if not columns:
            return super().components()
        flat = {name: panel.values for name, panel in columns.items()}
        return Components(flat, np.zeros(len(self.y), np.int64), self.model.name)

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        """A model without a ``refit`` of its own is trained again."""
        can_refit = [hasattr(one, "refit") for one in self.trained[self.status == OK]]
        if update is Update.EXTEND and not all(can_refit):
            raise bad_call(
                f"{self.model.name} has no `refit(y)` method, so it cannot keep its parameters.",
                "give it one, or train it again with `.model()`.",
            )
        if update is Update.REESTIMATE or (update is not Update.EXTEND and not any(can_refit)):
            return self.model.fit(y, context)
        known = y.only(self.status == OK)
        fit = _fit_each(self.model, known, lambda i, values: self.trained[i].refit(values))
        errors = self.errors.fill_null(fit.errors)
        return replace(fit, y=y, status=self.keeping_failures(fit.status), errors=errors)
