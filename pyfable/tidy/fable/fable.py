"""The fable: a forecast distribution for each series, model and time."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from pyfable.core.distributions.base import Gathered
from pyfable.core.errors import bad_call, require_columns
from pyfable.core.time.interval import Interval
from pyfable.tidy.fable import accuracy
from pyfable.tidy.fable.hilo import Forecasts
from pyfable.tidy.methods import plotting
from pyfable.tidy.table import SHOWN_ROWS, Shown, heading, preview
from pyfable.tidy.tsibble.tsibble import Tsibble

if TYPE_CHECKING:
    from pyfable.tidy.mable.mable import Mable

MEAN = ".mean"


class Fable(Forecasts):
    """Made by `Mable.forecast`."""

    def __init__(self, rows: Tsibble, distribution: Gathered, mable: Mable) -> None:
        self._rows, self._distribution, self.mable = rows, distribution, mable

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

    def _through(self, verb: str, *args: Any, **keywords: Any) -> Fable:
        """Apply a tsibble verb, with each row's distribution following it."""
        marked = self._rows.with_columns(pl.Series("(row)", np.arange(len(self))))
        result: Tsibble = getattr(marked, verb)(*args, **keywords)
        distribution = self.distribution.take(result["(row)"].to_numpy())
        return Fable(result.drop("(row)"), distribution, self.mable)

    def filter(self, *predicates: Any, **equal_to: Any) -> Fable:
        """As for a tsibble."""
        return self._through("filter", *predicates, **equal_to)

    def filter_index(self, *periods: Any, **bounds: Any) -> Fable:
        """As for a tsibble."""
        return self._through("filter_index", *periods, **bounds)

    def with_columns(self, *columns: Any, **named: Any) -> Fable:
        """Add columns, such as groups for `accuracy`. The distributions stay as they are."""
        result = self._through("with_columns", *columns, **named)
        if not result[MEAN].equals(self[MEAN]):
            raise bad_call(
                f"{MEAN!r} and the order of rows belong to the distributions, and must stay.",
                "add a column with another name, or go through `.to_polars()`.",
            )
        return result

    def head(self, n: int = 5) -> Fable:
        """The first rows."""
        return self._through("head", n)

    def tail(self, n: int = 5) -> Fable:
        """The last rows."""
        return self._through("tail", n)

    def slice(self, offset: int, length: int | None = None) -> Fable:
        """As for a tsibble."""
        return self._through("slice", offset, length)

    def drop_nulls(self, *columns: str) -> Fable:
        """As for a tsibble. The forecasts of series that failed are null."""
        return self._through("drop_nulls", *columns)

    def select(self, *columns: str) -> Fable:
        """Keep these columns, and the keys, the index and the distributions with their means."""
        named = [name for name in columns if name not in (MEAN, self.response)]
        require_columns(named, self.columns, "fable")
        return Fable(self._rows.select(*named, MEAN), self.distribution, self.mable)

    accuracy = accuracy.forecast_accuracy
    autoplot = plotting.plot_forecasts
    autolayer = plotting.layer_forecasts

    def _heading(self) -> list[str]:
        return heading("fable", self, self.interval, self.key, self._rows.n_keys)

    def _preview(self) -> Mapping[str, Shown]:
        shown = preview(self.to_polars(), self.index, self.interval)
        cells = [self.distribution.describe(row) for row in range(min(len(self), SHOWN_ROWS))]
        means = shown.pop(MEAN)
        return shown | {self.response: ("dist", cells, True), MEAN: means}
