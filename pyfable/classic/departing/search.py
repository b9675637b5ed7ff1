"""Comparing a result with what its call gives when departures are reproduced."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from pyfable.classic.departing.replays import Replay, Replayable
from pyfable.classic.forecasts import Forecast
from pyfable.classic.random_stream import undisturbed
from pyfable.compose.departing import (
    TOLERANCE,
    Watched,
    adding,
    experiment,
    relative_changes,
    unreproduced,
)
from pyfable.compose.rounding import ROUNDING, movements
from pyfable.core.departures import MatchR
from pyfable.models.arima.nudging import TRIALS, nudging
from pyfable.models.contract import Fit


def departures_of(result: Replayable) -> tuple[str, ...]:
    names, replay = unit_root_of(result), result.replay
    if replay is not None and replay.match_r is not True:
        names += causes(result, replay.match_r, partial(_under, replay=replay), _differ)
    if has_loose_estimates(result) and (
        # Forecasts often stay when coefficients move. Tests and errors magnify the movement.
        not (replay and isinstance(result, Forecast))
        or is_moved_by_rounding(partial(_under, replay.match_r, replay), _differ)
    ):
        names.append(ROUNDING)
    return tuple(names)


def _engine_of(result: Any) -> Any:
    return getattr(result, "engine", getattr(getattr(result, "model", None), "engine", None))


def _engines_behind(result: Any) -> Iterator[Fit]:
    """The result's own fit, and those of the results that its call was given."""
    if isinstance(engine := _engine_of(result), Fit):
        yield engine
    if isinstance(result, Replayable) and result.replay:
        for given in (*result.replay.args, *result.replay.options.values()):
            if isinstance(given, Replayable):
                yield from _engines_behind(given)


def has_loose_estimates(result: Any) -> bool:
    """Whether it rests on coefficients that rounding decides."""
    distinct = {id(engine): engine for engine in _engines_behind(result)}
    return any(movements(engine).any() for engine in distinct.values())


def is_moved_by_rounding(again: Callable[[], Any], differ: Callable[[Any, Any], bool]) -> bool:
    ours = again()
    for trial in TRIALS:
        with nudging(trial):
            if differ(ours, again()):
                return True
    return False


def unit_root_of(result: Any) -> list[str]:
    """The departure of R's root finder, which cannot be reproduced, if it is recognised."""
    engine = _engine_of(result)
    found = unreproduced(engine) if isinstance(engine, Fit) else ()
    return [name for name, series, _ in found if series.any() and name == "ets.unit_root"]


def causes(
    result: Any, own: MatchR, under: Callable[[MatchR], Any], differ: Callable[[Any, Any], bool]
) -> list[str]:
    """The departures that changed a result made under `own`. `under` makes it again."""
    every = Watched()
    matched = under(every)
    # Random draws, or data that have changed since, would also tell it from the result.
    if not differ(result, matched) or not differ(ours := under(own), matched):
        return []
    candidates = every.consulted(own)
    alone = [name for name in candidates if differ(ours, under(adding(name, own)))]
    # Some act only together with another.
    return alone or [
        name for name in candidates if differ(matched, under(frozenset(every) - {name}))
    ]


def _under(match_r: MatchR, replay: Replay) -> Any:
    """None where R fails."""
    with experiment(match_r), undisturbed():
        try:
            return replay.again()
        except ValueError:
            return None


def _differ(ours: Any, theirs: Any) -> bool:
    """In their numbers if they are forecasts, and otherwise in their printouts too."""
    if type(ours) is not type(theirs):
        return True
    if not isinstance(ours, Forecast) and _printed(ours) != _printed(theirs):
        return True
    for name in ("mean", "lower", "upper") if isinstance(ours, Forecast) else ("fitted",):
        if getattr(ours, name, None) is not None:
            a, b = (np.ravel(np.asarray(getattr(one, name), np.float64)) for one in (ours, theirs))
            if a.size != b.size or relative_changes(a, b) > TOLERANCE:
                return True
    return False


def _printed(result: Any) -> list[str]:
    return [line for line in repr(result).splitlines() if not line.startswith("Time elapsed")]
