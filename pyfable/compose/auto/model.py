"""AUTO: the model for someone who just wants a good forecast."""

from collections.abc import Sequence
from dataclasses import field
from typing import ClassVar, Self

import numpy as np

from pyfable.compose.auto.cleaning import cleaned, tamed
from pyfable.compose.auto.fit import AutoFit, floors_of
from pyfable.compose.auto.regressors.effects import FESTIVALS, Effects, with_common_holidays
from pyfable.compose.auto.rosters import LONGEST_PERIOD, Calendar, Kind
from pyfable.compose.auto.shifts import Shifts
from pyfable.compose.auto.timeline import Timeline
from pyfable.compose.joined import JoinedFit
from pyfable.core.context import Context
from pyfable.core.errors import one_of, warn
from pyfable.core.formula.syntax import Node
from pyfable.core.options import using_match_r
from pyfable.core.panel import Panel
from pyfable.core.state import record
from pyfable.models.contract import Model
from pyfable.models.definition import Definition, Family, Formula
from pyfable.models.design import Design, Terms
from pyfable.models.matched.kernels import REAL
from pyfable.models.registry import register

LEAST_TO_POOL = 1000  # observations, in all the series together


@register
def AUTO(
    formula: Formula = None, *, period: int | str | None = None, pooled: bool | None = None
) -> Definition:
    """Blend the models that suit each series. R has no equivalent.

    It copes with launches, wild values, returns, intermittent demand and several seasons at once.
    A series with no negative value gets no negative forecast, and whole numbers get whole
    quantiles and paths. `report` says what was blended, and why.

    Parameters
    ----------
    formula
        A column, or a formula with the predictors of `TSLM`, such as
        ``"units ~ price + promo + holidays('US')"``. AUTO chooses the logarithms itself.
    period
        A seasonal period, from 2 to 13,440, in place of the calendar's; or 1 for no season.
    pooled
        Add `GLOBAL`, which learns from all the series at once.

    Examples
    --------
    >>> fit = pf.datasets.air_passengers().model(AUTO())
    >>> fit.forecast(h=1).hilo(95).select("95%_lower", "95%_upper").row(0)
    (415.0, 473.0)
    """
    return _FAMILY.define(formula, period=period, pooled=pooled)


@record("auto")
class Auto(Model):
    period: float | str | None = None
    terms: Terms = field(default_factory=Terms)
    pooled: bool = False

    is_from_r: ClassVar[bool] = False

    @classmethod
    def of(
        cls,
        predictors: Sequence[Node] = (),
        period: float | str | None = None,
        pooled: bool = False,
    ) -> Self:
        one_of("pooled", pooled, (True, False))
        return cls(period, with_common_holidays(Terms.of(predictors)), pooled)

    @property
    def regressors(self) -> tuple[str, ...]:
        return self.terms.columns

    @property
    def pools_series(self) -> bool:
        return self.pooled

    def fit(self, y: Panel, context: Context) -> AutoFit:
        """R has no AUTO, so `match_r` has nothing to reproduce in its members."""
        with using_match_r(False):
            return self._fit(y, context)

    def _terms_for(self, context: Context) -> Terms:
        """Weeks slip against the dates, so no season of weeks keeps Christmas in its place."""
        interval = context.interval
        is_weekly = interval and interval.dtype.is_temporal() and str(interval) == "1W"
        return (
            self.terms.with_variables([FESTIVALS])
            if is_weekly and context.rows is not None
            else self.terms
        )

    def _fit(self, y: Panel, context: Context) -> AutoFit:
        calendar = Calendar.of(context, self.period)
        terms = self._terms_for(context)
        if self.period is not None and not calendar.periods:
            _warn_of_unused_period(context.seasonal_period(self.period))
        clean, support, is_sparse = cleaned(y, context.transformed)
        effects = None
        if terms.variables:
            design = Design.learn(terms, clean, context, intercept=False)
            effects = Effects.learn(design, clean, calendar.periods, support != REAL)
        base, wild = tamed(clean, effects, is_sparse, calendar.periods)
        if effects is not None and wild.any():  # they had a say in the coefficients
            clean = clean.with_values(np.where(wild, np.nan, clean.values))
            effects = Effects.learn(effects.design, clean, calendar.periods, support != REAL)
            base = effects.removed_from(clean)

        if shifts := Shifts.find(base, is_sparse, calendar.periods):
            base = shifts.removed_from(base)

        learnt_from = base.counts(base.values).astype(np.int64)
        timeline = Timeline.of(base, context, calendar.history)
        base = timeline.laid_out(base)
        kinds = calendar.kinds(base, is_sparse)
        distinct, owner = np.unique(kinds, return_inverse=True)
        teams = []
        for kind in distinct:
            series = np.flatnonzero(kinds == kind)
            own = base if series.size == len(y) else base.take(series)
            pooled = self.pooled and own.counts(own.values).sum() >= LEAST_TO_POOL
            teams.append(calendar.contest(Kind(kind), pooled).fit(own, floors_of(support[series])))
        blend = JoinedFit(base, JoinedFit.status_of(teams, owner), tuple(teams), owner)
        wild_counts = y.sums(wild).astype(np.int64)
        return AutoFit(
            y,
            blend.status,
            self,
            calendar.periods,
            support,
            kinds,
            wild_counts,
            learnt_from,
            effects,
            shifts,
            timeline,
            blend,
        )


def _warn_of_unused_period(period: float) -> None:
    if period == 1:  # which asks for no season
        return
    remedy = " Aggregate the data, or use `TBATS`." if period > LONGEST_PERIOD else ""
    warn(
        f"AUTO allows seasonal periods from 2 to {LONGEST_PERIOD:,}, not {period:,g}, so its "
        f"forecasts have no season.{remedy}"
    )


_FAMILY = Family("AUTO", Auto.of, takes_predictors=True)
