"""A series that is told its departures from R, since making it again would take too long."""

from collections.abc import Sequence

from pyfable.classic.series import Ts
from pyfable.core.departures import notice


class NotedTs(Ts):
    """Its printout ends with the line. What is computed from it is a plain series."""

    def __init__(self, series: Ts, departures: Sequence[str]) -> None:
        super().__init__(series.values, series.first, series.frequency, series.names)
        self.departures = tuple(departures)

    def __repr__(self) -> str:
        return f"{super().__repr__()}\n# {notice(self.departures)}"
