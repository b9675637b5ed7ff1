"""The arguments that `es` and `ES` share, checked."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.context import Context
from pyfable.core.departures import MatchR
from pyfable.core.errors import bad_call, listing, one_of, whole_number
from pyfable.core.options import matches_r
from pyfable.core.state import record
from pyfable.models.es.layout import BOUNDS, LOSSES, MOST_SEASONS, MSEH, Method
from pyfable.models.es.pools import Pool, parse_pool
from pyfable.models.ets.layout import SEASONS

CRITERIA = ("AICc", "AIC", "BIC", "BICc")
INITIALS = ("backcasting", "optimal", "two-stage", "complete")
# The names of a point's entries, bar the seasons.
TERMS = ("alpha", "beta", "gamma", "phi", "level", "trend")
LONGEST_LOSS_HORIZON = 1000
# Nelder-Mead's work grows with the cube of the number of values that it sets.
LONGEST_OPTIMISED_PERIOD = 400

Persistence = float | Sequence[float] | Mapping[str, float] | None
Initial = str | float | Sequence[float] | Mapping[str, Any] | None

_SMOOTHING_OF = {"level": "alpha", "trend": "beta", "seasonal": "gamma"}


@record("es.options")
class Options:
    pool: Pool = field(default_factory=lambda: parse_pool("ZXZ"))
    # Supplied parameters and starting states, by name.
    known: tuple[tuple[str, float], ...] = ()
    seasons: tuple[float, ...] = ()
    # "provided" when any starting state is supplied; the others are then optimised.
    initial: str = "backcasting"
    ic: str = "AICc"
    loss: str = "likelihood"
    horizon: int = 0
    bounds: str = "usual"

    @property
    def backcasts(self) -> bool:
        return self.initial in ("backcasting", "complete")

    def is_consistent(self) -> bool:
        return (LOSSES.index(self.loss) >= MSEH) <= self.horizon <= LONGEST_LOSS_HORIZON

    def method(self, period: int, match_r: MatchR | None = None) -> Method:
        return Method(
            (period, *[0] * (MOST_SEASONS - 1)),
            self.backcasts,
            LOSSES.index(self.loss),
            self.horizon,
            BOUNDS.index(self.bounds),
            matches_r("smooth.mna_updates", match_r),
            matches_r("smooth.seasonal_sign", match_r),
            matches_r("smooth.multistep_errors", match_r),
        )

    def known_point(self, period: int) -> Floats:
        """The supplied values as a point, with NaN for the rest."""
        known = dict(self.known)
        point = np.full(SEASONS + period, np.nan)
        point[:SEASONS] = [known.get(term, np.nan) for term in TERMS]
        if self.seasons:
            if len(self.seasons) != period:
                raise bad_call(
                    f"{len(self.seasons)} initial seasonal states were given, "
                    f"but the period is {period}."
                )
            point[SEASONS:] = self.seasons
        return point


def usable_period(options: Options, requested: float | str | None, context: Context) -> int:
    """A seasonal period as a whole number, which is 1 if no model has a season."""
    seasonal = [name[-1] != "N" for name in options.pool.models]
    if not any(seasonal):
        return 1
    exact = context.seasonal_period(requested)
    period = round(exact)
    if abs(period - exact) > 0.005 * exact:  # a year of 52.18 weeks passes
        raise bad_call(f"ES needs a whole seasonal period, not {exact:g}.")
    if period == 1 and all(seasonal):
        raise bad_call(
            "A seasonal model needs a seasonal period, and this data's is 1.",
            "give one, as in `period=4`.",
        )
    return period


def refuse_idle_horizon(options: Options, arguments: Mapping[str, Any]) -> None:
    if "h" in arguments and not options.horizon:
        raise bad_call(
            f"`h` is the horizon of a multistep loss, which {options.loss} is not.",
            "give the forecast horizon to `.forecast(h=)`.",
        )


def smoothing_terms(name: str) -> list[str]:
    """A model's smoothing parameters."""
    present = {"alpha": True, "beta": name[1] != "N", "gamma": name[-1] != "N"}
    return [term for term in present if present[term]]


