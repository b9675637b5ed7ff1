"""The tidy model `ES`."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any, Literal

from pyfable.core.context import Context
from pyfable.core.errors import bad_call
from pyfable.core.formula.syntax import Node
from pyfable.core.panel import Panel
from pyfable.core.state import record
from pyfable.models.adam.spec import Adam, build_adam
from pyfable.models.contract import Model
from pyfable.models.definition import Definition, Family, Formula
from pyfable.models.design import Terms
from pyfable.models.es.estimation import in_chunks, select_model
from pyfable.models.es.fit import EsCombination, EsFit, fit_from
from pyfable.models.es.options import (
    LONGEST_OPTIMISED_PERIOD,
    Initial,
    Options,
    Persistence,
    parse_options,
    refuse_idle_horizon,
    usable_period,
)
from pyfable.models.registry import register


@register
def ES(
    formula: Formula = None,
    *,
    model: str | Sequence[str] | None = None,
    period: int | str | None = None,
    persistence: Persistence = None,
    phi: float | None = None,
    initial: Initial = None,
    initial_season: Sequence[float] | None = None,
    ic: Literal["AICc", "AIC", "BIC", "BICc"] | None = None,
    loss: str | None = None,
    h: int | None = None,
    bounds: Literal["usual", "admissible", "none"] | None = None,
) -> Definition:
    """Exponential smoothing as the smooth package does it: backcast states and a pruned search.

    Parameters
    ----------
    formula
        A column, or a transformation of one such as "log(y)". By default, the only measured one.
        A right side has regressors, as for `ADAM`.
    model
        Error, trend and season, as in "MAdM". Z selects among all types, X among the additive
        and Y among the multiplicative; the default is "ZXZ". "FFF" tries all 30 models, "PPP" the
        12 pure ones and "SSS" the 19 with finite variance. C combines. A list is a pool.
    period
        The seasonal period, as a number or as "1 week". By default, the index's.
    persistence, phi
        Fixed smoothing parameters (all in order, or some by name) and damping, for one model.
    initial
        "backcasting" (the default), "optimal" or "two-stage"; or, for one model, a level, a level
        and a trend, or a mapping with "level", "trend" or "seasonal".
    initial_season
        The seasonal states, starting with the first observation's.
    ic
        The criterion that chooses or weighs the models: "AICc" by default.
    loss, h
        What estimation minimises: "likelihood" (the default), "MSE", "MAE" or "HAM"; or over `h`
        steps, "MSEh", "TMSE", "GTMSE", "MSCE" or "GPL".
    bounds
        "usual" (the default) keeps the smoothing parameters to weighted averages.

    Notes
    -----
    R equivalent: ``smooth::es``, with the intervals of ``forecast(interval="approximate")``.

    Examples
    --------
    >>> fit = pf.datasets.air_passengers().model(auto=ES(), holt=ES(model="AAN"))
    >>> fit.to_polars().row(0)
    ('ES(M,A,M)', 'ES(A,A,N)')
    """
    return _FAMILY.define(**locals())


@record("es")
class Es(Model):
    options: Options = field(default_factory=Options)
    period: float | str | None = None

    def fit(self, y: Panel, context: Context) -> EsFit | EsCombination:
        period = self.period_for(y, context)
        return fit_from(y, self.options, period, in_chunks(y, period, self.options, select_model))

    def period_for(self, y: Panel, context: Context) -> int:
        """The period to use, which is 1 if no seasonal model is to be tried."""
        options = self.options
        period = usable_period(self.options, self.period, context)
        if options.seasons:
            options.known_point(period)  # checks their number
        elif period >= y.lengths.max(initial=0):
            return 1
        elif period > LONGEST_OPTIMISED_PERIOD and not options.backcasts:
            raise bad_call(
                f"Seasonal states can be optimised for periods up to {LONGEST_OPTIMISED_PERIOD}, "
                f"not {period}.",
                'use `initial="backcasting"`, which has no limit.',
            )
        return period


def _build(
    predictors: Sequence[Node] = (), period: float | str | None = None, **arguments: Any
) -> Es | Adam:
    if Terms.of(predictors).products:
        return build_adam(predictors, period, distribution="dnorm", family="ES", **arguments)
    options = parse_options(**arguments)
    refuse_idle_horizon(options, arguments)
    return Es(options, period)


_FAMILY = Family("ES", _build, takes_predictors=True)
