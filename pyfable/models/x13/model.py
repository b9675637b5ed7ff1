"""X-13ARIMA-SEATS as a model."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints
from pyfable.core.context import Context
from pyfable.core.errors import bad_call
from pyfable.core.formula.syntax import Node
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import per_series, record, shared
from pyfable.core.status import FIRST_MODEL_STATUS, NO_DATA, OK, REASONS
from pyfable.models.decomposition import Decomposition, DecompositionFit
from pyfable.models.definition import Definition, Family, Formula
from pyfable.models.registry import register
from pyfable.models.x13.program import Refusal, Summary, require_program, run
from pyfable.models.x13.report import coefficient_table, describe
from pyfable.models.x13.spec import Specs, gather_specs
from pyfable.numerics.extents import extents_of

SECONDS_PER_SERIES = 0.1
MAX_TIMEOUT = 86_400
_NAMES = ("trend", "seasonal", "irregular", "season_adjust")
_STATISTICS = {"sigma2": "variance$mle", "log_lik": "loglikelihood"}
_STATISTICS |= {"AIC": "aic", "AICc": "aicc", "BIC": "bic"}


@register
def X_13ARIMA_SEATS(
    formula: Formula = None,
    *,
    defaults: str | None = None,
    timeout: float | None = None,
    **specs: Any,
) -> Definition:
    """Decompose monthly or quarterly series by SEATS or X-11, with the Census Bureau's program.

    Parameters
    ----------
    formula
        A column, or a formula of the program's specs, as in ``'y ~ x11(mode = "add")'``.
    defaults
        "seasonal" (the default) chooses a transformation, an ARIMA model, trading-day and Easter
        effects and outliers, then runs SEATS. "none" runs only the specs that are named.
    timeout
        Seconds allowed for each series; by default, 60.
    **specs
        Specs as keywords: ``x11=True``, ``outlier=False``, ``transform={"function": "log"}``, or
        ``transform_function="log"``.

    Notes
    -----
    R equivalent: ``feasts::X_13ARIMA_SEATS``. It needs the program ``x13as``, on the PATH or in the
    folder that ``X13_PATH`` names.

    Examples
    --------
    >>> X_13ARIMA_SEATS("y ~ x11()") == X_13ARIMA_SEATS("y", x11=True)
    True
    """
    # Here None cannot stand for the default: it is R's NULL, which switches something off.
    specs = {name: False if value is None else value for name, value in specs.items()}
    return _FAMILY.define(formula, defaults=defaults, timeout=timeout, **specs)


@record("x13")
class X13(Decomposition):
    specs: Specs
    timeout: float

    label = "X-13ARIMA-SEATS"

    def is_consistent(self) -> bool:
        """Refitting hands the specs to the program, so they face a user's checks again."""
        given = {spec: dict(arguments) for spec, arguments in self.specs}
        allowed = dict(gather_specs((), given, "none"))
        return len(given) == len(self.specs) and all(
            set(arguments) <= set(allowed[spec]) for spec, arguments in self.specs
        )

    def fit(self, y: Panel, context: Context) -> "X13Fit":
        found = extents_of(y)
        period, firsts = _calendar(context, found.first, found.observed)
        program = require_program()
        out = np.full((len(_NAMES), y.values.size), np.nan)
        outcomes = np.empty(len(y), object)

        def run_chunk(start: int, stop: int) -> None:
            for i in start + np.flatnonzero(found.observed[start:stop]):
                rows = slice(found.first[i], found.stop[i])
                try:
                    out[:, rows], outcomes[i] = run(
                        program, self.specs, y.values[rows], firsts[i], period, self.timeout
                    )
                except Refusal as refusal:
                    outcomes[i] = str(refusal)

        run_in_chunks(run_chunk, np.full(len(y), SECONDS_PER_SERIES), "Running X-13")
        refusals = tuple(dict.fromkeys(each for each in outcomes if isinstance(each, str)))
        codes = {None: NO_DATA} | {text: FIRST_MODEL_STATUS + k for k, text in enumerate(refusals)}
        status = np.array([OK if type(each) is Summary else codes[each] for each in outcomes], int)
        outcomes[status != OK] = Summary((), {}, np.empty(0))
        modes = np.array([summary.mode for summary in outcomes], str)

        method, equation = self.label, "f(trend, seasonal, irregular)"
        if "x11" in dict(self.specs):
            method += " using X-11 adjustment"
            if len(shared := set(modes[status == OK])) == 1 and "" not in shared:
                equation = f" {shared.pop()} ".join(_NAMES[:3])
        parts = tuple(map(y.with_values, out))
        return X13Fit(
            y, status, self, method, equation, _NAMES, parts, modes != "+", outcomes, refusals
        )


def _calendar(context: Context, rows: Ints, observed: Ints) -> tuple[int, Ints]:
    """Periods per year, and for each series the periods from the year 0 to one of its rows."""
    interval = context.interval
    dated = interval is not None and interval.dtype.is_temporal()
    if not (interval and dated and context.rows and context.index) or (
        str(interval) not in ("1M", "1Q")
    ):
        raise bad_call(
            "X_13ARIMA_SEATS needs monthly or quarterly dates, "
            f"but the index {f'has the interval {interval}' if dated else 'holds no dates'}.",
            "use `STL`, which takes any interval.",
        )
    times = context.rows.frame[context.index].gather(rows[observed > 0])
    firsts = np.zeros(rows.size, np.int64)
    firsts[observed > 0] = (interval.ordinals(times) + 12 * 1970) // interval.stride
    return 12 // interval.stride, firsts


@record("x13.fit")
class X13Fit(DecompositionFit):
    summaries: np.ndarray = per_series()  # of Summary
    refusals: tuple[str, ...] = shared()

    @property
    def reasons(self) -> Mapping[int, str]:
        return REASONS | dict(enumerate(self.refusals, FIRST_MODEL_STATUS))

    def glance(self) -> dict[str, Floats]:
        return {
            name: np.array([summary.number(fact) for summary in self.summaries])
            for name, fact in _STATISTICS.items()
        }

    def tidy(self) -> pl.DataFrame:
        return coefficient_table(list(self.summaries))

    def report(self) -> str:
        return describe(self.summaries[0], "X11" if "X-11" in self.method else "SEATS")


def _build(
    predictors: tuple[Node, ...] = (), defaults: str = "seasonal", timeout: float = 60, **specs: Any
) -> X13:
    if isinstance(timeout, bool) or not isinstance(timeout, Real) or not 0 < timeout <= MAX_TIMEOUT:
        raise bad_call(f"`timeout` must be above 0 and up to {MAX_TIMEOUT:,} s, not {timeout!r}.")
    return X13(gather_specs(predictors, specs, defaults), float(timeout))


_FAMILY = Family("X_13ARIMA_SEATS", _build, takes_predictors=True)
