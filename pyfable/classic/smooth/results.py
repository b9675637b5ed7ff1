"""What the results of smooth's functions have in common."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from pyfable.classic import plots
from pyfable.classic.containers import Named, Printout, Record, Table, format_rounded
from pyfable.classic.random_stream import rnorm
from pyfable.classic.series import Ts
from pyfable.classic.smooth.error_measures import measures
from pyfable.core.arrays import Floats
from pyfable.core.context import Horizon
from pyfable.core.departures import MatchR
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import bad_call, warn, whole_number
from pyfable.core.options import current_match_r, matches_r
from pyfable.core.printing.rformat import format_named
from pyfable.models.contract import Fit
from pyfable.models.es.criteria import smooth_criteria

if TYPE_CHECKING:
    from matplotlib.figure import Figure

AnySmooth = TypeVar("AnySmooth", bound="Smooth")

MOST_MULTISTEP_ERRORS = 200_000_000
EXPLODES = "Some forecasts or bounds are not finite: the model explodes over this horizon."
# The losses that maximise each distribution's likelihood.
_LOSSES_OF = {"dnorm": ("MSE", "MSEh", "MSCE", "GPL"), "dlaplace": ("MAE",), "ds": ("HAM",)}
_PARAMETER_KINDS = ("Internal", "Xreg", "Occurrence", "Scale", "All")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Smooth(Record, ABC):
    """A model from `es`, `adam`, `oes`, `ces` or `sma`. R equivalent: the class ``smooth``.

    Attributes
    ----------
    model
        Its name, such as "ETS(MAdM)".
    data, holdout
        The training data, and the last `h` values if they were held out.
    fitted, residuals
        One-step forecasts and errors, which are relative under a multiplicative error.
    forecast, accuracy
        `h` point forecasts, and their `measures` on the holdout; None where they do not apply.
    nParam
        The numbers of estimated and provided parameters.
    loss, scale, sigma
        The loss's name, and the errors' standard deviation without and with degrees of freedom.
    ICs
        The chosen criterion for every model tried.
    """

    model: str
    data: Ts
    holdout: Ts | None
    fitted: Ts
    residuals: Ts
    forecast: Ts | None
    nParam: Table
    loss: str
    ICs: Named
    timeElapsed: float = 0.0
    distribution: str = "dnorm"
    call: str = ""
    series: str = field(default="y", repr=False)
    match_r: MatchR = field(default_factory=current_match_r, repr=False)

    @property
    def x(self) -> Ts:
        return self.data

    @property
    def accuracy(self) -> Named | None:
        if self.holdout is None or self.forecast is None:
            return None
        return measures(self.holdout, self.forecast, self.data)

    @property
    def nobs(self) -> int:
        return self.data.n_observed

    @property
    def nparam(self) -> float:
        return float(self.nParam.values[0, -1])

    @property
    def scale(self) -> float:
        return float(np.sqrt(np.nanmean(self.residuals.values**2)))

    @property
    def sigma(self) -> float:
        # R sums every squared error, but takes no degree of freedom from a zero.
        as_r = matches_r("smooth.zeros", self.match_r)
        zeros = np.count_nonzero(self.data.values == 0) if as_r else 0
        freedom = self.nobs - zeros - self.nParam.values[0, 0]
        return self.scale * float(np.sqrt(self.nobs / freedom)) if freedom > 0 else self.scale

    @property
    def allowance(self) -> float:
        """How many times `sigma` the deviation of a forecast's error is."""
        return 1.0

    def plot(self, which: Any = (1, 2, 4, 6), **options: Any) -> Figure:
        """Diagnostic plots by R's numbers; see `pyfable.classic.smooth.plots.plot_model`."""
        return plots.plot_model(self, which, **options)

    def _errors_text(self, *, asymmetry: bool) -> str:
        found = self.accuracy
        if found is None:
            return ""
        values = {**found, "RMSE": np.sqrt(found["MSE"]), "Asymmetry": found["asymmetry"]}

        def line(*names: str, percent: bool = False) -> str:
            cells = (
                f"{format_rounded(100 * values[name], 1 if name == 'Asymmetry' else 3)}%"
                if percent
                else format_rounded(values[name], 3)
                for name in names
            )
            return "; ".join(f"{name}: {cell}" for name, cell in zip(names, cells, strict=True))

        scaled = line("sCE", *(["Asymmetry"] if asymmetry else []), "sMAE", "sMSE", percent=True)
        relative = line("MASE", "RMSSE", "rMAE", "rRMSE")
        return f"\n\nForecast errors:\n{line('ME', 'MAE', 'RMSE')}\n{scaled}\n{relative}"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Estimated(Smooth):
    """A single model, with a likelihood.

    Attributes
    ----------
    B
        The estimates, which `coef` returns.
    initialType, lossValue, logLik
        How the states started, the minimised loss, and the log-likelihood.
    aic, aicc, bic, bicc
        The information criteria.
    """

    B: Named
    initialType: str
    lossValue: float
    logLik: float
    # The function that its printout names.
    function: str = field(default="es", repr=False)

    @property
    def distribution_name(self) -> str:
        return "Normal"

    @abstractmethod
    def path(self, steps: int) -> Floats:
        """Point forecasts."""

    def looking_ahead(self, newdata: Any, steps: int | None) -> tuple[Self, int]:
        """The model with its regressors' future values, and the number of steps."""
        if newdata is not None:
            raise bad_call("The model has no regressors, so it cannot use `newdata`.")
        return self, steps or 10

    @abstractmethod
    def _parameters_text(self) -> str: ...

    def _coefficients_text(self, level: float) -> str:
        return "All coefficients were provided"

    @property
    def coef(self) -> Named:
        return self.B

    @property
    def loglik(self) -> float:
        return self.logLik

    @property
    def criteria(self) -> Named:
        numbers = np.array([self.logLik, self.nparam, self.nobs])
        return Named(smooth_criteria(*numbers))

    aic = property(lambda self: self.criteria["AIC"])
    aicc = property(lambda self: self.criteria["AICc"])
    bic = property(lambda self: self.criteria["BIC"])
    bicc = property(lambda self: self.criteria["BICc"])

    def __repr__(self) -> str:
        provided = int(self.nParam.values[1, -1])
        return "\n".join(
            [
                f"Time elapsed: {format_rounded(self.timeElapsed, 2)} seconds",
                self._heading(),
                f"With {self.initialType} initialisation",
                *self._setting_lines(),
                self._loss_text(),
                self._parameters_text(),
                self._counts_text(),
                *([f"Number of provided parameters: {provided}"] if provided else []),
                self._criteria_text() + self._errors_text(asymmetry=True),
            ]
        )

    def summary(self, level: float = 0.95) -> Printout:
        """The estimates with standard errors and confidence intervals."""
        lines = [
            "",
            self._heading(),
            f"Response variable: {self.series}",
            f"Distribution used in the estimation: {self.distribution_name}",
            self._loss_text(),
            self._coefficients_text(level),
            f"Error standard deviation: {format_rounded(self.sigma)}",
            self._counts_text(),
            self._criteria_text(),
        ]
        return Printout("\n".join(lines))

    def _setting_lines(self) -> list[str]:
        return [f"Distribution assumed in the model: {self.distribution_name}"]

    def _heading(self) -> str:
        return f"Model estimated using {self.function}() function: {self.model}"

    def _loss_text(self) -> str:
        value = format_rounded(self.lossValue)
        return f"Loss function type: {self.loss}; Loss function value: {value}"

    def _counts_text(self) -> str:
        return (
            f"Sample size: {self.nobs}\nNumber of estimated parameters: {self.nparam:.0f}\n"
            f"Number of degrees of freedom: {self.nobs - self.nparam:.0f}"
        )

    def _criteria_text(self) -> str:
        if self.loss not in ("likelihood", *_LOSSES_OF.get(self.distribution, ())):
            return "Information criteria are unavailable for the chosen loss & distribution."
        return f"Information criteria:\n{rounded_vector(self.criteria)}"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StateSpace(Estimated):
    """A single model with errors, from which intervals follow."""

    engine: Fit = field(repr=False)

    @property
    def has_relative_errors(self) -> bool:
        return False

    @property
    def is_normal(self) -> bool:
        return True

    @property
    def is_intermittent(self) -> bool:
        return False

    @abstractmethod
    def effects(self, steps: int) -> Floats:
        """How an error moves the values 0, 1, ... steps later."""

    def paths(self, errors: Floats) -> Floats:
        """Future values from errors, which have a row for each `skipped` period and each step."""
        extra = errors[None, : self.skipped()]
        ahead = errors[None, self.skipped() :]
        return self.engine.simulate(ahead, extra, Horizon(ahead.shape[1]))[0]

    @abstractmethod
    def multistep_errors(self, steps: int) -> Floats: ...

    def is_linear_within(self, steps: int) -> bool:
        return True

    def skipped(self) -> int:
        """Missing values after the last observation."""
        return 0

    def approximate(self, steps: int) -> Distribution:
        """Each step's distribution, by formula."""
        path = self.path(steps)
        units = (abs(path) if self.has_relative_errors else np.ones(steps)) * self.allowance
        ratios = np.cumsum(self.effects(self.skipped() + steps) ** 2)[self.skipped() :]
        return Normal(path[None], (ratios * (self.sigma * units) ** 2)[None])

    def with_moments(self, mean: Floats, variance: Floats) -> Distribution:
        """The model's kind of distribution, with these moments."""
        return Normal(mean, variance)

    def draw_errors(self, count: int) -> Floats:
        # R corrects the standard deviation for degrees of freedom as if it were the variance.
        inflated = matches_r("smooth.simulated_variance", self.match_r) and self.scale > 0
        deviation = self.sigma**2 / self.scale if inflated else self.sigma
        return rnorm(count, 0, deviation * self.allowance)


