"""The listed departures from R, under the headings and row names of docs/differences-from-r.md."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.errors import INFINITE_VALUE, OUTSIDE_TRANSFORMATION, REASONS
from pyfable.core.options import options
from pyfable.models.es.kernels.layout import LOSSES, MSEH
from pyfable.models.ets.estimate import ORDINARY_MAGNITUDES
from pyfable.tidy.tsibble.tsibble import Tsibble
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

    def chose(self, pattern: str) -> bool:
        """Whether either side's model is of this form."""
        return any(re.search(pattern, one.label or "") for one in (self.ours, self.theirs))

    def refused_for(self, words: str) -> bool:
        return words in (self.ours.failure or "")

    def option(self, name: str) -> str:
        return str(self.question.options.get(name, ""))

    @property
    def is_ets(self) -> bool:
        return self.asks("ETS", "ets", "ses", "holt", "hw")

    @property
    def is_walk(self) -> bool:
        return self.asks("RW", "NAIVE", "SNAIVE")

    @property
    def is_arima(self) -> bool:
        return self.asks("ARIMA", "Arima", "auto.arima")

    @property
    def has_nulls(self) -> bool:
        return bool(np.isnan(self.y).any())

    @property
    def has_odd_units(self) -> bool:
        largest = np.abs(self.y[np.isfinite(self.y)]).max(initial=0)
        return bool(largest) and not ORDINARY_MAGNITUDES[0] <= largest <= ORDINARY_MAGNITUDES[1]

    @property
    def same_means(self) -> bool:
        ours, matched = (one.numbers.get("mean", np.nan) for one in (self.ours, self.matched))
        return np.allclose(ours, matched, 1e-9, 0)

    @property
    def fits_perfectly(self) -> bool:
        numbers = self.ours.numbers
        return "upper" in numbers and np.allclose(numbers["upper"], numbers["lower"], 1e-9, 0)


class Departure(NamedTuple):
    section: str
    row: str
    applies: Callable[[Case], object]
    evidence: str = "with match_r, pyfable gives R's numbers"

    @property
    def name(self) -> str:
        return f"{self.section}: {self.row}"


_FRAMES = "Frames, transformations and verbs"
_BOUNDS = ("lower", "upper")

# What match_r reproduces. These tests only tell which of its slips a series can have met.
SLIPS = (
    Departure("ETS", "Variance of ETS(A,N,A) and ETS(M,N,A)", lambda c: c.chose(r"ETS\(.,N,A\)")),
    Departure("ETS", "Mean and variance of ETS(M,Ad,M)", lambda c: c.chose(r"ETS\(M,Ad,M\)")),
    Departure(
        "ETS",
        'AMSE of damped models, and `opt_crit="amse"`',
        lambda c: c.option("opt_crit") == "amse",
    ),
    Departure("ETS", "Periods above 24", lambda c: c.is_ets and c.question.period > 24),
    Departure(
        _FRAMES,
        "`sqrt`: a quantile below zero",
        lambda c: "sqrt(" in c.question.response and np.any(c.ours.numbers.get("lower", 1) == 0),
    ),
    Departure(
        "smooth",
        "`es`, `ES`: model MNA, which the default search tries",
        lambda c: (
            c.asks("es")
            and not np.any(c.y <= 0)
            and re.fullmatch(r"([MZFSC][NXZFSC][AXZFSC])?", c.option("model"))
        ),
    ),
    Departure(
        "smooth",
        "`es`, `ES`, `sma`: intervals of a series with zeros",
        lambda c: c.asks("es", "sma") and np.any(c.y == 0),
    ),
    Departure(
        "smooth",
        "`es`, `ES`: multiplicative trend with additive season",
        lambda c: c.asks("es") and re.fullmatch(r".(Md?|[YZFC])[AXZFC]", c.option("model")),
    ),
    Departure(
        "smooth",
        "`es`, `ES`: combinations such as CXX",
        lambda c: c.asks("es") and "C" in c.option("model"),
    ),
    Departure(
        "smooth",
        "`es`, `ES`: multistep losses; `rmultistep`; semiparametric, empirical and nonparametric "
        "intervals",
        lambda c: c.asks("es") and c.option("loss") in LOSSES[MSEH:],
    ),
    Departure("ARIMA", "Nulls, in `ARIMA`", lambda c: c.asks("ARIMA") and c.has_nulls),
    Departure(
        "ARIMA", "Two or three observations, in `ARIMA`", lambda c: c.asks("ARIMA") and c.y.size < 4
    ),
    Departure(
        "ARIMA",
        "A differenced series whose level is thousands of times its changes",
        lambda c: c.is_arima and np.abs(c.y).mean() > 500 * np.abs(np.diff(c.y)).mean(),
    ),
    Departure(
        "Other methods",
        "Theta's intervals with multiplicative seasons",
        lambda c: c.asks("THETA", "thetaf") and c.same_means,
    ),
    Departure(
        "Other methods",
        "Theta on a seasonal series that changes sign, or has a season of zeros",
        lambda c: c.asks("THETA", "thetaf") and not c.same_means and np.any(c.y <= 0),
    ),
    Departure(
        "Other methods",
        "Croston's forecast after a demand in the final period",
        lambda c: c.asks("CROSTON", "croston") and c.y[-1] > 0,
    ),
    Departure(
        "stats and forecast",
        'Intervals of `holt` and `hw` with `initial="simple"`, and of `ets` on short series',
        lambda c: c.asks("holt", "hw") and c.option("initial") == "simple",
    ),
    Departure(
        "tsutils",
        "`coxstuart`, and the trend tests of `seasplot`, `theta` and `trendtest`",
        lambda c: c.asks("theta") and np.unique(c.y).size < c.y.size,
    ),
    Departure(
        "tsutils",
        "`decomp`, `seasplot`, `theta`",
        lambda c: c.asks("decomp", "theta") and np.any(c.y <= 0),
    ),
)
UNNAMED_SLIP = Departure("A formula slip", "one of the rows with Yes under `match_r`", bool)

