"""What a mable tells of its models: reports, coefficients, residuals and components."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, offsets_from, ranges
from pyfable.core.errors import bad_call, one_of, whole_number
from pyfable.core.keys import describe_series
from pyfable.core.status import OK
from pyfable.models.contract import SERIES
from pyfable.models.transform.prepared import PreparedFit
from pyfable.tidy.mable.column import ModelColumn, response_name
from pyfable.tidy.mable.dable import Dable
from pyfable.tidy.stacking import HistoryFooting, numbers, of_models, per_model, stack
from pyfable.tidy.table import MODEL
from pyfable.tidy.tsibble.tsibble import Tsibble

if TYPE_CHECKING:
    from pyfable.tidy.mable.mable import Mable


def report(mable: Mable, most: int = 10) -> None:
    """Print each model in fable's layout, for the first `most` series."""
    keys, count = mable.data.key_data(), mable.data.n_keys
    alone = count == len(mable.models) == 1
    blocks = []
    for series in range(min(count, whole_number("most", most))):
        for name, column in mable.models.items():
            title = f"{describe_series(keys, series)}: {name}" if mable.key else name
            blocks.append(("" if alone else f"# {title}\n") + _one_report(mable, column, series))
    if count > most:
        blocks.append(
            f"# {count - most:,} more series: choose with `.filter()`, or see `.glance()`."
        )
    shown = mable if count <= most else mable.head(most)
    print("\n\n".join([*blocks, *(f"# {line}" for line in shown.departures_line("estimates"))]))


def _one_report(mable: Mable, column: ModelColumn, series: int) -> str:
    fit = column.fit.take(np.array([series]))
    if fit.status[0] != OK:
        reason = fit.failure_reasons()[0]
        return f"Series: {mable.response} \nModel: NULL model \nNot fitted: {reason}"
    lines = [f"Series: {mable.response} ", f"Model: {fit.labels()[0]} "]
    if fit.transformation.steps:
        lines.append(f"Transformation: {column.left_side} ")
    return "\n".join([*lines, fit.report()])


def _of_fitted_series(mable: Mable, table: Callable[[PreparedFit], pl.DataFrame]) -> pl.DataFrame:
    tables = {}
    for name, column in mable.models.items():
        rows = table(column.fit)
        tables[name] = rows.filter(column.fit.status[rows[SERIES].to_numpy()] == OK).fill_nan(None)
    return stack(mable.data.key_data(), tables)


def glance(mable: Mable) -> pl.DataFrame:
    """A row of summary statistics for each fitted model."""
    series = np.arange(mable.data.n_keys)
    rows = _of_fitted_series(mable, lambda fit: pl.DataFrame({SERIES: series, **fit.glance()}))
    return of_models(mable, rows, "statistics")


def tidy(mable: Mable) -> pl.DataFrame:
    """A row for each estimate of each fitted model."""
    return of_models(mable, _of_fitted_series(mable, PreparedFit.tidy))


def _histories(mable: Mable, columns: Callable[[PreparedFit], dict[str, Floats]]) -> Tsibble:
    data = mable.data
    series = data.series_at()
    tables = {
        name: per_model(
            series, data[data.index], *(numbers(*c) for c in columns(column.fit).items())
        )
        for name, column in mable.models.items()
    }
    rows = Tsibble(stack(data.key_data(), tables), data.index, (*data.key, MODEL), data.interval)
    return rows.ending_with(HistoryFooting(mable))


def augment(mable: Mable) -> Tsibble:
    """The response with ``.fitted``, ``.resid`` (on its own scale) and ``.innov`` (the model's)."""

    def columns(fit: PreparedFit) -> dict[str, Floats]:
        fitted = fit.fitted()
        own = {
            ".fitted": fitted,
            ".resid": fit.y.values - fitted,
            ".innov": fit.innovations(),
        }
        # Residuals that are modelled in their turn get a second dot.
        return {"." * (mable.response in own) + mable.response: fit.y.values, **own}

    return _histories(mable, columns)


def fitted(mable: Mable) -> Tsibble:
    """One-step fitted values, in ``.fitted``."""
    return _histories(mable, lambda fit: {".fitted": fit.fitted()})


_RESIDUALS: dict[str, Callable[[PreparedFit], Floats]] = {
    "innovation": PreparedFit.innovations,
    "response": lambda fit: fit.y.values - fit.fitted(),
    "regression": PreparedFit.regression_residuals,
}


def residuals(
    mable: Mable, type: Literal["innovation", "response", "regression"] = "innovation"
) -> Tsibble:
    """The model's innovations, or the response less its fit or its regression, in ``.resid``."""
    of = _RESIDUALS[one_of("type", type, _RESIDUALS)]
    return _histories(mable, lambda fit: {".resid": of(fit)})


def interpolate(mable: Mable, new_data: Any = None) -> Tsibble:
    """The data with the response's nulls estimated by the one model, refitted to any `new_data`."""
    if len(mable.models) > 1:
        raise bad_call("`interpolate` needs one model.", "choose it with `.select()`.")
    mable = mable if new_data is None else mable.refit(new_data)
    (column,) = mable.models.values()
    y = column.fit.y.values
    filled = np.where(np.isnan(y), column.fit.interpolated(), y)
    return mable.data.with_columns(numbers(mable.response, filled))


def components(mable: Mable) -> Dable:
    """Each fitted model's components over time, on the scale that it was fitted on."""
    data, tables, descriptions = mable.data, {}, []
    first = data.ends()[0]
    for name, column in mable.models.items():
        fit, response = column.fit, response_name(column.left_side)
        try:
            parts = fit.components()
        except ValueError as error:
            raise bad_call(f"Model {name!r}: {error}") from None
        taken = (response, data.index)
        named = {f".{n}" if n in taken else n: values for n, values in parts.columns.items()}
        lengths = fit.y.lengths + parts.rows_before
        ordinals = (
            np.repeat(first, lengths) + ranges(-parts.rows_before, lengths) * data.interval.stride
        )
        data_rows = ranges(offsets_from(lengths)[:-1] + parts.rows_before, fit.y.lengths)
        observed = np.full(ordinals.size, np.nan)
        observed[data_rows] = fit.modelled()
        series = np.repeat(np.arange(data.n_keys), lengths)
        tables[name] = per_model(
            series,
            data.interval.times(ordinals, data.index).scatter(data_rows, data[data.index]),
            *(numbers(*part) for part in {response: observed, **named}.items()),
        ).filter(fit.status[series] == OK)
        descriptions.append((response, parts.method, parts.equation))
    response, method, equation = descriptions[0]
    if len(set(descriptions)) > 1:
        method = ", ".join(dict.fromkeys(d[1] for d in descriptions))
        equation = None
    frame = stack(data.key_data(), tables)
    dable = Dable(frame, data.index, (*data.key, MODEL), data.interval, response, method, equation)
    return dable.ending_with(HistoryFooting(mable))
