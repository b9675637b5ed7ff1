"""R's ``data``: the series of fpp2, forecast, fma, expsmooth and R itself."""

from typing import Any

import polars as pl

from pyfable.classic.multiseasonal import msts
from pyfable.classic.series import Ts
from pyfable.core import bundled
from pyfable.core.errors import bad_call, one_of


def data(name: str, package: str | None = None) -> Any:
    """Load a data set of the R packages fpp2, forecast, fma, expsmooth or datasets.

    A ``ts``, a multiple series or an ``msts`` comes as a `Ts`, and a data frame as a polars frame.
    ``pf.datasets.catalogue()`` lists them all, with their sources and licences.

    Parameters
    ----------
    name
        R's name for it, such as "gold" or "sunspot.year". An underscore may stand for a dot.
    package
        The R package. By default, the first in the order above that has the name.

    Notes
    -----
    R equivalent: ``data(name, package)``, but the data are returned.

    Examples
    --------
    >>> beer = data("ausbeer")
    >>> beer.start, beer.end, beer.frequency
    ((1956, 1), (2010, 2), 4)
    """
    if not isinstance(name, str):
        raise bad_call(f'`name` must be text, as in `data("gold")`, not {type(name).__name__}.')
    found = bundled.entries().filter(
        pl.col("name") == name.replace("_", "."), ~pl.col("package").is_in(bundled.TIDY_PACKAGES)
    )
    if package is not None:
        found = found.filter(package=one_of("package", package, bundled.LICENCES))
    if found.is_empty():
        within = f" in {package}" if package else ""
        raise bad_call(f"There is no classic data set {name!r}{within}.", bundled.hint_for(name))

    table, facts = bundled.read(found["package"][0], found["name"][0])
    if "frequency" not in facts:
        return table
    names, values = facts["names"], table["value"].to_numpy()
    if names:
        values = values.reshape(len(names), -1).T
    series = Ts(values, facts["start"], facts["frequency"], names)
    if facts["seasonal_periods"]:
        periods = facts["seasonal_periods"]
        return msts(series, periods, series.frequency, start=series.first, names=names)
    return series
