"""Accuracy of fitted values and of forecasts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints, offsets_from
from pyfable.core.context import Context
from pyfable.core.distributions.base import Gathered
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import bad_call, one_of, require_columns, warn
from pyfable.core.panel import Panel
from pyfable.core.time.interval import MONTHS_IN, Interval
from pyfable.stats.accuracy import (
    MEASURES,
    Measures,
    Outcomes,
    chosen_measures,
    naive_errors,
    score,
    seasonal_naive,
    volumes,
)
from pyfable.tidy.mable.column import response_panel
from pyfable.tidy.mable.future import aligned
from pyfable.tidy.stacking import beside, numbers, of_models, per_model, stack
from pyfable.tidy.table import MODEL, Summary
from pyfable.tidy.tsibble.tsibble import Tsibble

if TYPE_CHECKING:
    from pyfable.compose.backtest.trials import Trials
    from pyfable.tidy.fable.fable import Fable
    from pyfable.tidy.mable.mable import Mable

By = str | Sequence[str] | None
Weights = Literal["volume"] | None
# What stands for a year when the index has no calendar.
PLAIN_YEAR = 12


def training_accuracy(
    mable: Mable,
    *,
    measures: Measures = None,
    by: By = None,
    period: int | str | None = None,
    weights: Weights = None,
) -> pl.DataFrame:
    """Accuracy of the one-step fitted values. The arguments are those of `Fable.accuracy`."""
    wanted, data = chosen_measures(measures), mable.data
    y = next(iter(mable.models.values())).fit.y
    scales = naive_errors(y, naive_lag(data, period))[:, y.offsets[1:] - 1]
    absolute, squared = map(y.spread, scales)
    volume = series_weights(weights, y, data.interval)
    if by is None:
        tables = {
            name: per_model(
                np.arange(len(y)),
                *score_columns(
                    "Training", score(Outcomes(y, column.fit.fitted(), absolute, squared), wanted)
                ),
            )
            for name, column in mable.models.items()
        }
        return of_models(mable, score_table(stack(data.key_data(), tables)))
    series = y.spread(np.arange(len(y)))
    inputs = [pl.Series(f"({i})", values) for i, values in enumerate((y.values, absolute, squared))]
    tables = {
        name: per_model(series, data[data.index], *inputs, pl.Series("(fit)", column.fit.fitted()))
        for name, column in mable.models.items()
    }
    rows = stack(data.key_data(), tables)
    groups, order, offsets = find_groups(rows, grouping(by, rows.columns[: len(data.key) + 2]))
    actual, absolute, squared, fitted = (rows[name].to_numpy()[order] for name in rows.columns[-4:])
    if volume is not None:
        volume = np.repeat(volume, y.lengths * len(mable.models))[order]
    outcomes = Outcomes(Panel(actual, offsets), fitted, absolute, squared, weights=volume)
    table = score_table(beside(groups, score_columns("Training", score(outcomes, wanted))))
    return of_models(mable, table)


def forecast_accuracy(
    fable: Fable,
    data: Any,
    *,
    measures: Measures = None,
    by: By = None,
    period: int | str | None = None,
    weights: Weights = None,
) -> pl.DataFrame:
    """Accuracy against the actual values in `data`.

    Parameters
    ----------
    data
        The whole series. Rows before the forecasts scale MASE and RMSSE, each series by its own;
        if there are none, the training data do.
    measures
        By default ME, RMSE, MAE, MPE, MAPE, MASE, RMSSE and ACF1. Others are "WAPE", "bias" (in
        percent; positive if the forecasts were too high), "MSE", "sMAPE", "CRPS", "percentile",
        "quantile_score(0.9)", "winkler(80)", "pinball", "scaled_pinball", "coverage(80)" and
        "skill_score(CRPS)". A dict names the columns.
    by
        Columns to group by, besides ``.model``; "h" is the horizon. By default, the keys of `data`.
    period
        The lag of the naive errors that scale MASE and RMSSE; by default, the seasonal period.
    weights
        With "volume", the series of a group count by their totals in the last year of their
        training data. WAPE and bias, which are ratios of totals, stay as they are.

    Examples
    --------
    >>> a10 = pf.datasets.a10()
    >>> fc = a10.filter_index(end="2005").model(ets=pf.ETS()).forecast(h=12)
    >>> fc.accuracy(a10, measures=["MAE", "MASE"]).columns
    ['.model', '.type', 'MAE', 'MASE']
    """
    wanted = chosen_measures(measures)
    rows = fable.to_tsibble()
    training = fable.mable.data
    data = aligned(training, fable.mable.comparable(data), "data")
    if not len(data):
        raise bad_call("The data has no rows to compare the forecasts with.")
    if data.has_gaps()[".gaps"].any():
        data = data.fill_gaps(force=True)
    lag, frame = naive_lag(data, period), rows.to_polars()
    truth, history = _Lookup(rows, data), _Lookup(rows, training)
    ordinals = rows.interval.ordinals(frame[rows.index])
    ends = training.ends()[1][history.series]
    steps = (ordinals - ends) // rows.interval.stride
    if "h" not in frame.columns and by is not None and "h" in ([by] if isinstance(by, str) else by):
        frame = frame.with_columns(h=steps)
    default = [name for name in rows.key if name in data.key or name not in training.key]
    groups, order, offsets = find_groups(
        frame, grouping(default if by is None else by, frame.columns)
    )

    y = response_panel(data, fable.mable.response_expression)
    at = truth.rows_at(ordinals)
    _report_missing(rows, at)
    cutoffs = _cutoffs(rows, truth.series, order, offsets, ordinals)
    scales = _pick(naive_errors(y, lag), truth.last_rows_before(cutoffs))
    trained_on = response_panel(training, fable.mable.response_expression)
    if (unscaled := np.isnan(scales[0])).any():
        own = naive_errors(trained_on, lag)[:, trained_on.offsets[1:] - 1]
        scales[:, unscaled] = own[:, history.series[unscaled]]

    def benchmark() -> Normal:
        given = seasonal_naive(y, lag, truth.rows_at(ends), steps)
        own = seasonal_naive(trained_on, lag, trained_on.offsets[history.series + 1] - 1, steps)
        usable = ~np.isnan(given.mu + given.sigma2)
        return Normal(*np.where(usable, [given.mu, given.sigma2], [own.mu, own.sigma2])[:, order])

    volume = series_weights(weights, trained_on, training.interval)
    outcomes = Outcomes(
        Panel(_pick(y.values, at)[order], offsets),
        frame[".mean"].to_numpy()[order],
        scales[0, order],
        scales[1, order],
        Gathered(fable.distribution.parts, fable.distribution.cells[order]),
        benchmark,
        weights=None if volume is None else volume[history.series[order]],
    )
    table = score_table(beside(groups, score_columns("Test", score(outcomes, wanted))))
    return table.ending_with(
        partial(fable.departures_line, bounds=not set(wanted) <= set(MEASURES), scores=True)
    )


class _Lookup:
    """Finds the rows of a gapless tsibble that go with a fable's rows. -1 stands for none."""

    def __init__(self, rows: Tsibble, data: Tsibble) -> None:
        found = rows.places_in(data, "forecasts")
        self.series, self._data = np.repeat(found, rows.lengths), data

    def _place(self, ordinals: Ints) -> tuple[Ints, Ints, Ints, Ints]:
        data = self._data
        step, misfit = np.divmod(ordinals - data.ends()[0][self.series], data.interval.stride)
        length = np.where(self.series < 0, 0, data.lengths[self.series])
        return data.offsets[:-1][self.series], step, misfit, length

    def rows_at(self, ordinals: Ints) -> Ints:
        start, step, misfit, length = self._place(ordinals)
        return np.where((misfit == 0) & (step >= 0) & (step < length), start + step, -1)

    def last_rows_before(self, ordinals: Ints) -> Ints:
        start, step, _, length = self._place(ordinals)
        count = np.minimum(step, length)
        return np.where(count > 0, start + count - 1, -1)


