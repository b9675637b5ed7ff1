"""The function `oes`, and its result."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from pyfable.classic.arguments import match_arg
from pyfable.classic.calls import records_call
from pyfable.classic.containers import Named, Printout
from pyfable.classic.series import Series, Ts
from pyfable.classic.smooth.arguments import (
    is_silent,
    refuse_others,
    seasonal_periods,
    split_sample,
    without_impossible_season,
)
from pyfable.classic.smooth.results import Estimated, finished, parameter_table, rounded_vector
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, warn
from pyfable.models.adam.occurrence import FIXED, GENERAL, Occurrence
from pyfable.models.adam.options import OCCURRENCE_TYPES, OCCURRENCES, parse_adam_options
from pyfable.models.adam.report import periods_text
from pyfable.models.es.layout import BOUNDS
from pyfable.models.es.options import CRITERIA, INITIALS, Persistence
from pyfable.models.ets.forms import NAMES

_TYPE_NAMES = ("Fixed probability", "General", "Odds ratio", "Inverse odds ratio", "Direct")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Oes(Estimated):
    """A model from `oes`. Its `data` are ones and zeros, and its fit and forecasts probabilities.

    Attributes
    ----------
    occurrence
        Its type, such as "odds-ratio".
    B
        The estimates. In the general type, those of the odds for end in "A", and the others in "B".
    """

    occurrence: str
    engine: Occurrence = field(repr=False)
    distribution: str = "plogis"

    @classmethod
    def of(cls, engine: Occurrence, data: Ts, test: Ts | None, steps: int) -> Self:
        kind, options = engine.kind[0], engine.options
        ones = data.like(engine.y.values)
        fitted, ahead = engine.probabilities(steps)
        terms, endings = options.terms(), "AB" if kind == GENERAL else [""]
        return cls(
            model=_label(engine),
            data=ones,
            holdout=None if test is None else test.like(np.sign(abs(test.values))),
            fitted=data.like(fitted),
            residuals=data.like(ones.values - fitted),
            forecast=data.after(ahead[0]) if steps else None,
            nParam=parameter_table(engine.estimated[0], False, len(options.known)),
            loss="likelihood",
            ICs=Named({}),
            B=Named(
                (terms[j] + endings[side], engine.points[0, side, j])
                for side, j in np.argwhere(engine.free[0])
            ),
            initialType="provided" if kind == FIXED else options.initial,
            lossValue=-float(engine.log_likelihood[0]),
            logLik=float(engine.log_likelihood[0]),
            function="oes",
            occurrence=OCCURRENCE_TYPES[kind],
            engine=engine,
        )

    @property
    def distribution_name(self) -> str:
        return "Cumulative Logistic"

    @property
    def type_line(self) -> str:
        return f"Occurrence model type: {_TYPE_NAMES[self.engine.kind[0]]}"

    def path(self, steps: int) -> Floats:
        return self.engine.probabilities(steps)[1][0]

    def _setting_lines(self) -> list[str]:
        return [self.type_line]

    def _parameters_text(self) -> str:
        estimates = self.B or {"probability": self.path(1)[0]}
        return f"Estimates:\n{rounded_vector(estimates)}\n"

    def summary(self, level: float = 0.95) -> Printout:
        return Printout(repr(self))


def _label(engine: Occurrence) -> str:
    kind = engine.kind[0]
    first, second = ("".join(NAMES[form]) for form in engine.forms[0])
    if kind == GENERAL:
        return f"oETS[G]({first})({second})"
    periods = periods_text(engine.options, engine.forms[0, 0], ", ")
    return f"oETS({first}){periods}[{OCCURRENCE_TYPES[kind][0].upper()}]"


@records_call
def oes(
    y: Series,
    model: str | Sequence[str] = "MNN",
    lags: int | Sequence[int] | None = None,
    persistence: Persistence = None,
    phi: float | None = None,
    initial: str = "backcasting",
    occurrence: str = "auto",
    ic: str = "AICc",
    h: int = 0,
    holdout: bool = False,
    bounds: str = "usual",
    silent: bool | str = True,
    **options: Any,
) -> Oes:
    """Smooth the probability that a series is not zero.

    Parameters
    ----------
    y
        The demand, or its ones and zeros. Missing values are skipped.
    occurrence
        What is smoothed: the odds of demand ("odds-ratio"), which suits demand that is building
        up; the odds against ("inverse-odds-ratio"), which suits obsolescence; both ("general");
        or the probability itself ("direct"), as in TSB. "fixed" keeps it constant, and "auto"
        chooses among the five.
    model, lags, persistence, phi, initial, ic, h, holdout, bounds, silent
        As for `adam`. Models cannot be combined, nor starting states supplied.

    Notes
    -----
    R equivalent: ``smooth::oes``, without regressors.

    Examples
    --------
    >>> fit = oes([0, 3, 0, 0, 1, 0, 2, 0], occurrence="fixed", h=2)
    >>> fit.model, fit.forecast.values
    ('oETS(ANN)[F]', array([0.375, 0.375]))
    """
    began = time.perf_counter()
    refuse_others("oes", options)
    plot = not is_silent(silent)
    data, test, steps = split_sample(y, h, holdout)
    periods = seasonal_periods(lags, data)
    kind = match_arg("occurrence", occurrence, OCCURRENCES[1:])
    if isinstance(model, str):
        model = without_impossible_season(model, data, periods[-1])
    chosen = parse_adam_options(
        len(periods),
        model,
        persistence,
        phi,
        match_arg("initial", initial, INITIALS).replace("two-stage", "optimal"),
        ic=match_arg("ic", ic, CRITERIA),
        bounds=match_arg("bounds", bounds, BOUNDS),
    )
    if chosen.pool.combines:
        raise bad_call("Occurrence models cannot be combined.", "select one with Z, X or Y.")
    is_seasonal = any(name[-1] != "N" for name in chosen.pool.models) and periods[-1] < len(data)
    engine = Occurrence.of(data.panel(), chosen.for_data(periods if is_seasonal else (), ()), kind)
    result = Oes.of(engine, data, test, steps)
    if kind not in ("auto", result.occurrence):
        warn(f"No {kind} model was found that fits the data, so the probability is fixed.")
    return finished(result, began, plot)
