"""The departures from R that `match_r` does not reproduce, and how to recognise each."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.departures import departures
from pyfable.core.status import INFINITE_VALUE, OUTSIDE_TRANSFORMATION, REASONS
from pyfable.models.ets.as_r import REPRODUCED_MAGNITUDES
from pyfable.verify.answers import Answer, Question


class Case(NamedTuple):
    """A series on which the two sides disagree."""

    question: Question
    y: Floats
    ours: Answer
    theirs: Answer
    matched: Answer  # ours, under match_r

    def asks(self, *functions: str) -> bool:
        return self.question.name in functions

    def refused_for(self, words: str) -> bool:
        return words in (self.ours.failure or "")

    def option(self, name: str) -> str:
        return str(self.question.options.get(name, ""))

    @property
    def is_ets(self) -> bool:
        return self.asks("ETS", "ets", "ses", "holt", "hw")

    @property
    def is_smooth(self) -> bool:
        return self.asks("es", "adam", "ces", "auto.ces")

    @property
    def is_walk(self) -> bool:
        return self.asks("RW", "NAIVE", "SNAIVE")

    @property
    def has_nulls(self) -> bool:
        return bool(np.isnan(self.y).any())

    @property
    def has_odd_units(self) -> bool:
        largest = np.abs(self.y[np.isfinite(self.y)]).max(initial=0)
        low, high = REPRODUCED_MAGNITUDES
        return bool(largest) and not low <= largest <= high

    @property
    def r_has_no_forecast(self) -> bool:
        mean = self.theirs.numbers.get("mean", ())
        return self.theirs.failure is not None or bool(np.isnan(mean).any())

    @property
    def fits_perfectly(self) -> bool:
        numbers = self.ours.numbers
        return "upper" in numbers and np.allclose(numbers["upper"], numbers["lower"], 1e-9, 0)


class Explanation(NamedTuple):
    departures: tuple[str, ...]
    evidence: str

    @property
    def name(self) -> str:
        """As the manual's table has it: the section, then the row."""
        rows = [departures()[name] for name in self.departures]
        return f"{rows[0].section}: {' and '.join(row.where for row in rows)}"


class Clue(NamedTuple):
    """How to recognise a departure that `match_r` does not reproduce."""

    departure: str
    applies: Callable[[Case], object]
    evidence: str

    @property
    def explanation(self) -> Explanation:
        return Explanation((self.departure,), self.evidence)


_REFUSED = "pyfable refuses the series for that reason"
_R_FAILS_ON_NULLS = "the series has nulls, and R fails"
_ODD_UNITS = "the series' largest value is below 1e-8 or above 1e17"
_POWERS = r"box_cox|BoxCox|\^|/"

# Named only when R, spared its root finder for these models, gives pyfable's numbers.
UNIT_ROOT = Clue(
    "ets.unit_root",
    lambda c: c.asks("ETS", "ets") and c.question.period > 1,
    "R gives pyfable's numbers when these models skip its root finder",
)

# What is never reproduced, and so is named from the series and the answers alone.
CONDITIONS = (
    Clue(
        "autoregression.nulls",
        lambda c: c.asks("AR", "VAR", "ARFIMA", "arfima", "garch") and c.has_nulls,
        "the series has nulls",
    ),
    Clue(
        "tidy.infinite_values",
        lambda c: c.ours.failure in (REASONS[INFINITE_VALUE], REASONS[OUTSIDE_TRANSFORMATION]),
        _REFUSED,
    ),
    Clue(
        "ets.positive_data",
        lambda c: c.asks("ETS") and c.refused_for("strictly positive"),
        _REFUSED,
    ),
    Clue("smooth.positive_data", lambda c: c.is_smooth and c.refused_for("positive"), _REFUSED),
    Clue(
        "ets.nulls", lambda c: c.is_ets and c.has_nulls and c.r_has_no_forecast, _R_FAILS_ON_NULLS
    ),
    Clue("tbats.gaps", lambda c: c.asks("tbats", "bats") and c.has_nulls, "the series has nulls"),
    Clue("tbats.units", lambda c: c.asks("tbats") and c.has_odd_units, _ODD_UNITS),
    Clue("tbats.period_two", lambda c: c.asks("tbats") and c.question.period == 2, "it is 2"),
    Clue(
        "smooth.nulls",
        lambda c: c.is_smooth and (c.has_nulls or c.y.size <= 3),
        "the series has nulls, or three values at most",
    ),
    Clue(
        "tsutils.nulls",
        lambda c: c.asks("decomp", "theta") and c.has_nulls and c.theirs.failure,
        _R_FAILS_ON_NULLS,
    ),
    Clue(
        "methods.nulls",
        lambda c: c.asks("THETA", "thetaf", "CROSTON") and c.has_nulls and c.theirs.failure,
        _R_FAILS_ON_NULLS,
    ),
    Clue(
        "methods.nulls",
        lambda c: c.asks("THETA") and np.isnan(c.y[:10]).any(),
        "one of the first ten rows is null",
    ),
    Clue(
        "methods.croston_few_demands",
        lambda c: c.asks("CROSTON") and np.sum(c.y > 0) < 2 and c.theirs.failure,
        "the series has under two demands, and R fails",
    ),
    Clue(
        "methods.theta_signs",
        lambda c: c.asks("THETA") and np.any(c.y == 0) and c.theirs.failure,
        "the series has zeros, and R fails",
    ),
    Clue(
        "tidy.trailing_nulls",
        lambda c: c.question.package == "fable" and np.isnan(c.y[-1]),
        "the series ends with a null",
    ),
    Clue(
        "tidy.simple_nulls",
        lambda c: c.is_walk and c.has_nulls and c.r_has_no_forecast,
        "the series has nulls, and R's forecast is NA",
    ),
    Clue(
        "tidy.short_snaive",
        lambda c: c.asks("SNAIVE") and c.y.size < c.question.period and c.ours.failure,
        _REFUSED,
    ),
    Clue(
        "ets.perfect_fit",
        lambda c: c.is_ets and c.fits_perfectly,
        "pyfable's model leaves no error",
    ),
    Clue("ets.units", lambda c: c.is_ets and c.has_odd_units, _ODD_UNITS),
    Clue(
        "ets.long_period",
        lambda c: c.is_ets and c.question.period > 24 and c.theirs.failure,
        "the period is above 24, and R fails",
    ),
    Clue(
        "tidy.subhourly_period",
        lambda c: c.question.period_is_not_rs,
        "the model names no period; give one to compare the rest",
    ),
)


def _bounds_in_order(case: Case, theirs: Answer) -> Answer:
    lower, upper = theirs.numbers["upper"], theirs.numbers["lower"]
    if case.question.package != "fable":
        lower, upper = upper, lower
    # Past zero, a fractional power has no value and a reciprocal changes sign.
    if re.search(r"\^|/", case.question.response):
        lower, upper = np.nan_to_num(lower), np.where(upper < 0, np.inf, upper)
    return theirs.changed(lower=lower, upper=np.where(np.isnan(upper), np.inf, upper))


# Named only when undoing the departure in R's answer gives pyfable's.
UNDOABLE = {
    Clue(
        "tidy.box_cox_bounds",
        lambda c: c.question.package == "fable" and re.search(_POWERS, c.question.response),
        "R's bounds are pyfable's, swapped",
    ): _bounds_in_order,
    Clue(
        "forecast.box_cox_ceiling",
        lambda c: c.question.package == "forecast" and c.option("lambda_"),
        "the only difference is R's NA for an infinite bound",
    ): _bounds_in_order,
}
