import numpy as np
from numba import njit
from numpy.testing import assert_allclose

from pyfable.numerics.lanes import exp, load, log, store


@njit
def logs_and_exponentials(x, z):
    out = np.empty((2, x.size))
    for i in range(0, x.size, 8):
        store(out[0], i, log(load(x, i, 8)))
        store(out[1], i, exp(load(z, i, 8)))
    return out


def test_log_and_exp_are_right_to_the_last_places():
    rng = np.random.default_rng(0)
    z = np.concatenate([rng.uniform(-690, 690, 4000), rng.normal(size=4000)])
    logs, exponentials = logs_and_exponentials(np.exp(z), z)
    assert_allclose(logs, np.log(np.exp(z)), rtol=1e-15)
    assert_allclose(exponentials, np.exp(z), rtol=1e-13)
