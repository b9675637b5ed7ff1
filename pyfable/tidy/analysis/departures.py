"""The departures from R that changed a mable or a fable, series by series."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from pyfable.compose.departing import (
    TOLERANCE,
    Watched,
    adding,
    experiment,
    relative_changes,
    unreproduced,
)
from pyfable.compose.hierarchy.fit import ReconciledFit
from pyfable.core.arrays import Bools, Floats, Ints, places_within
from pyfable.core.departures import ROWS_FOR_A_PRINTOUT, SECONDS_FOR_A_PRINTOUT, MatchR, notice
from pyfable.core.runner import OverBudgetError, costing_at_most
from pyfable.models.contract import SERIES, Model
from pyfable.tidy.analysis import rounding
from pyfable.tidy.fable.fable import Asked, Fable
from pyfable.tidy.keys import find_series
from pyfable.tidy.mable.column import ModelColumn, context_of
from pyfable.tidy.mable.mable import Mable
from pyfable.tidy.review.words import significant
from pyfable.tidy.stacking import stack
from pyfable.tidy.table import MODEL

# What a printout of models alone rests on: their fitted values, and these of their statistics.
Showing = Literal["history", "estimates", "statistics"]
_ESTIMATES = ("sigma2", "log_lik", "AICc")
_GLANCE = (*_ESTIMATES, "AMSE", "CV")
_STATISTICS = {"history": (), "estimates": _ESTIMATES, "statistics": _GLANCE, "all": _GLANCE}
_OF_FORECASTS = ("tidy.trailing_nulls", "tidy.box_cox_bounds")
# Which numbers are compared. None stands for the estimates and two cycles of forecasts, and "all"
# adds the other statistics.
_Compared = Asked | Showing | Literal["all"] | None
_ROWS_OF_A_SLOW_MODEL = 300
SCHEMA = {SERIES: pl.Int64, "departure": pl.String, "effect": pl.String}


def of_mable(mable: Mable) -> pl.DataFrame:
    """The departures from R that changed each series' model or its forecasts.

    The columns are the keys, ``.model``, ``departure`` and ``effect``. The manual's page of
    differences explains each name, and ``pf.options(match_r=...)`` reproduces most. The models
    are fitted again to find them, so this takes a few times as long as the fit did.

    >>> fit = pf.datasets.air_passengers().model(ets=pf.ETS())
    >>> fit.departures().row(0)
    ('ets', 'ets.damped_moments', "R's means differ by up to 0.12%")
    """
    everything = np.arange(mable.data.n_keys)
    return _table(mable, dict.fromkeys(mable.models, everything), "all")


def of_fable(fable: Fable) -> pl.DataFrame:
    """The departures from R that changed these forecasts' means or bounds, as for a mable."""
    return concerning(_table(fable.mable.fitted_mable, _series_of(fable), fable.asked_for))


def line_for_mable(mable: Mable, showing: Showing | None = None) -> list[str]:
    """With `showing`, it is for a printout of the models alone, such as a report."""
    wanted = dict.fromkeys(mable.models, np.arange(mable.data.n_keys))
    found, is_partial = _for_printout(mable, mable, wanted, showing)
    if showing == "history":
        found = found.filter(~pl.col("departure").is_in(_OF_FORECASTS))
    return line_naming(found, is_partial)


def line_for_fable(fable: Fable, bounds: bool = True, scores: bool = False) -> list[str]:
    found, is_partial = _for_printout(
        fable, fable.mable.fitted_mable, _series_of(fable), fable.asked_for
    )
    return line_naming(concerning(found, bounds, scores), is_partial)


def concerning(found: pl.DataFrame, bounds: bool = True, scores: bool = False) -> pl.DataFrame:
    """What touches forecasts' means, their `bounds`, and their `scores`.

    Scores rest on small differences, so they show a change of coefficients that forecasts hide.
    """
    effect = pl.last()
    return found.filter(
        bounds | ~effect.str.contains("bounds"),
        scores | ~effect.str.starts_with(rounding.OF_COEFFICIENTS),
    )


def line_naming(
    found: pl.DataFrame, is_partial: bool, part: str = " in its first series"
) -> list[str]:
    if names := found["departure"].unique(maintain_order=True).to_list():
        return [notice(names, part if is_partial else "")]
    return ["Too large to check against R in a printout; `.departures()` does."] * is_partial


