"""What the results of `es` and `sma` have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from pyfable.classic import plots
from pyfable.classic.containers import Named, Printout, Record, Table, format_rounded
from pyfable.classic.series import Ts
from pyfable.classic.smooth.error_measures import measures
from pyfable.core.arrays import Floats
from pyfable.core.departures import MatchR
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.options import current_match_r, matches_r
from pyfable.core.printing.rformat import format_named
from pyfable.models.es.estimation import smooth_criteria

if TYPE_CHECKING:
    from matplotlib.figure import Figure


MOST_MULTISTEP_ERRORS = 200_000_000
EXPLODES = "Some forecasts or bounds are not finite: the model explodes over this horizon."
_PARAMETER_KINDS = ("Internal", "Xreg", "Occurrence", "Scale", "All")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Smooth(Record, ABC):
    """A model from `es` or `sma`. R equivalent: the class ``smooth``.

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
    timeElapsed: float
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
class StateSpace(Smooth):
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

    @property
    def has_relative_errors(self) -> bool:
        return False

    @abstractmethod
    def path(self, steps: int) -> Floats:
        """Point forecasts."""

    @abstractmethod
    def effects(self, steps: int) -> Floats:
        """How an error moves the values 0, 1, ... steps later."""

    @abstractmethod
    def paths(self, errors: Floats) -> Floats:
        """Future values from errors, both of shape (steps, paths)."""

    @abstractmethod
    def multistep_errors(self, steps: int) -> Floats: ...

    def is_linear_within(self, steps: int) -> bool:
        return True

    def skipped(self) -> int:
        """Missing values after the last observation."""
        return 0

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
                "Distribution assumed in the model: Normal",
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
            "Distribution used in the estimation: Normal",
            self._loss_text(),
            self._coefficients_text(level),
            f"Error standard deviation: {format_rounded(self.sigma)}",
            self._counts_text(),
            self._criteria_text(),
        ]
        return Printout("\n".join(lines))

    def _heading(self) -> str:
        function = "sma" if self.model.startswith("SMA") else "es"
        return f"Model estimated using {function}() function: {self.model}"

    def _loss_text(self) -> str:
        value = format_rounded(self.lossValue)
        return f"Loss function type: {self.loss}; Loss function value: {value}"

    def _counts_text(self) -> str:
        return (
            f"Sample size: {self.nobs}\nNumber of estimated parameters: {self.nparam:.0f}\n"
            f"Number of degrees of freedom: {self.nobs - self.nparam:.0f}"
        )

    def _criteria_text(self) -> str:
        if self.loss not in ("likelihood", "MSE", "MSEh", "MSCE", "GPL"):
            return "Information criteria are unavailable for the chosen loss & distribution."
        return f"Information criteria:\n{rounded_vector(self.criteria)}"


def rounded_vector(values: Mapping[str, float]) -> str:
    return format_named({name: round(value, 4) for name, value in values.items()})


def parameter_table(estimated: float, scale: bool, provided: int) -> Table:
    counts: list[list[float]] = [
        [estimated, 0, 0, scale, estimated + scale],
        [provided, 0, 0, 0, provided],
    ]
    return Table(counts, ["Estimated", "Provided"], [f"nParam{kind}" for kind in _PARAMETER_KINDS])


def modelType(object: Smooth) -> str:
    """A model's letters, such as "MAdM". R equivalent: ``smooth::modelType``."""
    name = _checked(object, "modelType").model
    return name[4:-1] if name.startswith("ETS") else "NNN"


def actuals(object: Smooth) -> Ts:
    """The data that a model was fitted to. R equivalent: ``greybox::actuals``."""
    return _checked(object, "actuals").data


def rmultistep(object: StateSpace, h: int = 10) -> Ts:
    """In-sample forecast errors, with a row per origin and a column for each of `h` steps.

    Row ``t`` forecasts the observations from ``t`` on, knowing those before it.

    R equivalent: ``smooth::rmultistep``, which has already seen observation ``t``.
    """
    if not isinstance(_checked(object, "rmultistep"), StateSpace):
        raise bad_call("`rmultistep()` needs a single model, not a combination.")
    steps = whole_number("h", h, most=min(object.nobs - 1, MOST_MULTISTEP_ERRORS // object.nobs))
    first = object.data.first_observed
    names = [f"Series {step + 1}" for step in range(steps)]
    return object.data.like(object.multistep_errors(steps), names, shift=first)


def _checked(object: Any, function: str) -> Smooth:
    if not isinstance(object, Smooth):
        raise bad_call(f"`{function}()` needs a model from `es()` or `sma()`.")
    return object
