"""One fit made of fits to different series."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints, offsets_from, ranges, within
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution, Gathered
from pyfable.core.panel import Panel
from pyfable.core.state import per_series, record, shared
from pyfable.models.contract import SERIES, Components, Fit, Update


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
            np.array_equal(self.y.lengths[series], fit.y.lengths) for fit, series in self._owners()
        )

    def _owners(self) -> Iterator[tuple[Fit, Ints]]:
        """Each fit that has series, with their places."""
        for number, fit in enumerate(self.fits):
            if (series := np.flatnonzero(self.owner == number)).size:
                yield fit, series

    def _by_series(self, answer: Callable[[Fit, Ints], Any], *shape: int) -> Floats:
        values = np.full((len(self.y), *shape), np.nan)
        for fit, series in self._owners():
            values[series] = answer(fit, series)
        return values

    def _by_row(self, answer: Callable[[Fit], Floats]) -> Floats:
        values = np.full(self.y.values.size, np.nan)
        for fit, series in self._owners():
            values[ranges(self.y.offsets[series], fit.y.lengths)] = answer(fit)
        return values

    def _texts(self, answer: Callable[[Fit], pl.Series]) -> pl.Series:
        texts = [answer(fit).cast(pl.String) for fit, _ in self._owners()]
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
        return self._by_row(lambda fit: fit.fitted())

    def innovations(self) -> Floats:
        return self._by_row(lambda fit: fit.innovations())

    def interpolated(self) -> Floats:
        return self._by_row(lambda fit: fit.interpolated())

    def regression_residuals(self) -> Floats:
        return self._by_row(lambda fit: fit.regression_residuals())

    def innovation_variance(self) -> Floats:
        return self._by_series(lambda fit, _: fit.innovation_variance())

    def forecast(self, horizon: Horizon) -> Distribution:
        parts = tuple(fit.forecast(horizon.take(series)) for fit, series in self._owners())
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
        statistics: dict[str, Floats] = {}
        for fit, series in self._owners():
            for name, values in fit.glance().items():
                statistics.setdefault(name, np.full(len(self.y), np.nan))[series] = values
        return statistics

    def tidy(self) -> pl.DataFrame:
        tables = []
        for fit, series in self._owners():
            table = fit.tidy()
            tables.append(table.with_columns(pl.Series(SERIES, series).gather(table[SERIES])))
        return pl.concat(tables, how="diagonal_relaxed").sort(SERIES, maintain_order=True)

    def report(self) -> str:
        return self.fits[self.owner[0]].report()

    def components(self) -> Components:
        return _merged(self.y, [(fit.components(), series) for fit, series in self._owners()])

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        fits = list(self.fits)
        for fit, own in self._owners():
            fits[self.owner[own[0]]] = fit.updated(y.take(own), context.take(own), update)
        return replace(self, y=y, status=self.status_of(fits, self.owner), fits=tuple(fits))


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
