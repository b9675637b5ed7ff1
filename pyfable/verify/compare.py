"""Fitting the same data in pyfable and in R, and accounting for each difference."""

import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from pyfable.core.errors import PyfableWarning, bad_call, require_columns, whole_number
from pyfable.core.runner import progress_bar
from pyfable.models.definition import Definition
from pyfable.models.ets.model import ETS
from pyfable.tidy.stacking import per_model, stack
from pyfable.tidy.tsibble.gaps import require_no_gaps
from pyfable.tidy.tsibble.time_verbs import steps_in
from pyfable.tidy.tsibble.tsibble import Tsibble
from pyfable.verify import bridge
from pyfable.verify.answers import PACKAGES, Answer, Question
from pyfable.verify.classic_question import ClassicQuestion, name_of_function
from pyfable.verify.departures import explanation
from pyfable.verify.report import AGREES, DEPARTS, DIFFERS, Verification
from pyfable.verify.tidy_question import GarchQuestion, TidyQuestion

DEFAULT_SAMPLE = 500
TOLERANCE = 1e-6
# Its likelihood is maximised by numerical gradients, which carry rounding into the estimates.
ARIMA_TOLERANCE = 1e-3
# Their searches stop short, at points that move with the last digit of the data.
OTHER_TOLERANCES = {
    "arfima": 1e-3,
    "garch": 1e-3,
    "nnetar": 1e-2,
    "ces": 1e-2,
    "auto.ces": 1e-2,
}
# As lambda nears zero, Box-Cox keeps few digits, and rounding decides where a search ends. R is
# then asked again, with lambda's upper limit changed by these units in its last place.
LOGARITHMIC_LABELS, NUDGES = ("TBATS(0,", "BATS(0,"), (-1, 2, -3, 4, -5, 6)
BATCH = 8  # series in one call of R, between which the progress bar moves
_COLUMNS = {
    "verdict": pl.String,
    "departure": pl.String,
    "difference": pl.Float64,
    "pyfable": pl.String,
    "R": pl.String,
    "detail": pl.String,
}


def verify(
    data: Tsibble,
    /,
    *models: Any,
    h: int | str | None = None,
    value: str | None = None,
    sample: int | None = DEFAULT_SAMPLE,
    seed: int = 0,
    tolerance: float | None = None,
    **named: Any,
) -> Verification:
    """Fit the data in pyfable and in R, and compare the models, means and 95% intervals.

    Each series and model agrees, differs by a departure that docs/differences-from-r.md lists, or
    differs otherwise. It needs R and rpy2.

    Parameters
    ----------
    models, named
        Models such as ``pf.ETS()``, which is the default. Or functions of the classic face, as
        ``classic.ets``, ``"forecast::ets"`` or ``functools.partial(classic.es, model="AAN")``.
    h
        The horizon; by default two seasonal cycles, and at least six periods.
    value
        The column for models that name none.
    sample, seed
        R is slow, so only this many series are checked, drawn at random. None checks them all.
    tolerance
        The largest difference that agrees, relative to the largest of a series' forecasts and
        bounds. By default 1e-6; 1e-3 for ARIMA, ARFIMA and GARCH; 1e-2 for networks and CES; and
        for TBATS with a lambda of zero, twice as far as rounding moves R's own answer.
    """
    by_name = {name_of(model): model for model in models} | named
    if len(by_name) < len(models) + len(named):
        raise bad_call("The same model is given twice.", "name them, as in `a=..., b=...`.")
    return verify_named(data, by_name or {"ETS()": ETS()}, h, value, sample, seed, tolerance)


