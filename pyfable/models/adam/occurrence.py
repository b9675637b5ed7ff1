"""The probability of demand, smoothed from the ones and zeros of its occurrence."""

from dataclasses import replace
from typing import Self

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints, offsets_from, ranges, within
from pyfable.core.departures import MatchR
from pyfable.core.options import current_match_r, matches_r
from pyfable.core.panel import Panel
from pyfable.core.state import PerSeries, per_row, per_series, record, shared
from pyfable.core.status import NOT_ESTIMABLE, OK
from pyfable.models.adam.options import OCCURRENCE_TYPES, AdamOptions
from pyfable.models.es.criteria import TIE, smooth_criteria
from pyfable.models.es.estimation import Candidates, map_chunks
from pyfable.models.es.kernels.estimate import Jobs, estimate
from pyfable.models.es.kernels.replay import NOT_FREE, NOTHING, replay
from pyfable.models.es.layout import (
    DIRECT,
    EMPTY_EXTRAS,
    INVERSE_ODDS,
    ODDS,
    PAIRED_ODDS,
    Method,
    states_at,
    width_of,
)
from pyfable.models.es.pools import NUMBER
from pyfable.models.ets.forms import FORMS
from pyfable.models.ets.layout import FITTED, LEVEL, PHI
from pyfable.numerics.extents import extents_of

FIXED, GENERAL, ODDS_RATIO, INVERSE_ODDS_RATIO, _ = range(5)
_CLEARLY_WORSE = 10.0  # in log-likelihood
_LINKS = (DIRECT, PAIRED_ODDS, ODDS, INVERSE_ODDS, DIRECT)


@record()
class _Choice(PerSeries):
    """Each series has two models. Only the general type uses the second, for the odds against."""

    kind: Ints = per_series()  # a position in OCCURRENCE_TYPES
    forms: Ints = per_series(2)
    points: Floats = per_series(2, "entries")  # with the states that the data start from
    free: Bools = per_series(2, "entries")
    log_likelihood: Floats = per_series()

    @property
    def estimated(self) -> Ints:
        """A fixed probability counts as one parameter, unless demand never fails."""
        constant = (self.kind == FIXED) & (self.points[:, 0, LEVEL] < 1)
        return self.free.sum(axis=(1, 2)) + constant


