"""Estimating each series' d, and differencing by it."""

from typing import Any, NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, Ints, ranges
from pyfable.core.errors import bad_call, finite_number
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.status import FIRST_MODEL_STATUS, NO_DATA, OK, TOO_SHORT
from pyfable.models.arfima.kernels import differences, likelihood
from pyfable.numerics.extents import ORDINARY_MAGNITUDES, extents_of
from pyfable.stats.series import bridged, cut, is_constant, moments

LEAST_OBSERVATIONS = 5
# Differencing takes time in the square of the length.
MAX_LENGTH = 200_000
MAX_PRODUCTS = 1e11
TOO_LONG = FIRST_MODEL_STATUS + 7
_SECONDS_PER_ROW = 2e-6
_SECONDS_PER_PRODUCT = 2e-10


class Memory(NamedTuple):
    """Per series. The AR and MA coefficients are by least squares, the MA ones first."""

    d: Floats
    standard_error: Floats
    log_likelihood: Floats
    variance: Floats
    coefficients: Floats


def checked_range(name: str, given: Any) -> tuple[float, float]:
    if np.shape(given) != (2,):
        raise bad_call(f"`{name}` must be the lowest and the highest d, not {given!r}.")
    low, high = (finite_number(name, end, -0.5, 0.5) for end in given)
    if low > high or low == 0.5:
        raise bad_call(f"`{name}` must ascend from below 0.5, and is {given!r}.")
    return low, high


def screen(y: Panel, least: int = LEAST_OBSERVATIONS) -> Ints:
    observed = y.counts(y.values)
    problems = [observed == 0, observed < least, y.lengths > MAX_LENGTH]
    return np.select(problems, [NO_DATA, TOO_SHORT, TOO_LONG], OK)


def estimate_memory(y: Panel, orders: Ints, limits: tuple[float, float]) -> Memory:
    """Estimate d beside each series' p and q, with straight lines across its nulls."""
    extents, (_, mean, sd) = extents_of(y), moments(y)
    flat, lengths = is_constant(y), extents.stop - extents.first
    # fracdiff adds about 1/n to a series and has absolute tolerances, which swamp a small one.
    strange = (sd * lengths < 1) | (sd > ORDINARY_MAGNITUDES[1])
    strange &= ~flat & (not matches_r("autoregression.fractional_units"))
    unit = np.where(strange, sd / 100, 1)
    x = cut((bridged(y).values - y.spread(mean)) / y.spread(unit), extents.first, extents.stop)
    spare = lengths - orders.max(axis=1) - np.maximum(orders.sum(axis=1), 2)
    orders = np.where((flat | (spare < 0))[:, None], -1, orders)
    out = np.full((len(y), likelihood.RESULTS), np.nan)
    coefficients = np.full((len(y), orders.sum(axis=1).max(initial=0)), np.nan)

    def estimate_chunk(start: int, stop: int) -> None:
        own, rows = slice(start, stop), x.offsets[start : stop + 1]
        likelihood.estimate(
            x.values, rows, orders[own], np.array(limits), out[own], coefficients[own]
        )

    run_in_chunks(estimate_chunk, (lengths + 50) * _SECONDS_PER_ROW, "Estimating d")
    d, standard_error, log_likelihood, variance = out.T.copy()
    d[flat & (lengths > 0)] = np.clip(0, *limits)
    log_likelihood -= lengths * np.log(unit)
    return Memory(d, standard_error, log_likelihood, variance * unit**2, coefficients)


def differenced(x: Panel, d: Floats, skipped: Ints | None = None) -> Panel:
    """(1 - B)^d x, for complete series. It is NaN in their first `skipped` rows."""
    skipped = np.zeros(len(x), np.int64) if skipped is None else skipped
    out, d = np.full(x.values.size, np.nan), np.array(d, np.float64)

    def difference_chunk(start: int, stop: int) -> None:
        rows = x.offsets[start : stop + 1]
        differences.difference(x.values, rows, d[start:stop], skipped[start:stop], out)

    products = x.lengths * (x.lengths - skipped.astype(np.float64))
    run_in_chunks(difference_chunk, products * _SECONDS_PER_PRODUCT, "Differencing")
    return x.with_values(out)


def centred_differences(y: Panel, mean: Floats, d: Floats) -> Panel:
    """Those of each series less its mean, bridged inside; zero before it starts, and NaN after."""
    x = bridged(y).values - y.spread(mean)
    starts = y.offsets[:-1]
    x[ranges(starts, extents_of(y).first - starts)] = 0
    return differenced(y.with_values(x), d)


def integrated(paths: Floats, d: Floats) -> Floats:
    """(1 - B)^-d along the steps of (series, steps, paths)."""
    if paths.shape[1] ** 2 * paths.shape[2] > MAX_PRODUCTS:
        raise bad_call(
            f"In ARFIMA, the square of the steps times the paths can be {MAX_PRODUCTS:.0e}.",
            "simulate fewer paths, or a shorter horizon.",
        )
    paths = np.array(paths, np.float64, order="C")
    differences.integrate_paths(paths, np.array(d, np.float64))
    return paths
