"""The specification of an ARFIMA model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from pyfable.core.context import Context
from pyfable.core.errors import bad_call, finite_number
from pyfable.core.panel import Panel
from pyfable.core.state import record
from pyfable.core.status import OK
from pyfable.models.arfima import memory
from pyfable.models.arfima.fit import ArfimaFit, observed_part
from pyfable.models.arima.spec import ARIMA, Arima
from pyfable.models.contract import Model
from pyfable.models.definition import Definition, Family, Formula, Special
from pyfable.models.design.terms import function_of
from pyfable.models.registry import register
from pyfable.stats.series import moments

# The first estimate of d, which the orders are chosen for, is made beside an AR(2).
FIRST_ORDERS = (2, 0)


@register
def ARFIMA(
    formula: Formula = None,
    *,
    p: int | Sequence[int] | None = None,
    d: float | None = None,
    q: int | Sequence[int] | None = None,
    d_range: tuple[float, float] | None = None,
    fixed: Mapping[str, float] | None = None,
    ic: Literal["aicc", "aic", "bic"] | None = None,
    stepwise: bool | None = None,
    greedy: bool | None = None,
    approximation: bool | None = None,
    order_constraint: str | None = None,
) -> Definition:
    """ARIMA with a fractional difference, for a stationary series with a long memory.

    Parameters
    ----------
    formula
        A column, a transformation of one, or an R formula. Its right side can hold ``pdq()``, and
        predictors of the differenced series.
    p, q
        Orders, each a number or several to choose among: by default 0 to 5.
    d, d_range
        The difference; or else the range to estimate it in, by default (0, 0.5).
    fixed, ic, stepwise, greedy, approximation, order_constraint
        As in `ARIMA`.

    Notes
    -----
    R equivalent: ``fable::ARFIMA``.

    Examples
    --------
    >>> from pyfable import classic
    >>> classic.data("Nile").to_tsibble().model(long=ARFIMA()).to_polars().item()
    'ARFIMA(0,0.36,0)'
    """
    return _FAMILY.define(**locals())


@record("arfima")
class Arfima(Model):
    arma: Arima
    d_range: tuple[float, float] = (0, 0.5)

    def __post_init__(self) -> None:
        object.__setattr__(self, "d_range", memory.checked_range("d_range", self.d_range))

    @property
    def regressors(self) -> tuple[str, ...]:
        return self.arma.regressors

    def fit(self, y: Panel, context: Context) -> ArfimaFit:
        status = memory.screen(y)
        usable = y.only(status == OK)
        d = memory.estimate_memory(usable, np.tile(FIRST_ORDERS, (len(y), 1)), self.d_range).d
        differences = memory.centred_differences(usable, moments(y).mean, d)
        arma = self.arma.fit(observed_part(differences, y), context)
        return ArfimaFit.estimated(y, context, status, arma, self.d_range)


def _build(d: float | None = None, d_range: Any = None, **keywords: Any) -> Arfima:
    if any(function_of(term) == "PDQ" for term in keywords.get("predictors", ())):
        raise bad_call("ARFIMA has no seasonal orders.", "use `season()` or `fourier()`.")
    if d is not None and d_range is not None:
        raise bad_call("Give `d` or `d_range`, not both.")
    if d is not None:
        d_range = (finite_number("d", d, -0.5, 0.499),) * 2
    arma = ARIMA().family.build(**keywords)
    assert isinstance(arma, Arima)
    if arma.constant:
        raise bad_call("ARFIMA has a mean, and cannot have a constant too.", "leave out the `1`.")
    arma = replace(arma, d=(0,), P=(0,), D=(0,), Q=(0,), period=1, constant=False)
    return Arfima(arma) if d_range is None else Arfima(arma, d_range)


_PDQ = Special({name: name for name in ("p", "d", "q", "d_range", "p_init", "q_init", "fixed")})
_FAMILY = Family("ARFIMA", _build, {"pdq": _PDQ}, takes_predictors=True)
