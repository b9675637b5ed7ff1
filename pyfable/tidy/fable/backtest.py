"""The result of `cross_validate`: forecasts from rolling origins, beside what happened."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from pyfable.compose.backtest.trials import Trials
from pyfable.compose.best import Best
from pyfable.core.arrays import Ints, offsets_from, ranges
from pyfable.core.distributions.base import Gathered
from pyfable.core.errors import bad_call, warn
from pyfable.core.formula.syntax import Node
from pyfable.core.keys import describe_series
from pyfable.core.options import using_match_r
from pyfable.core.wording import advice, where_failures_are
from pyfable.models.transform.prepared import Prepared, PreparedFit
from pyfable.stats.accuracy import MEASURES, Measures, chosen_measures, loss_named, score
from pyfable.tidy.fable.accuracy import (
    By,
    Weights,
    find_groups,
    grouping,
    naive_lag,
    score_columns,
    score_table,
    weighted,
)
from pyfable.tidy.fable.hilo import Forecasts
from pyfable.tidy.keys import keyed
from pyfable.tidy.mable.column import ModelColumn, context_of, response_name, response_panel
from pyfable.tidy.mable.mable import SHOWN_REASONS, Mable
from pyfable.tidy.methods import backtest_departures
from pyfable.tidy.stacking import beside, numbers, per_model, stack
from pyfable.tidy.table import MEAN, MODEL, SHOWN_ROWS, Shown, heading, preview
from pyfable.tidy.tsibble.tsibble import Tsibble

ORIGIN, ACTUAL, COUNT = ".origin", ".actual", ".n"
OWN_COLUMNS = (MODEL, ORIGIN, "h", ACTUAL, MEAN)
NO_ORIGIN = "the series is too short for one origin"


class Backtest(Forecasts):
    """Made by `cross_validate`. It keeps arrays, and builds its table when asked."""

    def __init__(
        self, data: Tsibble, response: Node, models: tuple[str, ...], rivals: Best, trials: Trials
    ) -> None:
        self.data, self.response_expression, self._models = data, response, models
        # The rivals are the models that are not reconciled.
        self._rivals, self.trials = rivals, trials

    @property
    def key(self) -> tuple[str, ...]:
        return self.data.key

    @property
    def response(self) -> str:
        return response_name(self.response_expression)

    @property
    def models(self) -> tuple[str, ...]:
        return self._models

    def _tested_cells(self) -> Ints:
        """The cells of (windows, steps) that lie within their series."""
        return np.flatnonzero(self.trials.windows.test_rows >= 0)

    @cached_property
    def _positions(self) -> Ints:
        """Each row's place in (models, windows, steps)."""
        windows = self.trials.windows
        cells = self._tested_cells()
        count = len(self.models)
        sizes = np.bincount(windows.series[cells // windows.steps])
        starts = offsets_from(sizes)[:-1]
        own = cells[ranges(np.repeat(starts, count), np.repeat(sizes, count))]
        model = np.repeat(np.tile(np.arange(count), sizes.size), np.repeat(sizes, count))
        return model * self.trials.actual.size + own

    @property
    def columns(self) -> list[str]:
        return [*self.key, MODEL, ORIGIN, "h", self.data.index, ACTUAL, MEAN]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.columns)

    def __len__(self) -> int:
        return self._tested_cells().size * len(self.models)

    def _table(self, positions: Ints, columns: Sequence[str]) -> pl.DataFrame:
        trials, windows, times = self.trials, self.trials.windows, self.data[self.data.index]
        model, cell = np.divmod(positions, trials.actual.size)
        window, step = np.divmod(cell, windows.steps)
        keys = self.data.key_data()
        makers = {
            MODEL: lambda: pl.Series(self.models).gather(model),
            ORIGIN: lambda: times.gather(windows.stops[window] - 1),
            "h": lambda: pl.Series(step + 1),
            times.name: lambda: times.gather(windows.stops[window] + step),
            ACTUAL: lambda: numbers("", trials.actual.ravel()[cell]),
            MEAN: lambda: numbers("", trials.means.ravel()[positions]),
        }
        own = (makers[name]().alias(name) for name in columns if name not in self.key)
        wanted = keys.select(name for name in columns if name in self.key)
        return keyed(wanted, windows.series[window], *own).select(columns)

    def to_polars(self) -> pl.DataFrame:
        """The keys, ``.model``, ``.origin`` (the last time trained on), ``h``, the index,
        ``.actual`` and ``.mean``."""
        return self._table(self._positions, self.columns)

    @property
    def distribution(self) -> Gathered:
        """A cell for each row."""
        return Gathered(self.trials.parts, self._positions)

    def accuracy(
        self,
        *,
        measures: Measures = None,
        by: By = None,
        period: int | str | None = None,
        common: bool = True,
        weights: Weights = None,
    ) -> pl.DataFrame:
        """Accuracy over all origins, with the number of forecasts scored in ``.n``.

        Parameters
        ----------
        measures, period, weights
            As for `Fable.accuracy`.
        by
            Any of the keys (the default), "h", ".origin" and the index. The model is always
            added, so ``by=[]`` gives a row for each model.
        common
            Score the models of a group only where all of them have a forecast, so that none gains
            by failing at a hard origin. One with no forecast at all in the group is null there.
        """
        wanted = chosen_measures(measures)
        count = len(self.models)
        cells = self._tested_cells()
        columns = grouping(self.key if by is None else by, self.columns[:-2])
        # Every model has the same groups, so the first model's serve for all.
        groups, order, offsets = find_groups(self._table(cells, columns), columns)
        lag = naive_lag(self.data, period)
        outcomes = self.trials.outcomes(cells[order], offsets, lag, common)
        outcomes = weighted(outcomes, weights, self.trials, cells[order], self.data.interval)
        scored = outcomes.groups.counts(outcomes.errors).astype(np.int64)
        kind, *scores = score_columns("Test", score(outcomes, wanted))
        group, model = np.indices((groups.height, count)).reshape(2, -1)
        table = pl.DataFrame([kind, pl.Series(COUNT, scored), *scores])
        names = pl.Series(MODEL, self.models).gather(model)
        rows = beside(groups[group].with_columns(names), table[model * groups.height + group])
        return score_table(rows).ending_with(
            partial(self.departures_line, bounds=not set(wanted) <= set(MEASURES), scores=True)
        )

    def best(self, measure: str = "RMSE") -> Mable:
        """Fit to each series the model with the lowest loss, as `best_model` does, named "best".

        The winners' scores in this backtest flatter them, since they were chosen by those scores.
        For an unbiased figure, cross-validate `best_model`.

        >>> tested = pf.cross_validate(pf.datasets.a10(), pf.MEAN(), pf.SNAIVE(), h=12)
        >>> tested.best("MAE").to_polars()["best"].to_list()
        ['SNAIVE']
        """
        loss_named(measure)
        if self.models != self._rivals.names:
            raise bad_call(
                "Reconciled models cannot be chosen series by series, since the winners' forecasts "
                "would not add up.",
                "choose one for the whole hierarchy with `.accuracy(by=[])`, or reconcile a "
                "`pf.best_model`.",
            )
        data, rivals = self.data, replace(self._rivals, measure=measure)
        if "best" in (*data.key, data.index):
            raise bad_call("A key or the index is named 'best'.", "change it with `.rename()`.")
        if rivals.plan.window is not None:  # the models were tested with this much data
            size = round(context_of(data).seasonal_period(rivals.plan.window))
            lengths = np.minimum(data.lengths, size)
            rows = ranges(data.offsets[1:] - lengths, lengths)
            data = data.with_frame(data.to_polars()[rows], offsets_from(lengths))
        y = response_panel(data, self.response_expression)
        model = Prepared(rivals)
        with using_match_r(self.trials.forecaster.settings.match_r):
            winners = rivals.fit_winners(y, context_of(data, rivals.regressors), self.trials)
            fit = PreparedFit(y, winners.status, model.transformation, winners)
        column = ModelColumn("best_model", model, self.response_expression, fit)
        return Mable(data, self.response_expression, {"best": column}).warn_of_failures()

    def failures(self) -> pl.DataFrame:
        """The keys, ``.model``, ``.origin`` and ``reason`` wherever a forecast is lacking.

        The origin is null for a series that has none.
        """
        windows = self.trials.windows
        times = self.data[self.data.index].alias(ORIGIN)
        short = np.flatnonzero(np.bincount(windows.series, minlength=self.data.n_keys) == 0)
        reasons = pl.Series("reason", [NO_ORIGIN]).new_from_index(0, short.size)
        untested = per_model(short, times.clear(short.size), reasons)
        tables = {}
        for name, failed in zip(self.models, self.trials.failures, strict=True):
            at = failed["window"].to_numpy()
            own = per_model(windows.series[at], times[windows.stops[at] - 1], failed["reason"])
            tables[name] = pl.concat([own, untested]).sort(own.columns[0], maintain_order=True)
        return stack(self.data.key_data(), tables)

    def warn_of_failures(self) -> Backtest:
        failures = self.failures()
        if failures.is_empty():
            return self
        # A series without an origin is the same for every model.
        subject = pl.when(pl.col(ORIGIN).is_not_null()).then(MODEL).alias(MODEL)
        distinct = failures.with_columns(subject).unique(maintain_order=True)
        reason = failures.columns[-1]
        kinds = distinct.group_by(MODEL, reason, maintain_order=True).agg(
            *(pl.col(name).first() for name in self.key), pl.len().alias(COUNT)
        )
        lines = ["Some forecasts of the backtest are lacking:"]
        for i, row in enumerate(kinds.head(SHOWN_REASONS).iter_rows(named=True)):
            what = f"{row[COUNT]:,} series"
            if row[MODEL] is not None:
                what = f"{row[MODEL]}, {row[COUNT]:,} of {len(self.trials.windows):,} origins"
            first = f" (first: {describe_series(kinds.select(self.key), i)})" if self.key else ""
            lines.append(f"  {what}{first}: {row[reason]}")
        judge = advice(python="`.accuracy()`", command="The table")
        fairness = f"{judge} compares models only where all have a forecast."
        warn("\n".join([*lines, f"{where_failures_are()} {fairness}"]))
        return self

    def _heading(self) -> list[str]:
        return heading("backtest", self, self.data.interval, self.key, self.data.n_keys)

    def _footing(self, hidden_columns: Sequence[str] = ()) -> list[str]:
        return super()._footing(hidden_columns) + self.departures_line(bounds=False)

    departures = backtest_departures.of_backtest
    departures_line = backtest_departures.line_for_backtest

    def _preview(self) -> Mapping[str, Shown]:
        rows = self._table(self._positions[:SHOWN_ROWS], self.columns)
        interval = self.data.interval
        origins = preview(rows.select(ORIGIN), ORIGIN, interval)
        return preview(rows, self.data.index, interval) | origins
