"""A fitted model of the forecast package's ``tbats`` or ``bats``."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic import plots
from pyfable.classic.arguments import checks_switches
from pyfable.classic.boxcox import InvBoxCox, transformed
from pyfable.classic.calls import wrap_call
from pyfable.classic.containers import Named, format_value
from pyfable.classic.fitted_models import FittedModel
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, levels_of
from pyfable.classic.random_stream import seeded
from pyfable.classic.sample_paths import Simulated, draw_paths
from pyfable.classic.series import MOST_VALUES, Ts
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.printing.rformat import format_number
from pyfable.models.tbats.estimate import Filtered
from pyfable.models.tbats.fit import TbatsFit
from pyfable.models.tbats.layout import (
    ALPHA,
    AR,
    AR_ORDER,
    BETA,
    GAMMAS,
    MA,
    MA_ORDER,
    PHI,
    SLOPE,
    TREND,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TbatsModel(FittedModel):
    """The result of `tbats` or `bats`. What a model lacks is None.

    Attributes
    ----------
    method, label
        "TBATS" or "BATS"; and the full name, which is R's ``as.character(fit)``: lambda, the
        orders of the errors, the damping and the seasons.
    lambda_, alpha, beta, damping_parameter, ar_coefficients, ma_coefficients, par
        The parameters; `par` names all that were estimated.
    seasonal_periods, k_vector, gamma_one_values, gamma_two_values, gamma_values
        The seasons, with their harmonics and two gains in TBATS, or their one gain in BATS.
    seed_states, states
        The first states, and a column of them for each time. R calls the latter ``x``.
    x, y, fitted, fitted_values, residuals, errors
        The data, their one-step forecasts, and the innovations on the transformed scale.
    variance, likelihood, AIC, optim_return_code
        The innovations' variance, minus twice the log-likelihood less its constants, the
        criterion, and 0 if the search converged.
    """

    engine: TbatsFit
    likelihood: float
    applied_by = "tbats"

    @property
    def method(self) -> str:
        plan = self.engine.plan
        return "TBATS" if plan.periods and not plan.indexed else "BATS"

    @property
    def label(self) -> str:
        return str(self.engine.labels()[0])

    @property
    def par(self) -> Named:
        return Named(self.engine.tidy().select("term", "estimate").iter_rows())

    def _parameters(self, first: int, count: int) -> Floats | None:
        return self.engine.parameters[0, first : first + count].copy() if count else None

    def _if_trend(self, column: int) -> float | None:
        return float(self.engine.parameters[0, column]) if self.engine.form[0, TREND] else None

    def _gains(self, which: int, trigonometric: bool) -> Floats | None:
        count = len(self.seasonal_periods or ())
        has = self.engine.forms.is_trigonometric[0] == trigonometric
        return self._parameters(GAMMAS + which * count, count * int(has))

    alpha = property(lambda self: float(self.engine.parameters[0, ALPHA]))
    beta = property(lambda self: self._if_trend(BETA))
    damping_parameter = property(lambda self: self._if_trend(PHI))
    p = property(lambda self: int(self.engine.form[0, AR_ORDER]))
    q = property(lambda self: int(self.engine.form[0, MA_ORDER]))
    ar_coefficients = property(lambda self: self._parameters(AR, self.p))
    ma_coefficients = property(lambda self: self._parameters(MA, self.q))
    gamma_one_values = property(lambda self: self._gains(0, trigonometric=True))
    gamma_two_values = property(lambda self: self._gains(1, trigonometric=True))
    gamma_values = property(lambda self: self._gains(0, trigonometric=False))
    variance = property(lambda self: float(self.engine.sigma2[0]))
    sigma = property(lambda self: self.variance**0.5)
    nobs = property(lambda self: self.residuals.n_observed)
    AIC = aic = property(lambda self: self.likelihood + 2 * int(self.engine.forms.sizes[0]))
    optim_return_code = property(lambda self: int(not self.engine.converged[0]))
    fitted_values = property(lambda self: self.fitted)
    errors = property(lambda self: self.residuals)

    @property
    def seasonal_periods(self) -> tuple[float, ...] | None:
        return self.engine.plan.periods if self.engine.forms.is_seasonal[0] else None

    @property
    def k_vector(self) -> tuple[int, ...] | None:
        forms = self.engine.forms
        return tuple(forms.harmonics[0].tolist()) if forms.is_trigonometric[0] else None

    def _as_in_r(self, states: Floats) -> Floats:
        """From a row for each time to a column, without a slope that the model lacks."""
        own = states[:, : self.engine.forms.width].T
        return np.delete(own, [SLOPE] if self.beta is None else [], axis=0)

    @property
    def seed_states(self) -> Floats:
        return self._as_in_r(self.engine.seed_states)

    @cached_property
    def states(self) -> Floats:
        return self._as_in_r(self.engine.past(with_history=True).history)

    @cached_property
    def _past(self) -> Filtered:
        return self.engine.past()

    @cached_property
    def fitted(self) -> Ts:
        return self.on_data_scale(self._past.fitted, self.variance)

    @cached_property
    def residuals(self) -> Ts:
        return self.x.like(self._past.innovations)

    def fitted_ahead(self, h: int) -> Ts:
        """Each observation's forecast from `h` steps before it. As in R, these are means."""
        h = whole_number("h", h, most=min(len(self.x), MOST_VALUES // len(self.x)))
        ahead = self.engine.forecasts_within(h)
        return replace(self, biasadj=True).on_data_scale(ahead.mean(), ahead.variance())

    @cached_property
    def components(self) -> Ts:
        """See `tbats_components`."""
        parts = self.engine.components().columns
        kept = {name: parts[name] for name in parts if name not in ("transformed", "remainder")}
        columns = {"observed": transformed(self.x, self.lambda_).values, **kept}
        return self.x.like(np.column_stack(list(columns.values())), list(columns))

    def _total_season(self) -> Ts:
        if self.seasonal_periods is None:
            raise bad_call(f"The model, {self.label}, has no seasonal component.")
        return self.x.like(self.components.values[:, -len(self.seasonal_periods) :].sum(axis=1))

    def seasonal(self) -> Ts:
        """The seasons' sum, with any transformation undone."""
        season = self._total_season()
        return season if self.lambda_ is None else InvBoxCox(season, self.lambda_)

    def seasadj(self) -> Ts:
        """The data without the seasons, which come off on the transformed scale."""
        if self.lambda_ is None or self.engine.matches_r("tbats.seasadj"):
            return self.x - self.seasonal()
        adjusted: Ts = InvBoxCox(self.components["observed"] - self._total_season(), self.lambda_)
        return adjusted

    @checks_switches
    def forecast(
        self,
        h: int | None = None,
        level: Levels = (80, 95),
        fan: bool = False,
        simulate: bool = False,
        bootstrap: bool = False,
        innov: ArrayLike | None = None,
        npaths: int = 5000,
        biasadj: bool | None = None,
    ) -> Forecast:
        """Forecast `h` steps: by default two of the longest cycles, or ten steps without seasons.

        Parameters
        ----------
        level, fan
            The intervals' percentages; `fan` sets 51, 54, ... 99.
        simulate, bootstrap, innov, npaths
            Take the intervals from `npaths` sample paths, whose errors are normal, resampled from
            the residuals, or given.
        biasadj
            Whether to give means rather than medians; by default, as the model was told.
        """
        if h is None and self.seasonal_periods:
            h = int(2 * self.seasonal_periods[-1])
        steps, levels = horizon_of(h, self.x), levels_of(level, fan)
        moments = self.engine.moments(steps)
        result = self.forecast_from(
            moments, levels, None, biasadj, method=self.label, variance=moments.variance()[0]
        )
        if simulate or bootstrap or innov is not None:
            paths = draw_paths(self.engine, steps, npaths, bootstrap, innov)
            sampled = Simulated.of(result.mean.values[None], paths)
            spread = Forecast.from_distribution(sampled, self.x, levels, method=self.label)
            return replace(result, lower=spread.lower, upper=spread.upper)
        if self.lambda_ is not None and self.lambda_ < 1 and result.lower is not None:
            return replace(result, lower=np.maximum(result.lower, 0))  # type: ignore[arg-type]
        return result

    @checks_switches
    def simulate(
        self,
        nsim: int | None = None,
        seed: int | None = None,
        future: bool = True,
        bootstrap: bool = False,
        innov: ArrayLike | None = None,
    ) -> Ts:
        """Draw a path of `nsim` steps, by default as many as there are data.

        It follows the data or, with ``future=False``, stands in for them from the seed states.
        Errors are normal, resampled (`bootstrap`) or given (`innov`).
        """
        steps, engine = self.path_length(nsim, innov), self.engine
        if not future:
            observed = engine.y.values[~np.isnan(engine.y.values)]
            engine = replace(engine, y=Ts(observed).panel(), final=engine.seed_states)
        with seeded(seed):
            path = draw_paths(engine, steps, 1, bootstrap, innov)[:, 0]
        return self.x.after(path) if future else self.x.like(path)

    def plot(self, **options: Any) -> "Figure":
        """Draw the data above the level, the slope and the seasons."""
        options.setdefault("main", f"Decomposition by {self.label.partition('(')[0]} model")
        parts = self.components
        return plots.plot_panels({name: parts[name] for name in parts.names or ()}, **options)

    def __repr__(self) -> str:
        def rounded(values: Any) -> Any:
            return None if values is None else np.round(values, 6)

        listed = {
            "Lambda": rounded(self.lambda_),
            "Alpha": self.alpha,
            "Beta": self.beta,
            "Damping Parameter": rounded(self.damping_parameter),
            "Gamma-1 Values": self.gamma_one_values,
            "Gamma-2 Values": self.gamma_two_values,
            "Gamma Values": self.gamma_values,
            "AR coefficients": rounded(self.ar_coefficients),
            "MA coefficients": rounded(self.ma_coefficients),
        }
        lines = [self.label, "", f"Call: {wrap_call(self.call)}", "", "Parameters"]
        lines += [
            f"  {name}: {' '.join(map(format_number, np.atleast_1d(values)))}"
            for name, values in listed.items()
            if values is not None
        ]
        lines += ["", "Seed States:", format_value(self.seed_states), ""]
        lines += [f"Sigma: {format_number(self.sigma)}", f"AIC: {format_number(self.AIC)}"]
        return "\n".join(lines)


def tbats_components(x: TbatsModel) -> Ts:
    """The observations, level, slope and seasons of a `tbats` or `bats` model, as columns.

    All are on the model's Box-Cox scale. R equivalent: ``forecast::tbats.components``.

    >>> from pyfable.classic import tbats
    >>> tbats_components(tbats(pf.datasets.air_passengers())).names
    ['observed', 'level', 'slope', 'season']
    """
    if not isinstance(x, TbatsModel):
        raise bad_call(
            f"`tbats_components()` does not apply to a {type(x).__name__}.",
            "give it the result of `tbats` or `bats`.",
        )
    return x.components