def parse_options(
    model: str | Sequence[str] = "ZXZ",
    persistence: Persistence = None,
    phi: float | None = None,
    initial: Initial = None,
    initial_season: Sequence[float] | None = None,
    ic: str = "AICc",
    loss: str = "likelihood",
    h: int | None = None,
    bounds: str = "usual",
) -> Options:
    pool = parse_pool(model)
    states = starting_states(initial, initial_season)
    if not pool.is_one_model and (states or persistence is not None or phi is not None):
        raise bad_call(
            f"Parameters and starting states can be supplied for one model only, not {model!r}.",
            'name the model, as in `model="AAN"`.',
        )
    known = _smoothing(persistence, pool.code)
    if phi is not None:
        known["phi"] = one_number("phi", phi)
        if not 0 <= known["phi"] <= 2:
            raise bad_call(f"`phi` must be from 0 to 2, not {phi!r}.")
    seasons = numbers("the initial seasons", states.pop("seasonal", ()))
    known |= {name: one_number(f"the initial {name}", value) for name, value in states.items()}
    _check_components(pool.code, known, seasons)

    multistep = LOSSES.index(one_of("loss", loss, LOSSES)) >= MSEH
    if multistep and not h:
        raise bad_call(f"The loss {loss} needs a horizon.", "give one with `h=`.")
    if isinstance(initial, str):
        one_of("initial", initial, INITIALS)
    return Options(
        pool,
        tuple(known.items()),
        seasons,
        "provided" if states or seasons else initial if isinstance(initial, str) else INITIALS[0],
        one_of("ic", ic, CRITERIA),
        loss,
        whole_number("h", h, most=LONGEST_LOSS_HORIZON) if multistep else 0,
        one_of("bounds", bounds, BOUNDS),
    )


def starting_states(initial: Initial, initial_season: Sequence[float] | None) -> dict[str, Any]:
    """The states that were supplied, under the names level, trend and seasonal."""
    states: dict[str, Any] = {}
    if isinstance(initial, Mapping):
        states = {one_of("initial", name, tuple(_SMOOTHING_OF)): initial[name] for name in initial}
    elif initial is not None and not isinstance(initial, str):
        values = numbers("`initial`", initial)
        if len(values) not in (1, 2):
            raise bad_call(
                f"`initial` takes a level, or a level and a trend, not {len(values)} values.",
                'give seasonal states too with `{"level": ..., "seasonal": [...]}`.',
            )
        states = dict(zip(("level", "trend"), values, strict=False))
    if initial_season is not None:
        if "seasonal" in states:
            raise bad_call("The initial seasonal states are given twice.")
        states["seasonal"] = initial_season
    return states


def numbers(what: str, given: Any) -> tuple[float, ...]:
    try:
        values = tuple(np.asarray(given, np.float64).ravel().tolist())
    except (TypeError, ValueError):
        values = (math.nan,)
    if isinstance(given, str) or not all(map(math.isfinite, values)):
        raise bad_call(f"Finite numbers are needed for {what}, not {given!r}.")
    return values


def one_number(what: str, given: Any) -> float:
    values = numbers(what, given)
    if len(values) != 1:
        raise bad_call(f"One number is needed for {what}, not {len(values)}.")
    return values[0]


def _smoothing(persistence: Persistence, name: str) -> dict[str, float]:
    if persistence is None:
        return {}
    if isinstance(persistence, Mapping):
        return {
            one_of("persistence", _SMOOTHING_OF.get(key, key), TERMS[:3]): one_number(key, value)
            for key, value in persistence.items()
        }
    terms = smoothing_terms(name)
    values = numbers("`persistence`", persistence)
    if len(values) != len(terms):
        raise bad_call(
            f"{name} has the smoothing parameters {listing(terms)}, "
            f"but `persistence` has {len(values)} values.",
            'fix only some of them by name, as in `persistence={"alpha": 0.3}`.',
        )
    return dict(zip(terms, values, strict=True))


def _check_components(name: str, known: Mapping[str, float], seasons: tuple[float, ...]) -> None:
    if name[1] == "N" and (given := [term for term in ("beta", "phi", "trend") if term in known]):
        raise bad_call(f"{name} has no trend, so it cannot use {listing(given)}.")
    if name[-1] == "N" and (seasons or "gamma" in known):
        raise bad_call(f"{name} has no season, so it cannot use gamma or seasonal states.")
    bad_season = name[-1] == "M" and min(seasons, default=1) <= 0
    if bad_season or (name[1] == "M" and known.get("trend", 1) <= 0):
        raise bad_call(f"The multiplicative states of {name} must be positive.")
