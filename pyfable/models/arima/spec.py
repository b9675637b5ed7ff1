"""fable's ARIMA: what to try, and how to search."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from numbers import Real
from typing import Any, Literal

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.context import Context
from pyfable.core.errors import bad_call, listing, one_of, warn, whole_number
from pyfable.core.formula.syntax import Node
from pyfable.core.panel import Panel
from pyfable.core.state import record
from pyfable.core.status import OK
from pyfable.models.arima import report as tables
from pyfable.models.arima.candidates import (
    Candidates,
    Orders,
    candidates_of,
    check_constraint,
    orders_of,
    triple,
)
from pyfable.models.arima.differences import choose_differences, screen
from pyfable.models.arima.fit import ArimaFit
from pyfable.models.arima.plan import (
    CRITERIA,
    MAX_DIFFERENCES,
    MAX_ORDER,
    MAX_PERIOD,
    METHODS,
    Search,
)
from pyfable.models.arima.task import Regressors, Task, arma_terms, check_reach, scopes_of
from pyfable.models.contract import Model
from pyfable.models.definition import Definition, Family, Formula, Special
from pyfable.models.design import Design, Terms
from pyfable.models.design.terms import without_fixed
from pyfable.models.registry import register
from pyfable.stats.unitroot import STRONG_SEASON, kpss_test, strength_test

Choices = int | Sequence[int] | None


@register
def ARIMA(
    formula: Formula = None,
    *,
    pdq: tuple[Choices, Choices, Choices] | None = None,
    PDQ: tuple[Choices, Choices, Choices] | None = None,
    p: Choices = None,
    d: Choices = None,
    q: Choices = None,
    P: Choices = None,
    D: Choices = None,
    Q: Choices = None,
    period: int | str | None = None,
    constant: bool | None = None,
    fixed: Mapping[str, float] | None = None,
    p_init: int | None = None,
    q_init: int | None = None,
    P_init: int | None = None,
    Q_init: int | None = None,
    ic: Literal["aicc", "aic", "bic"] | None = None,
    stepwise: bool | None = None,
    greedy: bool | None = None,
    approximation: bool | None = None,
    order_constraint: str | None = None,
    ndiffs_alpha: float | None = None,
    seasonal_threshold: float | None = None,
    method: Literal["CSS-ML", "ML", "CSS"] | None = None,
    trace: bool | None = None,
) -> Definition:
    """ARIMA, or regression with ARIMA errors. Whatever is left open is chosen for each series.

    Parameters
    ----------
    formula
        A column, a transformation of one such as "log(y)", or an R formula. Its right side can
        hold ``pdq()``, ``PDQ()``, ``0`` or ``1`` for the constant, and any predictor of `TSLM`.
    pdq, PDQ, p, d, q, P, D, Q
        Orders, in threes or one by one. Each is a number, or several to choose among. By default
        p and q are 0 to 5; d, P and Q 0 to 2; and D 0 or 1.
    period
        The seasonal period, as a number up to 700 or as "1 week". By default, the index's.
    constant
        Whether there is a mean or, after differencing, a drift. By default both are tried.
    fixed
        Coefficients that are not to be estimated, by their names in `tidy`: ``{"ma1": 0}``.
    p_init, q_init, P_init, Q_init
        Where a stepwise search starts: 2, 2, 1 and 1.
    ic
        The criterion that chooses the model: "aicc" by default.
    stepwise, greedy
        By default the search moves to the first better neighbour. It moves to the best one if
        `greedy` is False, and tries every model if `stepwise` is False.
    approximation
        Rank models by conditional sums of squares, and estimate only the best by likelihood.
        The default is to do so above 150 rows or a period of 12.
    order_constraint
        Which models to try: ``"p + q + P + Q <= 6 & (constant + d + D <= 2)"`` by default.
    ndiffs_alpha, seasonal_threshold
        The level of the KPSS test for d (0.05), and the seasonal strength that calls for D (0.64).
    method
        "CSS-ML" (the default), "ML" or "CSS".
    trace
        Print each model tried.

    Notes
    -----
    R equivalent: ``fable::ARIMA``.

    Examples
    --------
    >>> airline = ARIMA("log(Passengers) ~ pdq(0, 1, 1) + PDQ(0, 1, 1)")
    >>> pf.datasets.air_passengers().model(auto=ARIMA(), airline=airline).to_polars().row(0)
    ('ARIMA(2,1,1)(0,1,0)[12]', 'ARIMA(0,1,1)(0,1,1)[12]')
    """
    return _FAMILY.define(**locals())


@record("arima")
class Arima(Model):
    p: Orders = (0, 1, 2, 3, 4, 5)
    d: Orders = (0, 1, 2)
    q: Orders = (0, 1, 2, 3, 4, 5)
    P: Orders = (0, 1, 2)
    D: Orders = (0, 1)
    Q: Orders = (0, 1, 2)
    period: float | str | None = None
    constant: bool | None = None
    terms: Terms = field(default_factory=Terms)
    fixed: tuple[tuple[str, float], ...] = ()
    p_init: int = 2
    q_init: int = 2
    P_init: int = 1
    Q_init: int = 1
    ic: str = "aicc"
    stepwise: bool = True
    greedy: bool = True
    approximation: bool | None = None
    order_constraint: str = "p + q + P + Q <= 6 & (constant + d + D <= 2)"
    ndiffs_alpha: float = 0.05
    seasonal_threshold: float = STRONG_SEASON
    method: str | None = None
    trace: bool = False

    def __post_init__(self) -> None:
        for name in "pdqPDQ":
            most = MAX_DIFFERENCES if name in "dD" else MAX_ORDER
            object.__setattr__(self, name, orders_of(name, getattr(self, name), most))
        for name in ("p_init", "q_init", "P_init", "Q_init"):
            object.__setattr__(self, name, whole_number(name, getattr(self, name), 0, MAX_ORDER))
        for name in ("stepwise", "greedy", "trace"):
            one_of(name, getattr(self, name), (True, False))
        for name in ("constant", "approximation"):
            one_of(name, getattr(self, name), (True, False, None))
        one_of("ic", self.ic, CRITERIA)
        one_of("method", self.method, (*METHODS, None))
        _check_number("`ndiffs_alpha`", self.ndiffs_alpha, 0.01, 0.1)
        _check_number("`seasonal_threshold`", self.seasonal_threshold, 0, 1)
        for name, value in self.fixed:
            _check_number(f"The fixed coefficient `{name}`", value)
        check_constraint(self.order_constraint)
        if self.approximation and self.method is not None:
            raise bad_call("Give `approximation=True` or `method`, not both.")

    @property
    def regressors(self) -> tuple[str, ...]:
        return self.terms.columns

    def fit(self, y: Panel, context: Context) -> ArimaFit:
        exact_period = self._period(context)
        period = round(exact_period)
        candidates = self._candidates(period)
        search = self._search(period, candidates)
        design, x, errors, left_out = self._regression(y, context)
        fixed = np.tile(self._fixed_row(search, x.names), (len(y), 1))
        slopes = fixed[:, sum(search.widths) : -1]
        left_out &= np.isnan(slopes)
        slopes[left_out] = 0
        x.values[np.repeat(left_out, y.lengths, axis=0)] = 0

        tests = kpss_test(self.ndiffs_alpha), strength_test(exact_period, self.seasonal_threshold)
        d, D = choose_differences(errors, x, candidates.pairs, period, tests)
        highest = y.lengths[:, None] // (3 * np.array([1, 1, exact_period, exact_period]))
        scopes = scopes_of(d, D, highest.astype(np.int64), *candidates.spans[d, D].T)
        task = Task(y, x, candidates.table, scopes, fixed, search, trace=bool(self.trace))
        results = task.run()
        fit = replace(ArimaFit.of(task, results), source=design, left_out=left_out)
        for series in range(len(y) if self.trace else 0):
            print("\n".join(tables.trace_lines(fit, series, results.trace[series])))
        _warn_of_differences(fit, d, D)
        if design is not None:
            design.warn_collinear(left_out & (fit.status == OK)[:, None])
        return fit

    def _period(self, context: Context) -> float:
        """The period to use, which is 1 if no seasonal model is to be tried."""
        period = context.seasonal_period(self.period)
        optional = self.P[0] + self.D[0] + self.Q[0] == 0
        if round(period) == 1 and not optional:
            raise bad_call(
                "A seasonal ARIMA model needs a seasonal period, and this data's is 1.",
                "give one, as in `period=4`.",
            )
        if period > MAX_PERIOD and optional and self.period is None:
            if self.P[-1] + self.D[-1] + self.Q[-1] > 0:
                warn(
                    f"ARIMA allows seasonal periods up to {MAX_PERIOD}, and this data's is "
                    f"{period:g}. Only non-seasonal models were tried; see `fourier()`."
                )
            return 1
        return period

    def _candidates(self, period: int) -> Candidates:
        orders = {name: getattr(self, name) if period > 1 else (0,) for name in "PDQ"}
        orders |= {"p": self.p, "d": self.d, "q": self.q}
        constant = (1, 0) if self.constant is None else (int(self.constant),)
        return candidates_of(self.order_constraint, constant=constant, **orders)

    def _search(self, period: int, candidates: Candidates) -> Search:
        p, q, P, Q = candidates.table[:, :4].max(axis=0).tolist()
        d, D = map(max, zip(*candidates.pairs, strict=True))
        check_reach(p, d, q, P, D, Q, period)
        stepping = "greedy" if self.greedy else "steepest"
        return Search(
            period,
            (p, q, P, Q),
            (self.p_init, self.q_init, self.P_init, self.Q_init),
            walk=stepping if self.stepwise else "exhaustive",
            criterion=self.ic,
            method=self.method or "CSS-ML",
            approximation=False if self.method else self.approximation,
        )

    def _regression(
        self, y: Panel, context: Context
    ) -> tuple[Design | None, Regressors, Panel, Bools]:
        """The design, its matrix, least-squares residuals and each series' redundant columns."""
        if not self.terms.products:
            return None, Regressors.none(y.offsets), y, np.empty((len(y), 0), np.bool_)
        terms = replace(self.terms, intercept=self.constant)
        design = Design.learn(terms, y, context, intercept=False)
        x = Regressors.of(design.matrix(), y.offsets, tuple(design.names), ~design.present)
        intercept_at = 0 if self.constant else design.width
        return design, x, *screen(y, x, intercept_at)

    def _fixed_row(self, search: Search, regressors: tuple[str, ...]) -> Floats:
        terms = [*arma_terms(search.widths), *regressors]
        places = {term: at for at, term in enumerate(terms)}
        if self.constant is not False:
            places = {"constant": -1, "intercept": -1} | places
        row = np.full(len(terms) + 1, np.nan)
        for name, value in self.fixed:
            if name not in places:
                raise bad_call(
                    f"`{name}` is fixed, but no model to be tried has such a coefficient.",
                    f"the coefficients are {listing(places, 30)}." if places else None,
                )
            row[places[name]] = value
        return row


