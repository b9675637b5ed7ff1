"""Errors from rolling origins, which find their departures from R by forecasting again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pyfable.classic.departing.search import (
    causes,
    has_loose_estimates,
    is_moved_by_rounding,
    unit_root_of,
)
from pyfable.classic.random_stream import undisturbed
from pyfable.classic.series import Ts
from pyfable.compose.departing import TOLERANCE, experiment, relative_changes
from pyfable.compose.rounding import ROUNDING
from pyfable.core.arrays import Floats
from pyfable.core.departures import ROWS_FOR_A_PRINTOUT, MatchR, notice


@dataclass(frozen=True)
class Rerun:
    """How to repeat the forecast at any of the origins."""

    forecast_at: Callable[[int], Any]
    errors_of: Callable[[Any, int], Floats]  # a forecast, and its origin
    origins: range
    rows: int  # trained on, at all origins together
    match_r: MatchR

    def departures(self, errors: Ts, known: Sequence[str], every: int = 1) -> tuple[str, ...]:
        """Those `known`, and those of the latest origin that some other has changed."""
        found = list(known)
        for origin in self.origins[::-every]:
            if (names := self._at(origin, errors)) is None:
                break
            found += [name for name in names if name not in found]
            if len(found) > len(known):
                break
        return tuple(found)

    def _at(self, origin: int, errors: Ts) -> list[str] | None:
        """None if the function gives other forecasts each time, so that nothing can be told."""
        recorded = np.atleast_1d(errors.values[origin - 1])
        forecasts: list[Any] = []

        def under(match_r: MatchR) -> Floats:
            again = np.full(recorded.size, np.nan)
            with experiment(match_r), undisturbed():
                try:
                    forecast = self.forecast_at(origin)
                    own = self.errors_of(forecast, origin)
                except Exception:  # the function is the user's, and a printout must not fail
                    return again
            forecasts.append(forecast)
            again[: own.size] = own
            return again

        def differ(ours: Floats, theirs: Floats) -> bool:
            return bool(relative_changes(ours, theirs) > TOLERANCE)

        names = causes(recorded, self.match_r, under, differ)
        if (
            not names
            and any(map(has_loose_estimates, forecasts[:1]))
            and is_moved_by_rounding(lambda: under(self.match_r), differ)
        ):
            names = [ROUNDING]
        if names and differ(under(self.match_r), under(self.match_r)):
            return None
        return names or [name for one in forecasts for name in unit_root_of(one)][:1]


class NotedTs(Ts):
    """Its printout ends with the line. What is computed from it is a plain series."""

    def __init__(self, series: Ts, known: Sequence[str], rerun: Rerun | None) -> None:
        super().__init__(series.values, series.first, series.frequency, series.names)
        self._known, self._rerun = tuple(known), rerun

    @cached_property
    def departures(self) -> tuple[str, ...]:
        """The names of departures from R that changed these errors.

        The function is called again from the last origin backwards, until one is found to differ.
        """
        return self._rerun.departures(self, self._known) if self._rerun else self._known

    @cached_property
    def _printed_departures(self) -> tuple[str, ...]:
        """From evenly spaced origins, if all of them would take too long."""
        if self._rerun is None or self._rerun.rows <= ROWS_FOR_A_PRINTOUT:
            return self.departures
        every = -(-self._rerun.rows // ROWS_FOR_A_PRINTOUT)
        return self._rerun.departures(self, self._known, every)

    def __repr__(self) -> str:
        names = vars(self).get("departures") or self._printed_departures
        return super().__repr__() + (f"\n# {notice(names)}" if names else "")

    def __getstate__(self) -> dict[str, Any]:
        """The function is forgotten, since a lambda cannot be pickled."""
        found = vars(self).get("_printed_departures", self._known)
        return vars(self) | {"_rerun": None, "_known": found}