def _pick(values: Floats, rows: Ints) -> Floats:
    return np.where(rows >= 0, values[..., rows], np.nan)


def _cutoffs(rows: Tsibble, data_series: Ints, order: Ints, offsets: Ints, ordinals: Ints) -> Ints:
    """Where each row's training data ends. As in fable, all the origins of a series within a
    group share the latest."""
    group = np.empty(order.size, np.int64)
    group[order] = np.repeat(np.arange(offsets.size - 1), np.diff(offsets))
    origin = rows.series_at()
    table = pl.DataFrame(
        {"group": group, "origin": origin, "series": data_series, "time": ordinals}
    )
    firsts = table.with_columns(pl.col("time").min().over("group", "origin"))
    return firsts.select(pl.col("time").max().over("group", "series")).to_series().to_numpy()


def grouping(by: str | Sequence[str], columns: Sequence[str]) -> list[str]:
    listed = [by] if isinstance(by, str) else by
    require_columns(listed, columns, "forecasts")
    return [*dict.fromkeys(name for name in listed if name != MODEL), MODEL]


def find_groups(frame: pl.DataFrame, by: list[str]) -> tuple[pl.DataFrame, Ints, Ints]:
    """The distinct groups in order, and the rows of each, end to end."""
    groups = frame.select(by).with_row_index("(row)").group_by(by, maintain_order=True).agg("(row)")
    if len(by) > 1:
        groups = groups.sort(by[:-1], nulls_last=True, maintain_order=True)
    members = groups.drop_in_place("(row)")
    order = members.explode().cast(pl.Int64).to_numpy()
    return groups, order, offsets_from(members.list.len().cast(pl.Int64).to_numpy())