# Named only when R, spared its root finder for these models, gives pyfable's numbers.
UNIT_ROOT = Departure(
    "ETS",
    "Trendless seasonal models with gamma near zero",
    lambda c: c.asks("ETS", "ets") and c.question.period > 1,
    "R gives pyfable's numbers when these models skip its root finder",
)

# What is never reproduced, and so is named from the series and the answers alone.
CONDITIONS = (
    Departure(
        _FRAMES,
        "Infinite values, and the log of zero",
        lambda c: c.ours.failure in (REASONS[INFINITE_VALUE], REASONS[OUTSIDE_TRANSFORMATION]),
        "pyfable refuses the series for that reason",
    ),
    Departure(
        "ETS",
        "Named multiplicative errors on data that are not all positive",
        lambda c: c.asks("ETS") and c.refused_for("strictly positive"),
        "pyfable refuses the series for that reason",
    ),
    Departure(
        "smooth",
        "`es`, `ES`: a named multiplicative component on data that are not all positive",
        lambda c: c.asks("es") and c.refused_for("positive"),
        "pyfable refuses the series for that reason",
    ),
    Departure("ETS", "Nulls", lambda c: c.is_ets and c.has_nulls, "the series has nulls"),
    Departure(
        "smooth",
        '`es`: missing values, three observations, `silent="a"`',
        lambda c: c.asks("es") and (c.has_nulls or c.y.size <= 3),
        "the series has nulls, or three values at most",
    ),
    Departure(
        "tsutils",
        "`decomp`, `seasplot`, `theta`",
        lambda c: c.asks("decomp", "theta") and c.has_nulls and c.theirs.failure,
        "the series has nulls, and R fails",
    ),
    Departure(
        "Other methods",
        "Nulls in Theta and Croston",
        lambda c: c.asks("THETA", "thetaf", "CROSTON") and c.has_nulls and c.theirs.failure,
        "the series has nulls, and R fails",
    ),
    Departure(
        "Other methods",
        "Croston with one demand, or none",
        lambda c: c.asks("CROSTON") and np.sum(c.y > 0) < 2 and c.theirs.failure,
        "the series has under two demands, and R fails",
    ),
    Departure(
        "Other methods",
        "Theta on a seasonal series that changes sign, or has a season of zeros",
        lambda c: c.asks("THETA") and np.any(c.y == 0) and c.theirs.failure,
        "the series has zeros, and R fails",
    ),
    Departure(
        _FRAMES,
        "A forecast after trailing nulls",
        lambda c: c.question.package == "fable" and np.isnan(c.y[-1]),
        "the series ends with a null",
    ),
    Departure(
        _FRAMES,
        "Nulls in `MEAN` and random walks",
        lambda c: (c.is_walk or c.asks("MEAN")) and c.has_nulls,
        "the series has nulls",
    ),
    Departure(
        _FRAMES,
        "`SNAIVE` on less than one cycle",
        lambda c: c.asks("SNAIVE") and c.y.size < c.question.period and c.ours.failure,
        "pyfable refuses the series for that reason",
    ),
    Departure(
        "ETS",
        "A perfect fit",
        lambda c: c.is_ets and c.fits_perfectly,
        "pyfable's model leaves no error",
    ),
    Departure(
        "ETS",
        "Very large or small units",
        lambda c: c.is_ets and c.has_odd_units,
        "the series' largest value is below 1e-4 or above 1e12",
    ),
    Departure(
        "ETS",
        "Periods above 24",
        lambda c: c.is_ets and c.question.period > 24 and c.theirs.failure,
        "the period is above 24, and R fails",
    ),
)


