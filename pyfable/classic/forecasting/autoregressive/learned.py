"""Autoregression by any regression function: ``forecast::modelAR``."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.arguments import numbers_in
from pyfable.classic.boxcox import Lambda, on_model_scale
from pyfable.classic.calls import records_call
from pyfable.classic.fitted_models import require_result_of
from pyfable.classic.forecasting.autoregressive.inputs import later_inputs, new_inputs
from pyfable.classic.forecasting.autoregressive.lagged import LaggedModel
from pyfable.classic.sample_paths import draw_errors
from pyfable.classic.series import Series, Ts
from pyfable.core.arrays import Bools, Floats
from pyfable.core.departures import MatchR
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.memory import require_memory
from pyfable.core.options import current_match_r, matches_r
from pyfable.core.panel import Panel
from pyfable.models.nnetar.held_out import excess_share, held_out_mse, trial_rows


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LearnedModel(LaggedModel):
    """The result of `modelAR`.

    `model` is what `FUN` returned, and `modelargs` its further arguments. The other fields are
    those of `nnetar`'s result.
    """

    FUN: Callable[..., Any]
    predict_FUN: Callable[[Any, Floats], ArrayLike]
    modelargs: Mapping[str, Any]
    match_r: MatchR
    model: Any = None
    scalex: Mapping[str, Any] | None = None
    scalexreg: Mapping[str, Any] | None = None

    @property
    def method(self) -> str:
        name = getattr(self.FUN, "__name__", type(self.FUN).__name__)
        return f"{name}-AR({self.p},{self.P})[{self.m}]" if self.P else f"{name}-AR({self.p})"

    @cached_property
    def _z(self) -> Floats:
        return on_model_scale(self.x, self.lambda_).values

    def _windows(self, rows: np.ndarray) -> Floats:
        """For each row, the values before it that the lags reach. The latest is last."""
        reach = self.lags[-1]
        require_memory(24.0 * rows.size * reach, "These lags", "use fewer, or a shorter series.")
        return np.append(np.full(reach, np.nan), self._z)[rows[:, None] + np.arange(reach)]

    def _inputs(self, windows: Floats, columns: Floats) -> Floats:
        lagged = _standardised(windows[:, np.negative(self.lags)], self.scalex)
        return np.hstack([lagged, _standardised(columns, self.scalexreg)])

    def _predicted(self, windows: Floats, columns: Floats) -> Floats:
        """The value that follows each window, or NaN if an input is missing."""
        inputs = self._inputs(windows, columns)
        values = np.full(len(windows), np.nan)
        complete = np.isfinite(inputs).all(axis=1)
        if count := np.count_nonzero(complete):
            given = numbers_in(self.predict_FUN(self.model, inputs[complete]), "A prediction")
            if given.size != count:
                raise bad_call(f"`predict_FUN` gave {given.size} values for {count} rows.")
            values[complete] = given.ravel()
        return values * self.scalex["scale"] + self.scalex["center"] if self.scalex else values

    def trained(self, wanted: Bools) -> Self | None:
        """With `FUN` fitted to the complete rows among these, if there are any."""
        inputs = self._inputs(self._windows(np.arange(len(self.x))), self.columns)
        rows = wanted & np.isfinite(self._z) & np.isfinite(inputs).all(axis=1)
        if not rows.any():
            return None
        targets = _standardised(self._z[rows], self.scalex)
        return replace(self, model=self.FUN(inputs[rows], targets, **self.modelargs))

    def _fitted_on_model_scale(self, h: int) -> Floats:
        origins = np.arange(len(self.x) - h + 1)
        windows = self._windows(origins)
        for step in range(h):
            latest = self._predicted(windows, self.columns[origins + step])
            windows = np.column_stack([windows[:, 1:], latest])
        return np.append(np.full(h - 1, np.nan), latest)

    @cached_property
    def residuals(self) -> Ts:
        return self.x.like(np.where(self.wanted, self._z - self._fitted_on_model_scale(1), np.nan))

    @cached_property
    def fitted(self) -> Ts:
        return self.on_data_scale(self._z - self.residuals.values, 0)

    def fitted_ahead(self, h: int) -> Ts:
        """Each observation's forecast from `h` steps before it."""
        steps = whole_number("h", h, most=len(self.x))
        return self.on_data_scale(self._fitted_on_model_scale(steps), 0)

    def _simulated(self, errors: Floats, ahead: Floats) -> Floats:
        windows = self._windows(np.full(errors.shape[1], len(self.x)))
        paths = errors.copy()
        if np.isnan(windows[0, np.negative(self.lags)]).any():
            raise bad_call("The forecasts need values that are missing.", "apply `na_interp()`.")
        for values, row in zip(paths, ahead, strict=True):
            values += self._predicted(windows, np.tile(row, (values.size, 1)))
            windows = np.column_stack([windows[:, 1:], values])
        return paths

    def _points(self, ahead: Floats) -> Floats:
        return self._simulated(np.zeros((len(ahead), 1)), ahead).T

    @cached_property
    def _held_out_mse(self) -> Floats:
        z = Panel.of([self._z])
        trial = self.trained(trial_rows(z))
        return held_out_mse(z, self._z - (trial._fitted_on_model_scale(1) if trial else np.nan))

    def _paths(
        self, ahead: Floats, count: int, bootstrap: bool, innov: ArrayLike | None, widened: bool
    ) -> Floats:
        own = self.residuals.values[~np.isnan(self.residuals.values)]
        variance = own.var(ddof=1) if own.size > 1 else np.nan
        errors = draw_errors(own, variance, len(ahead), count, bootstrap, innov)
        paths = self._simulated(errors, ahead)
        if not widened or matches_r("autoregression.network_intervals", self.match_r):
            return paths
        if variance == 0:  # every training row is fitted exactly
            return paths + draw_errors(own, self._held_out_mse[0], len(ahead), count)
        return paths + excess_share(self._held_out_mse, np.array([variance])) * errors

    def __repr__(self) -> str:
        return self._printout()


