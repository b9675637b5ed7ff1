"""The tidy model `ES`."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any, Literal

from pyfable.core.context import Context
from pyfable.core.errors import bad_call
from pyfable.core.panel import Panel
from pyfable.core.state import record
from pyfable.models.contract import Model
from pyfable.models.definition import Definition, Family, Formula
from pyfable.models.es.estimation import Candidates, EsEstimates, in_chunks
from pyfable.models.es.fit import EsCombination, EsFit, fit_from
from pyfable.models.es.options import Initial, Options, Persistence, parse_options
from pyfable.models.registry import register

# Nelder-Mead's work grows with the cube of the number of values that it sets.
LONGEST_OPTIMISED_PERIOD = 400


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
        def choose(candidates: Candidates, _: slice) -> EsEstimates:
            return candidates.choose(candidates.search())

        period = self.period_for(y, context)
        return fit_from(y, self.options, period, in_chunks(y, period, self.options, choose))

    def period_for(self, y: Panel, context: Context) -> int:
        """The period to use, which is 1 if no seasonal model is to be tried."""
        options = self.options
        seasonal = [name[-1] != "N" for name in options.pool.models]
        if not any(seasonal):
            return 1
        exact = context.seasonal_period(self.period)
        period = round(exact)
        if abs(period - exact) > 0.005 * exact:  # a year of 52.18 weeks passes
            raise bad_call(f"ES needs a whole seasonal period, not {exact:g}.")
        if period == 1 and all(seasonal):
            raise bad_call(
                "A seasonal model needs a seasonal period, and this data's is 1.",
                "give one, as in `period=4`.",
            )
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


def _build(period: float | str | None = None, **arguments: Any) -> Es:
    options = parse_options(**arguments)
    if "h" in arguments and not options.horizon:
        raise bad_call(
            f"`h` is the horizon of a multistep loss, which {options.loss} is not.",
            "give the forecast horizon to `.forecast(h=)`.",
        )
    return Es(options, period)


_FAMILY = Family("ES", _build)
