"""Checking the data of `nnetar` and `modelAR`, and choosing their lags."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.boxcox import Lambda, on_model_scale, resolve_lambda
from pyfable.classic.containers import Table
from pyfable.classic.forecasting.arima.regressors import later_regressors, training_regressors
from pyfable.classic.forecasting.autoregressive.lagged import LaggedModel, columns_of
from pyfable.classic.forecasting.components import seasadj
from pyfable.classic.forecasting.multiple_stl import mstl, na_interp
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.core.arrays import Bools
from pyfable.core.errors import bad_call, warn, whole_number
from pyfable.core.panel import Panel
from pyfable.models.autoregression.partials import yule_walker_orders
from pyfable.models.nnetar.spec import Nnetar
from pyfable.stats.series import is_constant, standardised

LEAST_OBSERVATIONS = 3


class Inputs(NamedTuple):
    """The fields of a `LaggedModel` that come from its data."""

    x: Ts
    lambda_: float | None
    p: int
    P: int
    m: int
    xreg: Table | None
    wanted: Bools


def new_inputs(
    y: Series,
    p: int | None,
    P: int,
    xreg: Any,
    lambda_: Lambda,
    subset: ArrayLike | None,
    scale_inputs: bool,
) -> tuple[Inputs, bool]:
    """The inputs, and whether to standardise them."""
    x, wanted = _observed(y, subset)
    if x.n_observed < LEAST_OBSERVATIONS:
        raise bad_call(
            f"Not enough data to fit a model: it needs {LEAST_OBSERVATIONS} observations."
        )
    regressors, is_flat = _table(xreg, len(x)), is_constant(x.panel())[0]
    if is_flat:
        warn("Constant data: the model has one lag, and no transformation or scaling.")
        lambda_, scale_inputs = None, False
    elif is_constant(Panel.of(columns_of(regressors, len(x)).T)).any():
        warn("Constant xreg column: nothing is scaled, which can spoil the fit. Leave it out.")
        scale_inputs = False
    power, period = resolve_lambda(lambda_, x), max(round(x.frequency), 1)
    z = on_model_scale(x, power)
    if p == 0 and period == 1:
        warn("A series without seasons cannot have `p=0`, so `p` is chosen.")
        p = None
    asked = Nnetar(p, whole_number("P", P, 0))
    p = _linear_order(z, period) if asked.p is None else asked.p
    recent, cycles = (int(one[0]) for one in asked.possible_lags(z.panel(), np.array([p]), period))
    if not is_flat:
        _warn_of_fewer_lags(p, P, period, (recent, cycles))
    return Inputs(x, power, recent, cycles, period, regressors, wanted), scale_inputs


def later_inputs(model: LaggedModel, y: Series, xreg: Any, subset: ArrayLike | None) -> Inputs:
    """Other data for a model that is already fitted."""
    x, wanted = _observed(y, subset)
    if len(x) <= model.lags[-1]:
        raise bad_call(f"This model needs a series of at least {model.lags[-1] + 1} values.")
    if max(round(x.frequency), 1) != model.m:
        warn(f"The series' frequency is not the model's, {model.m}, whose lags are used anyway.")
    regressors = None
    if model.xreg is not None:
        names = tuple(model.xreg.colnames)
        regressors = _table(
            dict(zip(names, later_regressors(xreg, names, complete=False).T, strict=True)), len(x)
        )
    elif xreg is not None:
        raise bad_call("`xreg` is given, but the model has no regressors.")
    return Inputs(x, model.lambda_, model.p, model.P, model.m, regressors, wanted)


def _observed(y: Series, subset: ArrayLike | None) -> tuple[Ts, Bools]:
    x = as_observed(y)
    if x.n_observed < len(x):
        warn("The series has missing values: rows that need them are left out.")
    return x, _wanted(subset, len(x))


def _table(xreg: Any, rows: int) -> Table | None:
    if xreg is None:
        return None
    x = training_regressors(xreg, rows)
    if np.isnan(x.values).any():
        warn("`xreg` has missing values: those rows are left out.")
    return Table(x.values, [str(row + 1) for row in range(rows)], x.names)


def _wanted(subset: ArrayLike | None, count: int) -> Bools:
    if subset is None:
        return np.ones(count, np.bool_)
    wanted = np.zeros(count, np.bool_)
    try:
        wanted[np.asarray(subset)] = True
    except IndexError:
        raise bad_call(
            f"`subset` must hold positions from 0 to {count - 1}, or {count} truth values."
        ) from None
    return wanted


def _linear_order(z: Ts, period: int) -> int:
    if is_constant(z.panel())[0]:
        return 1
    filled = na_interp(z.like(standardised(z.panel()).values))
    adjusted = seasadj(mstl(filled)) if 1 < period < len(z) / 2 else filled
    return max(int(yule_walker_orders(adjusted.panel())[0]), 1)


def _warn_of_fewer_lags(p: int, P: int, period: int, orders: tuple[int, int]) -> None:
    if orders[0] < p:
        warn(f"Only {orders[0]} lags are used: a short series allows no more.")
    if period == 1 and P > 1:
        warn("The series has no seasons, so `P` is ignored.")
    elif period > 1 and orders[1] < P:
        warn("The series is too short for seasonal lags.")
