"""A fitted model of the forecast package's ``ets``."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from pyfable.classic import plots
from pyfable.classic.arguments import checks_switches
from pyfable.classic.boxcox import on_model_scale
from pyfable.classic.calls import wrap_call
from pyfable.classic.containers import Named, format_rounded
from pyfable.classic.fitted_models import FittedModel, fitted_or_raise
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, levels_of
from pyfable.classic.random_stream import sample, seeded
from pyfable.classic.sample_paths import Simulated, draw_paths
from pyfable.classic.series import Ts
from pyfable.core.arrays import Floats
from pyfable.core.context import Horizon
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.status import OK
from pyfable.models.ets.as_r import counted_extents
from pyfable.models.ets.estimate import run
from pyfable.models.ets.fit import EtsFit
from pyfable.models.ets.forms import HAS, LABELS, NAMES, SMOOTHING
from pyfable.models.ets.layout import BETA, LEVEL, LEVELS, PHI, SEASONALS, SEASONS, SLOPE, SQUARES
from pyfable.models.ets.spec import EtsSpec
from pyfable.numerics.criteria import information_criteria

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def apply_parameters(
    y: Panel, spec: EtsSpec, fixed: tuple[bool, ...], number: int, parameters: Floats
) -> EtsFit:
    """Filter a series of any length with a given model. Its variance is the mean squared error."""
    extents = counted_extents(y, matches_r("ets.nulls"))
    models, rows = np.array([number]), parameters[None]
    final, sums, _ = run(y.values, np.column_stack([extents.first, extents.stop]), models, rows)
    if not np.isfinite(final.sum() + sums[0, SQUARES]):
        raise bad_call(f"{LABELS[number]} has no finite fit to this series.")
    sigma2 = sums[:, SQUARES] / extents.observed
    skipped = y.lengths - extents.stop
    return EtsFit(y, np.array([OK]), models, rows, final, skipped, sigma2, spec, fixed)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EtsModel(FittedModel):
    """The result of `ets`.

    Attributes
    ----------
    method, components
        The model's name, and its error, trend, season and whether it is damped.
    par, initstate, states
        The parameters, the initial states, and all the states over time. Season ``s1`` is the
        latest.
    x, fitted, residuals
        The data, their one-step forecasts and the errors, which are relative in "M" models.
    sigma2, loglik, aic, aicc, bic, mse, amse
        The errors' variance, and measures of fit.
    """

    engine: EtsFit
    method: str
    m: int
    # A fit from simple initial states has no likelihood, and gives beta as Holt did: over alpha.
    holt_beta: float | None = None
    # How many parameters the criteria count, if not those that were estimated on `x`.
    size: int | None = None
    applied_by = "ets"

    @classmethod
    def of(
        cls, engine: EtsFit, x: Ts, m: int, lambda_: float | None, biasadj: bool, **fields: Any
    ) -> Self:
        method = LABELS[fitted_or_raise(engine, "No ETS model could be fitted").form[0]]
        return cls(
            engine=engine, x=x, method=method, m=m, lambda_=lambda_, biasadj=biasadj, **fields
        )

    @property
    def number(self) -> int:
        """Which of the engine's thirty models it is."""
        return int(self.engine.form[0])

    @property
    def components(self) -> tuple[str, str, str, bool]:
        error, trend, season = NAMES[self.number]
        return error, trend[0], season, trend.endswith("d")

    @property
    def smoothing(self) -> dict[str, float]:
        values = self.engine.parameters[0, :LEVEL].tolist()
        if self.holt_beta is not None:
            values[BETA] = self.holt_beta
        return {name: values[k] for k, name in enumerate(SMOOTHING) if HAS[self.number, k]}

    @property
    def par(self) -> Named:
        if self.holt_beta is not None:
            return Named({**self.smoothing, **self.initstate})
        # The last season follows from the others, which R numbers from zero here.
        states = {name: value for name, value in self.initstate.items() if name[0] != "s"}
        seasons = list(self.initstate.values())[len(states) : -1]
        states |= {f"s{back}": value for back, value in enumerate(seasons)}
        fixed = dict(zip(SMOOTHING, self.engine.fixed, strict=True))
        estimated = {name: value for name, value in self.smoothing.items() if not fixed[name]}
        return Named(estimated | states | self.smoothing)

    @cached_property
    def initstate(self) -> Named:
        return Named((name, column[0]) for name, column in self._by_name(self.engine.parameters))

    @cached_property
    def states(self) -> Ts:
        names, columns = zip(*self._by_name(self._rows), strict=True)
        return self.x.like(np.column_stack(columns), names, -1)

    def _by_name(self, rows: Floats) -> list[tuple[str, Floats]]:
        _, trend, season, _ = self.components
        named = [("l", rows[:, LEVEL])]
        if trend != "N":
            named.append(("b", rows[:, SLOPE]))
        seasons = range(1, self.engine.period + 1) if season != "N" else ()
        return named + [(f"s{back}", rows[:, -back]) for back in seasons]

    @cached_property
    def _rows(self) -> Floats:
        """The engine's parameters and states before each observation, and after the last."""
        initial, history = self.engine.parameters[0], self.engine.history()
        start = int(self.engine.extents().first[0])
        rows = np.tile(initial, (len(self.x) + 1, 1))
        rows[1:, LEVEL:SEASONS] = history[LEVELS:SEASONALS].T
        rows[start, LEVEL:SEASONS] = initial[LEVEL:SEASONS]
        seasons = np.concatenate([initial[SEASONS:], history[SEASONALS, start:]])
        rows[start:, SEASONS:] = sliding_window_view(seasons, self.engine.period)
        rows[:start, LEVEL:] = np.nan
        return rows

    @cached_property
    def fitted(self) -> Ts:
        return self.on_data_scale(self.engine.fitted(), self._error_variance)

    @cached_property
    def residuals(self) -> Ts:
        if self.holt_beta is not None:
            return self.x.like(self.engine.y.values - self.engine.fitted())
        return self.x.like(self.engine.innovations())

    @property
    def _error_variance(self) -> float:
        """What `biasadj` allows for in the fitted values."""
        if (self.holt_beta is None and self.size is None) or self.nobs < 2:
            return self.sigma2
        return float(np.nanvar(self.residuals, ddof=1))

    def fitted_ahead(self, h: int) -> Ts:
        """Each observation's forecast from `h` steps before it."""
        h = whole_number("h", h, most=len(self.x))
        ahead = _error_free(self.engine, self._rows[:-h], h)[:, -1]
        return self.on_data_scale(ahead, self._error_variance)

    @property
    def sigma2(self) -> float:
        return float(self.engine.sigma2[0])

    @property
    def SSE(self) -> float:
        return float(np.nansum(self.residuals.values**2))

    @property
    def sigma(self) -> float:
        return self.sigma2**0.5

    @cached_property
    def _measures(self) -> dict[str, float]:
        if self.holt_beta is not None:
            return {}
        measures = {name.lower(): values for name, values in self.engine.glance().items()}
        if self.size is not None:
            counts = np.array([self.size]), np.array([self.nobs])
            criteria = information_criteria(-2 * measures["log_lik"], *counts)
            measures |= {name.lower(): values for name, values in criteria.items()}
        return {name.replace("_", ""): float(values[0]) for name, values in measures.items()}

    @property
    def nobs(self) -> int:
        return self.x.n_observed

    loglik = property(lambda self: self._measures.get("loglik"))
    aic = property(lambda self: self._measures.get("aic"))
    aicc = property(lambda self: self._measures.get("aicc"))
    bic = property(lambda self: self._measures.get("bic"))
    mse = property(lambda self: self._measures.get("mse"))
    amse = property(lambda self: self._measures.get("amse"))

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
        PI: bool = True,
        lambda_: float | None = None,
        biasadj: bool | None = None,
    ) -> Forecast:
        """Forecast `h` steps: by default two cycles, or ten steps without seasons.

        Parameters
        ----------
        level, fan, PI
            The intervals' percentages; `fan` sets 51, 54, ... 99, and ``PI=False`` omits them.
        simulate, bootstrap, innov, npaths
            Take the intervals from `npaths` sample paths, whose errors are normal, resampled from
            the residuals, or given. Models without a formula for them always do.
        lambda_, biasadj
            The transformation to undo, and whether to give means rather than medians; by
            default, the model's.
        """
        steps = horizon_of(h, Ts([], frequency=self.m))
        levels = levels_of(level, fan)
        lambda_ = self.lambda_ if lambda_ is None else lambda_
        biasadj = (self.biasadj if biasadj is None else biasadj) and lambda_ is not None
        engine = self.engine
        if self.holt_beta is not None and engine.matches_r("forecast.holt_beta"):
            # R spreads the errors as if Holt's beta were the state space model's.
            engine = replace(engine, final=engine.final.copy())
            engine.final[0, BETA] = self.holt_beta
        future: Distribution = engine.moments(steps)
        sampled = simulate or bootstrap or innov is not None or np.isnan(future.variance()[0, 0])
        if sampled:
            skipped = int(engine.skipped[0])
            points = _error_free(engine, engine.final, skipped + steps)[:, skipped:]
            future = Normal(points, future.variance())
            if PI or biasadj:
                future = Simulated.of(points, draw_paths(engine, steps, npaths, bootstrap, innov))
        return self.forecast_from(future, levels if PI else None, lambda_, biasadj)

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

        It follows the data or, with ``future=False``, stands in for them from a random one of
        their states. Errors are normal, resampled (`bootstrap`) or given (`innov`).
        """
        steps, engine = self.path_length(nsim, innov), self.engine
        with seeded(seed):
            if not future:
                known = self._rows[:-1][~np.isnan(self._rows[:-1, LEVEL])]
                engine = _starting_from(engine, sample(known, 1))
            path = draw_paths(engine, steps, 1, bootstrap, innov)[:, 0]
        return self.path_from(path, future)

    def plot(self, **options: Any) -> "Figure":
        """Draw the data above the level, the slope and the season."""
        titles = {"l": "level", "b": "slope", "s1": "season"}
        parts = {
            title: self.states[name] for name, title in titles.items() if name in self.initstate
        }
        options.setdefault("main", f"Decomposition by {self.method} method")
        return plots.plot_panels(
            {"observed": on_model_scale(self.x, self.lambda_), **parts}, **options
        )

    def __repr__(self) -> str:
        pasted = partial(format_rounded, digits=15)
        lines = [f"{self.method} ", ""]
        if self.call:
            lines += ["Call:", wrap_call(self.call), ""]
        if self.lambda_ is not None:
            lines += [f"  Box-Cox transformation: lambda= {format_rounded(self.lambda_)} ", ""]
        lines.append("  Smoothing parameters:")
        lines += [f"    {name:<5} = {pasted(value)} " for name, value in self.smoothing.items()]
        states = dict(self.initstate)
        lines += ["", "  Initial states:"]
        lines += [f"    {name} = {pasted(states.pop(name))} " for name in "lb" if name in states]
        if seasons := [format_rounded(value) for value in states.values()]:
            lines.append(f"    s = {' '.join(seasons[:6])}")
            if len(seasons) > 6:
                lines.append(" " * 11 + " ".join(seasons[6:]))
        lines += ["", f"  sigma:  {format_rounded(self.sigma)}"]
        if self.aic is not None:
            lines += ["", repr(Named({"AIC": self.aic, "AICc": self.aicc, "BIC": self.bic}))]
        return "\n".join(lines)


def _starting_from(engine: EtsFit, rows: Floats) -> EtsFit:
    """The fit's model, ready to run on from each row of parameters and states."""
    copies = np.zeros(len(rows), np.int64)
    return replace(engine, form=engine.form[copies], final=rows, skipped=copies)


def _error_free(engine: EtsFit, rows: Floats, steps: int) -> Floats:
    """The path without errors from each row of parameters and states."""

    def paths(starts: Floats) -> Floats:
        errors, extras = np.zeros((len(starts), steps, 1)), np.zeros((len(starts), 0, 1))
        return _starting_from(engine, starts).simulate(errors, extras, Horizon(steps))[:, :, 0]

    if not engine.matches_r("forecast.damped_steps"):
        return paths(rows)
    # R damps by phi + phi + phi**2 + ..., as if the first step left the slope as it was.
    later = rows.copy()
    level = rows[:, LEVEL]
    slope = rows[:, SLOPE]
    phi = rows[:, PHI]
    exponential = NAMES[engine.form[0]][1][0] == "M"
    later[:, LEVEL] = level * slope**phi if exponential else level + phi * slope
    later[:, SEASONS:] = np.roll(rows[:, SEASONS:], -1, axis=1)
    return np.column_stack([paths(rows)[:, 0], paths(later)[:, :-1]])
