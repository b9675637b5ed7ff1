"""Neural network autoregression: ``forecast::nnetar``."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.arguments import named_settings, numbers_in
from pyfable.classic.boxcox import Lambda, on_model_scale
from pyfable.classic.calls import records_call
from pyfable.classic.fitted_models import fitted_or_raise, require_result_of
from pyfable.classic.forecasting.autoregressive.inputs import later_inputs, new_inputs
from pyfable.classic.forecasting.autoregressive.lagged import columns_of
from pyfable.classic.forecasting.autoregressive.networks import NnetarModel, context_of, terms_of
from pyfable.classic.random_stream import runif
from pyfable.classic.series import Series
from pyfable.core.arrays import Floats
from pyfable.core.context import Context
from pyfable.core.errors import bad_call, warn, whole_number
from pyfable.core.status import OK
from pyfable.models.contract import Update
from pyfable.models.design.columns import design_of
from pyfable.models.nnetar.fit import NnetarFit, Training
from pyfable.models.nnetar.spec import Nnetar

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
    options = named_settings("nnet", options, NNET_ARGUMENTS)
    if model is not None:
        return _applied(model, y, xreg, subset)
    inputs, scale_inputs = new_inputs(y, p, P, xreg, lambda_, subset, scale_inputs)
    z = on_model_scale(inputs.x, inputs.lambda_).panel()
    columns = columns_of(inputs.xreg, len(inputs.x))
    settings = {name: value for name, value in options.items() if name != "Wts"}
    training = Training(whole_number("repeats", repeats), scale_inputs, **settings)
    size = None if size is None else whole_number("size", size, 0 if training.skip else 1)
    spec = Nnetar(None if p is None else inputs.p, inputs.P, n_nodes=size, training=training)
    orders = spec.orders(z, np.array([inputs.p]), inputs.m, columns.shape[1])
    if orders[0, 0] < inputs.p:
        warn(f"Only {orders[0, 0]} lags are used: `MaxNWts` allows no more.")
        inputs = inputs._replace(p=int(orders[0, 0]))
    design = design_of(terms_of(columns), z, context_of(columns, z.offsets))
    start = _starting_weights(training, options.get("Wts"))
    engine = NnetarFit.trained(
        z, design, np.array([OK]), orders, inputs.m, training, inputs.wanted, start
    )
    engine = fitted_or_raise(engine, NOT_FITTED)
    return NnetarModel(**inputs._asdict(), engine=engine, nnetargs=options)


def _applied(model: NnetarModel, y: Series, xreg: Any, subset: ArrayLike | None) -> NnetarModel:
    require_result_of("nnetar", model, NnetarModel)
    inputs = later_inputs(model, y, xreg, subset)
    z = on_model_scale(inputs.x, model.lambda_).panel()
    context = Context() if inputs.xreg is None else context_of(inputs.xreg.values, z.offsets)
    engine = fitted_or_raise(model.engine.updated(z, context, Update.APPLY), NOT_FITTED)
    return replace(model, **inputs._asdict(), engine=engine)


def _starting_weights(training: Training, given: ArrayLike | None) -> Callable[[int], Floats]:
    def weights(count: int) -> Floats:
        if given is None or not count:
            return runif(count, -training.rang, training.rang)
        values = numbers_in(given, "`Wts`").ravel()
        needed = count // training.n_networks
        if values.size != needed or not np.isfinite(values).all():
            raise bad_call(f"`Wts` needs {needed} finite values, and has {values.size}.")
        return np.tile(values, training.n_networks)

    return weights
