"""R's default generator of uniform random numbers."""

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.errors import whole_number


def seed_as_r(twister: np.random.MT19937, seed: int) -> None:
    """R fills the state from a linear congruential generator, after 51 draws to stir it."""
    word = whole_number("seed", seed, -(2**31) + 1, 2**31 - 1)
    words = [word := (69069 * word + 1) % 2**32 for _ in range(51 + 624)]
    key = np.array(words[51:], np.uint32)
    twister.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": 624}}


def uniform_as_r(twister: np.random.MT19937, count: int) -> Floats:
    return np.maximum(twister.random_raw(count), 0.5) / 2**32
