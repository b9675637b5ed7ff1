"""R's default random numbers: the Mersenne Twister, normals by inversion, rejection sampling."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from pyfable.classic.arguments import checks_switches, numbers_in
from pyfable.classic.series import MOST_VALUES
from pyfable.core.arrays import Floats, Ints
from pyfable.core.errors import bad_call, whole_number
from pyfable.numerics.twister import seed_as_r, uniform_as_r

_twister = np.random.MT19937()


def set_seed(seed: int) -> None:
    """Start the stream that `rnorm`, `runif`, `sample` and `simulate` draw from.

    The draws that follow are R's. R equivalent: ``set.seed``.

    >>> set_seed(1)
    >>> rnorm(3).round(7)
    array([-0.6264538,  0.1836433, -0.8356286])
    """
    seed_as_r(_twister, seed)


@contextmanager
def undisturbed() -> Iterator[None]:
    """Leave the stream as it was, whatever is drawn."""
    before = _twister.state
    try:
        yield
    finally:
        _twister.state = before


@contextmanager
def seeded(seed: int | None) -> Iterator[None]:
    """Draw from a seed of one's own, if there is one, and leave the stream as it was."""
    if seed is None:
        yield
        return
    with undisturbed():
        set_seed(seed)
        yield


def _uniform(count: int) -> Floats:
    return uniform_as_r(_twister, count)


def _recycled(name: str, values: ArrayLike, count: int) -> Floats:
    numbers = np.ravel(numbers_in(values, f"`{name}`"))
    if not numbers.size or not np.isfinite(numbers).all():
        raise bad_call(f"`{name}` must be finite, not {values!r}.")
    return np.tile(numbers, -(-count // numbers.size))[:count]


def runif(n: int, min: ArrayLike = 0, max: ArrayLike = 1) -> Floats:
    """Uniform draws. R equivalent: ``stats::runif``."""
    n = whole_number("n", n, 0, MOST_VALUES)
    draws = _recycled("min", min, n)
    width = _recycled("max", max, n) - draws
    if (width < 0).any():
        raise bad_call("`max` must not be below `min`.")
    draws[width > 0] += width[width > 0] * _uniform(int(np.count_nonzero(width)))
    return draws


def rnorm(n: int, mean: ArrayLike = 0, sd: ArrayLike = 1) -> Floats:
    """Normal draws. R equivalent: ``stats::rnorm``."""
    n = whole_number("n", n, 0, MOST_VALUES)
    draws, scale = _recycled("mean", mean, n), _recycled("sd", sd, n)
    if (scale < 0).any():
        raise bad_call("`sd` must not be negative.")
    # Two uniforms make one with enough bits for the tails. A draw without spread uses none.
    coarse, fine = _uniform(2 * int(np.count_nonzero(scale))).reshape(-1, 2).T
    draws[scale > 0] += scale[scale > 0] * scipy.special.ndtri(
        (np.floor(coarse * 2**27) + fine) / 2**27
    )
    return draws


def _below(limit: int, count: int) -> Ints:
    """Whole numbers under `limit`, built from 16 bits at a time; larger ones are drawn again."""
    bits = (limit - 1).bit_length()
    weights = 65536 ** np.arange(bits // 16, -1, -1)
    accepted = [np.empty(0, np.int64)]
    while count:
        pieces = (_uniform(count * weights.size) * 65536).astype(np.int64).reshape(count, -1)
        numbers = pieces @ weights % 2**bits
        accepted.append(numbers[numbers < limit])
        count -= accepted[-1].size
    return np.concatenate(accepted)


@checks_switches
def sample(x: int | ArrayLike, size: int | None = None, replace: bool = False) -> Any:
    """Draw from the elements of `x`, or from 1 to `x` if it is a number.

    R equivalent: ``base::sample``, with equal probabilities.

    >>> set_seed(1)
    >>> sample(10)
    array([ 9,  4,  7,  1,  2,  5,  3, 10,  6,  8])
    """
    pool = np.array(x) if np.ndim(x) else np.arange(whole_number("x", x, most=MOST_VALUES)) + 1
    most = MOST_VALUES if replace and len(pool) else len(pool)
    size = len(pool) if size is None else whole_number("size", size, 0, most)
    if replace:
        return pool[_below(len(pool), size)]
    # Each pick is swapped to the end, out of reach of the later ones.
    for left in range(len(pool), len(pool) - size, -1):
        pick = _below(left, 1)[0]
        pool[[pick, left - 1]] = pool[[left - 1, pick]]
    return pool[::-1][:size].copy()