def naive_lag(data: Tsibble, period: int | str | None) -> int:
    return max(round(Context(data.interval.period, data.interval).seasonal_period(period)), 1)


def periods_in_a_year(interval: Interval) -> int:
    """For weeks and finer, 52 weeks, so that a year ago is the same day of the week."""
    if interval.unit == "unit":
        return PLAIN_YEAR
    year = "1 year" if interval.unit in MONTHS_IN else "52 weeks"
    return max(round(interval.period_of(year)), 1)


def series_weights(
    weights: Weights, y: Panel, interval: Interval, stops: Ints | None = None
) -> Floats | None:
    """Each series' volume in the year before its row in `stops`, or before its end."""
    if weights is None:
        return None
    one_of("weights", weights, ("volume",))
    return volumes(y, y.offsets[1:] if stops is None else stops, periods_in_a_year(interval))


def weighted(
    outcomes: Outcomes, weights: Weights, trials: Trials, cells: Ints, interval: Interval
) -> Outcomes:
    """A backtest's outcomes for these cells, weighted by the volumes up to the last origins."""
    windows, stops = trials.windows, trials.y.offsets[:-1].copy()
    np.maximum.at(stops, windows.series, windows.stops)
    volume = series_weights(weights, trials.y, interval, stops)
    if volume is None:
        return outcomes
    of_cells = volume[windows.series[cells // windows.steps]]
    return replace(outcomes, weights=np.tile(of_cells, len(trials.means)))


def score_columns(kind: str, scores: Mapping[str, Floats]) -> list[pl.Series]:
    count = len(next(iter(scores.values())))
    return [
        pl.Series(".type", [kind]).new_from_index(0, count),
        *(numbers(*s) for s in scores.items()),
    ]


def _report_missing(rows: Tsibble, at: Ints) -> None:
    missing = np.flatnonzero(at < 0)
    if not missing.size:
        return
    times = rows[rows.index].gather(missing).sort()
    first, last = rows.interval.labels(times.gather([0, -1]))
    span = f"at {first}" if first == last else f"from {first} to {last}"
    if missing.size == at.size:
        raise bad_call(
            f"The data has no rows for any of the forecasts, {span}.",
            "pass the whole data, not the training part; for in-sample accuracy, ask the mable.",
        )
    warn(
        f"The data has no rows for {missing.size:,} of {at.size:,} forecasts, {span}. "
        "They were left out."
    )


def score_table(table: pl.DataFrame) -> Summary:
    """The scores as users get them, with a warning if any is infinite."""
    infinite = [c.name for c in table if c.dtype.is_float() and np.isinf(c.to_numpy()).any()]
    if infinite:
        warn(
            f"Some values of {', '.join(infinite)} are infinite. Percentage errors divide by the "
            "actual value, and scaled errors by the training data's changes; either can be zero."
        )
    return Summary(table)