@record("adam.occurrence")
class Occurrence(_Choice):
    y: Panel = per_row()  # ones, zeros and NaN
    options: AdamOptions = shared()
    match_r: MatchR = shared(default_factory=current_match_r)

    def is_consistent(self) -> bool:
        method = self.options.method()
        return (
            within(self.kind, 0, len(_LINKS) - 1)
            and within(self.forms.ravel(), 0, len(FORMS) - 1)
            and self.points.shape[2] == width_of(method)
            and method.regressors == 0
        )

    @classmethod
    def of(cls, demand: Panel, options: AdamOptions, occurrence: str) -> Self:
        """Fit one type of model, or with "auto" the best. One that cannot be fitted is fixed."""
        y = demand.with_values(np.sign(abs(demand.values)))
        kinds = range(1, 5) if occurrence == "auto" else [OCCURRENCE_TYPES.index(occurrence)]

        def choose(chunk: Panel, _: slice) -> _Choice:
            search = _Search(chunk, options)
            choices = [search.fixed(), *(search.of_kind(kind) for kind in kinds if kind != FIXED)]
            if occurrence == "auto":
                scores = np.nan_to_num([search.criterion(one) for one in choices], nan=np.inf)
                best = (scores <= scores.min(axis=0) + TIE).argmax(axis=0)
            else:
                best = _is_usable(choices[-1], choices[0]) * (len(choices) - 1)
            return _Choice.join(choices).take(best * len(chunk) + np.arange(len(chunk)))

        found = _Choice.join(map_chunks(y, options.periods[-1], options, choose, len(kinds)))
        return cls(**dict(found.own_fields()), y=y, options=options)

    def on(self, demand: Panel, restart: Bools, reestimate: bool) -> Self:
        """The same models for other data. Series that `restart` get new starting states."""
        y = demand.with_values(np.sign(abs(demand.values)))
        # A certainty is given up as soon as it fails.
        restart = restart | ((self.kind == FIXED) & (self.points[:, 0, LEVEL] % 1 == 0))
        search = _Search(y, self.options)
        found, points = search.fixed(), self.points.copy()
        points[:, :, LEVEL : states_at(search.method, search.method.seasons)] = np.nan
        if reestimate:
            points[:] = self.options.known_point()
        for kind in range(1, 5):
            series = np.flatnonzero((self.kind == kind) & restart & search.varies)
            search.estimate(kind, series, self.forms[series], points[series], found)
        unusable = ~_is_usable(found, search.fixed())
        source = np.where(restart, np.where(unusable, 2, 1), 0)
        old = _Choice(self.kind, self.forms, self.points, self.free, self.log_likelihood)
        chosen = _Choice.join([old, found, search.fixed()]).take(
            source * len(y) + np.arange(len(y))
        )
        return replace(self, **dict(chosen.own_fields()), y=y)

    def probabilities(self, steps: int = 0) -> tuple[Floats, Floats]:
        """The one-step probabilities, laid out like the data, and those of the next `steps`."""
        y, offsets = self.y, offsets_from(self.y.lengths + steps)
        past = ranges(offsets[:-1], y.lengths)
        values = np.full(offsets[-1], np.nan)
        values[past] = y.values
        starts = offsets[:-1] + extents_of(y).first - y.offsets[:-1]
        chances = np.full(values.size, np.nan)
        for kind in np.unique(self.kind):
            series = np.flatnonzero(self.kind == kind)
            spans = starts[series], (offsets[1:] - starts)[series]
            method = self.options.method(match_r=self.match_r)._replace(backcast=False)
            found = _filter(values, spans, self.take(series), kind, method, self.match_r)
            chances[ranges(*spans)] = found[ranges(*spans)]
        ahead = chances[ranges(offsets[1:] - steps, np.full(len(y), steps))]
        return chances[past], np.clip(ahead, 0, 1).reshape(len(y), steps)


def _is_usable(found: _Choice, fixed: _Choice) -> Bools:
    """The likelihood can be so rough that a search ends far below that of not smoothing at all."""
    shortfall = fixed.log_likelihood - found.log_likelihood
    is_stuck = shortfall > _CLEARLY_WORSE
    if is_stuck.any() and matches_r("smooth.stuck_occurrence"):
        is_stuck[:] = False
    return ~np.isnan(shortfall) & ~is_stuck


def _filter(
    values: Floats,
    spans: tuple[Ints, Ints],
    choice: _Choice,
    kind: int,
    method: Method,
    match_r: MatchR | None = None,
) -> Floats:
    """The probabilities of demand, laid out like `values`. Backcast states go to the points."""

    def run(link: int, sides: list[int]) -> Floats:
        # A pair's rows share their places in the history, where the second's values remain.
        points = np.ascontiguousarray(choice.points[:, sides].reshape(-1, choice.points.shape[2]))
        starts, lengths = (part.repeat(len(sides)) for part in spans)
        jobs = Jobs(starts, lengths, FORMS[choice.forms[:, sides].ravel()], points, NOT_FREE)
        history = np.full((FITTED + 1, values.size), np.nan)
        replay(values, EMPTY_EXTRAS, jobs, method._replace(link=link), history, NOTHING)
        choice.points[:, sides] = points.reshape(-1, len(sides), points.shape[1])
        return history[FITTED] if link in (DIRECT, ODDS) else 1 - history[FITTED]

    if kind != GENERAL:
        return run(_LINKS[kind], [0])
    if not matches_r("smooth.general_occurrence", match_r):
        return run(PAIRED_ODDS, [0, 1])
    first, second = run(ODDS, [0]), run(INVERSE_ODDS, [1])
    with np.errstate(invalid="ignore"):
        return first * second / (first * second + (1 - first) * (1 - second))


