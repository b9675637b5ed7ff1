"""The model `TBATS`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyfable.core.arrays import Bools, Ints
from pyfable.core.context import Context
from pyfable.core.errors import bad_call, finite_number, one_of, whole_number
from pyfable.core.panel import Panel
from pyfable.core.state import record
from pyfable.core.status import TOO_SHORT
from pyfable.models.contract import Model
from pyfable.models.definition import Definition, Family, Formula
from pyfable.models.registry import register
from pyfable.models.tbats.fit import FEWEST_OBSERVATIONS, TbatsFit
from pyfable.models.tbats.layout import MAX_HARMONICS, MAX_LAGS
from pyfable.models.tbats.plan import Plan
from pyfable.models.tbats.selection import Choices, most_harmonics
from pyfable.numerics.extents import extents_of, power_of_ten_scales

Period = float | str


@register
def TBATS(
    formula: Formula = None,
    *,
    period: Period | Sequence[Period] | None = None,
    harmonics: int | Sequence[int] | None = None,
    box_cox: bool | None = None,
    trend: bool | None = None,
    damped: bool | None = None,
    arma_errors: bool | None = None,
    lambda_range: tuple[float, float] | None = None,
) -> Definition:
    """Exponential smoothing with several seasons, each a sum of slowly changing harmonics.

    Whatever is left open is chosen for each series by the AIC, including whether it has seasons.

    Parameters
    ----------
    formula
        A column, or a transformation of one such as "log(y)". By default, the only measured column.
    period
        One or several, as numbers that need not be whole or as text such as "1 week"; 1 for none.
        By default, the calendar's shortest cycle, and every longer one that a series covers twice.
    harmonics
        How many each `period` has, up to 100. Giving them saves the search.
    box_cox
        Whether to estimate a Box-Cox transformation. Only positive series ever get one.
    trend, damped
        Whether there is a trend, and whether it is damped.
    arma_errors
        Whether to try ARMA errors; True by default.
    lambda_range
        The limits of the Box-Cox parameter: (0, 1).

    Notes
    -----
    R equivalent: ``forecast::tbats``, which fable lacks. Missing values are allowed. As for any
    transformation in fable, ``.mean`` is the mean, where forecast gives the median.

    Examples
    --------
    >>> pf.datasets.air_passengers().model(TBATS()).to_polars().item()
    'TBATS(0, {0,0}, 1, {<12,5>})'
    """
    return _FAMILY.define(**locals())


@record("tbats")
class Tbats(Model):
    period: tuple[Period, ...] | None = None
    harmonics: tuple[int, ...] | None = None
    box_cox: bool | None = None
    trend: bool | None = None
    damped: bool | None = None
    arma_errors: bool = True
    lambda_range: tuple[float, float] = (0.0, 1.0)

    def __post_init__(self) -> None:
        for name in ("box_cox", "trend", "damped"):
            one_of(name, getattr(self, name), (True, False, None))
        one_of("arma_errors", self.arma_errors, (True, False))
        if self.damped and self.trend is False:
            raise bad_call("`damped=True` needs a trend, and `trend` is False.")
        if self.period is not None:
            periods = [
                one if isinstance(one, str) else finite_number("period", one, 1)
                for one in _several(self.period)
            ]
            object.__setattr__(self, "period", tuple(periods))
        if self.harmonics is not None:
            counts = [
                whole_number("harmonics", k, 1, MAX_HARMONICS) for k in _several(self.harmonics)
            ]
            if len(counts) != len(self.period or ()):
                raise bad_call(
                    "`harmonics` needs `period`, with as many values.",
                    'write them as in `period=["1 day", "1 week"], harmonics=[8, 4]`.',
                )
            object.__setattr__(self, "harmonics", tuple(counts))
        limits = [finite_number("lambda_range", limit) for limit in _several(self.lambda_range)]
        if len(limits) != 2 or limits[0] >= limits[1]:
            raise bad_call(f"`lambda_range` must be two rising numbers, not {self.lambda_range!r}.")
        object.__setattr__(self, "lambda_range", tuple(limits))

    def fit(self, y: Panel, context: Context) -> TbatsFit:
        names, periods, harmonics = self.seasons(context)
        plan = Plan(periods, lambda_range=self.lambda_range)
        plan.check()
        for season, k in enumerate(harmonics or ()):
            if k > (most := most_harmonics(plan.seasons.periods, season)):
                raise bad_call(
                    f"The period {periods[season]:g} can have {most} harmonics, not {k}: "
                    "further ones would repeat its own, or a shorter period's."
                )
        extents = extents_of(y)
        usable = self.usable(periods, extents.stop - extents.first)
        lags = MAX_LAGS if self.arma_errors else 0
        choices = Choices(self.box_cox, self.trend, self.damped, harmonics, lags, lags)
        unit = power_of_ten_scales(extents.magnitude)
        found = plan.choose(y.with_values(y.values / y.spread(unit)), choices, usable)
        fit = TbatsFit.of(y, plan, names, found, unit)
        return fit.failing(extents.observed < FEWEST_OBSERVATIONS, TOO_SHORT)

    def usable(self, periods: tuple[float, ...], lengths: Ints) -> Bools:
        """Which seasons are tried on series of these lengths."""
        usable = lengths[:, None] >= 2 * np.array(periods)
        usable[:, : 1 if self.period is None else None] = True
        return usable

    def seasons(
        self, context: Context
    ) -> tuple[tuple[str, ...], tuple[float, ...], tuple[int, ...] | None]:
        """Their names, periods and any harmonics, the shortest first."""
        if self.period is not None:
            given = [(one, context.seasonal_period(one)) for one in self.period]
        elif context.interval and (common := context.interval.common_periods()):
            # Half-hours make a cycle of an hour, which a day's harmonics can do without.
            given = [(name, m) for name, m in common.items() if m >= (3 if len(common) > 1 else 2)]
        else:
            given = [(context.period, context.period)]
        if len({period for _, period in given}) < len(given):
            raise bad_call("TBATS is given the same period twice.")
        order = sorted((i for i, one in enumerate(given) if one[1] != 1), key=lambda i: given[i][1])
        labels = [name if isinstance(name, str) else f"{name:.15g}" for name, _ in given]
        return (
            tuple(f"season_{labels[i]}" for i in order),
            tuple(float(given[i][1]) for i in order),
            None if self.harmonics is None else tuple(self.harmonics[i] for i in order),
        )


def _several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple | np.ndarray) else [given]


_FAMILY = Family("TBATS", Tbats)
