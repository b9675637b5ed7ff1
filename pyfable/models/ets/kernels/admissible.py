"""Which lanes' parameters give a model that can be forecast with."""

from pyfable.core.arrays import Floats
from pyfable.models.ets.kernels.blocks import SEASONAL, WIDTH, get_row
from pyfable.models.ets.layout import ALPHA, BETA, GAMMA, PHI
from pyfable.numerics.jit import hot, inlined
from pyfable.numerics.lanes import Lanes, Mask, bits, broadcast, fma, select

ROOT_MARGIN = 1e-10  # how far outside the unit circle a root may lie


@hot
def admissible(block: Floats, traits: Floats, period: int) -> int:
    """A bit for each lane whose model forgets its distant past (Hyndman et al. 2008, 10.2)."""
    alpha, beta = get_row(block, ALPHA), get_row(block, BETA)
    gamma, phi = get_row(block, GAMMA), get_row(block, PHI)
    seasonal, undamping = get_row(traits, SEASONAL) > 0.0, 1.0 / phi
    plain = (alpha >= 1.0 - undamping) & (alpha <= 1.0 + undamping)
    plain = plain & (beta >= alpha * (phi - 1.0)) & (beta <= (1.0 + phi) * (2.0 - alpha))
    cyclic = (
        (gamma >= 0.0) & (gamma >= 1.0 - undamping - alpha) & (gamma <= 1.0 + undamping - alpha)
    )
    share = gamma * (1 / period)
    cyclic = cyclic & (
        alpha >= 1.0 - undamping - share * (1 - period + phi * (1 + period)) * undamping * 0.5
    )
    cyclic = cyclic & (beta >= (phi - 1.0) * (share + alpha))
    # Without a trend those limits are exact. With one, only the roots can tell.
    trending = seasonal & ((beta != 0.0) | (phi != 1.0))
    if bits(trending):
        cyclic = cyclic & (~trending | _roots_inside(alpha, beta, gamma, phi, period))
    return bits((phi >= 0.0) & (phi <= 1 + 1e-8) & ((seasonal & cyclic) | (~seasonal & plain)))


@inlined
def _roots_inside(alpha: Lanes, beta: Lanes, gamma: Lanes, phi: Lanes, period: int) -> Mask:
    """The Schur-Cohn step-down test of the discount matrix's characteristic polynomial.

    All but two coefficients at either end are equal. The margin makes that of power j grow by
    j margins, so they lie on a line; and they stay on a line at every step down.
    """
    degree, middle = period + 1, alpha + beta - alpha * phi
    lowest = phi * (1.0 - alpha - gamma)
    second = (middle + gamma - 1.0) * (1 + ROOT_MARGIN)
    next_highest = (alpha + beta - phi) * (1 + period * ROOT_MARGIN)
    highest = broadcast(1 + degree * ROOT_MARGIN, WIDTH)
    # The line's value at the third coefficient, and its rise from one to the next.
    third, rise = middle * (1 + 2 * ROOT_MARGIN), middle * ROOT_MARGIN

    # The highest coefficient stays positive for as long as the reflections are smaller than one.
    least = highest
    for left in range(degree, 0, -1):
        reflection = -lowest / highest
        highest = fma(reflection, lowest, highest)
        least = select(least < highest, least, highest)
        lowest = fma(reflection, next_highest, second)
        next_highest = fma(reflection, second, next_highest)
        second = fma(reflection, fma(left - 4, rise, third), third) if left > 3 else next_highest
        rise = fma(-reflection, rise, rise)
        third = second + rise
    return least > 0.0
