"""The tidy model `CES`."""

import cmath
from collections.abc import Sequence
from dataclasses import replace
from numbers import Complex
from typing import Any, Literal, Self

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.context import Context
from pyfable.core.errors import bad_call, one_of
from pyfable.core.panel import Panel
from pyfable.core.state import record
from pyfable.core.status import OK
from pyfable.models.ces.fit import CesFit
from pyfable.models.ces.layout import NONE, SEASONALITIES
from pyfable.models.contract import Model
from pyfable.models.definition import Definition, Family, Formula
from pyfable.models.es.criteria import TIE
from pyfable.models.es.options import CRITERIA
from pyfable.models.registry import register

# To be selected, each seasonality needs more observations than these cycles and these values.
_CYCLES, _SPARE = (0, 2, 1, 2), (0, 3, 6, 7)


@register
def CES(
    formula: Formula = None,
    *,
    seasonality: str | Sequence[str] | None = None,
    period: int | str | None = None,
    a: complex | None = None,
    b: complex | None = None,
    ic: Literal["AICc", "AIC", "BIC", "BICc"] | None = None,
    bounds: Literal["admissible", "none"] | None = None,
) -> Definition:
    """Complex exponential smoothing, which passes smoothly between a level and a trend.

    Parameters
    ----------
    formula
        A column, or a transformation of one such as "log(y)". By default, the only measured one.
    seasonality
        "none", "simple", "partial" or "full"; or several to choose from, by default all.
    period
        The seasonal period, as a number or as "1 week". By default, the index's.
    a, b
        Fixed smoothing parameters, for one seasonality. `a` is complex, such as ``1.3 + 1j``. The
        season's `b` is real in the partial model and complex in the full one.
    ic
        The criterion that chooses the seasonality: "AICc" by default.
    bounds
        "admissible" (the default) keeps the weights of old observations from growing.

    Notes
    -----
    R equivalent: ``smooth::auto.ces``.

    Examples
    --------
    >>> pf.datasets.air_passengers().model(ces=CES()).to_polars().item()
    'CES(full)'
    """
    return _FAMILY.define(**locals())


@record("ces")
class Ces(Model):
    seasonalities: tuple[str, ...] = SEASONALITIES
    period: float | str | None = None
    # The real and imaginary parts of what is fixed.
    a: tuple[float, ...] = ()
    b: tuple[float, ...] = ()
    ic: str = "AICc"
    bounds: str = "admissible"

    @classmethod
    def of(
        cls,
        seasonality: str | Sequence[str] = SEASONALITIES,
        period: float | str | None = None,
        a: complex | None = None,
        b: complex | None = None,
        ic: str = "AICc",
        bounds: str = "admissible",
    ) -> Self:
        if isinstance(period, list | tuple | np.ndarray):
            raise bad_call(
                f"CES takes one seasonal period, not {period!r}.",
                "choose one, or use `ADAM` or `TBATS`, which take several.",
            )
        listed = (
            seasonality if isinstance(seasonality, list | tuple) and seasonality else [seasonality]
        )
        given = {one_of("seasonality", name, SEASONALITIES) for name in listed}
        names = tuple(name for name in SEASONALITIES if name in given)
        if len(names) > 1 and (a is not None or b is not None):
            raise bad_call(
                "`a` and `b` can be fixed for one seasonality only.", "name it in `seasonality`."
            )
        season = _parts("b", b)
        if season and (names[0] in SEASONALITIES[:2] or (names[0] == "partial" and season[1])):
            raise bad_call(
                "`b` is real in the partial model and complex in the full one. The rest lack it."
            )
        bounds = one_of("bounds", bounds, ("admissible", "none"))
        return cls(names, period, _parts("a", a), season, one_of("ic", ic, CRITERIA), bounds)

    def fit(self, y: Panel, context: Context) -> CesFit:
        return best_of(*self.candidates(y, context)).unless_trending()

    def candidates(self, y: Panel, context: Context) -> tuple[list[CesFit], Floats]:
        """A fit for each seasonality that is open to the data, and their criteria by series."""
        kinds = [SEASONALITIES.index(name) for name in self.seasonalities]
        period = 1 if kinds == [NONE] else context.whole_period(self.period)
        frequency = round(context.seasonal_period(self.period))
        if period == 1 and NONE not in kinds:
            raise bad_call(
                "A seasonal model needs a seasonal period, and this data's is 1.",
                "give one, as in `period=4`.",
            )
        if period == 1 or (period >= y.lengths.max(initial=0) and NONE in kinds):
            kinds, period = [NONE], 1
        period = min(period, max(y.lengths.max(initial=0), 1))  # longer ones fail all the same
        known = np.array([*(self.a or [np.nan] * 2), *(self.b or [np.nan] * 2)])
        observed, fits = y.counts(y.values), []
        for kind in kinds:
            # The first is open to every series, so that one that fails has its reason.
            wanted = (observed > _CYCLES[kind] * period + _SPARE[kind]) | (kind == kinds[0])
            admissible = self.bounds == "admissible"
            fits.append(
                CesFit.of(
                    y.only(wanted), np.full(len(y), kind), known, period, admissible, frequency
                )
            )
        criteria = [np.where(one.status == OK, one.criteria()[self.ic], np.nan) for one in fits]
        return [replace(one, y=y) for one in fits], np.array(criteria)


def best_of(fits: Sequence[CesFit], criteria: Floats) -> CesFit:
    """Of equally good fits, the first."""
    scores = np.nan_to_num(criteria, nan=np.inf, posinf=1e300)
    best = (scores <= scores.min(axis=0) + TIE).argmax(axis=0)
    series = np.arange(scores.shape[1])
    chosen = {
        name: np.stack([getattr(one, name) for one in fits])[best, series]
        for name, value in fits[0].own_fields()
        if isinstance(value, np.ndarray)
    }
    return replace(fits[0], **chosen)


def _parts(name: str, value: Any) -> tuple[float, ...]:
    if value is None:
        return ()
    if not isinstance(value, Complex) or isinstance(value, bool) or not cmath.isfinite(value):
        raise bad_call(f"`{name}` must be one finite number, such as 1.3 + 1j, not {value!r}.")
    return float(value.real), float(value.imag)


_FAMILY = Family("CES", Ces.of)
