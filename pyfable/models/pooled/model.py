"""The model `GLOBAL`."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any, ClassVar, Self

from pyfable.core.context import Context
from pyfable.core.formula.syntax import Call, Literal, Node
from pyfable.core.panel import Panel
from pyfable.core.state import record
from pyfable.models.contract import Model
from pyfable.models.definition import Definition, Family, Formula
from pyfable.models.design import Design, Terms
from pyfable.models.pooled.fit import PooledFit
from pyfable.models.pooled.learners import Learner, Linear, Regressor
from pyfable.models.pooled.windows import Shape
from pyfable.models.registry import register

LONGEST_SEASON_OF_DUMMIES = 60


@register
def GLOBAL(
    formula: Formula = None, *, learner: Any = None, period: int | str | None = None
) -> Definition:
    """One model for all the series, which learns from their lags, the calendar and any regressors.

    Every series is put on one scale first, so a short one gains from the others. Intervals come
    from errors on the held-out ends of the series. R has no equivalent.

    Parameters
    ----------
    formula
        A column, or a formula with the predictors of `TSLM`.
    learner
        A scikit-learn regressor, such as ``lightgbm.LGBMRegressor()``. By default it is linear.
        A mable with a learner of your own can be pickled, but not saved.
    period
        A seasonal period, in place of the calendar's.

    Examples
    --------
    >>> states = pf.datasets.tourism().filter(pl.col("State") == "Tasmania")
    >>> states.model(GLOBAL("Trips")).forecast(h=4).to_polars().shape
    (80, 6)
    """
    return _FAMILY.define(formula, learner=learner, period=period)


@record("pooled")
class Global(Model):
    learner: Learner = field(default_factory=Linear)
    terms: Terms = field(default_factory=Terms)
    periods: tuple[float | str, ...] = ()  # if none, the calendar's

    is_from_r: ClassVar[bool] = False

    @classmethod
    def of(
        cls, predictors: Sequence[Node] = (), learner: Any = None, period: float | str | None = None
    ) -> Self:
        chosen = Linear() if learner is None else Regressor(learner)
        return cls(chosen, Terms.of(predictors), () if period is None else (period,))

    @property
    def regressors(self) -> tuple[str, ...]:
        return self.terms.columns

    @property
    def pools_series(self) -> bool:
        return True

    def fit(self, y: Panel, context: Context) -> PooledFit:
        periods = tuple(map(context.seasonal_period, self.periods)) or context.cycles()
        shape, terms = Shape.of(periods), self.terms
        season = Call("season", (Literal(shape.cycle),))
        if context.interval and 1 < shape.cycle <= LONGEST_SEASON_OF_DUMMIES:
            terms = terms.with_variables([season])
        design = Design.learn(terms, y, context, intercept=False) if terms.variables else None
        return PooledFit.learn(self, "GLOBAL", y, context, shape, self.learner, design)


_FAMILY = Family("GLOBAL", Global.of, takes_predictors=True)
