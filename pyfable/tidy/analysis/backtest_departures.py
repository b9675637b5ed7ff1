"""The departures from R that changed a backtest, origin by origin."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from pyfable.compose.backtest.forecaster import BatchFits, Forecaster
from pyfable.compose.backtest.hierarchies import Reconciled
from pyfable.compose.backtest.origins import Windows
from pyfable.compose.departing import experiment, unreproduced
from pyfable.core.arrays import Ints
from pyfable.core.departures import ROWS_FOR_A_PRINTOUT, MatchR
from pyfable.core.options import settings
from pyfable.core.status import OK
from pyfable.models.contract import SERIES, Model
from pyfable.tidy.analysis import rounding
from pyfable.tidy.analysis.departures import (
    SCHEMA,
    Answers,
    causes,
    concerning,
    is_from_r,
    line_naming,
)
from pyfable.tidy.fable.backtest import ORIGIN, Backtest
from pyfable.tidy.stacking import per_model, stack


def of_backtest(backtest: Backtest) -> pl.DataFrame:
    """The departures from R that changed the forecasts or their scores, as for a mable.

    The columns are the keys, ``.model``, ``.origin``, ``departure`` and ``effect``.

    >>> tested = pf.datasets.air_passengers().cross_validate(pf.ETS(), origins=1)
    >>> tested.departures()["departure"].to_list()
    ['ets.damped_moments']
    """
    forecaster, windows = backtest.trials.forecaster, backtest.trials.windows
    times, tables = backtest.data[backtest.data.index].alias(ORIGIN), {}
    for number, name in enumerate(backtest.models):
        found = _table(forecaster, number, windows)
        at = found[SERIES].to_numpy()
        origins = times.gather(windows.stops[at] - 1)
        tables[name] = per_model(windows.series[at], origins, *found.drop(SERIES))
    return stack(backtest.data.key_data(), tables)


def line_for_backtest(backtest: Backtest, bounds: bool = True, scores: bool = False) -> list[str]:
    if "_departures" not in vars(backtest):
        forecaster, windows = backtest.trials.forecaster, backtest.trials.windows
        tables, is_partial = [], False
        for number in range(len(backtest.models)):
            some = _affordable(forecaster, number, windows)
            tables.append(_table(forecaster, number, windows.take(some), is_brief=True))
            is_partial |= some.size < len(windows) and is_from_r(_base(forecaster, number))
        is_partial &= forecaster.settings.match_r is not True
        vars(backtest)["_departures"] = pl.concat(tables), is_partial
    found, is_partial = vars(backtest)["_departures"]
    return line_naming(concerning(found, bounds, scores), is_partial, " at its latest origins")


def _base(forecaster: Forecaster, number: int) -> Model:
    model = forecaster.models[number]
    return _base(forecaster, model.base) if isinstance(model, Reconciled) else model


def _affordable(forecaster: Forecaster, number: int, windows: Windows) -> Ints:
    """The places of the windows that a printout looks at: each origin in turn, from the latest."""
    origins = forecaster.times[windows.stops - 1]
    order = np.argsort(-origins, kind="stable")
    cost = np.cumsum((windows.stops - windows.starts)[order])
    is_reconciled = isinstance(forecaster.models[number], Reconciled)
    if is_reconciled or number in forecaster.bases or _base(forecaster, number).pools_series:
        # All the series are fitted, once for each origin.
        later_origins = np.unique(-origins[order], return_inverse=True)[1]
        cost = (later_origins + 1) * forecaster.y.values.size
    return np.sort(order[cost <= ROWS_FOR_A_PRINTOUT])


def _table(
    forecaster: Forecaster, number: int, windows: Windows, is_brief: bool = False
) -> pl.DataFrame:
    """For one model, with the windows' places as its series."""
    rows = [pl.DataFrame(schema=SCHEMA)]
    if len(windows) and is_from_r(_base(forecaster, number)):
        for batch in forecaster.batches(windows):
            for name, places, effects in _found(forecaster, number, windows.take(batch), is_brief):
                table = pl.DataFrame({SERIES: batch[places]})
                rows.append(table.with_columns(departure=pl.lit(name), effect=effects))
    return pl.concat(rows).sort(SERIES, maintain_order=True)


def _found(
    forecaster: Forecaster, number: int, windows: Windows, is_brief: bool
) -> Iterator[tuple[str, Ints, pl.Series | pl.Expr]]:
    own, places = forecaster.settings.match_r, np.arange(len(windows))
    with experiment(own):
        fit = BatchFits(replace(forecaster, settings=settings()), windows).forecast(number)[0]
    for name, affected, effect in unreproduced(fit):
        yield name, places[affected], pl.lit(effect)
    yield from rounding.found_in(
        fit, places, lambda some: _answers(forecaster, number, windows.take(some), own), is_brief
    )
    if own is not True:
        yield from causes(places, own, partial(_answers, forecaster, number, windows))


def _answers(forecaster: Forecaster, number: int, windows: Windows, match_r: MatchR) -> Answers:
    with experiment(match_r):
        try:
            fits = BatchFits(replace(forecaster, settings=settings()), windows)
            fit, forecast = fits.forecast(number)
        except ValueError:  # R refuses the call
            return Answers(pl.Series(dtype=pl.String).clear(len(windows)), {})
        numbers = forecast.mean(), *forecast.quantiles([0.025, 0.975])
    means, *bounds = (np.where(windows.test_rows >= 0, each, np.nan) for each in numbers)
    labels = fit.labels().scatter(np.flatnonzero(fit.status != OK), None)
    return Answers(labels, {"means": means, "bounds": np.hstack(bounds)})
