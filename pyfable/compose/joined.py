"""One fit made of fits to different series."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints, offsets_from, ranges, within
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution, Gathered
from pyfable.core.panel import Panel
from pyfable.core.state import per_row, per_series, record, shared
from pyfable.models.contract import SERIES, Components, Fit, Update
from pyfable.models.transform.prepared import PreparedFit
from pyfable.models.transform.steps import Transformation


@record("joined.fit")
class JoinedFit(Fit):
    """Each series belongs to one of several fits, which need not be of one model."""

    # Each holds, in order, the series that `owner` gives to it. `take` subsets them by hand.
    fits: tuple[Fit, ...] = shared()
    owner: Ints = per_series()

    @staticmethod
    def status_of(fits: Sequence[Fit], owner: Ints) -> Ints:
        status = np.zeros(owner.size, np.int64)
        for number in np.unique(owner):
            status[owner == number] = fits[number].status
        return status

    def is_consistent(self) -> bool:
        return within(self.owner, 0, len(self.fits) - 1) and all(
            np.array_equal(self.y.lengths[series], fit.y.lengths) for fit, series in self.owners()
        )

    def owners(self) -> Iterator[tuple[Fit, Ints]]:
        """Each fit that has series, with their places."""
        for number, fit in enumerate(self.fits):
            if (series := np.flatnonzero(self.owner == number)).size:
                yield fit, series

    def _by_series(self, answer: Callable[[Fit, Ints], Any], *shape: int) -> Floats:
        values = np.full((len(self.y), *shape), np.nan)
        for fit, series in self.owners():
            values[series] = answer(fit, series)
        return values

    def by_row(self, answer: Callable[[Fit], Floats]) -> Floats:
        values = np.full(self.y.values.size, np.nan)
        for fit, series in self.owners():
            values[ranges(self.y.offsets[series], fit.y.lengths)] = answer(fit)
        return values

    def _texts(self, answer: Callable[[Fit], pl.Series]) -> pl.Series:
        texts = [answer(fit).cast(pl.String) for fit, _ in self.owners()]
        return pl.concat([pl.Series(dtype=pl.String), *texts]).gather(self._places())

    def _places(self) -> Ints:
        """Where each series comes when the fits lie end to end."""
        return np.argsort(np.argsort(self.owner, kind="stable"))

    def take(self, series: Ints) -> Self:
        in_own_fit = self._places() - offsets_from(np.bincount(self.owner))[self.owner]
        owner, in_own_fit = self.owner[series], in_own_fit[series]
        # A fit that loses all its series stays as it is, and is passed over.
        fits = tuple(
            fit.take(in_own_fit[owner == number]) if (owner == number).any() else fit
            for number, fit in enumerate(self.fits)
        )
        return replace(super().take(series), fits=fits)

    def failure_reasons(self) -> pl.Series:
        return self._texts(lambda fit: fit.failure_reasons())

    def labels(self) -> pl.Series:
        return self._texts(lambda fit: fit.labels())

    def fitted(self) -> Floats:
        return self.by_row(lambda fit: fit.fitted())

    def innovations(self) -> Floats:
        return self.by_row(lambda fit: fit.innovations())

    def interpolated(self) -> Floats:
        return self.by_row(lambda fit: fit.interpolated())

    def regression_residuals(self) -> Floats:
        return self.by_row(lambda fit: fit.regression_residuals())

    def innovation_variance(self) -> Floats:
        return self._by_series(lambda fit, _: fit.innovation_variance())

    def forecast(self, horizon: Horizon) -> Distribution:
        parts = tuple(fit.forecast(horizon.take(series)) for fit, series in self.owners())
        return Gathered(parts, self._places()[:, None] * horizon.steps + np.arange(horizon.steps))

    def sample(self, horizon: Horizon) -> Floats:
        return self._by_series(
            lambda fit, own: fit.sample(horizon.take(own)), horizon.steps, horizon.times
        )

    def covariances(self, horizon: Horizon) -> Floats:
        return self._by_series(
            lambda fit, own: fit.covariances(horizon.take(own)), horizon.steps, horizon.steps
        )

    def extra_draws(self) -> Ints:
        return self._by_series(lambda fit, _: fit.extra_draws()).astype(np.int64)

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        return self._by_series(
            lambda fit, own: fit.simulate(innovations[own], extra[own], horizon.take(own)),
            *innovations.shape[1:],
        )

    def glance(self) -> Mapping[str, Floats]:
        parts = [(fit.glance(), series) for fit, series in self.owners()]
        statistics: dict[str, Floats] = {}
        for name in dict.fromkeys(name for own, _ in parts for name in own):
            pieces = [own.get(name, np.full(series.size, np.nan)) for own, series in parts]
            statistics[name] = np.concatenate(pieces)[self._places()]
        return statistics

    def tidy(self) -> pl.DataFrame:
        tables = []
        for fit, series in self.owners():
            table = fit.tidy()
            tables.append(table.with_columns(pl.Series(SERIES, series).gather(table[SERIES])))
        return pl.concat(tables, how="diagonal_relaxed").sort(SERIES, maintain_order=True)

    def report(self) -> str:
        return self.fits[self.owner[0]].report()

    def components(self) -> Components:
        return _merged(self.y, [(fit.components(), series) for fit, series in self.owners()])

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        fits = list(self.fits)
        for fit, own in self.owners():
            fits[self.owner[own[0]]] = fit.updated(y.take(own), context.take(own), update)
        return replace(self, y=y, status=self.status_of(fits, self.owner), fits=tuple(fits))


@record("joined.prepared.fit")
class JoinedPreparedFit(PreparedFit):
    """A column whose series were fitted at different times. Each part transforms its own."""

    inner: JoinedFit = per_row()

    def is_consistent(self) -> bool:
        return all(type(fit) is PreparedFit for fit in self.inner.fits)

    @staticmethod
    def of_parts(y: Panel, parts: Sequence[tuple[PreparedFit, Ints]]) -> PreparedFit:
        """Each part is a fit, with the places that its series have in `y`."""
        pieces: list[tuple[Any, Ints]] = []
        for fit, places in parts:
            if isinstance(fit, JoinedPreparedFit):
                pieces += [(one, places[own]) for one, own in fit.inner.owners()]
            elif places.size:
                pieces.append((fit, places))
        fits, owner = [], np.zeros(len(y), np.int64)
        for number, (fit, places) in enumerate(pieces):
            is_ordered = np.all(np.diff(places) > 0)
            fits.append(fit if is_ordered else fit.take(np.argsort(places)))
            owner[places] = number
        if len(fits) == 1:
            return fits[0]
        joined = JoinedFit(y, JoinedFit.status_of(fits, owner), tuple(fits), owner)
        return JoinedPreparedFit(
            y, joined.status, Transformation(), joined, match_r=fits[0].match_r
        )

    def take(self, series: Ints) -> Any:
        """Series that were fitted together come back as a plain fit."""
        fit = super().take(series)
        return self.of_parts(fit.y, [(fit, np.arange(series.size))]) if series.size else fit

    def modelled(self) -> Floats:
        return self.inner.by_row(lambda fit: cast(PreparedFit, fit).modelled())

    def refit(self, y: Panel, context: Context, update: Update) -> PreparedFit:
        inner = self.inner.updated(y, context, update)
        return replace(self, y=y, status=inner.status, inner=inner)


def _merged(y: Panel, pieces: Sequence[tuple[Components, Ints]]) -> Components:
    rows_before = np.zeros(len(y), np.int64)
    for piece, series in pieces:
        rows_before[series] = piece.rows_before
    lengths = y.lengths + rows_before
    offsets = offsets_from(lengths)
    columns: dict[str, Floats] = {}
    for piece, series in pieces:
        rows = ranges(offsets[series], lengths[series])
        for name, values in piece.columns.items():
            columns.setdefault(name, np.full(offsets[-1], np.nan))[rows] = values
    methods = dict.fromkeys(piece.method for piece, _ in pieces)
    equation, *others = {piece.equation for piece, _ in pieces}
    return Components(columns, rows_before, " & ".join(methods), None if others else equation)
