"""The specification of a neural network autoregression."""

from collections.abc import Sequence
from dataclasses import field, fields
from typing import Any

import numpy as np

from pyfable.core.arrays import Ints
from pyfable.core.context import Context
from pyfable.core.errors import bad_call, warn, whole_number
from pyfable.core.formula.syntax import Node
from pyfable.core.panel import Panel
from pyfable.core.state import record
from pyfable.core.status import NO_DATA, OK, TOO_SHORT
from pyfable.models.autoregression.partials import yule_walker_orders
from pyfable.models.contract import Model
from pyfable.models.definition import Definition, Family, Formula, Special
from pyfable.models.design import Terms
from pyfable.models.design.columns import design_of
from pyfable.models.nnetar.fit import (
    MAX_LAG,
    MAX_WEIGHTS,
    NnetarFit,
    Training,
    input_counts,
    weight_count,
)
from pyfable.models.registry import register
from pyfable.stats.series import is_constant, standardised
from pyfable.stats.stl.decompose import Season, Smoother, Stl

LEAST_OBSERVATIONS = 4
SEASON_WINDOW = 13


@register
def NNETAR(
    formula: Formula = None,
    *,
    p: int | None = None,
    P: int | None = None,
    period: int | str | None = None,
    n_nodes: int | None = None,
    n_networks: int | None = None,
    scale_inputs: bool | None = None,
    decay: float | None = None,
    maxit: int | None = None,
    rang: float | None = None,
    skip: bool | None = None,
    MaxNWts: int | None = None,
    seed: int | None = None,
) -> Definition:
    """The average of small neural networks, whose inputs are a series' lags and any predictors.

    Forecasts are simulated, with the `times`, `bootstrap` and `seed` of `Mable.forecast`. Their
    spread allows for the errors that such networks make on rows held out of training.

    Parameters
    ----------
    formula
        A column, a transformation of one, or an R formula. Its right side can hold
        ``AR(p, P, period)`` and any predictor of `TSLM`.
    p, P, period
        The lags are 1 to `p`, and `P` (1) multiples of the period. By default `p` is the order of
        the best linear autoregression of the seasonally adjusted series.
    n_nodes, n_networks
        The hidden units, by default half of one more than the inputs; and the networks, 20.
    scale_inputs
        Whether to standardise the series and the predictors, as is done by default.
    decay, maxit, rang, skip, MaxNWts
        As in R's ``nnet``: the penalty on squared weights (0), the iterations (100), the largest
        starting weight (0.7), whether inputs also go straight to the output, and the most weights
        that a network may have (1,000).
    seed
        Every series starts from the weights that R draws after ``set.seed(seed)``; by default 1.

    Notes
    -----
    R equivalent: ``fable::NNETAR``.

    Examples
    --------
    >>> pf.datasets.air_passengers().model(net=NNETAR("log(Passengers)")).to_polars().item()
    'NNAR(1,1,2)[12]'
    """
    return _FAMILY.define(**locals())


@record("nnetar")
class Nnetar(Model):
    p: int | None = None
    P: int | None = None
    period: float | str | None = None
    n_nodes: int | None = None
    terms: Terms = field(default_factory=Terms)
    training: Training = field(default_factory=Training)

    def __post_init__(self) -> None:
        fewest_nodes = 0 if self.training.skip else 1
        for name, least in (("p", 0), ("P", 0), ("n_nodes", fewest_nodes)):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, whole_number(name, value, least, MAX_WEIGHTS))
        if self.p == self.P == 0:
            raise bad_call("`p` and `P` cannot both be zero: a network needs a lag.")

    @property
    def regressors(self) -> tuple[str, ...]:
        return self.terms.columns

    def fit(self, y: Panel, context: Context) -> NnetarFit:
        exact_period = context.seasonal_period(self.period)
        period, design = round(exact_period), design_of(self.terms, y, context)
        if period == 1 and self.P:
            warn("The data have no seasonal period, so NNETAR has no seasonal lags.")
        p = linear_orders(y, exact_period) if self.p is None else np.full(len(y), self.p)
        orders = self.orders(y, p, period, 0 if design is None else design.width)
        observed = y.counts(y.values)
        status = np.select([observed == 0, observed < LEAST_OBSERVATIONS], [NO_DATA, TOO_SHORT], OK)
        fit = NnetarFit.trained(y, design, status, orders, period, self.training)
        if count := np.count_nonzero(fit.interpolating()):
            warn(
                f"NNETAR has at least as many weights as rows in {count:,} series, so it can "
                "learn their noise. Add `decay=0.1`, or lower `p` or `n_nodes`."
            )
        return fit.with_held_out_errors()

    def possible_lags(self, y: Panel, p: Ints, period: int) -> tuple[Ints, Ints]:
        """Each series' p and P, within its length."""
        cycles = (1 if self.P is None else self.P) * (period > 1)
        if cycles * period > MAX_LAG:
            raise bad_call(f"Lags go up to {MAX_LAG:,}, and `P` reaches {cycles * period:,}.")
        flat = is_constant(y)
        P = np.where(flat | (y.lengths < cycles * period + 2), 0, cycles)
        return np.maximum(np.where(flat, 1, np.minimum(p, y.lengths - 1)), P == 0), P

    def orders(self, y: Panel, p: Ints, period: int, regressors: int) -> Ints:
        """Each series' p, P and hidden units. A p that was not given shrinks to fit `MaxNWts`."""
        p, P = self.possible_lags(y, p, period)
        while True:
            inputs = input_counts(p, P, period, regressors)
            usual = np.round((inputs + 1) / 2).astype(np.int64)
            nodes = usual if self.n_nodes is None else np.full(len(y), self.n_nodes)
            too_large = weight_count(inputs, nodes, self.training.skip) > self.training.MaxNWts
            if self.p is not None or not np.any(too_large & (p > 1)):
                return np.column_stack([p, P, nodes])
            p = p - (too_large & (p > 1))


def linear_orders(y: Panel, period: float) -> Ints:
    """Those of autoregressions, at least 1. Complete series are seasonally adjusted first."""
    z = standardised(y)
    seasonal = (y.counts(y.values) == y.lengths) & (y.lengths > 2 * period) & (period > 1)
    if seasonal.any():
        parts = Stl((Season(period, Smoother(SEASON_WINDOW)),)).decompose(z.only(seasonal))
        z = z.with_values(np.where(y.spread(seasonal), parts.adjusted, z.values))
    return np.maximum(yule_walker_orders(z), 1)


def _build(predictors: Sequence[Node] = (), **keywords: Any) -> Nnetar:
    how = {one.name: keywords.pop(one.name) for one in fields(Training) if one.name in keywords}
    return Nnetar(terms=Terms.of(predictors), training=Training(**how), **keywords)


_FAMILY = Family("NNETAR", _build, {"AR": Special({n: n for n in ("p", "P", "period")})}, True)