@records_call
def modelAR(
    y: Series,
    p: int | None = None,
    P: int = 1,
    FUN: Callable[..., Any] | None = None,
    predict_FUN: Callable[[Any, Floats], ArrayLike] | None = None,
    xreg: Any = None,
    lambda_: Lambda = None,
    model: LearnedModel | None = None,
    subset: ArrayLike | None = None,
    scale_inputs: bool = False,
    **options: Any,
) -> LearnedModel:
    """Regress a series on its lags and any regressors, by a function of your own.

    Parameters
    ----------
    FUN
        ``FUN(x, y, **options)`` fits a model to a matrix, with a column for each lag and then each
        regressor. Intervals call it once more, without the last third of the series.
    predict_FUN
        ``predict_FUN(model, x)`` gives a value for each row of such a matrix.
    p, P, xreg, lambda_, model, subset, scale_inputs
        As for `nnetar`.

    Notes
    -----
    R equivalent: ``forecast::modelAR``.

    Examples
    --------
    >>> def line(x, y):
    ...     return np.polyfit(x[:, 0], y, 1)
    >>> modelAR([1, 3, 7, 15, 31], 1, FUN=line, predict_FUN=np.polyval).forecast(2).mean.values
    array([ 63., 127.])
    """
    if model is not None:
        require_result_of("modelAR", model, LearnedModel)
        return replace(model, **later_inputs(model, y, xreg, subset)._asdict())
    if not (callable(FUN) and callable(predict_FUN)):
        raise bad_call("`modelAR` needs two functions: `FUN(x, y)` and `predict_FUN(model, x)`.")
    inputs, scale_inputs = new_inputs(y, p, P, xreg, lambda_, subset, scale_inputs)
    untrained = LearnedModel(
        **inputs._asdict(),
        FUN=FUN,
        predict_FUN=predict_FUN,
        modelargs=options,
        match_r=current_match_r(),
    )
    if scale_inputs and np.count_nonzero(inputs.wanted) > 1:
        scalexreg = None if xreg is None else _scaling_of(untrained.columns[inputs.wanted])
        untrained = replace(
            untrained, scalex=_scaling_of(untrained._z[inputs.wanted]), scalexreg=scalexreg
        )
    fit = untrained.trained(inputs.wanted)
    if fit is None:
        raise bad_call("No row has all its lags and regressors, so there is nothing to fit.")
    return fit


def _scaling_of(values: Floats) -> dict[str, Any]:
    spread = np.nanstd(values, axis=0, ddof=1)
    return {"center": np.nanmean(values, axis=0), "scale": np.where(spread > 0, spread, 1)[()]}


def _standardised(values: Floats, scaling: Mapping[str, Any] | None) -> Floats:
    return values if scaling is None else (values - scaling["center"]) / scaling["scale"]
