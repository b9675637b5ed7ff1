"""A model that chooses among others for each series, by a backtest on its own training data."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from pyfable.compose.backtest.origins import Length, Origins
from pyfable.compose.backtest.trials import Draws, Trials, run_trials
from pyfable.compose.parts import composite
from pyfable.core.arrays import Floats, Ints, offsets_from, ranges
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution, Gathered
from pyfable.core.errors import FIRST_MODEL_STATUS, OK
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_number
from pyfable.models.contract import SERIES, Components, Fit, Model
from pyfable.models.definition import Definition
from pyfable.stats.accuracy import MEASURES, loss_named, score


def best_model(
    *models: Definition,
    h: Length | None = None,
    origins: int | None = None,
    step: Length = 1,
    init: Length | None = None,
    measure: str = "RMSE",
) -> Definition:
    """For each series, backtest the models and fit the one with the lowest loss.

    The backtest sees only the data that this model is fitted to, so cross-validating it scores
    the act of choosing. If the winner cannot be fitted to the whole series, the runner-up is.
    Ties, and series too short to backtest, go to the model listed first.

    Parameters
    ----------
    h, origins, step, init
        As for `cross_validate`.
    measure
        Any measure of `accuracy` by which lower is better, such as "MAE" or "CRPS".

    Examples
    --------
    >>> either = best_model(pf.MEAN(), pf.SNAIVE(), h=12)
    >>> pf.datasets.air_passengers().model(best=either).to_polars()["best"].to_list()
    ['SNAIVE']
    """
    loss_named(measure)
    plan = Origins(h, origins, step, init)
    given = {**vars(plan), "measure": measure}
    usual = {**vars(Origins()), "measure": "RMSE"}
    written = [f"{k}={v!r}".replace("'", '"') for k, v in given.items() if v != usual[k]]
    names = tuple(map(str, models))
    text = f"best_model({', '.join([*names, *written])})"
    return composite("best_model", Best, models, text, names=names, plan=plan, measure=measure)


@dataclass(frozen=True)
class Best(Model):
    parts: tuple[Model, ...]
    names: tuple[str, ...]
    plan: Origins
    measure: str

    @property
    def regressors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for part in self.parts for name in part.regressors))

    def fit(self, y: Panel, context: Context) -> "BestFit":
        windows = self.plan.place(y, context)
        trials = run_trials(self.parts, y, context, windows, Draws()) if len(windows) else None
        return self.fit_winners(y, context, trials)

    def fit_winners(self, y: Panel, context: Context, trials: Trials | None) -> "BestFit":
        """Go down each series' ranking until a model fits."""
        losses, ranking = self._rank(len(y), max(round(context.period), 1), trials)
        fits: list[Fit] = []
        owner, choice = np.zeros((2, len(y)), np.int64)
        pending = np.ones(len(y), np.bool_)
        for rank, candidates in enumerate(ranking.T, start=1):
            for number in np.unique(candidates[pending]):
                series = np.flatnonzero(pending & (candidates == number))
                fit = self.parts[number].fit(y.take(series), context.take(series))
                kept = np.flatnonzero((fit.status == OK) | (rank == len(self.parts)))
                if kept.size:
                    settled = series[kept]
                    owner[settled], choice[settled], pending[settled] = len(fits), number, False
                    fits.append(fit if kept.size == series.size else fit.take(kept))
        status = np.zeros(len(y), np.int64)
        return BestFit(y, status, tuple(fits), owner, choice, losses, self).with_status()

    def _rank(self, count: int, lag: int, trials: Trials | None) -> tuple[Floats, Ints]:
        """Each series' losses, and its models from best to worst."""
        losses: Floats = np.full((2, len(self.parts) * count), np.nan)
        if trials is not None:
            # Percentage and scaled errors can be infinite for every model; then MSE decides.
            measures = {"second": MEASURES["MSE"], "first": loss_named(self.measure)}
            losses[:] = list(score(trials.outcomes_by_series(lag), measures).values())
        losses = losses.reshape(2, len(self.parts), count).transpose(0, 2, 1)
        return losses[1].copy(), np.lexsort(np.where(np.isnan(losses), np.inf, losses))


