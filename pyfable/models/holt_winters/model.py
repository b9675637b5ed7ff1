"""The Holt-Winters method: smoothing from heuristic initial states, by least squares."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints, within
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import bad_call, finite_number, one_of, whole_number
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import per_series, record, shared
from pyfable.core.status import FIRST_MODEL_STATUS, NO_DATA, NOT_ESTIMABLE, OK, REASONS, TOO_SHORT
from pyfable.models.coefficients import estimates_table
from pyfable.models.contract import Fit, InnovationsFit, Model, Update
from pyfable.models.definition import Definition, Family, Formula
from pyfable.models.few_cycles import variance_ratios
from pyfable.models.holt_winters import kernels
from pyfable.models.holt_winters.kernels import LEVEL, SEASONS, TREND
from pyfable.models.later_start import LaterStart
from pyfable.models.registry import register
from pyfable.numerics.extents import extents_of
from pyfable.numerics.optim.smoothing import least_squares, search_line

PARAMETERS = ("alpha", "beta", "gamma")
FIRST_GUESS = (0.3, 0.1, 0.1)
HAS_ZERO, NO_START = FIRST_MODEL_STATUS, FIRST_MODEL_STATUS + 1
SECONDS_PER_VALUE = 1e-6
ENOUGH_CYCLES = 4  # for 95% intervals to cover about 90% as they are


@register
def HOLT_WINTERS(
    formula: Formula = None,
    *,
    alpha: float | None = None,
    beta: float | None = None,
    gamma: float | None = None,
    seasonal: Literal["additive", "multiplicative"] | None = None,
    period: int | str | None = None,
    start_periods: int | None = None,
) -> Definition:
    """Smooth a level, a trend and seasons by the classical equations.

    Parameters
    ----------
    alpha, beta, gamma
        Smoothing parameters from 0 to 1; those not given minimise the squared one-step errors.
        ``beta=False`` leaves out the trend, and ``gamma=False`` the seasons.
    seasonal
        "additive", the default, or "multiplicative".
    period
        By default, the index's seasonal period. Data that have none get no seasons.
    start_periods
        Cycles that are decomposed to find the initial states; by default, 2.

    Notes
    -----
    R equivalent: ``stats::HoltWinters``, which fable lacks. R refuses missing values; here the
    states run on through them.

    Examples
    --------
    >>> fit = pf.datasets.air_passengers().model(HOLT_WINTERS())
    >>> fit.forecast(h=2)[".mean"].round(1).to_list()
    [453.5, 429.4]
    """
    return _FAMILY.define(**locals())


@record("holt_winters")
class HoltWinters(Model):
    alpha: float | None = None
    beta: float | None = None
    gamma: float | None = None
    trended: bool = True
    # "additive", "multiplicative" or "none". If None, additive wherever there is a period.
    seasonal: str | None = None
    period: float | str | None = None
    start_periods: int = 2
    first_guess: tuple[float, ...] = FIRST_GUESS

    def is_consistent(self) -> bool:
        return self.start_periods >= 2 and len(self.first_guess) == len(PARAMETERS)

    @property
    def multiplicative(self) -> bool:
        return self.seasonal == "multiplicative"

    def fit(self, y: Panel, context: Context) -> "HoltWintersFit":
        period = 1 if self.seasonal == "none" else context.whole_period(self.period)
        if period == 1 and self.seasonal not in (None, "none"):
            raise bad_call(
                "Holt-Winters seasons need a seasonal period, and this data's is 1.",
                "give one, as in `period=4`.",
            )
        return self.fit_from(y, self.initial_states(y, period))

    def lead_in(self, period: int) -> int:
        """How many observations come before the first that is predicted."""
        return period if period > 1 else 1 + self.trended

    def initial_states(self, y: Panel, period: int) -> Floats:
        """A row for each series, of NaN if its start does not give them."""
        extents, needed = extents_of(y), self.start_periods * period
        # No series can fill a period beyond the longest, so that much is enough to fail them all.
        width = min(period, max(int(y.lengths.max(initial=0)), 2))
        states = np.full((len(y), SEASONS + width), np.nan)
        if period == 1:
            series = np.flatnonzero(extents.stop - extents.first > self.lead_in(period))
            first = extents.first[series]
            level = y.values[first + self.trended]
            states[series] = np.column_stack([level, level - y.values[first], 0 * level])
            return states
        series = np.flatnonzero(extents.stop - extents.first >= needed)
        found = states[series]
        spans = extents.first[series, None] + np.array([0, needed])
        kernels.start_states(y.values, spans, self.trended, self.multiplicative, found)
        states[series] = found
        return states

    def fit_from(
        self, y: Panel, initial: Floats, parameters: Floats | None = None
    ) -> "HoltWintersFit":
        """Run on from the initial states, and estimate the parameters unless they are given."""
        extents, period = extents_of(y), initial.shape[1] - SEASONS
        least = self.start_periods * period if period > 1 else self.lead_in(period) + 1
        failures = {
            NO_DATA: extents.observed == 0,
            TOO_SHORT: extents.stop - extents.first < least,
            HAS_ZERO: (y.sums(y.values == 0) > 0) & self.multiplicative,
            NO_START: ~np.isfinite(initial).all(axis=1),
        }
        status = np.full(len(y), OK)
        for code, applies in reversed(failures.items()):
            status[applies] = code
        spans = self.spans(y, period, status)
        if parameters is None:
            parameters = self._estimate(y, spans, initial)

        arrays = parameters, initial, self.multiplicative
        final = kernels.run(y.values, spans, *arrays, np.empty((0, y.values.size)))
        status[(status == OK) & ~np.isfinite(final).all(axis=1)] = NOT_ESTIMABLE
        final[status != OK] = np.nan
        skipped = np.where(status == OK, y.offsets[1:] - extents.stop, 0)
        return HoltWintersFit(y, status, self, parameters, initial, final, skipped)

    def spans(self, y: Panel, period: int, status: Ints) -> Ints:
        """The rows that each series' recursion runs over; none if it has failed."""
        extents = extents_of(y)
        start = np.minimum(extents.first + self.lead_in(period), extents.stop)
        return np.column_stack([np.where(status == OK, start, extents.stop), extents.stop])

    def _estimate(self, y: Panel, spans: Ints, initial: Floats) -> Floats:
        beta = self.beta if self.trended else 0.0
        gamma = self.gamma if initial.shape[1] > SEASONS + 1 else 0.0
        given = np.array([self.alpha, beta, gamma], np.float64)
        free, parameters = np.isnan(given), np.tile(given, (len(y), 1))
        magnitude, lengths = extents_of(y).magnitude, spans[:, 1] - spans[:, 0]

        def estimate_chunk(start: int, stop: int) -> None:
            own = slice(start, stop)

            def squared_errors(points: Floats, wanted: Bools) -> Floats:
                rows = np.empty((*points.shape[:2], len(PARAMETERS)))
                rows[:], rows[..., free] = given, points
                arrays = spans[own], rows, initial[own]
                return kernels.squared_errors(y.values, *arrays, self.multiplicative, wanted)

            if free.sum() == 1:
                parameters[own, free] = search_line(squared_errors, stop - start)
            else:
                starts = np.tile(np.array(self.first_guess)[free], (stop - start, 1))
                parameters[own, free] = least_squares(
                    squared_errors, starts, magnitude[own], lengths[own]
                )

        if free.any():
            run_in_chunks(
                estimate_chunk, SECONDS_PER_VALUE * (lengths + 20.0), "Fitting HOLT_WINTERS"
            )
        return parameters


