"""The results of `adam`, and of `es` with regressors or several seasons."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from pyfable.classic.containers import Named, format_rounded
from pyfable.classic.forecasting.arima.regressors import later_regressors
from pyfable.classic.random_stream import runif
from pyfable.classic.series import Ts
from pyfable.classic.smooth.exponential import Es
from pyfable.classic.smooth.occurrence import Oes
from pyfable.core.arrays import Floats
from pyfable.core.context import Horizon
from pyfable.core.distributions.base import Distribution
from pyfable.core.errors import bad_call
from pyfable.models.adam.fit import AdamFit
from pyfable.models.adam.report import LAW_NAMES
from pyfable.models.arima.task import Regressors
from pyfable.models.es import layout


def with_future(engine: AdamFit, rows: Floats) -> AdamFit:
    """The fit, with its regressors' values for as many steps as there are rows."""
    if not engine.x.names:
        return engine
    return replace(engine, source=Regressors(rows, np.array([0, len(rows)]), engine.x.names))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Adam(Es):
    """A model from `adam`. It has the attributes of one from `es`, and these.

    Attributes
    ----------
    distribution, scale, other
        The errors' distribution, its scale parameter, and any "shape".
    xreg
        The regressors in training; ``initial["xreg"]`` has their coefficients.
    occurrence
        The model of the probability of demand, as from `oes`.
    """

    engine: AdamFit = field(repr=False)
    occurrence: Oes | None = None
    # The regressors' rows past the training data, as far as they were given.
    future: Floats = field(repr=False)

    @property
    def xreg(self) -> Ts | None:
        x = self.engine.x
        return self.data.like(x.values, list(x.names)) if x.names else None

    @property
    def other(self) -> dict[str, float]:
        return {"shape": float(self.point[-1])} if self.distribution == "dgnorm" else {}

    @property
    def law(self) -> int:
        return int(self.engine.law[0])

    @property
    def nobs(self) -> int:
        return int(self.engine.observed[0])

    @property
    def scale(self) -> float:
        errors, law = self.engine.innovations(), self.law
        shape = self.other.get("shape", {layout.LAPLACE: 1.0, layout.S_LAW: 0.5}.get(law, 2.0))
        terms = abs(errors) ** shape
        if law == layout.LOG_NORMAL:
            terms = np.log(abs(1 + errors)) ** 2
        elif law == layout.INVERSE_GAUSSIAN:
            terms /= 1 + errors
        total = float(np.nansum(terms))
        mean = total / self.nobs
        if law == layout.NORMAL:
            return float(abs(mean) ** 0.5)
        if law == layout.S_LAW:
            return mean / 2
        if law == layout.GENERALISED:  # from the total, since the mean can underflow
            return float(abs(shape * total / self.nobs) ** (1 / shape))
        if law == layout.LOG_NORMAL:
            return float((2 * abs(1 - abs(1 - mean) ** 0.5)) ** 0.5)
        return mean

    @property
    def sigma(self) -> float:
        return float(np.sqrt(self.engine.error_variance()[0]))

    @property
    def criteria(self) -> Named:
        return Named({name: values[0] for name, values in self.engine.criteria().items()})

    @property
    def is_intermittent(self) -> bool:
        return self.occurrence is not None

    @property
    def is_normal(self) -> bool:
        return self.law == layout.NORMAL and not self.is_intermittent

    @property
    def distribution_name(self) -> str:
        name = LAW_NAMES[self.law]
        if self.other:
            name += f" with shape={format_rounded(self.other['shape'])}"
        return f"Mixture of Bernoulli and {name}" if self.is_intermittent else name

    def _setting_lines(self) -> list[str]:
        kind = [] if self.occurrence is None else [self.occurrence.type_line]
        return [*kind, *super()._setting_lines()]

    def _parameters_text(self) -> str:
        text = super()._parameters_text()
        return text.replace("g:", "g (excluding xreg):", 1) if self.engine.x.names else text

    def _named_states(self, point: Floats) -> dict[str, Any]:
        states, names = super()._named_states(point), self.engine.x.names
        if names:
            first = layout.coefficients_at(self.engine.method)
            states["xreg"] = Named(zip(names, point[first:], strict=False))
        return states

    def looking_ahead(self, newdata: Any, steps: int | None) -> tuple[Self, int]:
        names = self.engine.x.names
        if not names:
            return super().looking_ahead(newdata, steps)
        is_known = newdata is None and len(self.future) >= (steps or 1)
        rows = later_regressors(self.future[:steps] if is_known else newdata, names, "newdata")
        if len(rows) != (steps or len(rows)) or not rows.size:
            raise bad_call(
                f"`newdata` has {len(rows):,} rows, but `h` is {steps}.",
                "give a row for each step, and leave `h` out.",
            )
        return replace(self, engine=with_future(self.engine, rows)), len(rows)

    def approximate(self, steps: int) -> Distribution:
        return self.engine.forecast(Horizon(steps))

    def with_moments(self, mean: Floats, variance: Floats) -> Distribution:
        return self.engine.distribution(mean, variance, np.ones(mean.shape))

    def draw_errors(self, count: int) -> Floats:
        if self.is_normal:
            return super().draw_errors(count)
        return self.engine.errors_at(runif(count)[None], self.engine.sigma2)[0]

    def paths(self, errors: Floats) -> Floats:
        extra = errors[None, : self.skipped()]
        ahead = errors[None, self.skipped() :]
        steps = ahead.shape[1]
        sizes = self.engine.sizes_from(ahead, extra, Horizon(steps))[0]
        if not self.is_intermittent:
            return sizes
        return sizes * (runif(sizes.size).reshape(sizes.shape) < self.engine.chances(steps).T)
