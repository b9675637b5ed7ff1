"""Impulse responses: how a shock to one response moves them all."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, one_of
from pyfable.core.status import OK
from pyfable.models.autoregression.fit import AutoregressionFit
from pyfable.tidy.mable.future import request
from pyfable.tidy.mable.responses import VALUE
from pyfable.tidy.stacking import numbers, per_model, stack
from pyfable.tidy.table import MODEL
from pyfable.tidy.tsibble.time_verbs import refuse_too_many_rows
from pyfable.tidy.tsibble.tsibble import Tsibble

if TYPE_CHECKING:
    from pyfable.tidy.mable.mable import Mable

IMPULSE = ".impulse"


def IRF(
    mable: Mable,
    h: int | str | None = None,
    *,
    impulse: str | None = None,
    orthogonal: bool = False,
) -> Tsibble:
    """What a shock in the first period after the data adds to each response, for `h` periods.

    It is for `VAR` and `AR`, on the scale that they were fitted on. The effects are in ``.value``,
    and the response that was shocked is in ``.impulse``.

    Parameters
    ----------
    impulse
        The response to shock; by default, each in turn.
    orthogonal
        By default the shock is one unit, to that response alone. If True it is one standard
        deviation, and moves the later responses of ``vars()`` as their errors' covariance says.

    Notes
    -----
    R equivalent: ``fabletools::IRF``.

    Examples
    --------
    >>> fit = pf.datasets.us_change().model(var=pf.VAR("vars(Consumption, Income) ~ AR(1)"))
    >>> fit.IRF(h=3, impulse="Consumption").filter(pl.col(".response") == "Income")[".value"][1]
    0.4919...
    """
    one_of("orthogonal", orthogonal, (True, False))
    data, tables = mable.data, {}
    asked = request(data, h, None, ())
    for name, column in mable.models.items():
        fit = column.fit.inner
        if not isinstance(fit, AutoregressionFit):
            raise bad_call(
                f"`IRF` is for VAR and AR, and {name!r} is neither.", "choose with `.select()`."
            )
        names = fit.names if len(fit.names) > 1 else (mable.response,)
        shocked = names if impulse is None else (one_of("impulse", impulse, names),)
        size = data.n_keys * asked.steps * len(shocked) * len(mable.models)
        refuse_too_many_rows(size, len(data.key) + len(names), "These responses", "lower `h`.")
        effects = _effects(fit, [names.index(one) for one in shocked], asked.steps, orthogonal)
        effects[column.fit.status != OK] = np.nan
        series, which, step = np.indices(effects.shape).reshape(3, -1)
        tables[name] = per_model(
            series,
            pl.Series(IMPULSE, shocked, pl.Enum(names)).gather(which),
            asked.times.gather(series * asked.steps + step),
            numbers(VALUE, effects.ravel()),
        )
    keys = (*data.key, MODEL, IMPULSE)
    return Tsibble(stack(data.key_data(), tables), data.index, keys, data.interval)


def _effects(fit: AutoregressionFit, shocked: list[int], steps: int, orthogonal: bool) -> Floats:
    """Of shape (series, impulse, steps)."""
    count = len(fit.names)
    shocks = np.zeros((len(fit.y), steps, count, len(shocked)))
    shocks[:, 0] = (fit.covariance_roots() if orthogonal else np.eye(count))[..., shocked]
    return fit.respond(shocks).swapaxes(1, 2)
