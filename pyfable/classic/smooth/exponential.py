"""The results of `es`."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import scipy

from pyfable.classic.containers import Named, Printout, Table, format_rounded
from pyfable.classic.fitted_models import later_start
from pyfable.classic.forecasts import level_of
from pyfable.classic.series import Ts
from pyfable.classic.smooth.results import Smooth, StateSpace, rounded_vector
from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.context import Horizon
from pyfable.core.errors import bad_call, warn
from pyfable.core.options import matches_r
from pyfable.core.printing.rformat import format_number, format_numbers, format_table
from pyfable.models.es.fit import EsFit, coasted
from pyfable.models.es.layout import gamma_at, states_at
from pyfable.models.es.uncertainty import covariance
from pyfable.models.ets.forms import NAMES
from pyfable.models.ets.layout import (
    ALPHA,
    BETA,
    LEVEL,
    LEVELS,
    PHI,
    SEASONALS,
    SLOPE,
    SLOPES,
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Es(StateSpace):
    """An exponential smoothing model from `es`.

    Attributes
    ----------
    persistence, phi
        The smoothing parameters, and the damping.
    initial
        The starting "level", "trend" and "seasonal" states. Under a season the first two stand
        a whole period before the data.
    states
        The states over time, starting with those.
    transition, measurement
        The state space matrices.
    """

    bounds: str
    engine: EsFit = field(repr=False)
    # The optimiser's final point, which holds seeds where states are backcast, and what it set.
    estimates: Floats = field(repr=False)
    free: Bools = field(repr=False)
    # Where each of `B` lies in a point.
    entries: Ints = field(repr=False)

    @property
    def allowance(self) -> float:
        return float(np.sqrt(self.engine.allowance()[0]))

    @property
    def letters(self) -> str:
        return "".join(NAMES[self.engine.form[0]])

    @property
    def point(self) -> Floats:
        """The parameters and the starting states. Without a season, R reports the seeds."""
        as_seeds = matches_r("smooth.initial_seeds", self.match_r) and self.letters[-1] == "N"
        return self.estimates if as_seeds else self.engine.points[0]

    @property
    def persistence(self) -> Named:
        terms = {"alpha": ALPHA, **({"beta": BETA} if self.letters[1] != "N" else {})}
        for k, number in enumerate(self._season_numbers):
            terms[f"gamma{number}"] = gamma_at(self.engine.method, k)
        return Named((term, self.point[at]) for term, at in terms.items())

    @property
    def _season_numbers(self) -> list[str]:
        count = len(self.lags) - 1
        return [str(k + 1) for k in range(count)] if count > 1 else [""] * count

    def _seasons_in(self, point: Floats) -> list[Floats]:
        firsts = [states_at(self.engine.method, k) for k in range(len(self.lags))]
        return [point[first:stop].copy() for first, stop in pairwise(firsts)]

    @property
    def phi(self) -> float:
        return float(self.point[PHI])

    @property
    def lags(self) -> list[int]:
        method = self.engine.method
        return [1] if self.letters[-1] == "N" else [1, *method.periods[: method.seasons]]

    @property
    def initial(self) -> dict[str, Any]:
        return self._named_states(self.point)

    def initial_for(self, data: Ts) -> dict[str, Any]:
        """The starting states for another series: those reached by its first period."""
        start = later_start(self.data, data)
        if not (start.passed.any() or start.turns.any()):
            return self.initial
        return self._named_states(self.engine.points_at(start)[0])

    def _named_states(self, point: Floats) -> dict[str, Any]:
        states: dict[str, Any] = {"level": float(point[LEVEL])}
        if self.letters[1] != "N":
            states["trend"] = float(point[SLOPE])
        if seasons := self._seasons_in(point):
            states["seasonal"] = seasons if len(seasons) > 1 else seasons[0]
        return states

    @property
    def states(self) -> Ts:
        lead, first = self.lags[-1], self.data.first_observed
        head = coasted(
            np.tile(self.point, (lead, 1)), self.engine.form.repeat(lead), np.arange(lead)
        )
        history = self.engine.history(SEASONALS + self.engine.method.seasons)[:, first:]
        columns = {"level": np.append(head[:, LEVEL], history[LEVELS])}
        if self.letters[1] != "N":
            columns["trend"] = np.append(head[:, SLOPE], history[SLOPES])
        for k, start in enumerate(self._seasons_in(self.point)):
            before = start[np.arange(-lead, 0) % start.size]
            columns[f"seasonal{self._season_numbers[k]}"] = np.append(
                before, history[SEASONALS + k]
            )
        return self.data.like(
            np.column_stack(list(columns.values())), list(columns), shift=first - lead
        )

    @property
    def transition(self) -> Floats:
        matrix = np.eye(len(self.persistence))
        if "trend" in self.initial:
            matrix[:2, 1] = self.phi
        return matrix

    @property
    def measurement(self) -> Floats:
        weights = [self.phi if name == "beta" else 1.0 for name in self.persistence]
        return np.tile(
            weights, (len(self.data) + len(() if self.forecast is None else self.forecast), 1)
        )

    @property
    def has_relative_errors(self) -> bool:
        return self.letters[0] == "M"

    def is_linear_within(self, steps: int) -> bool:
        return self.letters[1] != "M" and (self.letters[-1] != "M" or steps <= self.lags[1])

    def skipped(self) -> int:
        return int(self.engine.skipped[0])

    def path(self, steps: int) -> Floats:
        return self.engine.moments(steps).mu[0]

    def effects(self, steps: int) -> Floats:
        impulse = np.zeros((1, steps, 1))
        impulse[0, 0] = 1.0
        return self.engine.linearised().simulate(impulse, impulse, Horizon(steps)).ravel()

    def multistep_errors(self, steps: int) -> Floats:
        return self.engine.multistep_errors(steps)

    def vcov(self) -> Table:
        """The estimates' covariance, from the likelihood's curvature."""
        if not self.B:
            raise bad_call("Every parameter was provided, so there is no covariance.")
        matrix, is_maximum = covariance(self.engine, self.estimates, self.free)
        if not is_maximum:
            warn(
                "The likelihood is not at an interior maximum, as happens when an estimate is on "
                "its bound, so the standard errors are unreliable."
            )
        order = np.searchsorted(np.flatnonzero(self.free), self.entries)
        return Table(matrix[np.ix_(order, order)], list(self.B), list(self.B))

    def confint(self, level: float = 0.95) -> Table:
        """Standard errors and confidence intervals, cut at the usual bounds where those apply."""
        tail = (1 - level_of(level) / 100) / 2
        errors = np.sqrt(abs(np.diag(self.vcov().values)))
        estimates = np.asarray(self.B)
        # For the upper limit R adds the parameters to the degrees of freedom.
        as_r = matches_r("smooth.confint_freedom", self.match_r)
        upper_freedom = self.nobs + self.nparam if as_r else self.nobs - self.nparam
        lower = estimates + scipy.special.stdtrit(self.nobs - self.nparam, tail) * errors
        upper = estimates + scipy.special.stdtrit(upper_freedom, 1 - tail) * errors
        least, most = np.full((2, self.point.size), [[-np.inf], [np.inf]])
        if self.bounds == "usual":
            least[:LEVEL], most[:LEVEL] = 0.0, 1.0
            gammas = [gamma_at(self.engine.method, k) for k in range(self.engine.method.seasons)]
            least[gammas], most[gammas], most[BETA] = 0.0, 1 - self.point[ALPHA], self.point[ALPHA]
        limits = np.maximum(lower, least[self.entries]), np.minimum(upper, most[self.entries])
        names = ["S.E.", *(f"{format_number(100 * p)}%" for p in (tail, 1 - tail))]
        return Table(np.column_stack([errors, *limits]), list(self.B), names)

    def _parameters_text(self) -> str:
        damping = f"Damping parameter: {format_rounded(self.phi)}" if len(self.letters) == 4 else ""
        return f"Persistence vector g:\n{rounded_vector(self.persistence)}\n{damping}"

    def _coefficients_text(self, level: float) -> str:
        if not self.B:
            return super()._coefficients_text(level)
        table = self.confint(level)
        errors, lower, upper = table.values.T
        numbers = {
            "Estimate": np.asarray(self.B),
            "Std. Error": errors,
            f"Lower {table.colnames[1]}": lower,
            f"Upper {table.colnames[2]}": upper,
        }
        columns = [(name, format_numbers(values.round(4))) for name, values in numbers.items()]
        stars = ["*" if significant else "" for significant in (lower > 0) | (upper < 0)]
        return f"Coefficients:\n{format_table([*columns, ('', stars)], list(self.B))}\n"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EsCombined(Smooth):
    """A combination from `es`: its `models` and their Akaike weights `ICw`, both by name."""

    models: dict[str, Es]
    ICw: Named
    bounds: str

    def __repr__(self) -> str:
        return (
            f"Time elapsed: {format_rounded(self.timeElapsed, 2)} seconds\n"
            f"Model estimated: {self.model}\nLoss function type: {self.loss}\n\n"
            f"Number of models combined: {len(self.ICw)}\nSample size: {self.nobs}\n"
            f"Average number of estimated parameters: {format_rounded(self.nparam)}\n"
            f"Average number of degrees of freedom: {format_rounded(self.nobs - self.nparam)}"
        ) + self._errors_text(asymmetry=False)

    def summary(self) -> Printout:
        return Printout(repr(self))