@dataclass(frozen=True, eq=False)
class BestFit(Fit):
    # Each holds, in order, the series that `owner` gives to it.
    fits: tuple[Fit, ...]
    owner: Ints
    choice: Ints  # a position among the candidates
    losses: Floats  # (series, candidates)
    model: Best

    def _members(self) -> Iterator[tuple[Fit, Ints]]:
        for number, fit in enumerate(self.fits):
            if (series := np.flatnonzero(self.owner == number)).size:
                yield fit, series

    def _by_series(self, answer: Callable[[Fit, Ints], Any], *shape: int) -> Floats:
        values = np.full((len(self.y), *shape), np.nan)
        for fit, series in self._members():
            values[series] = answer(fit, series)
        return values

    def _by_row(self, answer: Callable[[Fit], Floats]) -> Floats:
        values = np.full(self.y.values.size, np.nan)
        for fit, series in self._members():
            values[ranges(self.y.offsets[series], fit.y.lengths)] = answer(fit)
        return values

    def _places(self) -> Ints:
        """Where each series comes when the fits lie end to end."""
        return np.argsort(np.argsort(self.owner, kind="stable"))

    def take(self, series: Ints) -> Self:
        within = self._places() - offsets_from(np.bincount(self.owner))[self.owner]
        owner, within = self.owner[series], within[series]
        # A fit that loses all its series stays as it is, and is passed over.
        fits = tuple(
            fit.take(within[owner == number]) if (owner == number).any() else fit
            for number, fit in enumerate(self.fits)
        )
        return replace(Fit.take(replace(self, fits=()), series), fits=fits)

    def _failure_codes(self) -> dict[str, int]:
        distinct = dict.fromkeys(text for fit in self.fits for text in fit.reasons.values())
        return {text: code for code, text in enumerate(distinct, FIRST_MODEL_STATUS)}

    def with_status(self) -> Self:
        status, codes = np.zeros(len(self.y), np.int64), self._failure_codes()
        for fit, series in self._members():
            for theirs in np.unique(fit.status[fit.status != OK]):
                status[series[fit.status == theirs]] = codes[fit.reasons[theirs]]
        return replace(self, status=status)

    @property
    def reasons(self) -> Mapping[int, str]:
        return {code: text for text, code in self._failure_codes().items()}

    def labels(self) -> pl.Series:
        labels = (fit.labels().cast(pl.String) for fit, _ in self._members())
        return pl.concat([pl.Series(dtype=pl.String), *labels]).gather(self._places())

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
        parts = tuple(fit.forecast(horizon.take(series)) for fit, series in self._members())
        return Gathered(parts, self._places()[:, None] * horizon.steps + np.arange(horizon.steps))

    def extra_draws(self) -> Ints:
        return self._by_series(lambda fit, _: fit.extra_draws()).astype(np.int64)

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        return self._by_series(
            lambda fit, own: fit.simulate(innovations[own], extra[own], horizon.take(own)),
            *innovations.shape[1:],
        )

    def glance(self) -> Mapping[str, Floats]:
        """The winner's place in the list, from 1, and its loss; then its own statistics."""
        loss = self.losses[np.arange(len(self.y)), self.choice]
        chosen = {"choice": (self.choice + 1).astype(np.float64), f"cv_{self.model.measure}": loss}
        own: dict[str, Floats] = {}
        for fit, series in self._members():
            for name, values in fit.glance().items():
                own.setdefault(name, np.full(len(self.y), np.nan))[series] = values
        return chosen | {name: values for name, values in own.items() if name not in chosen}

    def tidy(self) -> pl.DataFrame:
        tables = []
        for fit, series in self._members():
            table = fit.tidy()
            tables.append(table.with_columns(pl.Series(SERIES, series).gather(table[SERIES])))
        return pl.concat(tables, how="diagonal_relaxed").sort(SERIES, maintain_order=True)

    def report(self, series: int) -> str:
        one, names = self.take(np.array([series])), self.model.names
        width = max(map(len, names))
        lines = [
            f"{'*' if number == one.choice[0] else ' '} {name:<{width}}  "
            + ("not scored" if np.isnan(loss) else format_number(loss, 4))
            for number, (name, loss) in enumerate(zip(names, one.losses[0], strict=True))
        ]
        report = one.fits[one.owner[0]].report(0).rstrip()
        return "\n".join([report, "", f"Chosen by {self.model.measure} in a backtest:", *lines])

    def components(self) -> Components:
        return _merged(self.y, [(fit.components(), series) for fit, series in self._members()])

    def refit(self, y: Panel, context: Context, *, reestimate: bool, reinitialise: bool) -> Fit:
        """The choice stays."""
        fits = list(self.fits)
        for fit, own in self._members():
            fits[self.owner[own[0]]] = fit.refit(
                y.take(own), context.take(own), reestimate=reestimate, reinitialise=reinitialise
            )
        return replace(self, y=y, fits=tuple(fits)).with_status()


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
