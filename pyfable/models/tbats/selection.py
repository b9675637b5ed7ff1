"""Choosing a model for each series, by the steps that R takes.

Each step is taken for all the series at once, so that their searches fill the lanes.
"""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.panel import Panel
from pyfable.core.status import OK
from pyfable.models.arima.candidates import candidates_of
from pyfable.models.arima.plan import Search
from pyfable.models.arima.task import Regressors, Task, scopes_of
from pyfable.models.tbats.estimate import Estimates, Estimator
from pyfable.models.tbats.forms import Forms
from pyfable.models.tbats.kernels.sweep import WIDTH
from pyfable.models.tbats.layout import (
    AR_ORDER,
    BOX_COX,
    HARMONICS,
    MA_ORDER,
    MAX_HARMONICS,
    MAX_LAGS,
)

# A season that can have more harmonics than this is searched from here, up or down.
MIDDLE_HARMONICS = 6
# auto.arima starts from lower orders below this many rows.
SHORT_SERIES = 10


class Choices(NamedTuple):
    """What is open. None leaves a switch to the AIC."""

    box_cox: bool | None = None
    trend: bool | None = None
    damped: bool | None = None
    harmonics: tuple[int, ...] | None = None
    max_p: int = MAX_LAGS
    max_q: int = MAX_LAGS
    ic: str = "aicc"  # for the orders of the errors

    def trends(self) -> list[tuple[bool, bool]]:
        """Whether there is a trend and whether it is damped, the fullest last."""
        pairs = itertools.product(_either(self.trend), _either(self.damped))
        return [pair for pair in pairs if pair != (False, True)] or [(False, False)]


def _either(switch: bool | None) -> tuple[bool, ...]:
    return (False, True) if switch is None else (bool(switch),)


@dataclass(frozen=True, eq=False)
class Selection:
    estimator: Estimator
    choices: Choices
    positive: Bools
    usable: Bools  # (series, seasons)

    def best(self) -> Estimates:
        """For each series, the model with the least AIC."""
        series, plain = self._variants()
        models = self.estimator.estimate(series, plain)
        rows = np.flatnonzero(self.usable[series].any(axis=1))
        if self.estimator.seasons.indexed:
            seasonal = plain[rows]
            seasonal[:, HARMONICS:] = self.usable[series[rows]]
            models = models.improved(rows, self.estimator.estimate(series[rows], seasonal))
        elif rows.size:
            models = self._with_errors(series, models, models.forms)
            rivals = self._trigonometric(series[rows], plain[rows])
            return _least(series, models.improved(rows, rivals))
        return _least(series, self._with_errors(series, models, models.forms))

    def _variants(self) -> tuple[Ints, Ints]:
        """The series and the forms, without seasons, of all the switches that each may have."""
        switches = [(power, *trend) for power in (0, 1) for trend in self.choices.trends()]
        table = np.zeros((len(switches), HARMONICS + self.usable.shape[1]), np.int64)
        table[:, :AR_ORDER] = switches
        transformable = self.positive[:, None] & (self.choices.box_cox is not False)
        bound = transformable & (self.choices.box_cox is True)
        series, variant = np.nonzero(np.where(table[:, BOX_COX], transformable, ~bound))
        return series, table[variant]

    def _trigonometric(self, series: Ints, plain: Ints) -> Estimates:
        """The harmonics are chosen with each series' fullest variant, and serve for all."""
        is_fullest = np.append(series[1:] != series[:-1], True)
        fullest, others = np.flatnonzero(is_fullest), np.flatnonzero(~is_fullest)
        chosen, leaders = self._choose_harmonics(series[fullest], plain[fullest])
        forms = plain.copy()
        forms[:, HARMONICS:] = chosen[np.cumsum(is_fullest) - is_fullest, HARMONICS:]
        rest = self.estimator.estimate(series[others], forms[others])
        models = Estimates.joined([leaders, rest]).take(np.argsort(np.append(fullest, others)))
        return self._with_errors(series, models, forms)

    def _choose_harmonics(self, series: Ints, forms: Ints) -> tuple[Ints, Estimates]:
        """The forms with their harmonics, and the best models met on the way."""
        estimator, usable, given = self.estimator, self.usable[series], self.choices.harmonics
        forms[:, HARMONICS:] = usable * (1 if given is None else np.array(given))
        best = Estimates.none(Forms(forms.copy(), estimator.seasons))
        searched = np.zeros(series.size, np.bool_)
        for season in range(usable.shape[1] if given is None else 0):
            rows = np.flatnonzero(usable[:, season])
            most = most_harmonics(estimator.seasons.periods, season)
            if most > 1 and rows.size:
                walk = _Walk(estimator, series[rows], forms[rows], HARMONICS + season, most)
                forms[rows, HARMONICS + season], found = walk.run()
                best, searched[rows] = best.replaced(rows, found), True
        rows = np.flatnonzero(~searched)
        return forms, best.replaced(rows, estimator.estimate(series[rows], forms[rows]))

    def _with_errors(self, series: Ints, models: Estimates, forms: Ints) -> Estimates:
        """Try `forms` with the ARMA orders that suit the innovations of `models`."""
        if self.choices.max_p + self.choices.max_q == 0:
            return models
        rows = np.flatnonzero(models.aic < np.inf)
        innovations = self.estimator.innovations(series[rows], models.take(rows))
        orders = arma_orders(innovations, self.choices)
        rows, orders = rows[orders.any(axis=1)], orders[orders.any(axis=1)]
        extended = forms[rows]
        extended[:, [AR_ORDER, MA_ORDER]] = orders
        return models.improved(rows, self.estimator.estimate(series[rows], extended))


