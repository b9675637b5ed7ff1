"""What to try, and within which limits."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.core.context import Context
from pyfable.core.errors import bad_call, one_of, warn, whole_number
from pyfable.core.options import matches_r
from pyfable.core.state import record
from pyfable.models.ets.forms import (
    ERRORS,
    HAS,
    NAMES,
    NEUTRAL,
    SEASON_TYPES,
    SEASONAL,
    SMOOTHING,
    TRENDS,
    count_parameters,
    is_unstable,
)
from pyfable.models.ets.kernels.blocks import Rules

Range = tuple[float, float]

MAX_PERIOD = 400
R_MAX_PERIOD = 24
CRITERIA = ("lik", "amse", "mse", "sigma", "mae")  # in the order of the kernel's codes


@record()
class EtsSpec:
    error: tuple[str, ...] = ERRORS
    trend: tuple[str, ...] = ("N", "A", "Ad")
    season: tuple[str, ...] = SEASON_TYPES
    period: float | str | None = None
    alpha: float | None = None
    beta: float | None = None
    gamma: float | None = None
    phi: float | None = None
    alpha_range: Range = (1e-4, 0.9999)
    beta_range: Range = (1e-4, 0.9999)
    gamma_range: Range = (1e-4, 0.9999)
    phi_range: Range = (0.8, 0.98)
    opt_crit: str = "lik"
    nmse: int = 3
    bounds: str = "both"
    ic: str = "aicc"
    restrict: bool = True
    optimizer: str = "r"

    def __post_init__(self) -> None:
        normalised: dict[str, Any] = {"nmse": whole_number("nmse", self.nmse, most=30)}
        for name, types in (("error", ERRORS), ("trend", TRENDS), ("season", SEASON_TYPES)):
            given = getattr(self, name)
            listed = list(given) if isinstance(given, list | tuple | set) and given else [given]
            chosen = {one_of(name, item, types) for item in listed}
            normalised[name] = tuple(item for item in types if item in chosen)
        for name in SMOOTHING:
            normalised[f"{name}_range"] = _range(name, getattr(self, f"{name}_range"))
        for name, value in normalised.items():
            object.__setattr__(self, name, value)
        one_of("opt_crit", self.opt_crit, CRITERIA)
        one_of("bounds", self.bounds, ("both", "usual", "admissible"))
        one_of("ic", self.ic, ("aicc", "aic", "bic"))
        one_of("restrict", self.restrict, (True, False))
        one_of("optimizer", self.optimizer, ("r", "converged"))
        candidates = self.candidates()
        if any(self.given):
            self._check_fixed_parameters(candidates)

    def _check_fixed_parameters(self, candidates: Ints) -> None:
        present = np.flatnonzero(HAS[candidates].any(axis=0))
        for k, (name, needs) in enumerate(zip(SMOOTHING, _NEEDS, strict=True)):
            value = getattr(self, name)
            if value is None:
                continue
            if not _is_number(value):
                raise bad_call(f"`{name}` must be a number, not {value!r}.")
            if k not in present:
                raise bad_call(f"`{name}` is given, but it needs {needs}.")
            if self.bounds != "admissible" and not 0 <= value <= 1:
                raise bad_call(f"`{name}` must be from 0 to 1, not {value}.", _WIDER_BOUNDS)

    def candidates(self) -> Ints:
        """The numbers of the models to try."""
        allowed = [
            number
            for number, (error, trend, season) in enumerate(NAMES)
            if error in self.error and trend in self.trend and season in self.season
        ]
        if self.restrict and len(allowed) > 1:
            allowed = [number for number in allowed if not is_unstable(*NAMES[number])]
        if not allowed:
            raise bad_call(
                "All of these ETS models are numerically unstable.",
                "name a single model, or allow them with `restrict=False`.",
            )
        return np.array(allowed)

    def plan(self, period: int) -> "Plan":
        candidates = self.candidates()
        if period == 1:
            candidates = candidates[~SEASONAL[candidates]]
        lower, upper = self._limits()
        starts = np.array([self._start(number, period, lower, upper) for number in candidates])
        possible = ~np.isnan(starts).any(axis=1)
        if not possible.any():
            raise bad_call(
                "The fixed parameters and ranges leave no room for beta <= alpha <= 1 - gamma.",
                _WIDER_BOUNDS,
            )
        rules = Rules(
            criterion=CRITERIA.index(self.opt_crit),
            horizons=self.nmse,
            repeats_phi=matches_r("ets.damped_amse"),
            usual=self.bounds != "admissible",
            admissible=self.bounds != "usual",
            lower=tuple(lower.tolist()),
            upper=tuple(upper.tolist()),
            counts_nulls=matches_r("ets.nulls"),
        )
        return Plan(candidates[possible], starts[possible], self.given, period, rules, self)

    @property
    def given(self) -> tuple[bool, ...]:
        """Which of the four smoothing parameters have a value."""
        return tuple(getattr(self, name) is not None for name in SMOOTHING)

    def period_for(self, context: Context) -> int:
        """The period to use, which is 1 if no seasonal model is to be tried."""
        if self.season == ("N",):
            return 1
        period = context.whole_period(self.period)
        optional = "N" in self.season
        if period == 1 and not optional:
            raise bad_call(
                "A seasonal ETS model needs a seasonal period, and this data's is 1.",
                "give one, as in `period=4`.",
            )
        if optional and period > R_MAX_PERIOD and matches_r("ets.long_period"):
            return 1
        if period > MAX_PERIOD:
            problem = (
                f"ETS allows seasonal periods up to {MAX_PERIOD}, and this data's is {period}."
            )
            if self.period is not None or not optional:
                raise bad_call(
                    problem, "give a shorter `period=`, or summarise with `.index_by()`."
                )
            warn(f"{problem} Only non-seasonal models were tried.")
            return 1
        return period

    def _limits(self) -> tuple[Floats, Floats]:
        """The ranges, narrowed by what is fixed."""
        lower, upper = np.array([getattr(self, f"{name}_range") for name in SMOOTHING]).T
        if self.alpha is not None:
            upper[1:3] = np.minimum(upper[1:3], [self.alpha, 1 - self.alpha])
        if self.beta is not None:
            lower[0] = max(lower[0], self.beta)
        if self.gamma is not None:
            upper[0] = min(upper[0], 1 - self.gamma)
        return lower, upper

    def _start(self, number: int, period: int, lower: Floats, upper: Floats) -> Floats:
        """R's first guess at a model's smoothing parameters; NaN if the limits allow none."""
        usual = self.bounds != "admissible"
        # R starts an admissible search from almost no smoothing.
        low = lower.tolist() if usual else [0, 0, 0, lower[3]]
        high = upper.tolist() if usual else [1e-3, 1e-3, 1e-3, upper[3]]
        shares = (0.2 / (period if SEASONAL[number] else 1), 0.1, 0.05, 0.99)
        start = NEUTRAL.copy()
        for k, name in enumerate(SMOOTHING):
            if not HAS[number, k]:
                continue
            cap = (np.inf, start[0], 1 - start[0], np.inf)[k]
            top, given = min(high[k], cap), getattr(self, name)
            start[k] = low[k] + shares[k] * (top - low[k]) if given is None else given
            if usual and (top < low[k] if given is None else given > cap + 1e-12):
                start[k] = np.nan
        return start


@dataclass(frozen=True, eq=False)
class Plan:
    """The candidates that a specification leaves for a period, with R's first guess for each."""

    candidates: Ints
    starts: Floats
    fixed: tuple[bool, ...]  # which of the four smoothing parameters are not estimated
    period: int
    rules: Rules
    spec: EtsSpec

    @property
    def sizes(self) -> Ints:
        """How many values each candidate estimates, besides the variance."""
        return count_parameters(self.period, self.fixed)[self.candidates]

    def holding_parameters(self) -> "Plan":
        """The plan to estimate the initial states alone."""
        unbounded = self.rules._replace(usual=False, admissible=False)
        return replace(self, fixed=(True,) * len(SMOOTHING), rules=unbounded)


_NEEDS = ("a level", "a trend", "a season", 'a damped trend, "Ad" or "Md"')
_WIDER_BOUNDS = 'change them, or allow any forecastable model with `bounds="admissible"`.'


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _range(name: str, given: Any) -> Range:
    pair = tuple(given) if isinstance(given, list | tuple | np.ndarray) else ()
    if len(pair) != 2 or not all(map(_is_number, pair)) or pair[0] > pair[1]:
        raise bad_call(f"`{name}_range` must be two numbers, lower then upper, not {given!r}.")
    return float(pair[0]), float(pair[1])
