"""The tidy model `ADAM`."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any, Literal

import numpy as np

from pyfable.core.context import Context
from pyfable.core.errors import bad_call
from pyfable.core.formula import syntax
from pyfable.core.formula.syntax import Call, Node
from pyfable.core.panel import Panel
from pyfable.core.state import record
from pyfable.core.status import OK
from pyfable.models.adam.fit import AdamCombination, AdamFit, adam_from
from pyfable.models.adam.occurrence import Occurrence
from pyfable.models.adam.options import AdamOptions, parse_adam_options
from pyfable.models.adam.sample import Sample, regressors_of
from pyfable.models.contract import Model
from pyfable.models.definition import Definition, Family, Formula
from pyfable.models.design import Design, Terms
from pyfable.models.es.estimation import select_model
from pyfable.models.es.options import Initial, Persistence, refuse_idle_horizon, usable_period
from pyfable.models.ets.forms import TRENDS
from pyfable.models.registry import register

Period = float | str


@register
def ADAM(
    formula: Formula = None,
    *,
    model: str | Sequence[str] | None = None,
    period: int | str | Sequence[int | str] | None = None,
    distribution: Literal[
        "default", "dnorm", "dlaplace", "ds", "dgnorm", "dlnorm", "dinvgauss", "dgamma"
    ]
    | None = None,
    shape: float | None = None,
    occurrence: Literal[
        "none", "auto", "fixed", "general", "odds-ratio", "inverse-odds-ratio", "direct"
    ]
    | None = None,
    persistence: Persistence = None,
    phi: float | None = None,
    initial: Initial = None,
    ic: Literal["AICc", "AIC", "BIC", "BICc"] | None = None,
    loss: str | None = None,
    h: int | None = None,
    bounds: Literal["usual", "admissible", "none"] | None = None,
) -> Definition:
    """Exponential smoothing with regressors, several seasons, skewed errors or intermittent demand.

    Parameters
    ----------
    formula
        The response, and any regressors as for `TSLM`. Their effect x'b is added, or under a
        multiplicative error multiplies as exp(x'b).
    model
        Error, trend and season, as for `ES`; "ZXZ" by default.
    period
        Up to four seasonal periods, as numbers or as "1 week". By default, the index's one.
    distribution, shape
        The errors' distribution. By default it is normal for an additive error and gamma for a
        multiplicative one. "dgnorm" estimates its `shape`, unless that is given.
    occurrence
        The model for the probability that demand is not zero, or "auto" to choose one.
    persistence, phi, initial, ic, loss, h, bounds
        As for `ES`, with a gamma and a list of states for each season. `initial` can also hold the
        regressors' coefficients, as "xreg".

    Notes
    -----
    R equivalent: ``smooth::adam`` without ARIMA terms, with the intervals of
    ``forecast(interval="approximate")``.

    Examples
    --------
    >>> fit = pf.datasets.us_change().model(m=ADAM("Consumption ~ Income", model="ANN"))
    >>> fit.tidy()["term"].to_list()
    ['alpha', 'l[0]', 'Income']
    """
    return _FAMILY.define(**locals())


@record("adam")
class Adam(Model):
    options: AdamOptions = field(default_factory=AdamOptions)
    # None stands for the index's period.
    periods: tuple[Period | None, ...] = (None,)
    terms: Terms | None = None

    @property
    def regressors(self) -> tuple[str, ...]:
        return () if self.terms is None else self.terms.columns

    def periods_for(self, y: Panel, context: Context) -> list[int]:
        """Those to use; none if no seasonal model is to be tried."""
        periods = sorted({usable_period(self.options, one, context) for one in self.periods} - {1})
        is_too_long = max(periods, default=0) >= y.lengths.max(initial=0)
        return [] if is_too_long and not self.options.seasons else periods

    def fit(self, y: Panel, context: Context) -> AdamFit | AdamCombination:
        design = (
            None if self.terms is None else Design.learn(self.terms, y, context, intercept=False)
        )
        x = regressors_of(design, y)
        options = self.options.for_data(self.periods_for(y, context), x.names)
        sample = Sample(y, x, options)
        fit = adam_from(
            sample,
            sample.estimate(select_model),
            source=design,
            occurrence=occurrence_for(y, options),
        )
        if design is not None and not options.coefficients:
            design.warn_collinear(sample.redundant() & (fit.status == OK)[:, None])
        return fit


def occurrence_for(y: Panel, sizes: AdamOptions) -> Occurrence | None:
    """The occurrence model that goes with a model of the sizes: it has the same letters."""
    if sizes.occurrence == "none":
        return None
    initial = "backcasting" if sizes.backcasts else "optimal"
    options = AdamOptions(
        sizes.pool, initial=initial, ic=sizes.ic, bounds=sizes.bounds, periods=sizes.periods
    )
    return Occurrence.of(y, options, sizes.occurrence)


def build_adam(
    predictors: Sequence[Node] = (),
    period: Period | Sequence[Period] | None = None,
    **arguments: Any,
) -> Adam:
    periods = tuple(period) if isinstance(period, list | tuple | np.ndarray) else (period,)
    options = parse_adam_options(len(periods), **arguments)
    refuse_idle_horizon(options, arguments)
    for term in predictors:
        if isinstance(term, Call) and term.function in ("pdq", "PDQ"):
            raise bad_call(
                f"ADAM's ARIMA terms, such as `{term}`, are not supported.", "use `ARIMA()`."
            )
        if isinstance(term, Call) and _names_a_component(term):
            raise bad_call(
                f"{options.family} takes its components as letters, not as `{term}`.",
                'write them like `model="MAM"`.',
            )
    terms = Terms.of(predictors)
    if terms.products and options.occurrence != "none":
        raise bad_call("Occurrence models with regressors are not supported.")
    return Adam(options, periods, terms if terms.products else None)


def _names_a_component(term: Call) -> bool:
    """As ETS's ``trend("A")`` does, where a regressor's ``trend()`` takes knots."""
    letters = [syntax.Literal(text) for text in (*TRENDS, "Z")]
    return term.function in ("error", "trend", "season") and any(
        arg in letters for arg in term.args
    )


_FAMILY = Family("ADAM", build_adam, takes_predictors=True)