def verify_named(
    data: Tsibble,
    models: Mapping[str, Any],
    h: int | str | None = None,
    value: str | None = None,
    sample: int | None = DEFAULT_SAMPLE,
    seed: int = 0,
    tolerance: float | None = None,
) -> Verification:
    if not isinstance(data, Tsibble):
        raise bad_call(
            f"`verify` takes a tsibble, not {type(data).__name__}.", "make one with `pf.tsibble`."
        )
    if not len(data):
        raise bad_call("The tsibble has no rows to verify.", "check any filter before it.")
    if tolerance is not None and not (isinstance(tolerance, Real) and 0 <= tolerance < 1):
        raise bad_call(f"`tolerance` must be a number from 0 to below 1, not {tolerance!r}.")
    require_columns([] if value is None else [value], data.columns)
    steps = max(round(2 * data.interval.period), 6) if h is None else steps_in(h, data.interval)

    chosen = _sampled(data, sample, seed)
    require_no_gaps(chosen, "`verify`")
    questions = {name: question_of(m, chosen, steps, value) for name, m in models.items()}
    packages = dict.fromkeys(question.package for question in questions.values())
    bridge.require_packages(dict.fromkeys(name for one in packages for name in PACKAGES[one]))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PyfableWarning)  # failures are in the report
        ours = {name: question.ours(chosen) for name, question in questions.items()}
        tables = {
            name: _compared(name, question, chosen, ours[name], tolerance)
            for name, question in questions.items()
        }
    versions = {package: bridge.version_of(package) for package in packages}
    return Verification(stack(chosen.key_data(), tables), data.key, data.n_keys, versions)


def name_of(model: Any) -> str:
    return str(model) if isinstance(model, Definition) else name_of_function(model)


def question_of(model: Any, data: Tsibble, h: int, value: str | None) -> Question:
    if isinstance(model, Definition):
        kind = GarchQuestion if model.family.name == "GARCH" else TidyQuestion
        return kind(model, data, h, value)
    return ClassicQuestion(model, data, h, value)


def _sampled(data: Tsibble, sample: int | None, seed: int) -> Tsibble:
    generator = np.random.default_rng(whole_number("seed", seed, least=0))
    if sample is None or (count := whole_number("sample", sample)) >= data.n_keys:
        return data
    return data.take(np.sort(generator.choice(data.n_keys, count, replace=False)))


def _compared(
    name: str, question: Question, data: Tsibble, ours: list[Answer], tolerance: float | None
) -> pl.DataFrame:
    rows = []
    with progress_bar(data.n_keys, f"{name} in R", "series") as bar:
        for start in range(0, data.n_keys, BATCH):
            batch = np.arange(start, min(start + BATCH, data.n_keys))
            for i, theirs in zip(batch, question.theirs(data.take(batch)), strict=True):
                one = data.take(np.array([i]))
                allowed = (
                    _usual_tolerance(question, one, theirs) if tolerance is None else tolerance
                )
                rows.append(_verdict(question, one, ours[i], theirs, allowed))
            bar.update(batch.size)
    return per_model(np.arange(data.n_keys), *pl.DataFrame(rows, _COLUMNS, orient="row"))


def _usual_tolerance(question: Question, series: Tsibble, theirs: Answer) -> float:
    if (theirs.label or "").startswith(LOGARITHMIC_LABELS):
        # pyfable's answer is one more of that kind, so it may lie somewhat beyond them all.
        moves = [theirs.distance(question.theirs(series, nudge=units)[0]) for units in NUDGES]
        return max([TOLERANCE, *(2 * move for move in moves if move < np.inf)])
    name = question.name.lower()
    return OTHER_TOLERANCES.get(name, ARIMA_TOLERANCE if "arima" in name else TOLERANCE)


def _verdict(
    question: Question, series: Tsibble, ours: Answer, theirs: Answer, tolerance: float
) -> tuple[Any, ...]:
    failures = [
        f"{side} fails: {answer.failure}"
        for side, answer in (("pyfable", ours), ("R", theirs))
        if answer.failure is not None
    ]
    distance = None if failures else ours.distance(theirs)
    name, details = None, failures
    if ours.agrees(theirs, tolerance):
        verdict = AGREES
    elif departure := explanation(question, series, ours, theirs, tolerance):
        verdict, name, details = DEPARTS, departure.name, [departure.evidence, *failures]
    else:
        verdict, details = DIFFERS, failures or [_discrepancy(ours, theirs)]
    return verdict, name, distance, ours.label, theirs.label, "; ".join(details) or None


def _discrepancy(ours: Answer, theirs: Answer) -> str:
    if ours.label != theirs.label:
        return f"pyfable chose {ours.label}, and R {theirs.label}"
    distance = ours.distance(theirs)
    if distance == np.inf:
        return "only one side has a missing or infinite number"
    return f"the numbers differ by up to {distance:.2g} of the largest"