class _Search:
    """The occurrence models of a batch of series."""

    def __init__(self, y: Panel, options: AdamOptions) -> None:
        self.y, self.options, self.method = y, options, options.method()
        self.observed, self.starts, stops, *_ = extents_of(y)
        self.lengths, self.share = stops - self.starts, y.means(y.values)
        self.varies = (self.share > 0) & (self.share < 1)
        self._selections: dict[int, _Choice] = {}

    def _candidates(self, kind: int) -> Candidates:
        options = replace(self.options, link=_LINKS[kind])
        candidates = Candidates(self.y, options.periods[-1], options, EMPTY_EXTRAS)
        candidates.status[~self.varies] = NOT_ESTIMABLE
        return candidates

    def criterion(self, choice: _Choice) -> Floats:
        size = np.maximum(self.observed, 1)
        return smooth_criteria(choice.log_likelihood, choice.estimated, size)[self.options.ic]

    def fixed(self) -> _Choice:
        count, share = len(self.y), self.share
        points = np.zeros((count, 2, width_of(self.method)))
        points[:, :, PHI], points[:, 0, LEVEL] = 1.0, share
        with np.errstate(divide="ignore", invalid="ignore"):
            each = share * np.log(share) + (1 - share) * np.log1p(-share)
        forms = np.full((count, 2), NUMBER["ANN"])
        free = np.zeros(points.shape, np.bool_)
        likelihood = np.where(self.varies, self.observed * each, 0.0)
        return _Choice(np.full(count, FIXED), forms, points, free, likelihood)

    def of_kind(self, kind: int) -> _Choice:
        """Each series' best model of one type; a NaN likelihood where there is none."""
        if kind in self._selections:
            return self._selections[kind]
        found = self._selections[kind] = self.fixed()
        found.log_likelihood[:] = np.nan
        if kind == GENERAL:
            # Each side takes the form that is best for it alone.
            sides = self.of_kind(ODDS_RATIO), self.of_kind(INVERSE_ODDS_RATIO)
            series = np.flatnonzero(np.isfinite(sides[0].log_likelihood + sides[1].log_likelihood))
            forms = np.column_stack([side.forms[series, 0] for side in sides])
            known = np.tile(self.options.known_point(), (series.size, 2, 1))
            self.estimate(kind, series, forms, known, found)
            return found
        candidates = self._candidates(kind)
        best = candidates.choose(candidates.search())
        series = np.flatnonzero(best.status[:, 0] == OK)
        found.forms[series, 0] = models = best.forms[series, 0]
        found.points[series, 0] = best.points[series, 0]
        found.free[series, 0] = candidates.free[series, models]
        self._finish(kind, series, best.loss[series, 0], found)
        return found

    def estimate(
        self, kind: int, series: Ints, forms: Ints, points: Floats, found: _Choice
    ) -> None:
        """Estimate the NaN entries of some series' points, and write the results to `found`."""
        sides, candidates = 2 if kind == GENERAL else 1, self._candidates(kind)
        owners, models = series.repeat(sides), forms[:, :sides].ravel()
        rows = np.ascontiguousarray(points[:, :sides].reshape(-1, points.shape[2]))
        free = candidates.free_entries(owners, models, rows)
        jobs = Jobs(self.starts[owners], self.lengths[owners], FORMS[models], rows, free)
        loss = estimate(self.y.values, EMPTY_EXTRAS, jobs, candidates.method)[0, ::sides]
        found.forms[series] = forms
        found.points[series, :sides] = rows.reshape(-1, sides, rows.shape[1])
        found.free[series, :sides] = free.reshape(-1, sides, rows.shape[1])
        self._finish(kind, series, loss, found)

    def _finish(self, kind: int, series: Ints, loss: Floats, found: _Choice) -> None:
        """Note the likelihoods, and replace the seeds by the backcast states."""
        found.kind[series], found.log_likelihood[series] = kind, -loss
        own = found.take(series)
        spans = (self.starts[series], self.lengths[series])
        _filter(self.y.values, spans, own, kind, self.method)
        found.points[series] = own.points
