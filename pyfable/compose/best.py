"""A model that chooses among others for each series, by a backtest on its own training data."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from pyfable.compose.backtest.forecaster import Draws
from pyfable.compose.backtest.origins import Length, Origins
from pyfable.compose.backtest.trials import Trials, run_trials
from pyfable.compose.joined import JoinedFit
from pyfable.compose.parts import composite
from pyfable.core.arrays import Floats, Ints, within
from pyfable.core.context import Context
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_number
from pyfable.core.state import per_series, record, shared
from pyfable.core.status import OK
from pyfable.models.contract import Fit, Model
from pyfable.models.definition import Definition
from pyfable.models.registry import register
from pyfable.stats.accuracy import MEASURES, loss_named, score


@register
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
    A tie goes to the lower MSE, and then to the model listed first. A series that is too short to
    backtest gets the first model.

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


@record("best")
class Best(Model):
    parts: tuple[Model, ...]
    names: tuple[str, ...]
    plan: Origins
    measure: str

    is_from_r: ClassVar[bool] = False

    @property
    def submodels(self) -> tuple[Model, ...]:
        return self.parts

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
                model = self.parts[number]
                if model.pools_series:
                    fit = model.fit(y, context).take(series)
                else:
                    fit = model.fit(y.take(series), context.take(series))
                kept = np.flatnonzero((fit.status == OK) | (rank == len(self.parts)))
                if kept.size:
                    settled = series[kept]
                    owner[settled], choice[settled], pending[settled] = len(fits), number, False
                    fits.append(fit if kept.size == series.size else fit.take(kept))
        return BestFit(y, BestFit.status_of(fits, owner), tuple(fits), owner, choice, losses, self)

    def _rank(self, count: int, lag: int, trials: Trials | None) -> tuple[Floats, Ints]:
        """Each series' losses, and its models from best to worst."""
        losses: Floats = np.full((2, len(self.parts) * count), np.nan)
        if trials is not None:
            # Percentage and scaled errors can be infinite for every model; then MSE decides.
            measures = {"second": MEASURES["MSE"], "first": loss_named(self.measure)}
            losses[:] = list(score(trials.outcomes_by_series(lag), measures).values())
        losses = losses.reshape(2, len(self.parts), count).transpose(0, 2, 1)
        return losses[1].copy(), np.lexsort(np.where(np.isnan(losses), np.inf, losses))


@record("best.fit")
class BestFit(JoinedFit):
    """Each series' winner. The choice stays when it is refitted."""

    choice: Ints = per_series()  # a position among the candidates
    losses: Floats = per_series("candidates")
    model: Best = shared()

    def is_consistent(self) -> bool:
        return super().is_consistent() and within(self.choice, 0, self.losses.shape[1] - 1)

    def glance(self) -> Mapping[str, Floats]:
        """The winner's place in the list, from 1, and its loss; then its own statistics."""
        loss = self.losses[np.arange(len(self.y)), self.choice]
        chosen = {"choice": (self.choice + 1).astype(np.float64), f"cv_{self.model.measure}": loss}
        own = super().glance()
        return chosen | {name: values for name, values in own.items() if name not in chosen}

    def report(self) -> str:
        width = max(map(len, self.model.names))
        lines = [
            f"{'*' if number == self.choice[0] else ' '} {name:<{width}}  "
            + ("not scored" if np.isnan(loss) else format_number(loss, 4))
            for number, (name, loss) in enumerate(
                zip(self.model.names, self.losses[0], strict=True)
            )
        ]
        heading = f"Chosen by {self.model.measure} in a backtest:"
        return "\n".join([super().report().rstrip(), "", heading, *lines])
