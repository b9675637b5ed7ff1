"""The specification of a GARCH model."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any, Literal

import numpy as np

from pyfable.core.context import Context
from pyfable.core.errors import bad_call, one_of
from pyfable.core.formula.syntax import Node
from pyfable.core.panel import Panel
from pyfable.core.state import record
from pyfable.models.contract import Model
from pyfable.models.definition import Definition, Family, Formula, Special
from pyfable.models.design import Terms
from pyfable.models.garch.estimate import Estimation
from pyfable.models.garch.fit import GarchFit
from pyfable.models.registry import register
from pyfable.stats.series import moments


@register
def GARCH(
    formula: Formula = None,
    *,
    p: int | None = None,
    q: int | None = None,
    constant: bool | None = None,
    optimizer: Literal["r", "converged"] | None = None,
) -> Definition:
    """Forecast a variance that rises after large errors, as that of financial returns does.

        y[t] = mean + e[t],   Var e[t] = h[t] = a0 + sum a[i] e[t-i]^2 + sum b[j] h[t-j]

    `Mable.components` gives the past volatility, the square root of h.

    Parameters
    ----------
    formula
        A column, a transformation of one, or an R formula. Its right side can hold
        ``order(p, q)``, and ``0`` or ``1`` for the mean.
    p, q
        The numbers of b's and of a's, as in tseries: 1 and 1 by default. With ``p=0`` it is ARCH.
    constant
        Whether the mean is the series' own, or zero as in tseries. By default it is zero unless
        BIC prefers the series' own.
    optimizer
        "r", the default, stops where tseries does. "converged" goes on to the maximum likelihood,
        whatever the units.

    Notes
    -----
    R equivalent: ``tseries::garch``; fable has none.

    Examples
    --------
    >>> fit = pf.datasets.us_change().model(GARCH("Savings"))
    >>> fit.tidy()["term"].to_list()
    ['a0', 'a1', 'b1']
    """
    return _FAMILY.define(**locals())


@record("garch")
class Garch(Model):
    estimation: Estimation = field(default_factory=Estimation)
    constant: bool | None = None

    def __post_init__(self) -> None:
        one_of("constant", self.constant, (True, False, None))

    def fit(self, y: Panel, context: Context) -> GarchFit:
        has_mean = np.full(len(y), bool(self.constant))
        if self.constant is None:
            count, mean, sd = moments(y)
            with np.errstate(all="ignore"):
                gain = count * np.log1p((mean / sd) ** 2 * count / (count - 1))
                has_mean = gain > np.log(count)
        return GarchFit.estimated(y, has_mean, self.estimation).unless_trending()


def _build(predictors: Sequence[Node] = (), constant: bool | None = None, **keywords: Any) -> Garch:
    terms = Terms.of(predictors)
    if terms.products:
        raise bad_call(
            f"GARCH cannot use the term `{terms.labels[0]}`: it takes no regressors.",
            "fit a model of the mean first, and then GARCH to its `.residuals()`.",
        )
    if terms.intercept is not None and constant is not None:
        raise bad_call("The mean is given twice: in the formula, and as `constant`.")
    return Garch(Estimation(**keywords), terms.intercept if constant is None else constant)


_FAMILY = Family("GARCH", _build, {"order": Special({"p": "p", "q": "q"})}, takes_predictors=True)
