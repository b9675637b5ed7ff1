"""Fitted neural network autoregressions."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints, offsets_from, places_within, within
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution
from pyfable.core.errors import finite_number, one_of, whole_number
from pyfable.core.memory import require_memory
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_number
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import per_row, per_series, record, shared
from pyfable.core.status import FIRST_MODEL_STATUS, NO_DATA, OK, REASONS, TOO_SHORT
from pyfable.models.contract import InnovationsFit, Update
from pyfable.models.design import Design
from pyfable.models.design.columns import future_columns, past_columns
from pyfable.models.nnetar.held_out import excess_share, held_out_mse, trial_rows
from pyfable.models.nnetar.kernels import ensemble, training
from pyfable.numerics.twister import seed_as_r, uniform_as_r
from pyfable.stats.series import is_constant, moments

MAX_LAG = 100_000
MAX_WEIGHTS = 5000
MAX_NETWORKS = 10_000
TRIAL_NETWORKS = 5
TOO_MANY_WEIGHTS, INFINITE_REGRESSOR = range(FIRST_MODEL_STATUS, FIRST_MODEL_STATUS + 2)
_SECONDS_PER_PRODUCT = 3e-10


@record("nnetar.training")
class Training:
    """How networks are made, mostly under the names of R's ``nnet``."""

    n_networks: int = 20
    scale_inputs: bool = True
    decay: float = 0.0
    maxit: int = 100
    rang: float = 0.7
    skip: bool = False
    abstol: float = 1e-4
    reltol: float = 1e-8
    MaxNWts: int = 1000
    seed: int = 1

    def __post_init__(self) -> None:
        for name, least, most in (
            ("n_networks", 1, MAX_NETWORKS),
            ("maxit", 0, 10**6),
            ("MaxNWts", 1, MAX_WEIGHTS),
            ("seed", -(2**31) + 1, 2**31 - 1),
        ):
            object.__setattr__(self, name, whole_number(name, getattr(self, name), least, most))
        for name in ("decay", "rang", "abstol", "reltol"):
            object.__setattr__(self, name, finite_number(name, getattr(self, name), 0, 1e12))
        for name in ("scale_inputs", "skip"):
            object.__setattr__(self, name, bool(one_of(name, getattr(self, name), (True, False))))

    def starting_weights(self, count: int) -> Floats:
        """Those that R draws after ``set.seed(seed)``."""
        twister = np.random.MT19937(0)
        seed_as_r(twister, self.seed)
        return self.rang * (2 * uniform_as_r(twister, count) - 1)


