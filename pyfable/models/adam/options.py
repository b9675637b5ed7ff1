"""The arguments that `adam` and `ADAM` add to those of `es`, checked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.departures import MatchR
from pyfable.core.errors import bad_call, listing, one_of
from pyfable.core.options import matches_r
from pyfable.core.state import record
from pyfable.models.es.layout import (
    DATA,
    DISTRIBUTIONS,
    MOST_SEASONS,
    PAIRED_ODDS,
    Method,
    coefficients_at,
    states_at,
    width_of,
)
from pyfable.models.es.options import (
    LONGEST_OPTIMISED_PERIOD,
    TERMS,
    Initial,
    Options,
    Persistence,
    numbers,
    one_number,
    parse_options,
    smoothing_terms,
)
from pyfable.models.es.pools import parse_pool
from pyfable.models.ets.layout import SEASONS

# In the order in which "auto" tries them, which settles ties.
OCCURRENCE_TYPES = ("fixed", "general", "odds-ratio", "inverse-odds-ratio", "direct")
OCCURRENCES = ("none", "auto", *OCCURRENCE_TYPES)
# Nelder-Mead sets the coefficients, and loses its way among many.
MOST_REGRESSORS = 100
_LAW_OF_LOSS = {"likelihood": "default", "MAE": "dlaplace", "HAM": "ds"}


@record("adam.options")
class AdamOptions(Options):
    distribution: str = "default"
    occurrence: str = "none"
    # Supplied values besides `known`. `seasons` has all the seasons' states, end to end.
    later_gammas: tuple[float, ...] = ()
    coefficients: tuple[float, ...] = ()
    shape: float | None = None
    # What the tidy model is called.
    family: str = "ADAM"
    # These are set when the data are known.
    periods: tuple[int, ...] = (1,)
    regressors: tuple[str, ...] = ()
    link: int = DATA

    def is_consistent(self) -> bool:
        return (
            super().is_consistent()
            and self.distribution in DISTRIBUTIONS
            and self.occurrence in OCCURRENCES
            and 0 < len(self.periods) <= MOST_SEASONS
            and all(a < b for a, b in pairwise((0, *self.periods)))
            and DATA <= self.link <= PAIRED_ODDS
        )

    def method(self, period: int = 0, match_r: MatchR | None = None) -> Method:
        """`period` is ignored, being the longest of `periods`."""
        plain = super().method(period, match_r)
        return plain._replace(
            periods=(*self.periods, *[0] * (MOST_SEASONS - len(self.periods))),
            maa_regressors=bool(self.regressors) and matches_r("smooth.maa_regressors", match_r),
            seasons=len(self.periods),
            regressors=len(self.regressors),
            distribution=DISTRIBUTIONS.index(self.distribution),
            link=self.link,
            intermittent=self.occurrence != "none",
        )

    def known_point(self, period: int = 0) -> Floats:
        method, known = self.method(), dict(self.known)
        point = np.full(width_of(method), np.nan)
        point[:SEASONS] = [known.get(term, np.nan) for term in TERMS]
        parts = (
            ("initial seasonal states", self.seasons, SEASONS, sum(self.periods)),
            (
                "further gammas",
                self.later_gammas,
                states_at(method, method.seasons),
                method.seasons - 1,
            ),
            ("coefficients", self.coefficients, coefficients_at(method), method.regressors),
            ("shapes", () if self.shape is None else (self.shape,), point.size - 1, 1),
        )
        for name, given, first, needed in parts:
            if len(given) not in (0, needed):
                raise bad_call(f"{len(given)} {name} were given, but the model has {needed}.")
            point[first : first + len(given)] = given
        return point

    def terms(self) -> list[str]:
        """R's names for a point's entries."""
        numbers = [str(k + 1) for k in range(len(self.periods))] if len(self.periods) > 1 else [""]
        gammas = [f"gamma{number}" for number in numbers]
        states = [
            f"seasonal{number}_{slot + 1}"
            for number, period in zip(numbers, self.periods, strict=True)
            for slot in range(period)
        ]
        first = [gammas[0] if term == "gamma" else term for term in TERMS]
        shape = ["other"] * (self.distribution == "dgnorm")
        return [*first, *states, *gammas[1:], *self.regressors, *shape]

    def for_data(self, periods: Sequence[int], regressors: Sequence[str]) -> "AdamOptions":
        if len(regressors) > MOST_REGRESSORS:
            raise bad_call(
                f"Exponential smoothing takes up to {MOST_REGRESSORS} regressors, "
                f"not {len(regressors):,}.",
                "use a regression or ARIMA for more.",
            )
        if len(periods) > MOST_SEASONS:
            raise bad_call(f"Up to {MOST_SEASONS} seasons are supported, not {len(periods)}.")
        if sum(periods) > LONGEST_OPTIMISED_PERIOD and not (self.backcasts or self.seasons):
            raise bad_call(
                f"Up to {LONGEST_OPTIMISED_PERIOD} seasonal states can be optimised, "
                f"not {sum(periods)}.",
                'use `initial="backcasting"`, which has no limit.',
            )
        options = replace(self, periods=tuple(periods) or (1,), regressors=tuple(regressors))
        options.known_point()  # checks the numbers of supplied values
        return options


def parse_adam_options(
    seasons: int,
    model: str | Sequence[str] = "ZXZ",
    persistence: Persistence = None,
    phi: float | None = None,
    initial: Initial = None,
    initial_season: Any = None,
    distribution: str = "default",
    shape: float | None = None,
    occurrence: str = "none",
    family: str = "ADAM",
    **others: Any,
) -> AdamOptions:
    """`seasons` says how many gammas a seasonal model's `persistence` should have."""
    persistence, later_gammas = _split_gammas(persistence, parse_pool(model).code, seasons)
    coefficients: tuple[float, ...] = ()
    if isinstance(initial, Mapping):
        initial = dict(initial)
        coefficients = numbers("the coefficients", _values_of(initial.pop("xreg", ())))
        if "seasonal" in initial:
            initial["seasonal"] = _end_to_end(initial["seasonal"])
    plain = parse_options(model, persistence, phi, initial, _end_to_end(initial_season), **others)
    if coefficients:
        if not plain.pool.is_one_model:
            raise bad_call(f"Coefficients can be supplied for one model only, not {model!r}.")
        plain = replace(plain, initial="provided")

    if one_of("distribution", distribution, DISTRIBUTIONS) == "default":
        distribution = _LAW_OF_LOSS.get(plain.loss, "dnorm")
    if shape is not None:
        shape = one_number("shape", shape)
        if distribution != "dgnorm" or not 0.25 <= shape <= 100:
            raise bad_call('`shape` is a number from 0.25 to 100, for `distribution="dgnorm"`.')
    elif distribution == "dgnorm" and plain.loss != "likelihood":
        raise bad_call(f"The loss {plain.loss} cannot estimate a shape.", "give `shape`.")
    if one_of("occurrence", occurrence, OCCURRENCES) != "none":
        if plain.loss != "likelihood":
            raise bad_call(f'Occurrence models need `loss="likelihood"`, not {plain.loss!r}.')
        if plain.pool.combines:
            raise bad_call("Occurrence models cannot be combined.", "select one with Z, X or Y.")
    return AdamOptions(
        **vars(plain),
        distribution=distribution,
        occurrence=occurrence,
        later_gammas=later_gammas,
        coefficients=coefficients,
        shape=shape,
        family=family,
    )


