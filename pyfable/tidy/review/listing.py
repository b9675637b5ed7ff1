"""The list of series that need a look."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyfable.core.arrays import Ints, offsets_from
from pyfable.core.errors import PyfableWarning, bad_call
from pyfable.core.panel import Panel
from pyfable.core.status import OK
from pyfable.core.time.interval import NANOSECONDS_IN
from pyfable.models.contract import SERIES
from pyfable.tidy.fable.fable import Fable
from pyfable.tidy.review import checks
from pyfable.tidy.review.checks import Baseline, Finding
from pyfable.tidy.review.recent import Recent
from pyfable.tidy.stacking import beside
from pyfable.tidy.table import MEAN, MODEL

if TYPE_CHECKING:
    from pyfable.tidy.mable.mable import Mable

# In the order in which reasons are given.
KINDS = (
    "discontinued",
    "failed",
    "missing values",
    "trailing zeros",
    "outlier",
    "jump",
    "forecast jump",
    "bias",
    "worse than naive",
)
# A series with one of these findings would have those as a matter of course.
_CONSEQUENCES = {
    "discontinued": KINDS[1:],
    "failed": ("missing values",),
    "trailing zeros": KINDS[4:],
    "jump": ("forecast jump",),
}
# Models that simulate their forecasts need few paths to show a jump.
PATHS = 200
WEEKS = 4  # of daily forecasts


def review(mable: Mable, forecasts: Fable | None = None) -> pl.DataFrame:
    """A row for each series and model that needs a look, the largest first.

    The columns are the keys, ``.model``, ``reason``, and ``volume``, the series' total in the last
    year of the data. Each part of a reason starts with "discontinued", "failed", "missing values",
    "trailing zeros", "outlier", "jump", "forecast jump", "bias" or "worse than naive".

    Parameters
    ----------
    forecasts
        This mable's forecasts, to hold against last year. By default they are made, for the models
        that need no regressors, unless the data are finer than days.

    Examples
    --------
    >>> trips = pf.datasets.tourism().model(auto=pf.AUTO("Trips"))
    >>> trips.review().columns
    ['Region', 'State', 'Purpose', '.model', 'reason', 'volume']
    """
    if forecasts is None:
        forecasts = _own_forecasts(mable)
    else:
        require_forecasts_of(mable, forecasts)
    recent = Recent.of(mable)
    rows = (
        findings(mable, forecasts, recent)
        .group_by(SERIES, MODEL, maintain_order=True)
        .agg(pl.format("{}: {}", "kind", "reason").str.join("; ").alias("reason"))
    )
    series, keys = rows[SERIES].to_numpy(), mable.data.key_data()
    columns = [rows[MODEL], rows["reason"], pl.Series("volume", recent.volumes[series])]
    return beside(keys[series], columns) if keys.width else pl.DataFrame(columns)


def require_forecasts_of(mable: Mable, forecasts: Fable) -> None:
    if not isinstance(forecasts, Fable):
        raise bad_call(f"`forecasts` must be a fable, not {type(forecasts).__name__}.")
    has_keys = set(mable.key) <= set(forecasts.key)
    alike = forecasts.response == mable.response and forecasts.interval == mable.data.interval
    if not (mable.models and has_keys and alike):
        raise bad_call(
            "These are not the forecasts of the mable's own series and periods.",
            "use the fable as `.forecast()` gives it, or filtered, but not summed.",
        )


def _own_forecasts(mable: Mable) -> Fable | None:
    """A year ahead, or some weeks of days. Enough hours to compare would cost too much."""
    interval = mable.data.interval
    models = {
        name: column
        for name, column in mable.models.items()
        if column.model.model.forecasts and not column.model.regressors
    }
    if not models or interval.unit in NANOSECONDS_IN:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PyfableWarning)  # the review says it instead
        cycles = WEEKS if "week" in interval.common_periods() else 1
        return mable.with_models(models).forecast(h=cycles * interval.period, times=PATHS)


def series_of_rows(mable: Mable, forecasts: Fable) -> Ints:
    """The mable's series that each forecast belongs to, or -1."""
    rows = forecasts.to_tsibble()
    found = rows.places_in(mable.data, "forecasts")
    return np.repeat(found, rows.lengths)


@np.errstate(all="ignore")
def findings(mable: Mable, forecasts: Fable | None, recent: Recent) -> pl.DataFrame:
    """A row for each series, model and ``kind``, with its ``reason``, the largest series first."""
    usual = Baseline.of(recent)
    of_data = {
        "discontinued": checks.discontinued(recent),
        "missing values": checks.trailing_nulls(recent),
        "trailing zeros": checks.trailing_zeros(recent),
        "jump": checks.jump(recent, usual),
    }
    tables = []
    for name in mable.models:
        found = of_data | dict(_of_model(mable, name, forecasts, recent, usual))
        tables += [table.with_columns(pl.lit(name).alias(MODEL)) for table in _causes(found)]
    rows = pl.concat(tables)
    series = rows[SERIES].to_numpy()
    return rows[np.lexsort((series, -recent.volumes[series]))]


def _of_model(
    mable: Mable, name: str, forecasts: Fable | None, recent: Recent, usual: Baseline
) -> Iterator[tuple[str, Finding]]:
    column = mable.models[name]
    has_failed = column.fit.status != OK
    reasons = column.fit.failure_reasons()
    fitted = None
    if column.model.model.forecasts:
        fitted = recent.laid_out(column.fit.fitted())
        fitted[recent.y.spread(has_failed)] = np.nan
        yield "bias", checks.bias(recent, fitted)
        yield "worse than naive", checks.worse_than_naive(recent, fitted)
    yield "outlier", checks.outliers(recent, fitted if column.model.regressors else None)
    if forecasts is not None:
        means, steps = _means_by_series(mable, name, forecasts)
        has_failed = has_failed | (means.sums(~np.isfinite(means.values)) > 0)
        means = means.only(~has_failed)
        yield "forecast jump", checks.forecast_jump(recent, usual, means, steps)
    failed = np.flatnonzero(has_failed)
    yield "failed", Finding(failed, reasons.gather(failed).fill_null("a forecast is missing"))


def _means_by_series(mable: Mable, name: str, forecasts: Fable) -> tuple[Panel, Ints]:
    """One model's forecasts, in the first of any scenarios, and how far ahead each lies."""
    data, series = mable.data, series_of_rows(mable, forecasts)
    is_wanted = (forecasts[MODEL] == name).to_numpy() & (series >= 0)
    for key in set(forecasts.key) - {*data.key, MODEL}:
        is_wanted &= (forecasts[key] == forecasts[key].first()).to_numpy()
    rows = np.flatnonzero(is_wanted)
    rows = rows[np.argsort(series[rows], kind="stable")]
    ordinals = data.interval.ordinals(forecasts[data.index].gather(rows))
    steps = (ordinals - data.ends()[1][series[rows]]) // data.interval.stride
    offsets = offsets_from(np.bincount(series[rows], minlength=data.n_keys))
    return Panel(forecasts[MEAN].to_numpy()[rows], offsets), steps


def _causes(found: dict[str, Finding]) -> Iterator[pl.DataFrame]:
    """The findings, less those that follow from another."""
    for kind in (kind for kind in KINDS if kind in found):
        series, reasons = found[kind]
        is_cause = np.ones(series.size, np.bool_)
        for cause, consequences in _CONSEQUENCES.items():
            if kind in consequences:
                is_cause &= ~np.isin(series, found[cause].series)
        table = pl.DataFrame({SERIES: series, "reason": reasons.cast(pl.String)}).filter(is_cause)
        yield table.with_columns(kind=pl.lit(kind))
