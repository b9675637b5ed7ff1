"""The simple moving average as a statistical model."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pyfable.classic.arguments import match_arg
from pyfable.classic.boxcox import on_model_scale
from pyfable.classic.calls import records_call
from pyfable.classic.containers import Named, format_matrix
from pyfable.classic.series import Series
from pyfable.classic.smooth.arguments import is_silent, refuse_others, split_sample
from pyfable.classic.smooth.results import StateSpace, parameter_table
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, whole_number
from pyfable.models.es.estimation import information_criteria
from pyfable.models.es.options import CRITERIA
from pyfable.models.sma.kernels import carry_on, fit_averages

LARGEST_SELECTED_ORDER = 200
LARGEST_ORDER = 20_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sma(StateSpace):
    """A model from `sma`, which averages the last `order` values."""

    order: int

    @property
    def orders(self) -> dict[str, int]:
        return {"ar": self.order, "i": 0, "ma": 0}

    def path(self, steps: int) -> Floats:
        return self.paths(np.zeros((steps, 1)))[:, 0]

    def effects(self, steps: int) -> Floats:
        return _continued(np.zeros(self.order), np.eye(steps, 1))[:, 0]

    def paths(self, errors: Floats) -> Floats:
        return _continued(self.data.values[-self.order :], errors)

    def multistep_errors(self, steps: int) -> Floats:
        y = self.data.values
        before = _continued(y[self.order - 1 :: -1], np.zeros((self.order, 1)))[::-1, 0]
        history, targets = np.concatenate([before, y]), sliding_window_view(y, steps)
        forecasts = np.zeros((steps, len(targets)))
        carry_on(history, self.order, 1, forecasts)
        return targets - forecasts.T

    def _parameters_text(self) -> str:
        names = [f"AR({lag + 1})" for lag in range(self.order)]
        weights = np.full((self.order, 1), round(1 / self.order, 4))
        return f"ARMA parameters of the model:\n{format_matrix(weights, names, ['Lag 1'])}\n"


def _continued(last: Floats, errors: Floats) -> Floats:
    values = np.array(errors, order="C")
    carry_on(np.array(last), last.size, 0, values)
    return values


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
    plots, ic = not is_silent(silent), match_arg("ic", ic, CRITERIA)
    data, test, steps = split_sample(y, h, holdout)
    values = np.array(data.values)
    if np.isnan(values).any() or values.size < 2:
        raise bad_call(
            "A moving average needs at least two values, and none missing.",
            "fill gaps with `na_interp()`, or use `es()`, which skips them.",
        )
    magnitude = abs(on_model_scale(data).values).max() or 1.0
    if model is not None:
        if not isinstance(model, Sma) or order is not None:
            raise bad_call("`model` must be a result of `sma()`, given in place of `order`.")
        order = model.order

    def log_likelihood(fitted: Floats) -> float:
        # Perfect fits tie at the level of rounding, so that the lowest order wins.
        variance = max(float(np.mean((values - fitted) ** 2)), (1e-14 * magnitude) ** 2)
        return -values.size / 2 * (np.log(2 * np.pi * variance) + 1)

    criteria: dict[int, float] = {}

    def criterion(order: int) -> float:
        if order not in criteria:
            numbers = np.array([log_likelihood(fit_averages(values, order)), 1, values.size])
            criteria[order] = float(information_criteria(*numbers)[ic])
        return criteria[order]

    if order is None:
        largest = min(LARGEST_SELECTED_ORDER, values.size)
        tried = list(range(1, largest + 1))
        if fast:
            _bisect(criterion, largest)
            tried = sorted({*criteria, data.period if data.period <= values.size else 1})
        order = min(tried, key=criterion)
    order = whole_number("order", order, most=min(values.size, LARGEST_ORDER))
    criterion(order)

    fitted = fit_averages(values, order)
    ahead = _continued(values[-order:], np.zeros((steps, 1)))[:, 0]
    result = Sma(
        model=f"SMA({order})",
        data=data,
        holdout=test,
        fitted=data.like(fitted),
        residuals=data.like(values - fitted),
        forecast=data.after(ahead) if steps else None,
        nParam=parameter_table(1, False, order),
        loss="MSE",
        ICs=Named((str(one), criteria[one]) for one in sorted(criteria)),
        timeElapsed=time.perf_counter() - began,
        B=Named(),
        initialType="backcasting",
        lossValue=float(np.mean((values - fitted) ** 2)),
        logLik=float(log_likelihood(fitted)),
        order=order,
    )
    if plots:
        result.plot(7)
    return result


def _bisect(criterion: Callable[[int], float], largest: int) -> None:
    """Keep the better two of a range's ends and its middle, until they are neighbours."""
    low, high = 1, largest
    for _ in range(largest - 1):
        middle = (low + high) // 2
        best, second = sorted((low, middle, high), key=criterion)[:2]
        low, high = sorted((best, middle if {best, second} == {low, high} else second))
        if high - low < 2:
            return
