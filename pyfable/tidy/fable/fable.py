"""The fable: a forecast distribution for each series, model and time."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from pyfable.core.distributions.base import Distribution, Gathered
from pyfable.core.errors import bad_call, require_columns
from pyfable.core.time.interval import Interval
from pyfable.tidy.fable import accuracy
from pyfable.tidy.fable.grouping import GroupedFable
from pyfable.tidy.fable.hilo import Forecasts
from pyfable.tidy.methods import departing, plotting, reporting, sums
from pyfable.tidy.table import MEAN, SHOWN_ROWS, Shown, heading, preview
from pyfable.tidy.tsibble.tsibble import Tsibble

if TYPE_CHECKING:
    from pyfable.tidy.mable.mable import Mable


class Asked(NamedTuple):
    """The arguments that `Mable.forecast` was given."""

    h: Any
    new_data: Any
    settings: Mapping[str, Any]


class Fable(Forecasts):
    """Made by `Mable.forecast`."""

    def __init__(
        self, rows: Tsibble, distribution: Gathered, mable: Mable, asked_for: Asked | None = None
    ) -> None:
        self._rows, self._distribution, self.mable = rows, distribution, mable
        self.asked_for = asked_for

    @property
    def distribution(self) -> Gathered:
        """A cell for each row."""
        return self._distribution

    @property
    def index(self) -> str:
        """The name of the time column."""
        return self._rows.index

    @property
    def key(self) -> tuple[str, ...]:
        """The names of the keys, with ``.model``."""
        return self._rows.key

    @property
    def interval(self) -> Interval:
        """The spacing of the index."""
        return self._rows.interval

    @property
    def response(self) -> str:
        """The name of what is forecast."""
        return self.mable.response

    def to_polars(self) -> pl.DataFrame:
        """The keys, ``.model``, the index and ``.mean``."""
        return self._rows.to_polars()

    def to_tsibble(self) -> Tsibble:
        """The same columns as a tsibble, without the distributions."""
        return self._rows

    as_tsibble = to_tsibble

    def through(self, verb: Callable[[Tsibble], Tsibble]) -> Fable:
        """Apply a tsibble verb, with each row's distribution following it."""
        marked = self._rows.with_columns(pl.Series("(row)", np.arange(len(self))))
        result = verb(marked)
        rows = result["(row)"].to_numpy()
        if not result[MEAN].equals(self[MEAN].gather(rows)):
            raise bad_call(
                f"{MEAN!r} belongs to the distributions, and must stay.",
                "add a column with another name, or go through `.to_polars()`.",
            )
        return Fable(result.drop("(row)"), self.distribution.take(rows), self.mable, self.asked_for)

    def without_models(self, rows: Tsibble, cells: Distribution, history: Tsibble) -> Fable:
        """Forecasts of the same response, which no fit stands behind."""
        return Fable(
            rows, Gathered((cells,), np.arange(len(rows))), self.mable.without_models(history)
        )

    def filter(self, *predicates: Any, **equal_to: Any) -> Fable:
        """As for a tsibble."""
        return GroupedFable(self).filter(*predicates, **equal_to)

    def filter_index(self, *periods: Any, **bounds: Any) -> Fable:
        """As for a tsibble."""
        return self.through(lambda rows: rows.filter_index(*periods, **bounds))

    def with_columns(self, *columns: Any, **named: Any) -> Fable:
        """Add columns, such as groups for `accuracy`. The distributions stay as they are."""
        result = GroupedFable(self).with_columns(*columns, **named)
        if not result[MEAN].equals(self[MEAN]):
            raise bad_call(
                "The order of rows belongs to the distributions, and must stay.",
                "add a column with another name, or go through `.to_polars()`.",
            )
        return result

    def head(self, n: int = 5) -> Fable:
        """The first rows."""
        return GroupedFable(self).head(n)

    def tail(self, n: int = 5) -> Fable:
        """The last rows."""
        return GroupedFable(self).tail(n)

    def slice(self, offset: int, length: int | None = None) -> Fable:
        """As for a tsibble."""
        return GroupedFable(self).slice(offset, length)

    def drop_nulls(self, *columns: str) -> Fable:
        """As for a tsibble. The forecasts of series that failed are null."""
        return self.through(lambda rows: rows.drop_nulls(*columns))

    def select(self, *columns: str) -> Fable:
        """Keep these columns, and the keys, the index and the distributions with their means."""
        named = [name for name in columns if name not in (MEAN, self.response)]
        require_columns(named, self.columns, "fable")
        return Fable(self._rows.select(*named, MEAN), self.distribution, self.mable, self.asked_for)

    def group_by(self, *columns: str | Sequence[str]) -> GroupedFable:
        """Group by columns for the next verb, as a tsibble does.

        >>> fc = pf.datasets.a10().model(a=pf.NAIVE(), b=pf.MEAN()).forecast(h=2)
        >>> fc.group_by(".model").with_columns(h=pl.int_range(1, pl.len() + 1))["h"].to_list()
        [1, 2, 1, 2]
        """
        return GroupedFable(self, self._rows.group_by(*columns).by)

    def group_by_key(self) -> GroupedFable:
        """Group by series and model."""
        return GroupedFable(self, self.key)

    def ungroup(self) -> Fable:
        """The fable as it is, since groups last for one verb."""
        return self

    def summarise(self, *columns: Any, **named: Any) -> Any:
        """Aggregate over all series at each time, or over each group after `group_by`.

        The sum of the response is a fable, with each model and scenario kept apart. Unlike R's,
        it allows for the correlations of the series' residuals. Unless they are all normal, the
        sum is simulated. Any other summary, such as the mean of ``.mean``, is a tsibble.

        >>> fc = pf.datasets.tourism().model(naive=pf.NAIVE("Trips")).forecast(h=1)
        >>> fc.summarise(pl.col("Trips").sum()).hilo(95).shape
        (1, 5)
        """
        return GroupedFable(self).summarise(*columns, **named)

    summarize = summarise

    def as_fable(self, response: str | None = None, distribution: str | None = None) -> Fable:
        """The fable as it is. R's verbs can lose the class, and these cannot."""
        for name in (response, distribution):
            if name not in (None, self.response):
                raise bad_call(f"These are forecasts of {self.response!r}, not of {name!r}.")
        return self

    cumulative = sums.cumulative
    total = sums.total
    departures = departing.of_fable
    accuracy = accuracy.forecast_accuracy
    write_report = reporting.write_report
    autoplot = plotting.plot_forecasts
    autolayer = plotting.layer_forecasts

    def _heading(self) -> list[str]:
        return heading("fable", self, self.interval, self.key, self._rows.n_keys)

    def _footing(self, hidden_columns: Sequence[str] = ()) -> list[str]:
        return super()._footing(hidden_columns) + self.departures_line()

    departures_line = departing.line_for_fable

    def _preview(self) -> Mapping[str, Shown]:
        shown = preview(self.to_polars(), self.index, self.interval)
        cells = [self.distribution.describe(row) for row in range(min(len(self), SHOWN_ROWS))]
        means = shown.pop(MEAN)
        return shown | {self.response: ("dist", cells, True), MEAN: means}
