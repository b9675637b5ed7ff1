"""The states that the search starts from (Hyndman et al. 2008, section 2.6.1)."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.classical.moving_average import centred_average, seasonal_figure
from pyfable.models.ets.layout import (
    ADDITIVE,
    LEVEL,
    MULTIPLICATIVE,
    NONE,
    SEASON,
    SEASONS,
    SLOPE,
    TREND,
)
from pyfable.numerics.jit import hot, kernel, routine
from pyfable.numerics.least_squares import fit_line, solve_least_squares

CYCLES_TO_AVERAGE = 3
LEAST_FACTOR = 0.01  # for multiplicative seasons
NEARLY_ZERO = 1e-8


def start_states(values: Floats, spans: Ints, forms: Ints, parameters: Floats) -> None:
    """Fill in the states of each job, whose series is ``values[spans[job, 0]:spans[job, 1]]``.

    Nulls leave NaN among the states wherever they do in R.
    """
    period, lines = parameters.shape[1] - SEASONS, np.empty((len(spans), 2))
    short = (forms[:, SEASON] != NONE) & (spans[:, 1] - spans[:, 0] < CYCLES_TO_AVERAGE * period)
    if short.any():  # so that other data never wait for this kernel to compile
        _fit_lines(values, spans, np.flatnonzero(short), period, lines)
    _fill_states(values, spans, forms, lines, parameters)


@kernel
def _fit_lines(values: Floats, spans: Ints, jobs: Ints, period: int, lines: Floats) -> None:
    """The intercept and slope of these jobs' series, fitted beside one harmonic."""
    for job in jobs:
        y = values[spans[job, 0] : spans[job, 1]]
        columns, coefficients = np.empty((5, y.size)), np.empty(4)
        for t in range(y.size):
            angle = 2 * np.pi * (t + 1) / period
            columns[0, t], columns[1, t], columns[2, t] = 1.0, t + 1.0, np.cos(angle)
            columns[3, t], columns[4, t] = np.sin(angle) if period > 2 else 0.0, y[t]
            for column in range(5 if np.isnan(y[t]) else 0):
                columns[column, t] = 0.0
        solve_least_squares(columns, np.empty((4, 5)), coefficients)
        lines[job, 0], lines[job, 1] = coefficients[0], coefficients[1]


@kernel
def _fill_states(
    values: Floats, spans: Ints, forms: Ints, lines: Floats, parameters: Floats
) -> None:
    period = parameters.shape[1] - SEASONS
    for job in range(len(spans)):
        y, row = values[spans[job, 0] : spans[job, 1]].copy(), parameters[job]
        seasonal = forms[job, SEASON] != NONE
        head = y[: max(10, 2 * period if seasonal else 0)]
        if seasonal:
            proportional = forms[job, SEASON] == MULTIPLICATIVE
            pattern = _seasonal_pattern(y, period, proportional, lines[job])
            _take_out_season(head, pattern, proportional, row)
            if _count_nulls(pattern[1:period]):
                head[:] = np.nan
        row[LEVEL], row[SLOPE] = _level_and_slope(head, forms[job, TREND])


@hot
def _count_nulls(y: Floats) -> int:
    count = 0
    for t in range(y.size):
        count += np.isnan(y[t])
    return count


@hot
def _is_decomposable(y: Floats, period: int) -> bool:
    """R's ``decompose`` needs two cycles of observations, with no null between them."""
    runs = 0
    for t in range(y.size):
        runs += not np.isnan(y[t]) and (t == 0 or np.isnan(y[t - 1]))
    return runs == 1 and y.size - _count_nulls(y) >= 2 * period


@routine
def _seasonal_pattern(y: Floats, period: int, proportional: bool, line: Floats) -> Floats:
    """A seasonal effect for each observation."""
    pattern = np.empty(y.size)
    if y.size >= CYCLES_TO_AVERAGE * period:
        figure = np.empty(period)
        centred_average(y, period, pattern)
        seasonal_figure(y, pattern, proportional, figure)
        possible = _is_decomposable(y, period)
        for t in range(y.size):
            pattern[t] = figure[t % period] if possible else np.nan
        return pattern

    # Too few cycles to average: take all that the line leaves.
    for t in range(y.size):
        trend = line[0] + line[1] * (t + 1)
        pattern[t] = y[t] / trend if proportional else y[t] - trend
    return pattern


@hot
def _take_out_season(head: Floats, pattern: Floats, proportional: bool, row: Floats) -> None:
    """Adjust the first observations, and set the free seasonal states: all but the first."""
    period, total = row.size - SEASONS, 0.0
    for t in range(head.size):
        effect = max(pattern[t], LEAST_FACTOR) if proportional else pattern[t]
        head[t] = head[t] / effect if proportional else head[t] - effect
        if 0 < t < period:
            row[SEASONS + t] = effect
            total += effect
    if proportional and total > period:  # the first state, period - total, would be negative
        for t in range(1, period):
            row[SEASONS + t] /= total + (period - 1) * LEAST_FACTOR


@hot
def _line_through_observed(y: Floats) -> tuple[float, float]:
    """`fit_line`, passing over nulls."""
    count = mean_time = mean = squares = products = 0.0
    for t in range(y.size):
        if not np.isnan(y[t]):
            count, step = count + 1, t + 1 - mean_time
            mean_time = mean_time + step / count
            mean = mean + (y[t] - mean) / count
            squares += step * (t + 1 - mean_time)
            products += step * (y[t] - mean)
    slope = products / squares
    return mean - slope * mean_time, slope


@hot
def _level_and_slope(head: Floats, trend: int) -> tuple[float, float]:
    intercept, slope = fit_line(head)
    if trend != NONE and _count_nulls(head):
        intercept, slope = _line_through_observed(head)
    if np.isnan(slope) and head.size > 1:
        return np.nan, np.nan
    if trend == NONE:
        return intercept + slope * (head.size + 1) / 2, 0.0
    first_fit = intercept + slope
    if trend == ADDITIVE:
        # A first prediction of zero would leave a relative error undefined.
        nudge = 1e-3 if abs(first_fit) < NEARLY_ZERO else 0.0
        return intercept * (1 + nudge), slope * (1 - nudge)
    first_fit = first_fit if abs(first_fit) >= NEARLY_ZERO else 1e-7
    growth = (intercept + 2 * slope) / first_fit
    if growth >= NEARLY_ZERO and first_fit / growth >= NEARLY_ZERO:
        return first_fit / growth, min(growth, 1e10)
    return max(head[0], 1e-3), max(head[1] / head[0], 1e-3)
