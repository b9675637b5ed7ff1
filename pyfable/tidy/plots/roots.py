"""Plots of fitted ARIMA models."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyfable.core.errors import bad_call
from pyfable.core.keys import describe_series
from pyfable.core.status import OK
from pyfable.models.arima.fit import ArimaFit
from pyfable.plot.roots import plot_roots
from pyfable.tidy.mable.mable import Mable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_MODELS = 6


def gg_arma(mable: Mable) -> Figure:
    """Plot the inverse AR and MA roots of a mable's ARIMA models, against the unit circle.

    R equivalent: ``feasts::gg_arma``.

    >>> figure = gg_arma(pf.datasets.air_passengers().model(pf.ARIMA(pdq=(2, 1, 1))))
    """
    columns = mable.models.items() if isinstance(mable, Mable) else ()
    fits = {name: c.fit.inner for name, c in columns if isinstance(c.fit.inner, ArimaFit)}
    count = sum(int((fit.status == OK).sum()) for fit in fits.values())
    if not 0 < count <= MOST_MODELS:
        raise bad_call(
            f"`gg_arma` draws from 1 to {MOST_MODELS} ARIMA fits, and was given {count:,}.",
            "choose them with `.filter()` and `.select()`." if count else None,
        )
    roots = {}
    for name, fit in fits.items():
        for series in (fit.status == OK).nonzero()[0].tolist():
            where = f", {describe_series(mable.data.key_data(), series)}" if mable.key else ""
            roots[name + where] = fit.inverse_roots(series)
    return plot_roots(roots)
