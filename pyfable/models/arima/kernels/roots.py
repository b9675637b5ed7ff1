"""Where the roots of a lag polynomial ``1 + sign * sum(c[j] * B**j)`` lie, without lanes."""

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.models.arima.kernels.workspace import Order, factors
from pyfable.numerics.jit import hot, routine

# An automatic search passes over models with a root nearer to the origin than this.
LEAST_ROOT = 1.01


@hot
def to_partials(phi: Floats) -> bool:
    """Turn AR coefficients into partial autocorrelations. False if they are not stationary."""
    for last in range(phi.size - 1, -1, -1):
        partial = phi[last]
        if not abs(partial) < 1:
            return False
        for low in range((last + 1) // 2):
            x, y = phi[low], phi[last - 1 - low]
            phi[low] = (x + partial * y) / (1 - partial * partial)
            phi[last - 1 - low] = (y + partial * x) / (1 - partial * partial)
    return True


@routine
def roots_beyond(c: Floats, sign: float, radius: float) -> bool:
    """Whether every root lies outside a circle: if so, shrinking B leaves it stationary."""
    scaled, power = np.empty(c.size), -sign
    for j in range(c.size):
        power *= radius
        scaled[j] = c[j] * power
    return to_partials(scaled)


@routine
def is_well_conditioned(coefficients: Floats, order: Order) -> bool:
    for at, count, stride, sign in factors(order):
        if count > 0:
            radius = np.exp(np.log(LEAST_ROOT) * stride)
            if not roots_beyond(coefficients[at : at + count], sign, radius):
                return False
    return True


@routine
def make_invertible(theta: Floats) -> bool:
    """Reflect an MA factor's roots out of the unit circle, which leaves the likelihood as it is.

    Returns whether it had to. Inverse roots come from the Durand-Kerner iteration.
    """
    if roots_beyond(theta, 1.0, 1.0):
        return False
    q, radius = theta.size, 1.0
    inverse = np.empty(q, np.complex128)
    for j in range(q):
        radius = max(radius, abs(theta[j]) ** (1 / (j + 1)))
    for j in range(q):
        angle = 0.4 + 2 * np.pi * j / q
        inverse[j] = complex(radius * np.cos(angle), radius * np.sin(angle))
    for _ in range(500):
        moved = 0.0
        for j in range(q):
            value = spread = complex(1, 0)
            for i in range(q):
                value = value * inverse[j] + theta[i]
                if i != j:
                    spread *= inverse[j] - inverse[i]
            step = value * spread.conjugate() * (1 / (spread.real**2 + spread.imag**2))
            inverse[j] -= step
            moved += abs(step.real) + abs(step.imag)
        if not moved > 1e-14 * radius:
            break

    product = np.empty(q + 1, np.complex128)
    product[0] = 1
    for j in range(q):
        reflected = inverse[j] * (1 / max(inverse[j].real ** 2 + inverse[j].imag ** 2, 1.0))
        product[j + 1] = 0
        for i in range(j + 1, 0, -1):
            product[i] -= reflected * product[i - 1]
    for j in range(q):
        theta[j] = product[j + 1].real
    return True
