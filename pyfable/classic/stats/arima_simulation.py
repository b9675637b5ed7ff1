"""Series drawn from an ARIMA model with given coefficients."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.arguments import named_settings, numbers_in
from pyfable.classic.random_stream import rnorm
from pyfable.classic.series import MOST_VALUES, Ts
from pyfable.classic.stats.moving_averages import filter
from pyfable.classic.stats.time_tools import diffinv
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, whole_number

# The default burn-in lasts until the start's effect has shrunk by exp(-FADING).
FADING = 6
# Rounding can put a unit root this far inside the circle.
UNIT_ROOT = 1e-7


def arima_sim(
    model: Mapping[str, Any] | None,
    n: int,
    rand_gen: Callable[..., ArrayLike] = rnorm,
    innov: ArrayLike | None = None,
    n_start: int | None = None,
    start_innov: ArrayLike | None = None,
    **options: Any,
) -> Ts:
    """Simulate an ARIMA model. After `set_seed`, the numbers are R's.

    Parameters
    ----------
    model
        A dict with any of "ar", "ma" and "order". An empty one gives white noise.
    n
        The length before differences are undone. Each difference adds a leading zero.
    rand_gen, **options
        Innovations are drawn by ``rand_gen(count, **options)``, so ``sd=2`` goes to `rnorm`.
    innov
        The innovations, in place of drawn ones.
    n_start, start_innov
        The length of the burn-in, and its innovations. The default length grows as the
        autoregression nears a unit root.

    Notes
    -----
    R equivalent: ``stats::arima.sim``.

    Examples
    --------
    >>> from pyfable.classic import set_seed
    >>> set_seed(1)
    >>> arima_sim({"ar": 0.7}, n=3).values.round(4)
    array([1.4264, 1.5924, 2.0336])
    """
    parts = named_settings("model", model, ("order", "ar", "ma"))
    ar, ma = (_finite(name, parts.get(name)) for name in ("ar", "ma"))
    differences = _differences(parts.get("order"), ar.size, ma.size)
    n, lags = whole_number("n", n, most=MOST_VALUES), ar.size + ma.size
    usual = lags + _fading_steps(ar)
    n_start = whole_number("n_start", usual if n_start is None else n_start, lags, MOST_VALUES)
    if not callable(rand_gen):
        raise bad_call(f"`rand_gen` must be a function such as `rnorm`, not {rand_gen!r}.")

    def innovations(name: str, given: ArrayLike | None, count: int) -> Floats:
        source = "rand_gen" if given is None else name
        values = _finite(source, rand_gen(count, **options) if given is None else given)
        if values.size < count:
            raise bad_call(f"`{source}` must give {count} innovations, but gives {values.size}.")
        return values[:count]

    burn_in = innovations("start_innov", start_innov, n_start)
    path = Ts(np.append(burn_in, innovations("innov", innov, n)))
    if ma.size:
        path = filter(path, np.append(1, ma), sides=1)
        path[: ma.size] = 0
    if ar.size:
        path = filter(path, ar, "recursive")
    values = path.values[n_start:]
    if not differences:
        return Ts(values)
    summed = diffinv(values, differences=differences)
    # R counts the leading zeros' times backwards from 1 only if there was no burn-in.
    return Ts(summed.values) if n_start else summed


def _finite(name: str, values: ArrayLike | None) -> Floats:
    numbers = np.ravel(numbers_in([] if values is None else values, f"`{name}`"))
    if not np.isfinite(numbers).all():
        raise bad_call(f"`{name}` has a missing or infinite value.")
    return numbers


def _differences(order: ArrayLike | None, p: int, q: int) -> int:
    if order is None:
        return 0
    given = _finite("order", order).tolist()
    if len(given) != 3 or (given[0], given[2]) != (p, q):
        raise bad_call(
            f"With {p} `ar` and {q} `ma` coefficients, `order` must be ({p}, d, {q}), "
            f"not {order!r}."
        )
    return whole_number("order[1]", given[1], 0, 100)


def _fading_steps(ar: Floats) -> int:
    decay = np.abs(np.roots(np.append(1, -ar))).max(initial=0)
    if decay > 1 - UNIT_ROOT:
        raise bad_call(
            "The `ar` coefficients are not stationary.",
            'write a unit root as a difference: a random walk is `{"order": (0, 1, 0)}`.',
        )
    return math.ceil(-FADING / math.log(decay)) if decay else 0