def _least(series: Ints, models: Estimates) -> Estimates:
    order = np.lexsort((models.aic, series))
    return models.take(order[np.flatnonzero(np.diff(series, prepend=-1))])


def most_harmonics(periods: Floats, season: int) -> int:
    """A season's harmonics stop short of alternation, and of any that a shorter season has."""
    period = periods[season]
    most = min(max(int((period - 1) / 2), 1), MAX_HARMONICS)
    for k in range(2, most + 1):
        if period % k == 0 and np.any(periods[:season] % (period / k) == 0):
            return k - 1
    return most


@dataclass(frozen=True, eq=False)
class _Walk:
    """Changing the harmonics of one season, one at a time, until the AIC rises."""

    estimator: Estimator
    series: Ints
    forms: Ints
    column: int
    most: int

    def run(self) -> tuple[Ints, Estimates]:
        count, everyone = self.series.size, np.arange(self.series.size)
        from_top = self.most <= MIDDLE_HARMONICS
        if from_top:
            k, direction = np.full(count, self.most + 1), np.full(count, -1)
            best = Estimates.none(Forms(self.forms, self.estimator.seasons))
        else:
            around = np.array([-1, 0, 1])
            trials = self._estimate(everyone.repeat(3), np.tile(MIDDLE_HARMONICS + around, count))
            pick = trials.aic.reshape(count, 3).argmin(axis=1)
            best, direction = trials.take(3 * everyone + pick), around[pick]
            k = MIDDLE_HARMONICS + direction

        going = direction != 0
        while (rows := np.flatnonzero(going & self._allows(k + direction))).size:
            # Lanes that would be idle look further ahead.
            ahead = k[rows, None] + direction[rows, None] * np.arange(
                1, max(WIDTH // rows.size, 1) + 1
            )
            row, step = np.nonzero(self._allows(ahead))
            trials = self._estimate(rows[row], ahead[row, step])
            for turn in range(ahead.shape[1]):
                jobs = np.flatnonzero((step == turn) & going[rows[row]])
                owners = rows[row[jobs]]
                going[owners] = trials.aic[jobs] <= best.aic[owners]
                jobs, owners = jobs[going[owners]], owners[going[owners]]
                k[owners] += direction[owners]
                # On its way down from the top, R takes one harmonic but keeps the model with two.
                kept = (k[owners] > 1) | (not from_top)
                best = best.replaced(owners[kept], trials.take(jobs[kept]))
        return k, best

    def _allows(self, k: Ints) -> Bools:
        return (k >= 1) & (k <= self.most)

    def _estimate(self, rows: Ints, k: Ints) -> Estimates:
        forms = self.forms[rows]
        forms[:, self.column] = k
        return self.estimator.estimate(self.series[rows], forms)


def arma_orders(errors: Panel, choices: Choices) -> Ints:
    """The p and q of ``auto.arima(errors, d = 0)``; zeros where it finds no model."""
    p, q = (tuple(range(most + 1)) for most in (choices.max_p, choices.max_q))
    table = candidates_of("TRUE", p=p, q=q, P=(0,), Q=(0,), d=(0,), D=(0,), constant=(0, 1)).table
    orders = np.zeros((len(errors), 2), np.int64)
    widths = (choices.max_p, choices.max_q, 0, 0)
    starts = np.where(errors.lengths < SHORT_SERIES, 1, 2)
    for start in np.unique(starts).tolist():
        rows = np.flatnonzero(starts == start)
        y, none = errors.take(rows), np.zeros(rows.size, np.int64)
        highest = np.minimum(y.counts(y.values).astype(np.int64)[:, None] // 3, widths)
        search = Search(1, widths, (start, start, 0, 0), like_forecast=True, criterion=choices.ic)
        scopes = scopes_of(none, none, highest, 0, len(table))
        free = np.full(sum(widths) + 1, np.nan)
        outcomes = Task(y, Regressors.none(y.offsets), table, scopes, free, search).run().outcomes
        orders[rows] = outcomes["choice"][:, :2] * (outcomes["status"] == OK)[:, None]
    return orders