def _series_of(fable: Fable) -> dict[str, Ints]:
    """For each model, the series of the mable that the fable has."""
    mable, keys = fable.mable.fitted_mable, fable.to_tsibble().key_data()
    if not mable.models or not set(mable.key) <= set(keys.columns):
        return {}
    series = find_series(keys, keys.height, mable.data.key_data(), "forecasts")
    own = {name: series[(keys[MODEL] == name).to_numpy() & (series >= 0)] for name in mable.models}
    return {name: np.unique(places) for name, places in own.items() if places.size}


def _for_printout(
    table: Mable | Fable, mable: Mable, wanted: Mapping[str, Ints], asked: _Compared
) -> tuple[pl.DataFrame, bool]:
    """The departures of the first series, and whether there are more. The table caches it."""
    name = f"_departures_of_{asked}" if isinstance(asked, str) else "_departures"
    if name not in vars(table):
        # A slow model is tried on fewer rows. With none, there is no work to go over the budget.
        for rows in (ROWS_FOR_A_PRINTOUT, _ROWS_OF_A_SLOW_MODEL, -1):
            with suppress(OverBudgetError), costing_at_most(SECONDS_FOR_A_PRINTOUT):
                vars(table)[name] = _in_first_rows(mable, wanted, asked, rows)
                break
    return vars(table)[name]


def _in_first_rows(
    mable: Mable, wanted: Mapping[str, Ints], asked: _Compared, rows: int
) -> tuple[pl.DataFrame, bool]:
    lengths, firsts, is_partial = np.diff(mable.data.offsets), {}, False
    for model, series in wanted.items():
        column = mable.models[model]
        cost = lengths.sum() if _needs_all(column) else np.cumsum(lengths[series])
        firsts[model] = series[np.broadcast_to(cost <= rows, series.shape)]
        is_partial |= firsts[model].size < series.size and _can_depart(column)
    found = _table(mable, firsts, asked, is_brief=True)[:, -2:]
    return found.rename(lambda column: column.removeprefix(".")), is_partial


def _table(
    mable: Mable, wanted: Mapping[str, Ints], asked: _Compared, is_brief: bool = False
) -> pl.DataFrame:
    tables = {}
    for name, series in wanted.items():
        rows = [pl.DataFrame(schema=SCHEMA)]
        if series.size and is_from_r(mable.models[name].model):
            for departure, places, effects in _search(mable.select(name), series, asked, is_brief):
                table = pl.DataFrame({SERIES: places}).with_columns(
                    departure=pl.lit(departure), effect=effects
                )
                rows.append(table)
        tables[name] = pl.concat(rows).sort(SERIES, maintain_order=True)
    return stack(mable.data.key_data(), tables or {"": pl.DataFrame(schema=SCHEMA)})


def _can_depart(column: ModelColumn) -> bool:
    return column.fit.match_r is not True and is_from_r(column.model)


def is_from_r(model: Model) -> bool:
    return model.is_from_r and all(map(is_from_r, model.submodels))


def _needs_all(column: ModelColumn) -> bool:
    return column.model.pools_series or isinstance(column.fit, ReconciledFit)


def _search(
    mable: Mable, series: Ints, asked: _Compared, is_brief: bool
) -> Iterator[tuple[str, Ints, pl.Series | pl.Expr]]:
    """For a mable of one model: each departure, its series, and what it did to each."""
    (column,) = mable.models.values()
    fit = column.fit.take(series)
    own = column.fit.match_r
    every = Watched()
    for name, affected, effect in unreproduced(fit):
        yield name, series[affected], pl.lit(effect)
    again = partial(Answers.refitted, mable, match_r=own, asked=asked)
    yield from rounding.found_in(fit, series, again if isinstance(asked, Asked) else None, is_brief)
    if own is True:
        return
    matched = Answers.refitted(mable, series, every, asked)
    with experiment(own):
        series = series[Answers.of(_part(mable, series), asked).differences(matched)[0]]
    if series.size:
        # A fit that has met new data since is compared as it would be if fitted to them now.
        yield from causes(series, own, partial(Answers.refitted, mable, series, asked=asked))


def causes(
    series: Ints, own: MatchR, under: Callable[[MatchR], Answers]
) -> Iterator[tuple[str, Ints, pl.Series]]:
    """As `_search`, for answers that were made under `own`, and that `under` makes again."""
    every = Watched()
    ours, matched = under(own), under(every)
    unexplained = ours.differences(matched)[0]
    candidates = every.consulted(own)
    for name in candidates if unexplained.any() else ():
        changed, effects = ours.differences(under(adding(name, own)))
        unexplained &= ~changed
        yield name, series[changed], effects.filter(changed)
    # Some act only together with another.
    for name in candidates if unexplained.any() else ():
        others = under(frozenset(every) - {name})
        changed, effects = others.differences(matched)
        yield name, series[changed & unexplained], effects.filter(changed & unexplained)


