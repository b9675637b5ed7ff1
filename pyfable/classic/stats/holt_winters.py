"""R's ``HoltWinters``: exponential smoothing from heuristic initial states, by least squares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic import plots
from pyfable.classic.arguments import checks_switches, match_arg, named_settings
from pyfable.classic.boxcox import InvBoxCox, on_model_scale
from pyfable.classic.calls import records_call
from pyfable.classic.containers import Named, Record, format_argument, format_matrix
from pyfable.classic.fitted_models import fitted_or_raise
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, level_of, levels_of
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.classic.stats.decompositions import KINDS
from pyfable.classic.stats.time_tools import window
from pyfable.core.arrays import Floats
from pyfable.core.context import Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import bad_call, finite_number
from pyfable.core.printing.rformat import format_number
from pyfable.core.status import NOT_ESTIMABLE
from pyfable.models.holt_winters import model as method
from pyfable.models.holt_winters.model import FIRST_GUESS, PARAMETERS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OPTIM_START = dict(zip(PARAMETERS, FIRST_GUESS, strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class HoltWintersFit(Record):
    """The result of `HoltWinters`.

    Attributes
    ----------
    fitted
        Columns ``xhat`` (the one-step forecasts), ``level``, ``trend`` and ``season``.
    alpha, beta, gamma
        The smoothing parameters; False for a component that is left out.
    coefficients
        The final level ``a``, trend ``b`` and the seasons to come, ``s1`` onwards.
    SSE
        The sum of squared one-step errors.
    """

    fitted: Ts
    x: Ts
    alpha: float
    beta: float
    gamma: float
    coefficients: Named
    seasonal: str
    SSE: float
    engine: method.HoltWintersFit = field(repr=False)
    call: str = ""
    series: str = "x"

    @property
    def residuals(self) -> Ts:
        errors: Ts = self.x - self.fitted["xhat"]
        return errors

    @checks_switches
    def predict(
        self, n_ahead: int = 1, prediction_interval: bool = False, level: float = 0.95
    ) -> Ts:
        """Forecasts in a column ``fit``, with ``upr`` and ``lwr`` if intervals are asked for."""
        future = self._distribution(horizon_of(n_ahead, self.x, "n_ahead"), prediction_interval)
        if not prediction_interval:
            return self.x.after(future.mean()[0])
        lower, upper = future.intervals([level_of(level)])
        columns = np.column_stack([future.mean()[0], upper[0, 0], lower[0, 0]])
        return self.x.after(columns, ["fit", "upr", "lwr"])

    @checks_switches
    def forecast(
        self,
        h: int | None = None,
        level: Levels = (80, 95),
        fan: bool = False,
        lambda_: float | None = None,
        biasadj: bool = False,
    ) -> Forecast:
        """Forecasts with intervals. Give `lambda_` if the data were Box-Cox transformed."""
        x = self.x
        fitted = window(self.fitted["xhat"], start=self.x.first, extend=True)
        if lambda_ is not None:
            x, fitted = InvBoxCox(x, lambda_), InvBoxCox(fitted, lambda_)
        return Forecast.from_distribution(
            self._distribution(horizon_of(h, x), True),
            x,
            levels_of(level, fan),
            lambda_=lambda_,
            biasadj=biasadj,
            method="HoltWinters",
            model=self,
            series=self.series,
            fitted=fitted,
            residuals=x - fitted,
        )

    def _distribution(self, h: int, with_variance: bool) -> Normal:
        if with_variance and len(self.fitted) < 2:
            raise bad_call("Intervals need at least two one-step errors, and the fit has one.")
        return self.engine.forecast(Horizon(h))

    def plot(self, predicted_values: Ts | None = None, **options: Any) -> "Figure":
        """Draw the data and the fitted values, then the result of `predict` if it is given."""
        return plots.plot_filtering(self.x, self.fitted["xhat"], predicted_values, **options)

    def __repr__(self) -> str:
        trend = "without" if self.beta is False else "with"
        season = f"with {self.seasonal}" if self.beta is False else self.seasonal
        alpha, beta, gamma = (
            format_argument(False) if value is False else format_number(value)
            for value in (self.alpha, self.beta, self.gamma)
        )
        states = np.asarray(self.coefficients)[:, None]
        return (
            f"Holt-Winters exponential smoothing {trend} trend and "
            f"{'without' if self.gamma is False else season} seasonal component.\n\n"
            f"Call:\n{self.call}\n\n"
            f"Smoothing parameters:\n alpha: {alpha}\n beta : {beta}\n gamma: {gamma}\n\n"
            f"Coefficients:\n{format_matrix(states, list(self.coefficients), ['[,1]'])}"
        )


@records_call
def HoltWinters(
    x: Series,
    alpha: float | None = None,
    beta: float | None = None,
    gamma: float | None = None,
    seasonal: str = "additive",
    start_periods: int = 2,
    l_start: float | None = None,
    b_start: float | None = None,
    s_start: ArrayLike | None = None,
    optim_start: Mapping[str, float] | Sequence[float] | None = None,
) -> HoltWintersFit:
    """Smooth a level, a trend and seasons, minimising the squared one-step errors.

    Parameters
    ----------
    x
        A series without missing values.
    alpha, beta, gamma
        Smoothing parameters from 0 to 1; those not given are estimated. ``beta=False`` leaves out
        the trend and ``gamma=False`` the seasons.
    seasonal
        "additive" or "multiplicative".
    start_periods
        Cycles that are decomposed to find the initial states.
    l_start, b_start, s_start
        An initial level, trend and seasons to use instead.
    optim_start
        Where the search for `alpha`, `beta` and `gamma` starts.

    Notes
    -----
    R equivalent: ``stats::HoltWinters``. Under multiplicative seasons the intervals of `predict`
    differ from R's; see ``docs/differences-from-r.md``.

    Examples
    --------
    >>> fit = HoltWinters(pf.datasets.air_passengers())
    >>> fit.predict(n_ahead=2, prediction_interval=True).round(1)
               fit   upr   lwr
    Jan 1961 453.5 478.6 428.4
    Feb 1961 429.4 455.3 403.5
    """
    x = on_model_scale(as_observed(x))
    seasonal = match_arg("seasonal", seasonal, KINDS)
    model = method.specify(alpha, beta, gamma, seasonal, start_periods=start_periods)
    model = replace(model, first_guess=_search_start(optim_start))
    trended, seasoned = beta is not False, gamma is not False
    period = x.period if seasoned else 1
    _check_series(x, model, seasoned)
    for name, value, wanted in (("b_start", b_start, trended), ("s_start", s_start, seasoned)):
        if value is not None and not wanted:
            raise bad_call(f"`{name}` is given for a component that is left out.")

    initial = _with_given(model.initial_states(x.panel(), period)[0], l_start, b_start, s_start)
    engine = model.fit_from(x.panel(), initial)
    used = model.lead_in(period)
    predictions, levels, trends, seasons = engine.history()[:, used:]
    with np.errstate(over="ignore"):
        sse = float(np.sum((x.values[used:] - predictions) ** 2))
    if engine.status[0] == NOT_ESTIMABLE or np.isinf(sse):
        raise bad_call("The smoothing is unstable with these parameters.", "give smaller ones.")
    fitted_or_raise(engine, "HoltWinters cannot be fitted")

    history = {"xhat": predictions, "level": levels}
    if trended:
        history["trend"] = trends
    if seasoned:
        history["season"] = seasons
    fitted = x.like(np.column_stack(list(history.values())), list(history), used)
    final = Named((name, values[0]) for name, values in engine.named(engine.final).items())
    alpha, beta, gamma = engine.parameters[0].tolist()
    return HoltWintersFit(
        fitted, x, alpha, trended and beta, seasoned and gamma, final, seasonal, sse, engine
    )


def _check_series(x: Ts, model: method.HoltWinters, seasoned: bool) -> None:
    if np.isnan(x.values).any():
        raise bad_call("HoltWinters cannot use missing values.", "use `ets`, or `na_interp` first.")
    if model.multiplicative and not x.values.all():
        raise bad_call("Multiplicative seasons need data without zeros.")
    if not seasoned and len(x) < (least := model.lead_in(1) + 1):
        raise bad_call(f"HoltWinters needs at least {least} observations, not {len(x)}.")
    if seasoned and (not x.has_whole_seasons or len(x) < model.start_periods * x.period):
        raise bad_call(
            f"Seasons need a whole frequency above 1 and {model.start_periods} full cycles, but "
            f"the series has frequency {x.frequency} and {len(x)} observations.",
            "set `frequency` in `ts()`, or leave the seasons out with `gamma=False`.",
        )


def _with_given(
    states: Floats, l_start: float | None, b_start: float | None, s_start: ArrayLike | None
) -> Floats:
    """The engine's initial states, with the user's own in their place."""
    level, trend, *seasons = states
    if l_start is not None:
        level = finite_number("l_start", l_start)
    if b_start is not None:
        trend = finite_number("b_start", b_start)
    if s_start is not None:
        if np.size(s_start) != len(seasons):
            raise bad_call(f"`s_start` needs {len(seasons)} values, not {np.size(s_start)}.")
        seasons = [finite_number("s_start", value) for value in np.ravel(s_start)]
    return np.array([[level, trend, *seasons]])


def _search_start(start: Mapping[str, float] | Sequence[float] | None) -> tuple[float, ...]:
    if start is not None and not isinstance(start, Mapping):
        if np.shape(start) != (len(OPTIM_START),):
            raise bad_call("`optim_start` needs a value for each of alpha, beta and gamma.")
        start = dict(zip(OPTIM_START, start, strict=True))
    values = OPTIM_START | named_settings("optim_start", start, list(OPTIM_START))
    return tuple(finite_number("optim_start", value, 0, 1) for value in values.values())
