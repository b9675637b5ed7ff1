"""R's ``HoltWinters``: exponential smoothing from heuristic initial states, by least squares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.arguments import checks_switches, finite_number, match_arg, named_settings
from pyfable.classic.boxcox import InvBoxCox, on_model_scale
from pyfable.classic.calls import records_call
from pyfable.classic.containers import Named, Record, format_argument, format_matrix
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, level_of, levels_of
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.classic.stats.decompositions import KINDS, decompose
from pyfable.classic.stats.time_tools import window
from pyfable.core.arrays import Floats
from pyfable.core.distributions.base import Normal
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.options import settings
from pyfable.core.printing.rformat import format_number
from pyfable.models.ets.least_squares import least_squares, search_line
from pyfable.models.holt_winters.kernels import smooth

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OPTIM_START = {"alpha": 0.3, "beta": 0.1, "gamma": 0.1}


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
        x, fitted = self.x, window(self.fitted["xhat"], start=self.x.first, extend=True)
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
        steps, states = np.arange(1, h + 1), np.asarray(self.coefficients)
        mean = states[0] + steps * self.coefficients.get("b", 0.0)
        if self.gamma is not False:
            seasons = np.resize(states[-self.x.period :], h)
            mean = mean * seasons if self.seasonal == "multiplicative" else mean + seasons
        if with_variance and len(self.fitted) < 2:
            raise bad_call("Intervals need at least two one-step errors, and the fit has one.")
        spread = (
            self._variance_ratios(h) * np.var(self.residuals, ddof=1) if with_variance else mean
        )
        return Normal(mean[None], spread[None])

    def _variance_ratios(self, h: int) -> Floats:
        """Each step's variance over the first's: the squared effects of the errors up to it."""
        lags, period = np.arange(h), self.x.period
        effects = self.alpha * (1 + lags * self.beta)
        effects[::period] += self.gamma * (1 - self.alpha)
        if self.seasonal == "additive" or self.gamma is False:
            effects[0] = 1
            return np.cumsum(effects**2)

        # An error enters the level divided by its own season, and leaves times the target's.
        states = np.asarray(self.coefficients)
        leaving = entering = states[-period:]
        if settings().match_r:
            # R weighs the latest error like the others, and takes the trend for the last season.
            leaving = np.append(states, np.nan)[2 : period + 2]
            entering = np.append(leaving[:-1], states[1])
        else:
            effects[0] = 1
        ratios = np.empty(h)
        for season in range(min(period, h)):
            weights = leaving[season] / entering[(season - lags) % period]
            ratios[season::period] = np.cumsum((effects * weights) ** 2)[season::period]
        return ratios

    def plot(self, predicted_values: Ts | None = None, **options: Any) -> "Figure":
        """Draw the data and the fitted values, then the result of `predict` if it is given."""
        from pyfable.classic.plots.forecasts import plot_filtering

        return plot_filtering(self.x, self.fitted["xhat"], predicted_values, **options)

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
    x, seasonal = on_model_scale(as_observed(x)), match_arg("seasonal", seasonal, KINDS)
    trended, seasoned = beta is not False, gamma is not False
    multiplicative = seasoned and seasonal == "multiplicative"
    if alpha == 0:
        raise bad_call("`alpha` cannot be 0 or False: the model needs a level.")
    given = dict(zip(OPTIM_START, (alpha, beta, gamma), strict=True))
    free = np.array([value is None for value in given.values()])
    parameters = np.array([finite_number(name, given[name] or 0, 0, 1) for name in given])
    if np.isnan(x.values).any():
        raise bad_call("HoltWinters cannot use missing values.", "use `ets`, or `na_interp` first.")
    if multiplicative and not x.values.all():
        raise bad_call("Multiplicative seasons need data without zeros.")

    used, level, trend, seasons = _initial_states(x, trended, seasoned, seasonal, start_periods)
    for name, value, wanted in (("b_start", b_start, trended), ("s_start", s_start, seasoned)):
        if value is not None and not wanted:
            raise bad_call(f"`{name}` is given for a component that is left out.")
    if s_start is not None:
        seasons = np.array([finite_number("s_start", value) for value in np.ravel(s_start)])
        if seasons.size != x.period:
            raise bad_call(f"`s_start` needs {x.period} values, not {seasons.size}.")
    y = x.values[used:]
    levels = np.full(y.size + 1, level if l_start is None else finite_number("l_start", l_start))
    trends = np.full(y.size + 1, trend if b_start is None else finite_number("b_start", b_start))
    seasons = np.concatenate([seasons, np.empty(y.size)])

    def squared_errors(points: Floats) -> Floats:
        rows = np.tile(parameters, (len(points), 1))
        rows[:, free] = points
        return smooth(y, rows, multiplicative, levels, trends, seasons)

    start = _search_start(optim_start)[free]
    if start.size == 1:
        parameters[free] = search_line(squared_errors)
    elif start.size:
        parameters[free] = least_squares(squared_errors, start, y)
    sse = float(squared_errors(parameters[None, free])[0])
    if not np.isfinite(sse):
        raise bad_call("The smoothing is unstable with these parameters.", "give smaller ones.")

    expected, indices = levels[:-1] + trends[:-1], seasons[: y.size]
    history = {"xhat": expected * indices if multiplicative else expected + indices}
    history["level"], final = levels[:-1], {"a": levels[-1]}
    if trended:
        history["trend"], final["b"] = trends[:-1], trends[-1]
    if seasoned:
        history["season"] = indices
        final |= {f"s{at}": value for at, value in enumerate(seasons[y.size :], 1)}
    alpha, beta, gamma = parameters.tolist()
    fitted = x.like(np.column_stack(list(history.values())), list(history), used)
    return HoltWintersFit(
        fitted, x, alpha, trended and beta, seasoned and gamma, Named(final), seasonal, sse
    )


def _initial_states(
    x: Ts, trended: bool, seasoned: bool, seasonal: str, cycles: int
) -> tuple[int, float, float, Floats]:
    """How many observations go to start the recursion; then its level, trend and seasons."""
    if not seasoned:
        used = 1 + trended
        if len(x) <= used:
            raise bad_call(f"HoltWinters needs at least {used + 1} observations, not {len(x)}.")
        return used, x[used - 1], x[1] - x[0] if trended else 0.0, np.zeros(1)
    needed = whole_number("start_periods", cycles, 2) * x.period
    if not x.has_whole_seasons or len(x) < needed:
        raise bad_call(
            f"Seasons need a whole frequency above 1 and {cycles} full cycles, but the series has "
            f"frequency {x.frequency} and {len(x)} observations.",
            "set `frequency` in `ts()`, or leave the seasons out with `gamma=False`.",
        )
    parts = decompose(x[:needed], seasonal)
    average = parts.trend.values[~np.isnan(parts.trend.values)]
    slope, intercept = np.polyfit(np.arange(1, average.size + 1), average, 1)
    return x.period, intercept, slope if trended else 0.0, parts.figure


def _search_start(start: Mapping[str, float] | Sequence[float] | None) -> Floats:
    if start is not None and not isinstance(start, Mapping):
        if np.shape(start) != (len(OPTIM_START),):
            raise bad_call("`optim_start` needs a value for each of alpha, beta and gamma.")
        start = dict(zip(OPTIM_START, start, strict=True))
    values = OPTIM_START | named_settings("optim_start", start, list(OPTIM_START))
    return np.array([finite_number("optim_start", value, 0, 1) for value in values.values()])
