"""Comparing a result with what its call gives when departures are reproduced."""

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
from pyfable.core.departures import MatchR
from pyfable.models.contract import Fit


def departures_of(result: Replayable) -> tuple[str, ...]:
    engine = getattr(result, "engine", getattr(getattr(result, "model", None), "engine", None))
    found = unreproduced(engine) if isinstance(engine, Fit) else ()
    names = [name for name, series, _ in found if series.any() and name == "ets.unit_root"]
    replay, every = result.replay, Watched()
    if replay is None or replay.match_r is True:
        return tuple(names)
    matched = _under(every, replay)
    # Random draws, or data that have changed since, would also tell it from the result.
    if not _differ(result, matched) or not _differ(ours := _under(replay.match_r, replay), matched):
        return tuple(names)
    candidates = every.consulted(replay.match_r)
    alone = [
        name for name in candidates if _differ(ours, _under(adding(name, replay.match_r), replay))
    ]
    # Some act only together with another.
    needed = alone or [
        name for name in candidates if _differ(matched, _under(frozenset(every) - {name}, replay))
    ]
    return (*names, *needed)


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
