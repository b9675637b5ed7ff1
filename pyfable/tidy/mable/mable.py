"""The mable: fitted models, a row to each series and a column to each model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from pyfable.compose.combination import Combination, CombinationFit, Weights, combination_rule
from pyfable.core.arrays import Bools, Ints
from pyfable.core.errors import bad_call, require_columns, warn
from pyfable.core.formula.syntax import Name, Node
from pyfable.core.keys import describe_series
from pyfable.core.status import OK
from pyfable.core.wording import where_failures_are
from pyfable.models.transform.prepared import Prepared, PreparedFit
from pyfable.tidy.fable import accuracy
from pyfable.tidy.keys import keyed
from pyfable.tidy.mable import arithmetic, forecasting, summaries
from pyfable.tidy.mable.column import ModelColumn, response_name
from pyfable.tidy.methods import (
    departing,
    impulses,
    outlying,
    plotting,
    reconciling,
    reviewing,
    saved,
    streaming,
    updating,
)
from pyfable.tidy.stacking import per_model, stack
from pyfable.tidy.table import Shown, Table, chosen_columns, heading, preview, stacked
from pyfable.tidy.tsibble.frame_verbs import condition
from pyfable.tidy.tsibble.tsibble import Tsibble

SHOWN_REASONS = 5


class Mable(Table):
    """Made by `Tsibble.model`."""

    def __init__(
        self,
        data: Tsibble,
        response: Node,
        models: Mapping[str, ModelColumn],
        ended: Bools | None = None,
    ) -> None:
        self.data = data
        self.response_expression = response
        self.models = dict(models)
        # The series that are discontinued, and get no forecasts; None if there are none.
        self.ended = ended

    @property
    def key(self) -> tuple[str, ...]:
        """The names of the keys."""
        return self.data.key

    @property
    def response(self) -> str:
        """The name of what is modelled."""
        return response_name(self.response_expression)

    def with_models(self, models: Mapping[str, ModelColumn]) -> Mable:
        """A mable of the same series, with these models."""
        return Mable(self.data, self.response_expression, models, self.ended)

    def with_ended(self, ended: Bools) -> Mable:
        """A mable in which these series, and no others, are discontinued."""
        return Mable(
            self.data, self.response_expression, self.models, ended if ended.any() else None
        )

    def discontinued(self) -> pl.DataFrame:
        """The keys and last times of the series that `stream` left behind."""
        series = np.flatnonzero([] if self.ended is None else self.ended)
        last = self.data[self.data.index].gather(self.data.offsets[series + 1] - 1)
        return keyed(self.data.key_data(), series, last)

    def without_models(self, history: Tsibble) -> Mable:
        """What stands behind forecasts that were summed over series: their summed data."""
        return Mable(history, Name(self.response), {})

    def comparable(self, data: Any) -> Any:
        """Actual values in the form of this mable's forecasts, which for sums means summed."""
        return data

    @property
    def fitted_mable(self) -> Mable:
        """The mable that has the models. One that stands behind a fable of sums has none itself."""
        return self

    def to_polars(self) -> pl.DataFrame:
        """The keys, and each model's label; null where it failed."""
        labels = (
            column.fit.labels().alias(name).scatter(np.flatnonzero(column.fit.status != OK), None)
            for name, column in self.models.items()
        )
        return keyed(self.data.key_data(), np.arange(self.data.n_keys), *labels)

    def failures(self) -> pl.DataFrame:
        """The series that could not be fitted: the keys, ``.model`` and ``reason``."""
        tables = {}
        for name, column in self.models.items():
            failed = np.flatnonzero(column.fit.status != OK)
            reasons = column.fit.failure_reasons().alias("reason").gather(failed)
            tables[name] = per_model(failed, reasons)
        return stack(self.data.key_data(), tables)

    def warn_of_failures(self) -> Mable:
        lines = []
        for name, column in self.models.items():
            failed = np.flatnonzero(column.fit.status)
            if not failed.size:
                continue
            failed = failed[np.argsort(column.fit.status[failed], kind="stable")]
            reasons = column.fit.failure_reasons().gather(failed).to_list()
            for reason, count in islice(Counter(reasons).items(), SHOWN_REASONS):
                first = describe_series(self.data.key_data(), failed[reasons.index(reason)])
                example = f" (first: {first})" if self.key else ""
                lines.append(f"  {name}, {count:,} series{example}: {reason}")
        failures = sum(np.count_nonzero(column.fit.status) for column in self.models.values())
        if not failures:
            return self
        total = self.data.n_keys * len(self.models)
        summary = f"{failures:,} of {total:,} fits failed, and their forecasts will be null:"
        warn("\n".join([summary, *lines[:SHOWN_REASONS], where_failures_are()]))
        return self

    def filter(self, *predicates: Any, **equal_to: Any) -> Mable:
        """Keep the series whose keys and labels meet every condition."""
        frame = self.to_polars()
        keep = frame.with_row_index("(row)").filter(condition(frame.schema, predicates, equal_to))
        return self.take(keep["(row)"].cast(pl.Int64).to_numpy())

    def head(self, n: int = 5) -> Mable:
        """The first series."""
        return self.take(np.arange(self.data.n_keys)[:n])

    def take(self, series: Ints) -> Mable:
        """The series in these rows, which must ascend."""
        if not series.size:
            raise bad_call(
                "No series of the mable is left.", "check the condition against `.to_polars()`."
            )
        models = {name: replace(c, fit=c.fit.take(series)) for name, c in self.models.items()}
        taken = Mable(self.data.take(series), self.response_expression, models)
        return taken if self.ended is None else taken.with_ended(self.ended[series])

    def select(self, *models: str | list[str]) -> Mable:
        """Keep these models. The keys always stay."""
        listed = [name for item in models for name in ([item] if isinstance(item, str) else item)]
        require_columns(listed, [*self.key, *self.models], "mable")
        kept = {name: self.models[name] for name in listed if name in self.models}
        if not kept:
            raise bad_call("A mable needs at least one model.")
        return self.with_models(kept)

    def pivot_longer(
        self, columns: Any = None, names_to: str = "name", values_to: str = "value"
    ) -> pl.DataFrame:
        """The models' labels as a plain frame, with a row for each series and model.

        >>> fit = pf.datasets.a10().model(a=pf.NAIVE(), b=pf.MEAN())
        >>> fit.pivot_longer(names_to="Model name", values_to="Orders").rows()
        [('a', 'NAIVE'), ('b', 'MEAN')]
        """
        frame = self.to_polars()
        names = chosen_columns(frame, columns, among=list(self.models))
        by_series = np.arange(frame.height * len(names)).reshape(len(names), -1).T.ravel()
        return stacked(frame, names, names_to, values_to)[by_series]

    def combine(self, name: str, *models: str, weights: Weights = "equal") -> Mable:
        """Add a combination of fitted models, by default of all, without fitting them again.

        `weights` are those of `combination_model`. In R: ``mutate(name = (a + b) / 2)``.
        """
        require_columns(models, self.models, "mable")
        if name in self.columns:
            raise bad_call(f"The mable has a column {name!r} already.")
        parts = [self.models[model] for model in models or self.models]
        if not all(part.model.model.forecasts for part in parts):
            raise bad_call("A decomposition does not forecast, so it cannot be combined.")
        rule, y = combination_rule(weights, len(parts)), parts[0].fit.y
        model = Prepared(Combination(tuple(part.model for part in parts), rule))
        inner = CombinationFit.of(y, [part.fit for part in parts], rule)
        fit = PreparedFit(y, inner.status, model.transformation, inner)
        column = ModelColumn("A combination", model, self.response_expression, fit)
        return self.with_models(self.models | {name: column})

    with_columns = arithmetic.with_columns
    forecast = forecasting.forecast
    reconcile = reconciling.reconcile
    save = saved.save
    refit = updating.refit
    stream = update = streaming.stream
    departures = departing.of_mable
    generate = forecasting.generate
    IRF = impulses.IRF
    accuracy = accuracy.training_accuracy

    review = reviewing.review
    report = summaries.report
    glance = summaries.glance
    tidy = coef = summaries.tidy
    augment = summaries.augment
    fitted = summaries.fitted
    residuals = summaries.residuals
    interpolate = summaries.interpolate
    components = summaries.components
    outliers = outlying.outliers

    autoplot = plotting.plot_fitted
    gg_tsresiduals = plotting.gg_tsresiduals

    def _heading(self) -> list[str]:
        return heading("mable", self, None, self.key, self.data.n_keys)

    def _footing(self, hidden_columns: Sequence[str] = ()) -> list[str]:
        return super()._footing(hidden_columns) + self.departures_line()

    departures_line = departing.line_for_mable

    def _preview(self) -> Mapping[str, Shown]:
        shown = preview(self.to_polars(), longest=60)
        return shown | {name: ("model", *shown[name][1:]) for name in self.models}
