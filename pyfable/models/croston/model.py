"""Croston's method for intermittent demand."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Literal

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.covariances import independent
from pyfable.core.distributions.empirical import Empirical
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import bad_call, one_of
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_number
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import per_series, record, shared
from pyfable.core.status import OK, REASONS
from pyfable.models.coefficients import estimates_table
from pyfable.models.contract import Fit, Model, Update
from pyfable.models.croston import kernels
from pyfable.models.croston.kernels import INTERVAL, INTERVAL_ALPHA, SIZE, SIZE_ALPHA
from pyfable.models.definition import Definition, Family, Formula, Special
from pyfable.models.intermittent.rate import NEGATIVE, demand_status, one_row_later
from pyfable.models.registry import register
from pyfable.numerics.draws import draw_residuals

Range = tuple[float, float]

TYPES = ("croston", "sba", "sbj")  # in the order of the kernel's codes
TERMS = {
    "demand_init": SIZE,
    "demand_par": SIZE_ALPHA,
    "interval_init": INTERVAL,
    "interval_par": INTERVAL_ALPHA,
}
DEMAND_STREAM = 2


@register
def CROSTON(
    formula: Formula = None,
    opt_crit: Literal["mse", "mae"] | None = None,
    type: Literal["croston", "sba", "sbj"] | None = None,
    *,
    demand_initial: float | None = None,
    demand_param: float | None = None,
    demand_param_range: Range | None = None,
    interval_initial: float | None = None,
    interval_param: float | None = None,
    interval_param_range: Range | None = None,
    interval_method: Literal["mean", "naive"] | None = None,
) -> Definition:
    """Forecast intermittent demand as a smoothed size over a smoothed interval between demands.

    Parameters
    ----------
    formula
        A column, or an R formula with the terms ``demand(initial, param, param_range)`` and
        ``interval(initial, param, param_range, method)``.
    opt_crit
        What estimation minimises: "mse" by default.
    type
        "croston" (the default), or "sba" or "sbj" to correct its upward bias.
    demand_initial, interval_initial, demand_param, interval_param
        Fixed initial values and smoothing parameters. Those not given are estimated.
    demand_param_range, interval_param_range
        Limits of the estimates: (0, 1).
    interval_method
        The search starts from the "mean" interval (the default), or from the first ("naive").

    Notes
    -----
    R equivalent: ``fable::CROSTON``, whose forecast has no spread. Here its distribution is that
    of the observed periods, scaled to the forecast. Nulls are skipped, and series with one demand
    or none are allowed.

    Examples
    --------
    >>> data = pf.tsibble({"t": range(8), "y": [0, 0, 0, 6, 0, 0, 0, 0]}, index="t")
    >>> data.model(CROSTON()).forecast(h=2)[".mean"].to_list()
    [1.5, 1.5]
    """
    return _FAMILY.define(**locals())


@record("croston")
class Croston(Model):
    opt_crit: str = "mse"
    type: str = "croston"
    demand_initial: float | None = None
    demand_param: float | None = None
    demand_param_range: Range = (0, 1)
    interval_initial: float | None = None
    interval_param: float | None = None
    interval_param_range: Range = (0, 1)
    interval_method: str = "mean"
    # If not, whatever is open keeps its first guess, as in the forecast package.
    optimise: bool = True

    def __post_init__(self) -> None:
        one_of("opt_crit", self.opt_crit, ("mse", "mae"))
        one_of("type", self.type, TYPES)
        one_of("interval_method", self.interval_method, ("mean", "naive"))
        for part, least in (("demand", 0), ("interval", 1)):
            initial, alpha = getattr(self, f"{part}_initial"), getattr(self, f"{part}_param")
            if initial is not None and not _within(initial, least, 1e140):
                raise bad_call(f"`{part}_initial` must be at least {least}, not {initial!r}.")
            if alpha is not None and not _within(alpha, 0, 1):
                raise bad_call(f"`{part}_param` must be from 0 to 1, not {alpha!r}.")
            given = getattr(self, f"{part}_param_range")
            pair = tuple(np.ravel(given).tolist())
            if not (len(pair) == 2 and _within(pair[0], 0, 1) and _within(pair[1], pair[0], 1)):
                raise bad_call(
                    f"`{part}_param_range` needs two ascending numbers from 0 to 1, not {given!r}."
                )
            object.__setattr__(self, f"{part}_param_range", pair)

    def fit(self, y: Panel, context: Context) -> "CrostonFit":
        given = self.demand_initial, self.interval_initial, self.demand_param, self.interval_param
        return self.completed(y, np.tile(np.array(given, float), (len(y), 1)))

    def completed(self, y: Panel, parameters: Floats) -> "CrostonFit":
        """Estimate those of each series' parameters that are NaN."""
        limits = np.array([self.demand_param_range, self.interval_param_range], float)
        naive = self.interval_method == "naive"
        variant = TYPES.index(self.type)
        options = (limits, naive, variant, self.opt_crit == "mae", self.optimise)

        def estimate_chunk(start: int, stop: int) -> None:
            kernels.estimate(
                y.values, y.offsets[start : stop + 1], parameters[start:stop], *options
            )

        run_in_chunks(estimate_chunk, 3e-5 + 3e-7 * y.lengths, "Fitting CROSTON")
        status = demand_status(y)
        parameters[status != OK] = np.nan
        return CrostonFit(y, status, self, parameters)


