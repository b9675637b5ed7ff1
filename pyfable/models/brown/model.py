"""Brown's double exponential smoothing, as a restricted ETS(A,A,N)."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats
from pyfable.core.context import Context
from pyfable.core.errors import bad_call
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_number
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import per_series, record, shared
from pyfable.core.status import NO_DATA, OK, REASONS, TOO_SHORT
from pyfable.models.brown.kernels import estimate
from pyfable.models.coefficients import estimates_table
from pyfable.models.contract import Components, Model, Update
from pyfable.models.definition import Definition, Family, Formula
from pyfable.models.ets.estimate import EtsEstimates
from pyfable.models.ets.fit import EtsFit
from pyfable.models.ets.layout import ALPHA, BETA, LEVEL, PHI, SEASONS, SLOPE
from pyfable.models.ets.model import Ets
from pyfable.models.later_start import LaterStart
from pyfable.models.registry import register
from pyfable.numerics.extents import extents_of

SECONDS_PER_POINT = 2e-7


@register
def BROWN(formula: Formula = None, *, weight: float | None = None) -> Definition:
    """Brown's double exponential smoothing: a local linear trend with one smoothing `weight`.

    The weight, unless it is given, and the initial states minimise the squared one-step errors.
    It is ETS(A,A,N) with ``alpha = weight * (2 - weight)`` and ``beta = weight**2``.

    Notes
    -----
    R has no equivalent. In SAS it is ``proc esm`` with ``model=double``.

    Examples
    --------
    >>> fit = pf.datasets.bj_sales().model(BROWN("Sales", weight=0.5))
    >>> fit.tidy().select("term", "estimate").rows()[:3]
    [('weight', 0.5), ('alpha', 0.75), ('beta', 0.25)]
    """
    return _FAMILY.define(formula, weight=weight)


@record("brown")
class Brown(Model):
    weight: float | None = None

    def __post_init__(self) -> None:
        if self.weight is not None and not (isinstance(self.weight, Real) and 0 < self.weight < 1):
            raise bad_call(f"`weight` must be above 0 and below 1, not {self.weight!r}.")

    def fit(self, y: Panel, context: Context) -> "BrownFit":
        return self.completed(y, np.full(len(y), self.weight or np.nan))

    def completed(self, y: Panel, weights: Floats, states: Floats | None = None) -> "BrownFit":
        """Estimate the weights that are NaN, and the initial states unless they are given."""
        extents, found = extents_of(y), np.full((len(y), 3), np.nan)
        found[:, 0] = weights

        def estimate_chunk(start: int, stop: int) -> None:
            estimate(
                y.values, extents.first[start:stop], extents.stop[start:stop], found[start:stop]
            )

        run_in_chunks(estimate_chunk, y.lengths.astype(float) * SECONDS_PER_POINT, "Fitting BROWN")
        weights, parameters = found[:, 0], np.zeros((len(y), SEASONS + 1))
        parameters[:, ALPHA], parameters[:, BETA] = weights * (2 - weights), weights**2
        parameters[:, PHI] = 1
        parameters[:, [LEVEL, SLOPE]] = found[:, 1:] if states is None else states

        # The plan counts the estimates for the information criteria; beta is not one of them.
        plan = Ets(("A",), ("A",), ("N",)).plan(period=1)
        plan = replace(plan, fixed=(self.weight is not None, True, False, False))
        plan = replace(plan, rules=plan.rules._replace(counts_nulls=False))
        status = np.select([extents.observed == 0, extents.observed < 5], [NO_DATA, TOO_SHORT], OK)
        holt = EtsFit.of(y, plan, EtsEstimates(status, plan.candidates.repeat(len(y)), parameters))
        freedom = np.maximum(extents.observed - 4, 1)  # Holt's method has one parameter more
        fields = vars(holt) | {"sigma2": holt.sigma2 * freedom / (freedom + 1)}
        return BrownFit(**fields, brown=self, weight=weights)


@record("brown.fit")
class BrownFit(EtsFit):
    brown: Brown = shared()
    weight: Floats = per_series()

    @property
    def counts_nulls(self) -> bool:
        return False

    @property
    def reasons(self) -> Mapping[int, str]:
        return REASONS | {TOO_SHORT: "too few observations: Brown's method needs five"}

    def labels(self) -> pl.Series:
        return self.same_label("BROWN")

    def tidy(self) -> pl.DataFrame:
        terms = {"alpha": ALPHA, "beta": BETA, "l[0]": LEVEL, "b[0]": SLOPE}
        holt = {term: self.parameters[:, k] for term, k in terms.items()}
        return estimates_table({"weight": self.weight} | holt)

    def report(self) -> str:
        return f"  Weight: {format_number(self.weight[0])}\n\n{super().report()}"

    def components(self) -> Components:
        return replace(super().components(), method="BROWN")

    def refit(self, y: Panel, context: Context, update: Update) -> "BrownFit":
        if update is Update.REESTIMATE:
            return self.brown.fit(y, context)
        states = None
        if update is not Update.REINITIALISE:
            states = self.states_at(LaterStart.of(self.y, y, context))[:, [LEVEL, SLOPE]]
        fit = self.brown.completed(y, self.weight, states)
        return replace(fit, status=self.keeping_failures(fit.status))


_FAMILY = Family("BROWN", Brown)
