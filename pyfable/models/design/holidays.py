"""Public holidays as predictors: how many of each fall in a period."""

import functools
from collections import defaultdict
from datetime import date
from typing import Self

import lazy_loader
import numpy as np

from pyfable.core.errors import bad_call, whole_number
from pyfable.core.formula.expressions import constant
from pyfable.core.formula.syntax import Call, Literal, bind_arguments
from pyfable.core.state import record, shared
from pyfable.models.design.clock import days_within, switch, years_of
from pyfable.models.design.scope import Columns, Scope
from pyfable.models.design.variables import Variable

holidays = lazy_loader.load("holidays")

PARAMETERS = ("country", "before", "after", "by_name")
WIDEST_WINDOW = 30  # days


@record("design.holidays")
class Holidays(Variable):
    """A column for each holiday that the training years had, and for each day around it."""

    names: tuple[str, ...] = shared()

    @classmethod
    def learn(cls, call: Call, scope: Scope) -> Self:
        first, stop = scope.clock.days(np.unique(scope.ordinals))
        return cls(call, tuple(sorted(_dates_by_name(_country(call), first, stop))))

    def columns(self, scope: Scope) -> Columns:
        assert isinstance(self.node, Call)
        arguments = {"by_name": Literal(True)} | bind_arguments(self.node, PARAMETERS)
        before, after = (
            whole_number(name, constant(arguments.get(name, Literal(0))), 0, WIDEST_WINDOW)
            for name in ("before", "after")
        )
        distinct, place = np.unique(scope.ordinals, return_inverse=True)
        first, stop = scope.clock.days(distinct)
        dates = _dates_by_name(_country(self.node), first, stop)
        if switch(arguments, "by_name"):
            groups = {name: dates.get(name, []) for name in self.names}
        else:
            groups = {"": [day for days in dates.values() for day in days]}
        columns = {}
        for name, listed in groups.items():
            for shift in range(-before, after + 1):
                days = np.unique(np.array(listed, "M8[D]")) + shift
                columns[f"{name}{shift:+d}" if shift else name] = days_within(days, first, stop)[
                    place
                ]
        return columns


def _country(call: Call) -> str:
    node = bind_arguments(call, PARAMETERS).get("country")
    if not (isinstance(node, Literal) and isinstance(node.value, str)):
        raise bad_call(f"`{call}` needs a country's code, in quotes.", _HINT)
    _holidays_in(node.value, 2020, False)  # refuses an unknown code, even with no rows
    return node.value


def _dates_by_name(code: str, first: np.ndarray, stop: np.ndarray) -> dict[str, list[date]]:
    """The holidays in the years that these days span."""
    dates = defaultdict(list)
    # Within a week or more, a day off in place of a holiday would count it twice.
    with_days_off = bool(np.all(stop - first < np.timedelta64(7, "D")))
    for year in years_of(first - WIDEST_WINDOW, stop + WIDEST_WINDOW):
        for day, name in _holidays_in(code, year, with_days_off):
            dates[name].append(day)
    return dates


@functools.lru_cache(maxsize=1000)
def _holidays_in(code: str, year: int, with_days_off: bool) -> list[tuple[date, str]]:
    """A day off in place of a holiday at the weekend goes under that holiday's name."""
    country, _, region = code.upper().partition("-")
    try:
        actual, observed = (
            holidays.country_holidays(
                country,
                region or None,
                [year - 1, year, year + 1],
                observed=moved,
                language="en_US",
            )
            for moved in (False, with_days_off)
        )
    except NotImplementedError:
        raise bad_call(f"No holidays are known for {code!r}.", _HINT) from None
    names = sorted({name for day in actual for name in actual.get_list(day)}, key=len, reverse=True)
    return [
        (day, next((name for name in names if name in label), label))
        for day in observed
        if day.year == year
        for label in observed.get_list(day)
    ]


_HINT = "give an ISO code, with any region after a hyphen: `holidays('US')`, `holidays('DE-BY')`."
