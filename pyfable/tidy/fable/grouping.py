"""A fable's groups, and the sums of its distributions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from pyfable.core.errors import bad_call
from pyfable.tidy.fable.series_sums import group_sums
from pyfable.tidy.keys import find_series
from pyfable.tidy.mable.column import response_panel
from pyfable.tidy.stacking import numbers
from pyfable.tidy.table import MEAN
from pyfable.tidy.tsibble.frame_verbs import Grouped, expressions
from pyfable.tidy.tsibble.tsibble import Tsibble

if TYPE_CHECKING:
    from pyfable.tidy.fable.fable import Fable


@dataclass(frozen=True)
class GroupedFable:
    """A fable with groups, waiting for a verb. The verbs are those of a grouped tsibble."""

    fable: Fable
    by: tuple[str, ...] = ()

    def with_columns(self, *columns: Any, **named: Any) -> Fable:
        for expression in expressions(columns, named):
            self._refuse_response(expression)
        return self.fable.through(lambda rows: self._of(rows).with_columns(*columns, **named))

    def filter(self, *predicates: Any, **equal_to: Any) -> Fable:
        return self.fable.through(lambda rows: self._of(rows).filter(*predicates, **equal_to))

    def head(self, n: int = 5) -> Fable:
        return self.fable.through(lambda rows: self._of(rows).head(n))

    def tail(self, n: int = 5) -> Fable:
        return self.fable.through(lambda rows: self._of(rows).tail(n))

    def slice(self, offset: int, length: int | None = None) -> Fable:
        return self.fable.through(lambda rows: self._of(rows).slice(offset, length))

    def ungroup(self) -> Fable:
        return self.fable

    def summarise(self, *columns: Any, **named: Any) -> Any:
        """A row for each group and time: a fable if the response is summed, or else a tsibble."""
        fable, wanted = self.fable, expressions(columns, named)
        total = pl.col(fable.response).sum()
        sums = [one.meta.output_name() for one in wanted if one.meta.undo_aliases().meta.eq(total)]
        # R's code asks for the mean of the sum, which every fable has.
        others = [one for one in wanted if one.meta.output_name() not in (*sums, MEAN)]
        for expression in others if sums else wanted:
            self._refuse_response(expression)
        if not sums:
            return self._of(fable.to_tsibble()).summarise(*wanted)

        # Models and scenarios are views of the same series, which a sum would count twice.
        views = [name for name in fable.key if name not in fable.mable.key]
        by = [name for name in self.by if name not in views]
        rows = Grouped(fable.to_tsibble(), (*by, *views)).summarise(*others)
        labels = rows.to_polars().select(*rows.key, rows.index)
        group = find_series(fable.to_polars(), len(fable), labels, "forecasts")
        summed = group_sums(fable, group, len(rows))
        rows = rows.with_columns(numbers(MEAN, summed.mean().ravel()))
        return fable.without_models(rows, summed, _summed_history(fable, by))

    agg = summarize = summarise

    def _of(self, rows: Tsibble) -> Grouped:
        return Grouped(rows, self.by)

    def _refuse_response(self, expression: pl.Expr) -> None:
        response = self.fable.response
        if response in expression.meta.root_names() and response not in self.fable.columns:
            raise bad_call(
                f"{response!r} holds distributions. They can only be summed, as in "
                f"`.summarise(pl.col({response!r}).sum())`.",
                f"their means are in {MEAN!r}, and `.quantile(0.5)` gives their medians.",
            )


def _summed_history(fable: Fable, by: Sequence[str]) -> Tsibble:
    """The training data of the fable's series, in the same groups. One null makes a sum null."""
    data, response = fable.mable.data, pl.col(fable.response)
    y = numbers(fable.response, response_panel(data, fable.mable.response_expression).values)
    frame = data.to_polars().select(*data.key, data.index).with_columns(y)
    members = fable.to_polars().select(*dict.fromkeys((*data.key, *by))).unique()
    if data.key:
        frame = frame.join(members, data.key, nulls_equal=True, maintain_order="left")
    elif by:
        frame = frame.join(members, how="cross")
    rows = Tsibble(frame, data.index, data.key, data.interval)
    return Grouped(rows, tuple(by)).summarise(pl.when(~response.has_nulls()).then(response.sum()))