def _within(value: object, least: float, most: float) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and least <= float(value) <= most


@record("croston.fit")
class CrostonFit(Fit):
    model: Croston = shared()
    parameters: Floats = per_series(len(TERMS))

    @property
    def reasons(self) -> Mapping[int, str]:
        return REASONS | {NEGATIVE: "Croston's method needs data that are not negative"}

    def labels(self) -> pl.Series:
        return self.same_label("croston")

    def history(self) -> Floats:
        """The rate, the size and the interval after each period; NaN before the first demand."""
        out = np.full((3, self.y.values.size), np.nan)
        variant = TYPES.index(self.model.type)
        kernels.smooth(self.y.values, self.y.offsets, self.parameters, variant, out)
        return out

    def fitted(self) -> Floats:
        return one_row_later(self.y, self.history()[0])

    def rate(self) -> Floats:
        """The forecast, which is zero if there has been no demand."""
        # R repeats its last fitted value, and so misses a demand in the final period.
        as_r = self.matches_r("methods.croston_final_demand")
        rates = self.fitted() if as_r else self.history()[0]
        last, fitted = np.full(len(self.y), np.nan), self.status == OK
        last[fitted] = np.nan_to_num(rates[self.y.offsets[1:][fitted] - 1])
        return last

    def forecast(self, horizon: Horizon) -> Distribution:
        if not self.matches_r("methods.croston_spread"):
            return Empirical(self.y, self.rate(), horizon.steps)
        mean = np.repeat(self.rate()[:, None], horizon.steps, axis=1)
        return Normal(mean, 0 * mean)

    def innovation_variance(self) -> Floats:
        return np.nan_to_num(self.y.means(self.innovations() ** 2))

    def sample(self, horizon: Horizon) -> Floats:
        """Observed periods, drawn at random and scaled to the forecast rate.

        Errors added to the rate would make demand negative, and never zero.
        """
        y = self.y
        draws = np.empty((len(self.y), horizon.steps * horizon.times))
        draw_residuals(self.seeds(horizon, DEMAND_STREAM), y.values, y.offsets, draws)
        mean = y.means(y.values)[:, None]
        relative = 1 + draws / np.where(mean > 0, mean, 1)
        relative[relative < 1e-12] = 0  # undoes the rounding of centred zeros
        return (self.rate()[:, None] * relative).reshape(len(y), horizon.steps, horizon.times)

    def covariances(self, horizon: Horizon) -> Floats:
        return independent(self.forecast(horizon).variance())

    def tidy(self) -> pl.DataFrame:
        return estimates_table({term: self.parameters[:, k] for term, k in TERMS.items()})

    def report(self) -> str:
        size, interval, size_alpha, interval_alpha = (
            format_number(round(value, 4), 15) for value in self.parameters[0]
        )
        return (
            f"\nType: {self.model.type}\nDemand: initial {size}, param {size_alpha}\n"
            f"Interval: initial {interval}, param {interval_alpha}"
        )

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        if update is Update.REESTIMATE:
            return self.model.fit(y, context)
        kept = self.parameters.copy()
        if update is Update.REINITIALISE:
            kept[:, :SIZE_ALPHA] = np.array(
                [self.model.demand_initial, self.model.interval_initial], float
            )
        fit = self.model.completed(y, kept)
        return replace(fit, status=self.keeping_failures(fit.status))


_FAMILY = Family(
    "CROSTON",
    Croston,
    {
        part: Special(
            {name: f"{part}_{name}" for name in ("initial", "param", "param_range", *more)}
        )
        for part, more in (("demand", ()), ("interval", ("method",)))
    },
)