@record("holt_winters.fit")
class HoltWintersFit(InnovationsFit):
    model: HoltWinters = shared()
    parameters: Floats = per_series(len(PARAMETERS))
    initial: Floats = per_series("states")
    final: Floats = per_series("states")  # at the last observation
    skipped: Ints = per_series()  # missing periods since then

    def is_consistent(self) -> bool:
        return self.period >= 1 and within(self.skipped, 0, self.y.lengths)

    @property
    def period(self) -> int:
        return self.final.shape[1] - SEASONS

    @property
    def reasons(self) -> Mapping[int, str]:
        needed = (
            f"{self.model.start_periods} full cycles"
            if self.period > 1
            else self.model.lead_in(1) + 1
        )
        return REASONS | {
            TOO_SHORT: f"too few observations: the Holt-Winters method needs {needed}",
            HAS_ZERO: "multiplicative seasons need data without zeros",
            NO_START: "missing values among the first observations leave no initial states; "
            "ETS can estimate them",
            NOT_ESTIMABLE: "the smoothing is unstable with these parameters",
        }

    def labels(self) -> pl.Series:
        return self.same_label("HOLT_WINTERS")

    def history(self) -> Floats:
        """Each prediction, then the level, trend and season that made it, laid out like ``y``."""
        spans = self.model.spans(self.y, self.period, self.status)
        spans[:, 1] += self.skipped
        history = np.full((4, self.y.values.size), np.nan)
        arrays = self.parameters, self.initial, self.model.multiplicative
        kernels.run(self.y.values, spans, *arrays, history)
        return history

    def fitted(self) -> Floats:
        return self.history()[0]

    def forecast(self, horizon: Horizon) -> Normal:
        ahead = self.skipped[:, None] + np.arange(horizon.steps)
        line = self.final[:, [LEVEL]] + (ahead + 1) * self.final[:, [TREND]]
        seasons = np.take_along_axis(self.final, SEASONS + ahead % self.period, axis=1)
        mean = line * seasons if self.model.multiplicative else line + seasons
        return Normal(
            mean, self._variance_ratios(horizon.steps) * self.innovation_variance()[:, None]
        )

    def innovation_variance(self) -> Floats:
        """The first seasons come from the first cycles, whose errors are therefore too small."""
        ratios = variance_ratios(self.y.counts(self.y.values), self.period, enough=ENOUGH_CYCLES)
        if (ratios > 1).any() and self.matches_r("forecast.few_cycles"):
            return super().innovation_variance()
        return super().innovation_variance() * ratios

    def _variance_ratios(self, steps: int) -> Floats:
        multiplicative = self.model.multiplicative
        factors = (
            self.final[:, SEASONS:].copy()
            if multiplicative
            else np.ones((len(self.y), self.period))
        )
        leaving = entering = factors
        as_r = multiplicative and self.matches_r("forecast.holt_winters_intervals")
        if as_r:
            # R looks for the seasons after a trend, even if there is none. It then takes whatever
            # stands in the trend's place for the last season.
            after_level = self.final[:, TREND:]
            if not self.model.trended:
                after_level = np.column_stack([factors, np.full(len(self.y), np.nan)])
            leaving = after_level[:, 1:].copy()
            entering = np.column_stack([leaving[:, :-1], after_level[:, 0]])
        return kernels.variance_ratios(
            self.parameters, leaving, entering, self.skipped, steps, as_r
        )

    def extra_draws(self) -> Ints:
        return self.skipped

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        states = self.parameters, self.final, self.skipped
        return kernels.simulate(*states, self.model.multiplicative, innovations, extra)

    def glance(self) -> Mapping[str, Floats]:
        return {"sigma2": self.innovation_variance(), "SSE": self.y.sums(self.innovations() ** 2)}

    def named(self, states: Floats) -> dict[str, Floats]:
        """States under R's names: the level ``a``, the trend ``b`` and the seasons to come."""
        named = {"a": states[:, LEVEL]}
        if self.model.trended:
            named["b"] = states[:, TREND]
        if self.period > 1:
            named |= {f"s{k}": season for k, season in enumerate(states.T[SEASONS:], 1)}
        return named

    def tidy(self) -> pl.DataFrame:
        present = (True, self.model.trended, self.period > 1)
        smoothing = {name: self.parameters[:, k] for k, name in enumerate(PARAMETERS) if present[k]}
        initial = {f"{name}[0]": values for name, values in self.named(self.initial).items()}
        return estimates_table(smoothing | initial)

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        if update is Update.REESTIMATE:
            return self.model.fit(y, context)
        if update is Update.REINITIALISE:
            initial = self.model.initial_states(y, self.period)
        else:
            initial = self._states_at(LaterStart.of(self.y, y, context))
        fit = self.model.fit_from(y.only(self.status == OK), initial, self.parameters)
        return replace(fit, y=y, status=self.keeping_failures(fit.status))

    def _states_at(self, start: LaterStart) -> Floats:
        """The states after the lead-in of a series that starts there."""
        spans = self.model.spans(self.y, self.period, self.status)
        beyond = np.maximum(spans[:, 0] + start.passed - spans[:, 1], 0)
        spans[:, 1] = spans[:, 0] + start.passed - beyond
        arrays = self.parameters, self.initial, self.model.multiplicative
        states = kernels.run(self.y.values, spans, *arrays, np.empty((0, self.y.values.size)))
        states[:, LEVEL] += beyond * states[:, TREND]
        return start._replace(turns=start.turns + beyond).turned(states, SEASONS)


def specify(
    alpha: float | None = None,
    beta: float | None = None,
    gamma: float | None = None,
    seasonal: str | None = None,
    period: float | str | None = None,
    start_periods: int = 2,
) -> HoltWinters:
    """From R's arguments, in which False leaves a component out."""
    if alpha == 0:
        raise bad_call("`alpha` cannot be 0 or False: the model needs a level.")
    if seasonal is not None:
        one_of("seasonal", seasonal, ("additive", "multiplicative"))
    if gamma is not None:
        seasonal = "none" if gamma is False else seasonal or "additive"
    level, trend, season = [
        None if value is None or value is False else finite_number(name, value, 0, 1)
        for name, value in zip(PARAMETERS, (alpha, beta, gamma), strict=True)
    ]
    return HoltWinters(
        level,
        trend,
        season,
        trended=beta is not False,
        seasonal=seasonal,
        period=period,
        start_periods=whole_number("start_periods", start_periods, 2, 10**6),
    )


_FAMILY = Family("HOLT_WINTERS", specify)
