"""Lines, levels and seasons, each fitted to one series by R's Nelder-Mead."""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, by_cycle
from pyfable.core.errors import bad_call
from pyfable.numerics.extents import power_of_ten_scales
from pyfable.stats.kernels.smoothers import Problem, fit_smoother

COSTS = ("MSE", "MdSE", "MAE", "MdAE")


class Smoothed(NamedTuple):
    """`parameters` are the weight and the first states; `ahead` is one cycle beyond the data."""

    parameters: Floats
    effects: Floats
    fitted: Floats
    ahead: Floats


def fit_regression(y: Floats, regressors: Floats, cost: str) -> Floats:
    """Coefficients, searched for from those of least squares."""
    known = ~np.isnan(y)
    start, _, rank, _ = np.linalg.lstsq(regressors[known], y[known])
    if rank < regressors.shape[1]:
        raise bad_call(
            "The effects of the `outliers` cannot be told from one another, or from the line.",
            "name fewer of them.",
        )
    return _fit(y, regressors, 0, start.astype(np.float64), cost).effects


def fit_level(y: Floats, dummies: Floats, cost: str) -> Smoothed:
    """Simple exponential smoothing, with a weight between 0.01 and 0.99."""
    count, start = dummies.shape[1], np.array([0.1, y[~np.isnan(y)][0], 0])
    # R repeats this triple for each dummy. The spare coordinates do nothing but steer its search.
    start = np.tile(start, count) if count else start[:2]
    return _fit(y, dummies, 1, start, cost, (np.nextafter(0.01, 1), np.nextafter(0.99, 0)))


def fit_seasons(y: Floats, first_cycle: Floats, dummies: Floats, cost: str) -> Smoothed:
    """Each season smoothed by itself with a shared weight, searched for from `first_cycle`."""
    start = np.concatenate([[0.001], first_cycle, np.zeros(dummies.shape[1])])
    return _fit(y, dummies, first_cycle.size, start, cost)


def season_means(y: Floats, period: int) -> Floats:
    """From the season of the first observation on."""
    return np.nanmean(by_cycle(y, period), axis=0)


def _fit(
    y: Floats,
    regressors: Floats,
    period: int,
    start: Floats,
    cost: str,
    weights: tuple[float, float] = (0.0, 1.0),
) -> Smoothed:
    unit = float(power_of_ten_scales(np.array([np.nanmax(np.abs(y))]))[0])
    units = np.where(np.arange(start.size) < min(period, 1), 1, unit)
    parameters, forecasts = start / units, np.empty(y.size + period)
    design = np.array(regressors, np.float64, order="C")
    loss = ("SE" in cost, "Md" in cost)
    fit_smoother(Problem(y / unit, design, period, *weights, *loss), parameters, forecasts)
    own, effects = np.split(parameters * units, [period + 1 if period else 0])
    return Smoothed(own, effects[: design.shape[1]], *np.split(forecasts * unit, [y.size]))
