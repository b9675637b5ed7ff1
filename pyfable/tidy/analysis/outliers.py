"""The observations that a model marks out as unusual."""

import calendar

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools
from pyfable.core.errors import finite_number
from pyfable.core.status import OK
from pyfable.models.contract import SERIES
from pyfable.models.transform.prepared import PreparedFit
from pyfable.models.x13.model import X13Fit
from pyfable.tidy.mable.mable import Mable
from pyfable.tidy.stacking import numbers, per_model, stack
from pyfable.tidy.table import MODEL
from pyfable.tidy.tsibble.tsibble import Tsibble

# Errors within this share of the series' largest value are rounding.
ROUNDING = 1e-10
# X-13 names an outlier by its kind, its year and its month or quarter, as in "AO2001.Apr".
_X13_TERM = r"(?i)^(?:AO|LS|TC|SO)(\d{4})\.(\w+)$"


def outliers(mable: Mable, fence: float = 3) -> Tsibble:
    """The response at the times that each model finds unusual.

    For `X_13ARIMA_SEATS`, these are the outliers in its regression. For any other model, they are
    where the innovation, or a decomposition's remainder, lies over `fence` interquartile ranges
    beyond a quartile. Fit ``STL(robust=True)``, so that an outlier does not bend the fit.

    R equivalent: ``fabletools::outliers``, which has only the first; the rule is that of FPP3,
    section 13.9.

    >>> data = pf.tsibble({"t": range(9), "y": [4, 5, 6, 5, 30, 4, 6, 5, 4]}, "t")
    >>> data.model(level=pf.MEAN("y")).outliers().to_polars().rows()
    [('level', 4, 30.0)]
    """
    data, fence = mable.data, finite_number("fence", fence, 0)
    series, tables = data.series_at(), {}
    for name, column in mable.models.items():
        fit = column.fit
        found = _in_regression(fit, data) if isinstance(fit.inner, X13Fit) else _beyond(fit, fence)
        rows = per_model(series, data[data.index], numbers(mable.response, fit.y.values))
        tables[name] = rows.filter(found & (fit.status[series] == OK))
    return Tsibble(stack(data.key_data(), tables), data.index, (*data.key, MODEL), data.interval)


def _beyond(fit: PreparedFit, fence: float) -> Bools:
    y, error = fit.y, pl.col("error")
    columns = {"error": fit.innovations(), "miss": y.values - fit.fitted(), "y": y.values}
    table = per_model(y.spread(np.arange(len(y))), *(numbers(*one) for one in columns.items()))
    lower, upper = (error.quantile(p, "linear").over(SERIES) for p in (0.25, 0.75))
    reach = fence * (upper - lower)
    is_real = pl.col("miss").abs() > ROUNDING * pl.col("y").abs().max().over(SERIES)
    outside = is_real & ~error.is_between(lower - reach, upper + reach)
    return table.select(outside.fill_null(False)).to_series().to_numpy()


def _in_regression(fit: PreparedFit, data: Tsibble) -> Bools:
    time = pl.col(data.index).dt
    season = time.quarter() if data.interval.unit == "quarter" else time.month()
    months = {name: str(number) for number, name in enumerate(calendar.month_abbr)}
    year, period = (pl.col("term").str.extract(_X13_TERM, part) for part in (1, 2))
    terms = fit.tidy().select(
        pl.format("{} {} {}", SERIES, year, period.replace(months).str.extract(r"(\d+)"))
    )
    rows = per_model(fit.y.spread(np.arange(len(fit.y))), data[data.index])
    labels = rows.select(pl.format("{} {} {}", SERIES, time.year(), season))
    return labels.to_series().is_in(terms.to_series().drop_nulls().implode()).to_numpy()
