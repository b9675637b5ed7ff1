"""A model's orders, and the memory in which eight versions of it are evaluated side by side."""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.numerics.jit import inlined, routine
from pyfable.numerics.lanes import Lanes, broadcast, load, store
from pyfable.numerics.optim.bfgs import WIDTH


class Order(NamedTuple):
    """Coefficients are always laid out as ar, ma, sar, sma, then the regressors'."""

    p: int
    q: int
    P: int
    Q: int
    d: int
    D: int
    period: int


class Factor(NamedTuple):
    """The polynomial ``1 + sign * sum(c[j] * B**(j * stride))``, whose ``c[1]`` is at `at`."""

    at: int
    order: int
    stride: int
    sign: float


class Workspace(NamedTuple):
    """One array of lanes, and where each buffer starts in it. The coefficients come first."""

    cells: Floats
    ar: int
    ma: int
    autocovariances: int
    spare: int
    gain: int
    change: int
    state: int
    errors: int
    shocks: int
    covariance: int


@inlined
def get(cells: Floats, at: int) -> Lanes:
    return load(cells, at * WIDTH, WIDTH)


@inlined
def put(cells: Floats, at: int, value: Lanes) -> None:
    store(cells, at * WIDTH, value)


@inlined
def every(number: float) -> Lanes:
    return broadcast(number, WIDTH)


@inlined
def arma_count(order: Order) -> int:
    return order.p + order.q + order.P + order.Q


@inlined
def lost_rows(order: Order) -> int:
    """The rows that differencing uses up."""
    return order.d + order.D * order.period


@inlined
def degrees(order: Order) -> tuple[int, int]:
    """The highest AR and MA lags."""
    return order.p + order.P * order.period, order.q + order.Q * order.period


@inlined
def factors(order: Order) -> tuple[Factor, Factor, Factor, Factor]:
    """The ar, ma, sar and sma polynomials."""
    p, q, P, Q, _, _, period = order
    return (
        Factor(0, p, 1, -1.0),
        Factor(p, q, 1, 1.0),
        Factor(p + q, P, period, -1.0),
        Factor(p + q + P, Q, period, 1.0),
    )


@routine
def workspace_for(
    order: Order, regressors: int, rows: int, with_covariance: bool, for_gaps: int
) -> Workspace:
    ar_degree, ma_degree = degrees(order)
    states = max(ar_degree + lost_rows(order), ma_degree + 1) + 1
    first, size = arma_count(order) + regressors, states + ma_degree + 1
    errors = first + 7 * size
    covariance = errors + 2 * rows
    total = covariance + (states * (states + 1) // 2 if with_covariance else for_gaps)
    memory = np.empty((total + 1) * WIDTH)
    # Lanes that straddle two cache lines load at half the speed.
    skipped = -np.int64(memory.ctypes.data // 8) % WIDTH
    return Workspace(
        memory[skipped:],
        first,
        first + size,
        first + 2 * size,
        first + 3 * size,
        first + 4 * size,
        first + 5 * size,
        first + 6 * size,
        errors,
        errors + rows,
        covariance,
    )
