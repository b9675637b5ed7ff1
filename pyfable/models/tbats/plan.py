"""What is to be fitted to a panel, and running the choice or the estimation on it."""

from collections.abc import Callable

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints, within
from pyfable.core.errors import bad_call
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import record
from pyfable.models.tbats.estimate import Estimates, Estimator
from pyfable.models.tbats.forms import Forms
from pyfable.models.tbats.layout import ALPHA, HARMONICS, LEVEL, MAX_SEASONS, Seasons
from pyfable.models.tbats.scale import has_near_zeros
from pyfable.models.tbats.selection import Choices, Selection
from pyfable.numerics.extents import extents_of
from pyfable.stats.guerrero import forecast_lambda

LONGEST_PERIOD = 1e9
# Finding BATS's seed states takes time in proportion to the square of their number.
MAX_INDICES = 1000
# R's alpha for a constant series.
CONSTANT_ALPHA = 0.9999
# A fifth of the true cost, since longer chunks keep the lanes fuller.
SECONDS_PER_ROW = 2e-5


@record("tbats.plan")
class Plan:
    periods: tuple[float, ...]  # shortest first
    indexed: bool = False
    lambda_range: tuple[float, float] = (0.0, 1.0)
    # The cycle by which Guerrero's method starts lambda; by default, a series' longest season.
    cycle: float | None = None

    def check(self) -> None:
        if len(self.periods) > MAX_SEASONS:
            raise bad_call(f"There can be {MAX_SEASONS} seasonal periods, not {len(self.periods)}.")
        for period in self.periods:
            if not 2 <= period <= LONGEST_PERIOD:
                raise bad_call(f"A seasonal period must be from 2 to 1e9, not {period:g}.")
        if self.indexed and sum(self.periods) > MAX_INDICES:
            raise bad_call(
                f"BATS's periods can add up to {MAX_INDICES:,}, not {sum(self.periods):,.0f}.",
                "use `tbats`, which describes a long season with a few harmonics.",
            )

    def is_consistent(self) -> bool:
        return (
            len(self.periods) <= MAX_SEASONS
            and within(self.periods, 2, MAX_INDICES if self.indexed else LONGEST_PERIOD)
            and (self.cycle is None or within(self.cycle, 1e-15, 1e15))
        )

    @property
    def seasons(self) -> Seasons:
        return Seasons(np.array(self.periods, np.float64), bool(self.indexed))

    def choose(self, y: Panel, choices: Choices, usable: Bools) -> Estimates:
        """Each series' best model, among those with its `usable` seasons."""
        as_zeros = has_near_zeros(y) & (choices.box_cox is None)
        if as_zeros.any() and matches_r("tbats.near_zeros"):
            as_zeros[:] = False

        def choose_some(series: Ints, estimator: Estimator, lowest: Floats) -> Estimates:
            positive = (lowest > 0) & ~as_zeros[series]
            return Selection(estimator, choices, positive, usable[series]).best()

        return self._for_varying(y, usable, choose_some)

    def estimate(self, y: Panel, forms: Ints) -> Estimates:
        """Each series' estimates for a form of its own."""

        def estimate_some(series: Ints, estimator: Estimator, lowest: Floats) -> Estimates:
            return estimator.estimate(np.arange(series.size), forms[series])

        return self._for_varying(y, forms[:, HARMONICS:] > 0, estimate_some)

    def _for_varying(
        self, y: Panel, usable: Bools, task: Callable[[Ints, Estimator, Floats], Estimates]
    ) -> Estimates:
        """Run a task on chunks of the series that vary. The constant ones get a level."""
        extents = extents_of(y)
        varies = y.sums(y.values > y.spread(extents.lowest)) > 0
        simplest = np.zeros((len(y), HARMONICS + len(self.periods)), np.int64)
        constants = Estimates.none(Forms(simplest, self.seasons))
        constants.parameters[:, ALPHA], constants.seeds[:, LEVEL] = CONSTANT_ALPHA, extents.lowest
        constants.aic[extents.observed > 0] = -np.inf
        # Series of like lengths share sweeps best.
        queue = np.flatnonzero(varies)[np.argsort(y.lengths[varies], kind="stable")]
        if not queue.size:
            return constants
        spans = np.column_stack([extents.first, extents.stop])
        saturates = matches_r("tbats.saturated")
        lambdas = self._first_lambdas(y.only(extents.lowest > 0), usable)

        def run_chunk(start: int, stop: int) -> Estimates:
            series = queue[start:stop]
            estimator = Estimator(
                y.values,
                spans[series],
                extents.observed[series],
                self.seasons,
                (float(self.lambda_range[0]), float(self.lambda_range[1])),
                lambdas[series],
                saturates,
            )
            return task(series, estimator, extents.lowest[series])

        parts = run_in_chunks(
            run_chunk, SECONDS_PER_ROW * y.lengths[queue].astype(float), "Fitting TBATS"
        )
        return constants.replaced(queue, Estimates.joined(parts))

    def _first_lambdas(self, y: Panel, usable: Bools) -> Floats:
        cycles = np.floor((usable * self.seasons.periods).max(axis=1, initial=1))
        cycles = cycles if self.cycle is None else np.full(len(y), self.cycle)
        # TBATS tries its models without seasons on the bare values.
        both = np.column_stack([cycles if self.indexed else np.ones(len(y)), cycles])
        lambdas = np.empty(both.shape)
        for cycle in np.unique(both).tolist():
            series, column = np.nonzero(both == cycle)
            lambdas[series, column] = forecast_lambda(y.take(series), cycle, *self.lambda_range)
        return lambdas