def _part(mable: Mable, series: Ints) -> Mable:
    whole = Mable(mable.data, mable.response_expression, mable.models)
    return whole if series.size == mable.data.n_keys else whole.take(series)


class Answers(NamedTuple):
    """What a user would see of each series."""

    labels: pl.Series
    numbers: Mapping[str, Floats]  # each has a row per series

    @classmethod
    def refitted(cls, mable: Mable, series: Ints, match_r: MatchR, asked: _Compared) -> Answers:
        ((name, column),) = mable.models.items()
        part = mable if _needs_all(column) else _part(mable, series)
        model = column.model
        y = part.models[name].fit.y
        context = context_of(part.data, (*model.regressors, *model.transformation.columns))
        with experiment(match_r):
            try:
                fit = model.fit(y, context)
                if isinstance(column.fit, ReconciledFit):
                    fit = column.fit.rebuilt(fit, context)
                part = part.with_models({name: replace(column, fit=fit)})
                return cls.of(_part(part, series) if _needs_all(column) else part, asked)
            except ValueError:  # R refuses the call
                return cls(pl.Series(dtype=pl.String).clear(series.size), {})

    @classmethod
    def of(cls, mable: Mable, asked: _Compared) -> Answers:
        ((name, column),) = mable.models.items()
        fit, found = column.fit, {}
        is_fable = isinstance(asked, Asked)
        can_forecast = is_fable or (asked in (None, "all") and not column.model.regressors)
        if column.model.model.forecasts and can_forecast:
            h, new_data, settings = asked if isinstance(asked, Asked) else Asked(None, None, {})
            fable = mable.forecast(h, new_data, **settings)
            rows, lengths = fable.to_tsibble(), np.zeros(len(fit.y), np.int64)
            series = find_series(rows.key_data(), rows.n_keys, mable.data.key_data(), "forecasts")
            lengths[series] = np.diff(rows.offsets)
            bounds = fable.distribution.quantiles([0.025, 0.975])
            found["means"] = _by_series(fable.distribution.mean(), lengths)
            found["bounds"] = np.hstack([_by_series(side, lengths) for side in bounds])
        if asked is None or isinstance(asked, str):
            found["fitted values"] = _by_series(fit.fitted(), fit.y.lengths)
            statistics = fit.glance()
            shown = (k for k in _STATISTICS[asked or "estimates"] if k in statistics)
            found |= {f"values of {k}": statistics[k][:, None] for k in shown}
        return cls(mable.to_polars()[name], found)

    def differences(self, theirs: Answers) -> tuple[Bools, pl.Series]:
        """The series that differ, and in words the first thing that does."""
        r_fails = theirs.labels.is_null() & self.labels.is_not_null()
        effects = [
            pl.when(r_fails).then(pl.lit("R fails")),
            pl.when(self.labels.ne_missing(theirs.labels)).then("R chooses " + theirs.labels),
        ]
        for what in (name for name in self.numbers if name in theirs.numbers):
            changes = pl.Series(relative_changes(self.numbers[what], theirs.numbers[what]))
            amount = significant(100 * changes, 2)
            effects.append(pl.when(changes.is_infinite()).then(pl.lit(f"R lacks some {what}")))
            effects.append(
                pl.when(changes > TOLERANCE).then(f"R's {what} differ by up to " + amount + "%")
            )
        words = pl.select(effect=pl.coalesce(effects)).to_series()
        return words.is_not_null().to_numpy().copy(), words


def _by_series(values: Floats, lengths: Ints) -> Floats:
    """A row for each series: its values, or for a long one the sums of up to 200 stretches."""
    width = min(int(lengths.max(initial=1)), 200)
    series = np.repeat(np.arange(lengths.size), lengths)
    places = places_within(lengths)
    cells = series * width + places * width // np.maximum(lengths, width)[series]
    known = ~np.isnan(values)
    sums, counts = (
        np.bincount(cells[known], weights, lengths.size * width)
        for weights in (values[known], None)
    )
    return np.where(counts > 0, sums, np.nan).reshape(-1, width)