def _bounds_in_order(case: Case, theirs: Answer) -> Answer:
    lower, upper = theirs.numbers["upper"], theirs.numbers["lower"]
    if case.question.package != "fable":
        lower, upper = upper, lower
    return theirs.changed(lower=lower, upper=np.where(np.isnan(upper), np.inf, upper))


def _with_the_drift_counted(case: Case, theirs: Answer) -> Answer:
    """With n changes, R's variance at step h is (n - 1 + h) / (n + h) of pyfable's."""
    mean, changes = theirs.numbers["mean"], case.y.size - 1
    if case.y[0] != case.y[-1] or changes < 2:
        return theirs
    steps = np.arange(1, mean.size + 1)
    ratio = np.sqrt((changes + steps) / (changes - 1 + steps))
    return theirs.changed(**{b: mean + ratio * (theirs.numbers[b] - mean) for b in _BOUNDS})


# Named only when undoing the departure in R's answer gives pyfable's.
UNDOABLE = {
    Departure(
        _FRAMES,
        "`box_cox` with a negative power",
        lambda c: (
            c.question.package == "fable" and re.search("box_cox|BoxCox", c.question.response)
        ),
        "R's bounds are pyfable's, swapped",
    ): _bounds_in_order,
    Departure(
        "stats and forecast",
        "`InvBoxCox` and bounds beyond a negative power's ceiling",
        lambda c: c.question.package == "forecast" and c.option("lambda_"),
        "the only difference is R's NA for an infinite bound",
    ): _bounds_in_order,
    Departure(
        _FRAMES,
        "`RW` whose estimated drift is exactly zero",
        lambda c: c.is_walk and c.option("drift") == "True" and not c.has_nulls,
        "the forecasts are flat, and R gives pyfable's bounds with one degree of freedom fewer",
    ): _with_the_drift_counted,
}


def explanation(
    question: Question, series: Tsibble, ours: Answer, theirs: Answer, tolerance: float
) -> Departure | None:
    """The departure behind a difference. Experiments come first, since they show the cause."""
    with options(match_r=True):
        (matched,) = question.ours(series)
    case = Case(question, question.values(series), ours, theirs, matched)
    if matched.agrees(theirs, tolerance):
        return _slip(case)
    if undone := _undone(case, theirs, tolerance):
        return undone
    if UNIT_ROOT.applies(case):
        (spared,) = question.theirs(series, spare_roots=True)
        agrees = matched.agrees(spared, tolerance) or _undone(case, spared, tolerance)
        if agrees and spared.failure is None:
            return UNIT_ROOT
    return next((condition for condition in CONDITIONS if condition.applies(case)), None)


def _slip(case: Case) -> Departure:
    first, *others = [slip for slip in SLIPS if slip.applies(case)] or [UNNAMED_SLIP]
    return first._replace(row=" or ".join([first.row, *(other.row for other in others)]))


def _undone(case: Case, theirs: Answer, tolerance: float) -> Departure | None:
    if all("upper" in answer.numbers for answer in (case.matched, theirs)):
        for departure, undo in UNDOABLE.items():
            if departure.applies(case) and case.matched.agrees(undo(case, theirs), tolerance):
                return departure
    return None
