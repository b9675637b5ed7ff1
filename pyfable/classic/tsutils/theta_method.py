"""tsutils' Theta method, which tests for a trend and a season before it models them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic import plots
from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.containers import Named, Printout, Record, Table
from pyfable.classic.forecasts import Forecast, horizon_of
from pyfable.classic.series import Series, Ts
from pyfable.classic.tsutils.cycles import (
    DECOMPOSITIONS,
    can_divide_by,
    detrended,
    given_trend,
    rounding_in,
    season_p_value,
    series_and_period,
)
from pyfable.classic.tsutils.display import rounded
from pyfable.classic.tsutils.seasonality import choose_decomposition
from pyfable.classic.tsutils.trend import trend_of, trend_p_value
from pyfable.core.arrays import Floats, Ints, by_cycle
from pyfable.core.errors import bad_call, finite_number, whole_number
from pyfable.core.options import matches_r
from pyfable.core.status import OUT_OF_RANGE, REASONS
from pyfable.numerics.extents import SQUARABLE
from pyfable.stats.series import ROUNDING
from pyfable.stats.smoothers import COSTS, fit_level, fit_regression, fit_seasons, season_means

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_OUTLIERS = 500


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ThetaForecast(Forecast):
    """A forecast without intervals, and the two lines and the season that make it up."""

    frc_theta0: Ts
    frc_theta2: Ts
    frc_season: Floats | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ThetaModel(Record):
    """The result of `theta`.

    Attributes
    ----------
    y, m, fitted, residuals, MSE
        The data, their period, the fitted values, the errors and their mean square.
    exist, multiplicative
        Whether the tests found a "Trend" and a "Season", as 1 or 0, and the kind of season.
    theta0, theta2, season
        The straight line, the line with the data's curvature doubled, and the next cycle's season.
    a, b, g
        The parameters of the smoothing of `theta2`, of `theta0`, and of the season.
    x_out, p
        A dummy for each outlier, and their effects in each part.
    cost
        What each part's estimation minimised.
    """

    method: str = "Theta"
    y: Ts
    m: int
    exist: Named
    multiplicative: bool
    theta0: Ts
    theta2: Ts
    season: Floats | None
    x_out: Floats | None
    cost: dict[str, str]
    a: Named
    b: Named
    p: Table | None
    g: Named | None
    fitted: Ts
    level: float  # of `theta2`, after the last observation

    @property
    def x(self) -> Ts:
        return self.y

    @property
    def residuals(self) -> Ts:
        return self.y - self.fitted

    @property
    def MSE(self) -> float:
        return float(np.nanmean(self.residuals.values**2))

    @property
    def coef(self) -> Named:
        return Named({**self.b, **self.a, **(self.g or {})})

    def forecast(self, h: int | None = None) -> ThetaForecast:
        """Forecast `h` steps; by default, one cycle. The method has no intervals."""
        steps = horizon_of(self.m if h is None else h, self.y)
        line = self.y.after(self.b[0] + self.b[1] * (len(self.y) + np.arange(1, steps + 1)))
        mean, season = (line + self.level) / 2, None
        if self.season is not None:
            season = np.resize(self.season, steps)
            mean = mean * season if self.multiplicative else mean + season
        return ThetaForecast(
            method="theta",
            mean=mean,
            frc_theta0=line,
            frc_theta2=self.y.after(np.full(steps, self.level)),
            frc_season=season,
            x=self.y,
            fitted=self.fitted,
            residuals=self.residuals,
            model=self,
        )

    @checks_switches
    def plot(self, thetalines: bool = True, **options: Any) -> "Figure":
        """Draw the data and the fit, with the two theta lines unless `thetalines` is false."""
        lines = {"Data": self.y, "Fitted": self.fitted}
        if thetalines:
            lines |= {"Theta 0": self.theta0, "Theta 2": self.theta2}
        return plots.plot_theta(lines, options)

    def __repr__(self) -> str:
        def entry(name: str, *values: float) -> str:
            return f"    {name:<18} = {', '.join(map(rounded, values))}"

        found, parameters = [], [entry("Theta 0, intercept", self.b[0])]
        states = [entry("Theta 2", self.a[1])]
        if self.exist["Trend"]:
            found.append("trend")
            parameters.append(entry("Theta 0, slope", self.b[1]))
        parameters.append(entry("Theta 2, alpha", self.a[0]))
        if self.g is not None:
            gamma, *seasons = self.g.values()
            found.append(f"{DECOMPOSITIONS[not self.multiplicative]} season ({self.m})")
            parameters.append(entry("Season, gamma", gamma))
            states.append(entry("Season", *seasons))
        title = "Theta method " + (f"({','.join(found)})" if found else "")
        blocks = [title], ["Parameters:", *parameters], ["Initial states:", *states]
        return "\n\n".join([*map("\n".join, blocks), f"RMSE: {rounded(self.MSE**0.5)}"])

    def summary(self) -> Printout:
        return Printout(repr(self))


def theta(
    y: Series,
    m: int | None = None,
    sign_level: float = 0.05,
    cost0: str = "MSE",
    cost2: str = "MSE",
    costs: str = "MSE",
    multiplicative: str = "multiplicative",
    cma: "Series | None" = None,
    outliers: ArrayLike | None = None,
) -> ThetaModel:
    """Fit the Theta method: the mean of a straight line and a smoothed level, with a season.

    The line is flat unless a test finds a trend. If another finds a season, the line and the level
    are fitted to the moving average, and the season is smoothed from what that leaves.

    Parameters
    ----------
    m
        The seasonal period; by default, the frequency of `y`.
    sign_level
        The significance level of the tests, which are those of `seasplot`.
    cost0, cost2, costs
        What the line, the level and the season minimise: "MSE", "MdSE", "MAE" or "MdAE".
    multiplicative
        The season: "multiplicative", "additive", or "auto" to ask `mseastest`. It is additive if
        the moving average reaches zero.
    cma
        A trend, in place of the moving average.
    outliers
        Positions, counted from zero, that get an effect of their own; see `residout`.

    Notes
    -----
    R equivalent: ``tsutils::theta``, which is not the forecast package's ``thetaf``.

    Examples
    --------
    >>> fit = theta(pf.datasets.workshop_sales())
    >>> fit.forecast(h=2)
              Jan      Feb
    2021 441.2440 416.5777
    """
    x, period = series_and_period(y, m)
    significance = finite_number("sign_level", sign_level, 0, 1)
    cost0, cost2 = match_arg("cost0", cost0, COSTS), match_arg("cost2", cost2, COSTS)
    costs = match_arg("costs", costs, COSTS)
    kind = match_arg("multiplicative", multiplicative, DECOMPOSITIONS)
    if np.nanmax(np.abs(x.values)) > SQUARABLE[1]:
        raise bad_call(f"The Theta method cannot be fitted: {REASONS[OUT_OF_RANGE]}.")
    positions = _positions(outliers, x)
    average = trend_of(x, period) if cma is None else given_trend("cma", cma, x)
    if kind == "auto":
        kind = _tested_kind(x, period, average if cma is None else None)
    as_ratios = kind == "multiplicative" and (period == 1 or can_divide_by(average))

    trended, seasonal = trend_p_value(average) <= significance / 2, False
    if period > 1:
        rest = detrended(x, average, as_ratios)
        p_value = season_p_value(by_cycle(rest, period), ROUNDING if as_ratios else rounding_in(x))
        seasonal = p_value is not None and p_value <= significance
    adjusted = (average if seasonal else x).values

    # The moving average spreads an outlier over its whole window.
    distances = np.abs(np.arange(len(x))[:, None] - positions)
    windows = (distances <= period // 2).astype(np.float64)
    intercept, slope, line_effects = _fit_line(adjusted, trended, windows, cost0)
    line = intercept + slope * np.arange(1.0, len(x) + 1)
    level = fit_level(2 * adjusted - line, windows, cost2)
    fitted = (line + level.fitted - windows @ level.effects) / 2
    effects = {"Theta0": line_effects, "Theta2": level.effects}

    season, seasonal_parameters = None, None
    if seasonal:
        target = detrended(x, x.like(fitted), as_ratios) if positions.size else rest
        smoothed = fit_seasons(target, season_means(rest, period), distances == 0, costs)
        fitted = fitted * smoothed.fitted if as_ratios else fitted + smoothed.fitted
        season, effects["Season"] = smoothed.ahead, smoothed.effects
        names = ["Gamma", *(f"s{number + 1}" for number in range(period))]
        seasonal_parameters = Named(zip(names, smoothed.parameters, strict=True))

    table = Table(np.transpose([*effects.values()]), list(map(str, positions)), list(effects))
    return ThetaModel(
        y=x,
        m=period,
        exist=Named({"Trend": trended, "Season": seasonal}),
        multiplicative=as_ratios,
        theta0=x.like(line),
        theta2=x.like(2 * adjusted - line),
        season=season,
        x_out=windows if positions.size else None,
        cost={"Theta0": cost0, "Theta2": cost2, "Seasonal": costs},
        a=Named(zip(("Alpha", "Initial level"), level.parameters, strict=True)),
        b=Named({"Intercept": intercept, "Slope": slope}),
        p=table if positions.size else None,
        g=seasonal_parameters,
        fitted=x.like(fitted),
        level=float(level.ahead[0]),
    )


def _tested_kind(x: Ts, period: int, trend: Ts | None) -> str:
    if matches_r("tsutils.theta_auto") or np.nanmin(x.values) <= 0:
        return "additive"
    return choose_decomposition(x, period, trend)


def _fit_line(y: Floats, trended: bool, dummies: Floats, cost: str) -> tuple[float, float, Floats]:
    """The intercept, the slope, and the effect of each dummy."""
    times = [np.arange(1.0, y.size + 1)] if trended else []
    design = np.column_stack([np.ones(y.size), *times, dummies])
    if design.shape[1] > 1:
        coefficients = fit_regression(y, design, cost)
    else:
        coefficients = np.nanmean(y, keepdims=True)
    return coefficients[0], coefficients[1] if trended else 0.0, coefficients[1 + trended :]


def _positions(outliers: ArrayLike | None, x: Ts) -> Ints:
    given = [] if outliers is None else np.ravel(outliers).tolist()
    if len(given) > MOST_OUTLIERS:
        raise bad_call(f"`outliers` takes at most {MOST_OUTLIERS} positions, not {len(given):,}.")
    return np.array([whole_number("outliers", at, 0, len(x) - 1) for at in given], np.int64)
