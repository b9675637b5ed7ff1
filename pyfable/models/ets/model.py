"""The model `ETS`."""

from collections.abc import Sequence
from typing import Literal

from pyfable.core.context import Context
from pyfable.core.panel import Panel
from pyfable.core.state import record
from pyfable.models.contract import Model
from pyfable.models.definition import Definition, Family, Formula, Special
from pyfable.models.ets.estimate import estimate
from pyfable.models.ets.fit import EtsFit
from pyfable.models.ets.spec import EtsSpec, Range
from pyfable.models.registry import register


@register
def ETS(
    formula: Formula = None,
    *,
    error: str | Sequence[str] | None = None,
    trend: str | Sequence[str] | None = None,
    season: str | Sequence[str] | None = None,
    period: int | str | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    gamma: float | None = None,
    phi: float | None = None,
    alpha_range: Range | None = None,
    beta_range: Range | None = None,
    gamma_range: Range | None = None,
    phi_range: Range | None = None,
    opt_crit: Literal["lik", "amse", "mse", "sigma", "mae"] | None = None,
    nmse: int | None = None,
    bounds: Literal["both", "usual", "admissible"] | None = None,
    ic: Literal["aicc", "aic", "bic"] | None = None,
    restrict: bool | None = None,
    optimizer: Literal["r", "converged"] | None = None,
) -> Definition:
    """Exponential smoothing. Whatever is left open is chosen for each series.

    Parameters
    ----------
    formula
        A column, a transformation of one such as "log(y)", or an R formula with the terms
        ``error()``, ``trend()`` and ``season()``. By default, the only measured column.
    error, trend, season
        A type, or several to choose among. Errors are "A" or "M"; trends "N", "A", "Ad", "M" or
        "Md"; seasons "N", "A" or "M". By default, all but the multiplicative trends.
    period
        The seasonal period, as a number up to 400 or as "1 week". By default, the index's.
    alpha, beta, gamma, phi
        Fixed smoothing and damping parameters.
    alpha_range, beta_range, gamma_range, phi_range
        Limits of the estimates: (0.0001, 0.9999), and (0.8, 0.98) for phi.
    opt_crit, nmse
        What estimation minimises: "lik" by default. "amse" averages `nmse` (3) horizons.
    bounds
        "usual" keeps to the ranges, "admissible" to forecastable models; "both" is the default.
    ic
        The criterion that chooses the model: "aicc" by default.
    restrict
        Leave numerically unstable models out of a choice; True by default.
    optimizer
        "r", the default, follows R's search, which often stops short of the optimum.
        "converged" goes on to the optimum, whatever the units, at 10 to 20 times the cost.

    Notes
    -----
    R equivalent: ``fable::ETS``. Missing values and periods above 24 are allowed.

    Examples
    --------
    >>> fit = pf.datasets.air_passengers().model(auto=ETS(), holt=ETS(trend="A", season="N"))
    >>> fit.to_polars().row(0)
    ('ETS(M,Ad,M)', 'ETS(M,A,N)')
    """
    return _FAMILY.define(**locals())


@record("ets")
class Ets(EtsSpec, Model):
    def fit(self, y: Panel, context: Context) -> EtsFit:
        plan = self.plan(self.period_for(context))
        return EtsFit.of(y, plan, estimate(y, plan))


def _special(component: str, *parameters: str) -> Special:
    return Special({"method": component} | {name: name for name in parameters})


_FAMILY = Family(
    "ETS",
    Ets,
    {
        "error": _special("error"),
        "trend": _special(
            "trend", "alpha", "alpha_range", "beta", "beta_range", "phi", "phi_range"
        ),
        "season": _special("season", "period", "gamma", "gamma_range"),
    },
)
