"""Estimating given models, each on a given series."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints, offsets_from
from pyfable.core.memory import require_memory
from pyfable.core.panel import Panel
from pyfable.models.tbats.forms import Forms
from pyfable.models.tbats.kernels import replay
from pyfable.models.tbats.kernels.search import Jobs, search_alpha, search_simplex
from pyfable.models.tbats.kernels.sweep import WIDTH
from pyfable.models.tbats.layout import (
    ALPHA,
    AR,
    AR_ORDER,
    BETA,
    BOX_COX,
    DAMPED,
    GAMMAS,
    LAMBDA,
    MA_ORDER,
    PHI,
    TREND,
    Seasons,
)
from pyfable.models.transform.steps import BoxCox
from pyfable.numerics.optim.nelder_mead import SEARCH

# What R's BATS makes of inadmissible parameters. Its TBATS makes infinity.
BATS_PENALTY = 1e20
# With more seasonal states than this, BATS starts from almost no smoothing.
FEW_INDICES = 16


class Estimates(NamedTuple):
    """A row for each model. One that could not be estimated has an infinite AIC."""

    forms: Ints
    parameters: Floats
    seeds: Floats
    aic: Floats
    converged: Bools

    @classmethod
    def none(cls, forms: Forms) -> Self:
        count = len(forms.table)
        parameters, seeds = np.zeros(forms.free.shape), np.zeros((count, forms.width))
        parameters[:, LAMBDA] = np.nan
        return cls(forms.table, parameters, seeds, np.full(count, np.inf), np.ones(count, np.bool_))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        width = max(part.seeds.shape[1] for part in parts)
        padded = [
            part._replace(seeds=np.pad(part.seeds, [(0, 0), (0, width - part.seeds.shape[1])]))
            for part in parts
        ]
        return cls(*map(np.concatenate, zip(*padded, strict=True)))

    def take(self, rows: Ints | Bools) -> "Estimates":
        return Estimates._make(field[rows] for field in self)

    def replaced(self, rows: Ints, others: "Estimates") -> "Estimates":
        picks = np.arange(self.aic.size)
        picks[rows] = self.aic.size + np.arange(rows.size)
        return Estimates.joined([self, others]).take(picks)

    def improved(self, rows: Ints, rivals: "Estimates") -> "Estimates":
        """With those rivals of some rows that have a lower AIC."""
        better = rivals.aic < self.aic[rows]
        return self.replaced(rows[better], rivals.take(better))


@dataclass(frozen=True, eq=False)
class Estimator:
    """Series, and all that is the same for every model tried on them."""

    values: Floats
    spans: Ints  # from each series' first observation to its last
    observed: Ints
    seasons: Seasons
    lambda_range: tuple[float, float]
    # Lambda starts from the first column in a model without seasons, and otherwise the second.
    first_lambdas: Floats
    # Whether to try models with as many estimates as there are observations.
    saturates: bool

    def estimate(self, series: Ints, table: Ints) -> Estimates:
        forms = Forms(table, self.seasons)
        wanted = np.flatnonzero((forms.sizes < self.observed[series]) | self.saturates)
        found = self._search(series[wanted], Forms(table[wanted], self.seasons))
        return Estimates.none(forms).replaced(wanted, found)

    def innovations(self, series: Ints, models: Estimates) -> Panel:
        spans, forms = self.spans[series], Forms(models.forms, self.seasons)
        run = filtered(self.values, spans, forms, models.parameters, models.seeds)
        return Panel(run.innovations, offsets_from(spans[:, 1] - spans[:, 0]))

    def _search(self, series: Ints, forms: Forms) -> Estimates:
        table, spans, count = forms.table, self.spans[series], series.size
        lambdas = self.first_lambdas[series, forms.is_seasonal.astype(int)]
        parameters = _starting_parameters(forms, lambdas)
        seeds = forms.centred(regressed_seeds(self.values, spans, forms, parameters))

        order = forms.r_order
        free = order[np.argsort(~forms.free[:, order], axis=1, kind="stable")]
        jobs = Jobs(
            spans,
            table,
            parameters,
            seeds,
            forms.free.sum(axis=1),
            np.ascontiguousarray(free),
            np.ascontiguousarray(np.take_along_axis(_units(forms), free, axis=1)),
            np.where(forms.is_trigonometric, np.inf, BATS_PENALTY),
            np.full(count, np.nan),
            np.zeros(count, np.bool_),
        )
        self._run(
            jobs, np.isfinite(seeds.sum(axis=1)) & (np.isfinite(lambdas) | (table[:, BOX_COX] == 0))
        )

        moved = table[:, BOX_COX] > 0
        with np.errstate(all="ignore"):
            on_data_scale = BoxCox(lambdas[moved, None]).inverse(seeds[moved])
            seeds[moved] = BoxCox(parameters[moved, LAMBDA, None]).forward(on_data_scale)
        usable = (jobs.deviances < BATS_PENALTY) & np.isfinite(seeds).all(axis=1)
        aic = np.where(usable, jobs.deviances + 2 * forms.sizes, np.inf)
        return Estimates(table, parameters, seeds, aic, jobs.converged)

    def _run(self, jobs: Jobs, startable: Bools) -> None:
        alone = np.flatnonzero(startable & (jobs.dimensions == 1))
        search_alpha(self.values, jobs, alone, self.seasons, self.lambda_range)
        # A sweep costs as much as its longest and largest model, so like jobs go together.
        lengths, forms = jobs.spans[:, 1] - jobs.spans[:, 0], jobs.forms
        seasonal = Forms(forms, self.seasons).is_seasonal
        lags = forms[:, AR_ORDER] + forms[:, MA_ORDER]
        queue = np.lexsort((-lags, -lengths, -forms[:, BOX_COX], ~seasonal))
        queue = queue[startable[queue] & (jobs.dimensions[queue] > 1)]
        search_simplex(
            self.values,
            jobs,
            queue,
            self.seasons,
            self.lambda_range,
            forms.max(axis=0, initial=0),
            int(lengths.max(initial=0)),
            np.zeros(WIDTH, SEARCH),
        )


def _starting_parameters(forms: Forms, lambdas: Floats) -> Floats:
    table, parameters = forms.table, np.zeros(forms.free.shape)
    timid = forms.seasons.indexed & (forms.season_sizes.sum(axis=1) > FEW_INDICES)
    parameters[:, ALPHA] = np.where(timid, 1e-6, 0.09)
    parameters[:, BETA] = np.where(timid, 5e-7, 0.05)
    parameters[:, GAMMAS:] = 1e-3 if forms.seasons.indexed else 0
    parameters *= forms.free
    parameters[:, PHI] = np.where(table[:, DAMPED], 0.999, table[:, TREND])
    parameters[:, LAMBDA] = np.where(table[:, BOX_COX], lambdas, np.nan)
    return parameters


def _units(forms: Forms) -> Floats:
    """R's `parscale`, which shapes the first simplex and so the whole path."""
    units = np.full(forms.free.shape, 0.01)
    units[:, LAMBDA], units[:, AR:GAMMAS] = 1e-3, 0.1
    units[~forms.is_trigonometric, ALPHA] = 0.1
    units[forms.is_trigonometric, GAMMAS:] = 1e-5
    return units


def regressed_seeds(values: Floats, spans: Ints, forms: Forms, parameters: Floats) -> Floats:
    cells = (spans[:, 1] - spans[:, 0]) * (forms.widths + 5.0 * WIDTH)
    require_memory(8 * cells.max(initial=0), "Finding the seed states", "use fewer rows.")
    free = forms.regressed_states()
    return replay.regress_seeds(values, spans, forms.table, parameters, forms.seasons, free)


class Filtered(NamedTuple):
    """On the models' own scales. All but `final` have the spans' rows, end to end."""

    fitted: Floats
    innovations: Floats
    final: Floats
    history: Floats


def filtered(
    values: Floats,
    spans: Ints,
    forms: Forms,
    parameters: Floats,
    seeds: Floats,
    with_history: bool = False,
) -> Filtered:
    rows, states = int((spans[:, 1] - spans[:, 0]).sum()), seeds.copy()
    out = np.empty((2, rows))
    history = np.zeros((rows * with_history, seeds.shape[1]))
    replay.filter_each(values, spans, forms.table, parameters, forms.seasons, states, out, history)
    return Filtered(out[0], out[1], states, history)