def _warn_of_differences(fit: ArimaFit, d: Ints, D: Ints) -> None:
    """fable's cautions. The default `order_constraint` keeps a search clear of them."""
    cautions = {
        "more than one seasonal difference, which is rarely sound. Try `D=1`.": D > 1,
        "three or more differences, which is rarely sound. Try fewer.": (D < 2) & (d + D > 2),
        "a constant and two or more differences, so the forecasts follow a quadratic or higher "
        "trend. Try `constant=False`, or fewer differences.": fit.has_constant & (d + D > 1),
    }
    for caution, applies in cautions.items():
        if count := np.count_nonzero(applies & (fit.status == OK)):
            warn(f"The ARIMA model of {count:,} series has {caution}")


def _check_number(name: str, value: Any, least: float = -math.inf, most: float = math.inf) -> None:
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and least <= number <= most):
        limits = f" from {least} to {most}" if math.isfinite(most) else ""
        raise bad_call(f"{name} must be a number{limits}, not {value!r}.")


def _build(predictors: tuple[Node, ...] = (), **keywords: Any) -> Arima:
    """Bring the several ways of writing a model to one."""
    for names in ("pdq", "PDQ"):
        given = triple(names, keywords.pop(names, (None, None, None)))
        for name, orders in zip(names, given, strict=True):
            _set_once(keywords, name, orders)
    summands, pins = without_fixed(predictors)
    pins += [keywords.pop(name, ()) for name in ("fixed", "fixed in pdq()", "fixed in PDQ()")]
    terms = Terms.of(summands)
    _set_once(keywords, "constant", terms.intercept)
    fixed: dict[str, Any] = {}
    for pin in pins:
        if not (isinstance(pin, Mapping) or pin == ()):
            raise bad_call(f'`fixed` must name its coefficients, as in {{"ma1": 0}}, not {pin!r}.')
        for name, value in dict(pin).items():
            _set_once(fixed, str(name), value if value == value else None)
    terms = replace(terms, intercept=None)
    return Arima(terms=terms, fixed=tuple(sorted(fixed.items())), **keywords)


def _set_once(keywords: dict[str, Any], name: str, value: Any) -> None:
    if value is not None:
        if name in keywords:
            raise bad_call(f"`{name}` is given twice to ARIMA.")
        keywords[name] = value


def _special(function: str, *parameters: str) -> Special:
    return Special({name: name for name in parameters} | {"fixed": f"fixed in {function}()"})


_FAMILY = Family(
    "ARIMA",
    _build,
    {
        "pdq": _special("pdq", "p", "d", "q", "p_init", "q_init"),
        "PDQ": _special("PDQ", "P", "D", "Q", "period", "P_init", "Q_init"),
    },
    takes_predictors=True,
)
