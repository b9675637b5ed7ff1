"""Neural network autoregression: ``forecast::nnetar``."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.arguments import named_settings, numbers_in
from pyfable.classic.boxcox import Lambda, on_model_scale, resolve_lambda
from pyfable.classic.calls import records_call
from pyfable.classic.containers import Table
from pyfable.classic.fitted_models import fitted_or_raise
from pyfable.classic.forecasting.arima.regressors import later_regressors, training_regressors
from pyfable.classic.forecasting.autoregressive.networks import NnetarModel, context_of, terms_of
from pyfable.classic.forecasting.components import seasadj
from pyfable.classic.forecasting.multiple_stl import mstl, na_interp
from pyfable.classic.random_stream import runif
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.core.arrays import Bools, Floats
from pyfable.core.context import Context
from pyfable.core.errors import bad_call, warn, whole_number
from pyfable.core.panel import Panel
from pyfable.core.status import OK
from pyfable.models.autoregression.partials import yule_walker_orders
from pyfable.models.contract import Update
from pyfable.models.design.columns import design_of
from pyfable.models.nnetar.fit import NnetarFit, Training
from pyfable.models.nnetar.spec import Nnetar
from pyfable.stats.series import is_constant, standardised

LEAST_OBSERVATIONS = 3
NOT_FITTED = "The networks cannot be fitted"
NNET_ARGUMENTS = ("decay", "maxit", "rang", "skip", "abstol", "reltol", "MaxNWts", "Wts")


@records_call
def nnetar(
    y: Series,
    p: int | None = None,
    P: int = 1,
    size: int | None = None,
    repeats: int = 20,
    xreg: Any = None,
    lambda_: Lambda = None,
    model: NnetarModel | None = None,
    subset: ArrayLike | None = None,
    scale_inputs: bool = True,
    parallel: bool = False,
    num_cores: int | None = 2,
    **options: Any,
) -> NnetarModel:
    """Average small neural networks, whose inputs are a series' lags and any regressors.

    The starting weights are random: call `set_seed` first to repeat a fit, or to have R's.

    Parameters
    ----------
    p, P
        The lags are 1 to `p`, and `P` multiples of the frequency. By default `p` is the order that
        `ar` chooses for the seasonally adjusted series.
    size, repeats
        The hidden units, by default half of one more than the inputs; and the networks.
    xreg, lambda_
        Regressors, and a Box-Cox parameter or "auto".
    model
        An earlier result, to apply to this series as it is.
    subset
        The rows to train on: positions from zero, or a truth value for each.
    scale_inputs
        Whether to standardise the series and the regressors.
    parallel, num_cores
        Accepted so that R's calls run.
    **options
        `decay`, `maxit`, `rang`, `skip`, `abstol`, `reltol`, `MaxNWts` and `Wts`, of R's ``nnet``.

    Notes
    -----
    R equivalent: ``forecast::nnetar``.

    Examples
    --------
    >>> from pyfable.classic import data
    >>> nnetar(data("lynx")).method
    'NNAR(8,4)'
    """
    x = as_observed(y)
    wanted, options = _wanted(subset, len(x)), named_settings("nnet", options, NNET_ARGUMENTS)
    if x.n_observed < len(x):
        warn("The series has missing values: rows that need them are left out.")
    if model is not None:
        return _applied(model, x, xreg, wanted)
    if x.n_observed < LEAST_OBSERVATIONS:
        raise bad_call(
            f"Not enough data to fit a model: it needs {LEAST_OBSERVATIONS} observations."
        )
    regressors = _table(xreg, len(x))
    columns = np.empty((len(x), 0)) if regressors is None else regressors.values
    if is_constant(x.panel())[0]:
        warn("Constant data: the model has one lag, and no transformation or scaling.")
        lambda_, scale_inputs = None, False
    elif is_constant(Panel.of(columns.T)).any():
        warn("Constant xreg column: nothing is scaled, which can spoil the fit. Leave it out.")
        scale_inputs = False
    power, period = resolve_lambda(lambda_, x), max(round(x.frequency), 1)
    z = on_model_scale(x, power)
    settings = {name: value for name, value in options.items() if name != "Wts"}
    training = Training(whole_number("repeats", repeats), scale_inputs, **settings)
    if p == 0 and period == 1:
        warn("A series without seasons cannot have `p=0`, so `p` is chosen.")
        p = None
    size = None if size is None else whole_number("size", size, 0 if training.skip else 1)
    spec = Nnetar(p, whole_number("P", P, 0), n_nodes=size, training=training)
    lags = _linear_order(z, period) if spec.p is None else spec.p
    status, orders = (
        np.array([OK]),
        spec.orders(z.panel(), np.array([lags]), period, columns.shape[1]),
    )
    if not is_constant(x.panel())[0]:
        _warn_of_fewer_lags(lags, P, period, orders[0])
    design = design_of(terms_of(columns), z.panel(), context_of(columns, z.panel().offsets))
    start = _starting_weights(training, options.get("Wts"))
    engine = NnetarFit.trained(z.panel(), design, status, orders, period, training, wanted, start)
    engine = fitted_or_raise(engine, NOT_FITTED)
    return NnetarModel(
        x=x, lambda_=power, engine=engine, xreg=regressors, wanted=wanted, nnetargs=options
    )


def _applied(model: NnetarModel, x: Ts, xreg: Any, wanted: Bools) -> NnetarModel:
    if not isinstance(model, NnetarModel):
        raise bad_call(f"`model` must be a result of `nnetar`, not a {type(model).__name__}.")
    if len(x) <= model.lags[-1]:
        raise bad_call(f"This model needs a series of at least {model.lags[-1] + 1} values.")
    if max(round(x.frequency), 1) != model.m:
        warn(f"The series' frequency is not the model's, {model.m}, whose lags are used anyway.")
    regressors, z = None, on_model_scale(x, model.lambda_).panel()
    if model.xreg is not None:
        names = tuple(model.xreg.colnames)
        regressors = _table(
            dict(zip(names, later_regressors(xreg, names, complete=False).T, strict=True)), len(x)
        )
    elif xreg is not None:
        raise bad_call("`xreg` is given, but the model has no regressors.")
    context = Context() if regressors is None else context_of(regressors.values, z.offsets)
    engine = fitted_or_raise(model.engine.updated(z, context, Update.APPLY), NOT_FITTED)
    return replace(model, x=x, engine=engine, xreg=regressors, wanted=wanted)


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


def _warn_of_fewer_lags(p: int, P: int, period: int, orders: np.ndarray) -> None:
    if orders[0] < p:
        warn(f"Only {orders[0]} lags are used: a short series, or `MaxNWts`, allows no more.")
    if period == 1 and P > 1:
        warn("The series has no seasons, so `P` is ignored.")
    elif period > 1 and orders[1] < P:
        warn("The series is too short for seasonal lags.")


def _starting_weights(training: Training, given: ArrayLike | None) -> Callable[[int], Floats]:
    def weights(count: int) -> Floats:
        if given is None or not count:
            return runif(count, -training.rang, training.rang)
        values, needed = numbers_in(given, "`Wts`").ravel(), count // training.n_networks
        if values.size != needed or not np.isfinite(values).all():
            raise bad_call(f"`Wts` needs {needed} finite values, and has {values.size}.")
        return np.tile(values, training.n_networks)

    return weights
