"""The simple moving average as a statistical model."""

import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pyfable.classic.arguments import match_arg
from pyfable.classic.boxcox import on_model_scale
from pyfable.classic.calls import records_call
from pyfable.classic.containers import Named, format_matrix
from pyfable.classic.series import Series
from pyfable.classic.smooth.arguments import is_silent, refuse_others, split_sample
from pyfable.classic.smooth.results import StateSpace, finished, parameter_table
from pyfable.core.arrays import Floats
from pyfable.core.context import Horizon
from pyfable.core.errors import bad_call, whole_number
from pyfable.models.es.criteria import smooth_criteria
from pyfable.models.es.options import CRITERIA
from pyfable.models.sma.model import LARGEST_ORDER, MovingAverage, MovingAverageFit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sma(StateSpace):
    """A model from `sma`, which averages the last `order` values."""

    order: int
    engine: MovingAverageFit = field(repr=False)

    @property
    def orders(self) -> dict[str, int]:
        return {"ar": self.order, "i": 0, "ma": 0}

    def path(self, steps: int) -> Floats:
        return self.paths(np.zeros((steps, 1)))[:, 0]

    def effects(self, steps: int) -> Floats:
        return self.engine.effects(steps)[0]

    def multistep_errors(self, steps: int) -> Floats:
        return self.engine.multistep_errors(steps)

    def _parameters_text(self) -> str:
        names = [f"AR({lag + 1})" for lag in range(self.order)]
        weights = np.full((self.order, 1), round(1 / self.order, 4))
        return f"ARMA parameters of the model:\n{format_matrix(weights, names, ['Lag 1'])}\n"


@records_call
def sma(
    y: Series,
    order: int | None = None,
    ic: str = "AICc",
    h: int = 10,
    holdout: bool = False,
    silent: bool | str = True,
    fast: bool = True,
    model: Sma | None = None,
    **options: Any,
) -> Sma:
    """The simple moving average, as an autoregression whose weights are all ``1 / order``.

    Forecasts therefore feed on one another, and are not flat.

    Parameters
    ----------
    y
        The series, without missing values.
    order
        How many values to average. By default, the order up to 200 with the lowest `ic`.
    ic
        "AICc", "AIC", "BIC" or "BICc".
    h, holdout
        Steps to forecast, and whether to keep the last `h` values back to measure accuracy.
    silent
        If False, plot the fit and the forecasts.
    fast
        Search by bisection, as R does by default; it often misses the best order. False tries all.
    model
        An earlier result, whose order to use.

    Notes
    -----
    R equivalent: ``smooth::sma``.

    Examples
    --------
    >>> sma([2, 4, 6, 10], order=2, h=3).forecast.values
    array([8. , 9. , 8.5])
    """
    began = time.perf_counter()
    refuse_others("sma", options)
    plot, ic = not is_silent(silent), match_arg("ic", ic, CRITERIA)
    data, test, steps = split_sample(y, h, holdout)
    values = np.array(data.values)
    if np.isnan(values).any() or values.size < 2:
        raise bad_call(
            "A moving average needs at least two values, and none missing.",
            "fill gaps with `na_interp()`, or use `es()`, which skips them.",
        )
    panel = on_model_scale(data).panel()
    if model is not None:
        if not isinstance(model, Sma) or order is not None:
            raise bad_call("`model` must be a result of `sma()`, given in place of `order`.")
        order = model.order

    if order is not None:
        order = whole_number("order", order, most=min(values.size, LARGEST_ORDER))

    spec = MovingAverage(order, bool(fast))
    losses = spec.losses(panel, data.period)[0]
    tried = np.flatnonzero(~np.isnan(losses))
    log_likelihoods = -values.size / 2 * (np.log(2 * np.pi * losses[tried]) + 1)
    criteria = smooth_criteria(log_likelihoods, np.float64(1), values.size)[ic]
    best = criteria.argmin()
    order = int(tried[best])
    engine = MovingAverageFit.of(panel, spec, np.array([order]))
    fitted, zeros = engine.fitted(), np.zeros((1, steps, 1))
    result = Sma(
        model=f"SMA({order})",
        data=data,
        holdout=test,
        fitted=data.like(fitted),
        residuals=data.like(values - fitted),
        forecast=data.after(engine.simulate(zeros, zeros, Horizon(steps)).ravel())
        if steps
        else None,
        nParam=parameter_table(1, False, order),
        function="sma",
        loss="MSE",
        ICs=Named(zip(map(str, tried), criteria, strict=True)),
        B=Named(),
        initialType="backcasting",
        lossValue=float(np.mean((values - fitted) ** 2)),
        logLik=float(log_likelihoods[best]),
        order=order,
        engine=engine,
    )
    return finished(result, began, plot)