def finished(result: AnySmooth, began: float, plot: bool) -> AnySmooth:
    """What all of smooth's functions end with. `began` is from `time.perf_counter`."""
    result = replace(result, timeElapsed=time.perf_counter() - began)
    if result.forecast is not None and not np.isfinite(result.forecast.values).all():
        warn(EXPLODES)
    if plot:
        result.plot(7)
    return result


def rounded_vector(values: Mapping[str, float]) -> str:
    return format_named({name: round(value, 4) for name, value in values.items()})


def parameter_table(
    estimated: float, scale: bool, provided: int, regressors: int = 0, occurrence: int = 0
) -> Table:
    """`estimated` includes the `regressors`."""
    counts: list[list[float]] = [
        [estimated - regressors, regressors, occurrence, scale, estimated + occurrence + scale],
        [provided, 0, 0, 0, provided],
    ]
    return Table(counts, ["Estimated", "Provided"], [f"nParam{kind}" for kind in _PARAMETER_KINDS])


def modelType(object: Smooth) -> str:
    """A model's letters, such as "MAdM". R equivalent: ``smooth::modelType``."""
    name = _checked(object, "modelType").model
    return name.partition("(")[2].partition(")")[0] if "ETS" in name else "NNN"


def actuals(object: Smooth) -> Ts:
    """The data that a model was fitted to. R equivalent: ``greybox::actuals``."""
    return _checked(object, "actuals").data


def rmultistep(object: StateSpace, h: int = 10) -> Ts:
    """In-sample forecast errors, with a row per origin and a column for each of `h` steps.

    Row ``t`` forecasts the observations from ``t`` on, knowing those before it.

    R equivalent: ``smooth::rmultistep``, which has already seen observation ``t``.
    """
    if not isinstance(_checked(object, "rmultistep"), StateSpace):
        raise bad_call("`rmultistep()` needs a single model, not a combination or a probability.")
    steps = whole_number("h", h, most=min(object.nobs - 1, MOST_MULTISTEP_ERRORS // object.nobs))
    first = object.data.first_observed
    names = [f"Series {step + 1}" for step in range(steps)]
    return object.data.like(object.multistep_errors(steps), names, shift=first)


def _checked(object: Any, function: str) -> Smooth:
    if not isinstance(object, Smooth):
        raise bad_call(f"`{function}()` needs a model from smooth, such as that of `es()`.")
    return object