def input_counts(p: Ints, P: Ints, period: int, regressors: int) -> Ints:
    return p + np.maximum(P - p // period, 0) + regressors


def weight_count(inputs: Ints, hidden: Ints, skip: bool) -> Ints:
    return (inputs + 2) * hidden + 1 + skip * inputs


@record("nnetar.fit")
class NnetarFit(InnovationsFit):
    training: Training = shared()
    period: int = shared()
    design: Design | None = per_row()
    orders: Ints = per_series(3)  # p, P and the hidden units
    # Of the response, then of each regressor. An infinite scale silences a constant regressor.
    centres: Floats = per_series("variables")
    scales: Floats = per_series("variables")
    weights: Panel = per_series()  # network after network; none for a failed series
    sigma2: Floats = per_series()
    held_out_mse: Floats | None = per_series(default=None)  # None leaves the paths as R's

    @classmethod
    def trained(
        cls,
        y: Panel,
        design: Design | None,
        status: Ints,
        orders: Ints,
        period: int,
        training: Training,
        wanted: Bools | None = None,
        starting_weights: Callable[[int], Floats] | None = None,
    ) -> Self:
        """Train on the rows that are `wanted`. Every series starts from the same run of weights."""
        wanted = np.ones(y.values.size, np.bool_) if wanted is None else wanted
        columns = past_columns(design, y)
        centres, scales = _standards(y, columns, wanted, training.scale_inputs)
        none = Panel(np.empty(0), np.zeros(len(y) + 1, np.int64))
        fit = cls(y, status, training, period, design, orders, centres, scales, none, centres[:, 0])
        infinite = y.sums(np.isinf(columns).sum(axis=0)) > 0
        problem = np.select(
            [infinite, fit.sizes > training.MaxNWts], [INFINITE_REGRESSOR, TOO_MANY_WEIGHTS], OK
        )
        status = fit.keeping_failures(problem)
        lengths = np.where(status == OK, fit.sizes * training.n_networks, 0)
        require_memory(32.0 * lengths.sum(), "These networks", "use fewer, or smaller ones.")
        start = (starting_weights or training.starting_weights)(int(lengths.max(initial=0)))
        weights = Panel(start[places_within(lengths)], offsets_from(lengths))
        # Without weights, a network gives the centre of a constant series exactly.
        flat = is_constant(y.with_values(np.where(wanted, y.values, np.nan)))
        weights.values[weights.spread(flat)] = 0
        fit = replace(fit, status=status, weights=weights)
        fit._train(wanted & ~y.spread(flat))
        return fit._scored(wanted)

    def _train(self, wanted: Bools) -> None:
        how, (z, x) = self.training, self._standardised()
        limits = training.Limits(how.maxit, how.abstol, how.reltol, how.decay)

        def train_chunk(start: int, stop: int) -> None:
            rows = self.y.offsets[start : stop + 1]
            training.train(self._ensembles(start, stop), z, x, rows, wanted, limits)

        products = self.weights.lengths.astype(np.float64) * (self.y.lengths + self.sizes + 100)
        seconds: Floats = products * (how.maxit * _SECONDS_PER_PRODUCT)
        run_in_chunks(train_chunk, seconds, "Training networks")

    def _scored(self, wanted: Bools | bool = True) -> Self:
        """With the variance of the errors. A series that has none fails."""
        errors = np.where(wanted, self.innovations(), np.nan)
        status = np.where(
            (self.status == OK) & (self.y.counts(errors) == 0), TOO_SHORT, self.status
        )
        status[(self.y.counts(self.y.values) == 0) & (self.status == OK)] = NO_DATA
        return replace(self, status=status, sigma2=self.y.variances(errors))

    def with_held_out_errors(self) -> Self:
        """With the one-step error of a few like networks, in rows that they do not train on."""
        if self.matches_r("autoregression.network_intervals"):
            return self
        y, rows = self.y, trial_rows(self.y)
        few = replace(self.training, n_networks=min(self.training.n_networks, TRIAL_NETWORKS))
        trial = self.trained(y, self.design, self.status, self.orders, self.period, few, rows)
        return replace(self, held_out_mse=held_out_mse(y, trial.innovations()))

    @property
    def inputs(self) -> Ints:
        p, P, _ = self.orders.T
        return input_counts(p, P, self.period, self.centres.shape[1] - 1)

    @property
    def sizes(self) -> Ints:
        """How many weights each network has."""
        return weight_count(self.inputs, self.orders[:, 2], self.training.skip)

    def is_consistent(self) -> bool:
        if not (within(self.period, 1, 2**31) and within(self.orders, 0, MAX_LAG)):
            return False
        (p, P, _), has_weights = self.orders.T, self.weights.lengths > 0
        return (
            self.centres.shape[1] == 1 + (0 if self.design is None else self.design.width)
            and within(np.maximum(p, P * self.period)[has_weights], 1, MAX_LAG)
            and np.array_equal(
                self.weights.lengths[has_weights],
                self.sizes[has_weights] * self.training.n_networks,
            )
        )

    @property
    def reasons(self) -> Mapping[int, str]:
        return {
            **REASONS,
            TOO_SHORT: "too few observations: a network needs four, and a row that has all its "
            "lags and regressors",
            TOO_MANY_WEIGHTS: f"a network would have over {self.training.MaxNWts:,} weights; use "
            "fewer lags or hidden units, or raise `MaxNWts`",
            INFINITE_REGRESSOR: "a regressor is infinite or undefined in some row",
        }

    def labels(self) -> pl.Series:
        p, P, size = (pl.lit(pl.Series(column)) for column in self.orders.T)
        seasonal = pl.format(f"NNAR({{}},{{}},{{}})[{self.period}]", p, P, size)
        label = pl.when(P > 0).then(seasonal).otherwise(pl.format("NNAR({},{})", p, size))
        return pl.select(label).to_series()

    def _ensembles(self, start: int, stop: int) -> ensemble.Ensembles:
        return ensemble.Ensembles(
            self.weights.values,
            self.weights.offsets[start : stop + 1],
            np.array(self.orders[start:stop], np.int64, order="C"),
            int(self.period),
            self.training.n_networks,
            self.training.skip,
        )

    def _in_standard_units(self, columns: Floats, variables: slice, lengths: Ints | int) -> Floats:
        centres, scales = (
            np.repeat(x[:, variables].T, lengths, axis=1) for x in (self.centres, self.scales)
        )
        with np.errstate(all="ignore"):
            return np.ascontiguousarray((columns - centres) / scales)

    def _standardised(self) -> tuple[Floats, Floats]:
        columns = np.vstack([self.y.values, past_columns(self.design, self.y)])
        standardised = self._in_standard_units(columns, slice(None), self.y.lengths)
        return standardised[0], standardised[1:]

    def fitted(self) -> Floats:
        out, (z, x) = np.full(self.y.values.size, np.nan), self._standardised()

        def predict_chunk(start: int, stop: int) -> None:
            ensemble.predict(
                self._ensembles(start, stop), z, x, self.y.offsets[start : stop + 1], out
            )

        run_in_chunks(predict_chunk, self.weights.lengths * self.y.lengths * _SECONDS_PER_PRODUCT)
        scales = np.where(self.status == OK, self.scales[:, 0], np.nan)
        return out * self.y.spread(scales) + self.y.spread(self.centres[:, 0])

    def interpolating(self) -> Bools:
        """The series whose networks are free to pass through every point that they learn from."""
        rows = self.y.counts(self.innovations())
        is_free = (self.sizes >= rows) & (self.training.decay == 0)
        return is_free & (self.status == OK) & ~is_constant(self.y)

    def innovation_variance(self) -> Floats:
        return self.sigma2

    def forecast(self, horizon: Horizon) -> Distribution:
        return self.simulated_forecast(horizon)

    def extra_draws(self) -> Ints:
        return self.trailing_nulls()

    def sample(self, horizon: Horizon) -> Floats:
        """A series with a single residual has no variance, and its paths no spread."""
        return InnovationsFit.sample(replace(self, sigma2=np.nan_to_num(self.sigma2)), horizon)

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        future = future_columns(self.design, horizon, self.status == OK)
        future = self._in_standard_units(future, slice(1, None), horizon.steps)
        scales = np.where(self.status == OK, self.scales[:, 0], np.nan)[:, None, None]
        paths, extra = (np.ascontiguousarray(shocks / scales) for shocks in (innovations, extra))
        networks, gaps = self._ensembles(0, len(self.y)), self.extra_draws()
        z, x = self._standardised()
        ensemble.simulate(networks, z, x, self.y.offsets, future, gaps, extra, paths)
        paths = paths * scales + self.centres[:, :1, None]
        if self.held_out_mse is not None:
            paths += excess_share(self.held_out_mse, self.sigma2)[:, None, None] * innovations
        return paths

    def network_text(self) -> str:
        """For a fit of one series, its networks as R describes them."""
        how = self.training
        options = " skip-layer connections " * how.skip + " linear output units "
        return (
            f"\nAverage of {how.n_networks} networks, each of which is\n"
            f"a {self.inputs[0]}-{self.orders[0, 2]}-1 network with {self.sizes[0]} weights\n"
            f"options were -{options}{f' decay={format_number(how.decay)}' if how.decay else ''}\n"
        )

    def report(self) -> str:
        mean_square = self.y.means(self.innovations() ** 2)[0]
        return f"{self.network_text()}\nsigma^2 estimated as {format_number(mean_square, 4)}"

    def refit(self, y: Panel, context: Context, update: Update) -> "NnetarFit":
        design = None if self.design is None else self.design.on(y, context)
        if update is Update.REESTIMATE:
            fit = self.trained(y, design, self.status, self.orders, self.period, self.training)
            return fit.with_held_out_errors()
        return replace(self, y=y, design=design)._scored()


def _standards(y: Panel, columns: Floats, wanted: Bools, scaling: bool) -> tuple[Floats, Floats]:
    """The centre and the scale of the response and of each regressor."""
    centres = np.zeros((len(y), 1 + len(columns)))
    scales = np.ones((len(y), 1 + len(columns)))
    for at, values in enumerate([y.values, *columns]):
        variable = y.with_values(np.where(wanted & np.isfinite(values), values, np.nan))
        (_, mean, sd), flat = moments(variable), is_constant(variable)
        if scaling:
            centres[:, at], scales[:, at] = mean, np.where(flat, np.inf if at else 1, sd)
        elif not at:
            centres[flat, 0] = mean[flat]
    return centres, scales