def _values_of(given: Any) -> Any:
    return list(given.values()) if isinstance(given, Mapping) else given


def _end_to_end(states: Any) -> Any:
    """Several seasons' states, each a sequence, as one sequence."""
    if isinstance(states, list | tuple) and all(np.ndim(one) == 1 for one in states):
        return [value for one in states for value in numbers("the initial seasons", one)]
    return states


def _split_gammas(
    persistence: Persistence, name: str, seasons: int
) -> tuple[Persistence, tuple[float, ...]]:
    """The smoothing parameters with the first season's gamma, and the other seasons' gammas."""
    if persistence is None or seasons <= 1 or name[-1] == "N":
        return persistence, ()
    numbered = [f"gamma{k + 1}" for k in range(seasons)]
    if not isinstance(persistence, Mapping):
        terms = [*smoothing_terms(name)[:-1], *numbered]
        values = numbers("`persistence`", persistence)
        if len(values) != len(terms):
            raise bad_call(
                f"{name} has the smoothing parameters {listing(terms)}, "
                f"but `persistence` has {len(values)} values."
            )
        return values[: 1 - seasons], values[1 - seasons :]
    rest = dict(persistence)
    given = [rest.pop(key) for key in ("gamma", "seasonal", *numbered) if key in rest]
    gammas = numbers("gamma", given)
    if len(gammas) not in (0, seasons):
        raise bad_call(f"Give a gamma for each of the {seasons} seasons, or for none.")
    return rest | ({"gamma": gammas[0]} if gammas else {}), gammas[1:]
