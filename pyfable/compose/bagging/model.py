"""Bagging: one model, fitted to bootstrapped versions of each series, and averaged."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from pyfable.compose.bagging.bootstrap import Resampler
from pyfable.compose.parts import composite
from pyfable.core.arrays import Bools, Floats, Ints, offsets_from, ranges
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.memory import require_memory
from pyfable.core.panel import Panel
from pyfable.core.state import record, shared
from pyfable.core.status import OK
from pyfable.models.blend import driven_by
from pyfable.models.contract import SERIES, Fit, InnovationsFit, Model, Update
from pyfable.models.definition import Definition
from pyfable.models.pooling import Forecasts, mixture
from pyfable.models.registry import register
from pyfable.numerics.draws import series_seeds

MAX_TIMES = 10_000
# A fit keeps every version of every series.
MAX_VALUES = 200_000_000
BLOCK_STREAM = 3

# Far above users' and components' seeds, so that each version gets draws of its own.
VERSION_SEED_STEP = 2**96


@register
def bagged_model(
    model: Definition,
    times: int = 100,
    *,
    block_size: int | None = None,
    period: float | str | None = None,
    seed: int = 0,
) -> Definition:
    """Average a model's forecasts over each series and bootstrapped versions of it.

    Parameters
    ----------
    model
        Any model; with `ETS`, this is bagged ETS. It is chosen afresh for each version.
    times
        How many versions, counting the series itself.
    block_size
        Periods in each resampled block: by default two cycles, or up to eight without seasons.
    period
        The seasonal period that the versions keep. By default, the index's.
    seed
        The versions repeat exactly until it changes.

    Notes
    -----
    R equivalent: ``forecast::baggedModel``, whose bounds are only the range of the point
    forecasts. Here the variance is that of the mixture of the versions' forecast distributions.

    Examples
    --------
    >>> fit = pf.datasets.air_passengers().model(bagged=bagged_model(pf.ETS(), times=10))
    >>> 430 < fit.forecast(h=1)[".mean"][0] < 460
    True
    """
    return composite(
        "bagged_model",
        Bagged,
        [model],
        times=whole_number("times", times, most=MAX_TIMES),
        block_size=None if block_size is None else whole_number("block_size", block_size, 1, 10**9),
        period=period,
        seed=whole_number("seed", seed, least=0),
    )


@record("bagged")
class Bagged(Model):
    parts: tuple[Model]
    times: int = 100
    block_size: int | None = None
    period: float | str | None = None
    seed: int = 0

    def is_consistent(self) -> bool:
        return self.times >= 1 and (self.block_size is None or self.block_size >= 1)

    @property
    def submodels(self) -> tuple[Model, ...]:
        return self.parts

    def fit(self, y: Panel, context: Context) -> "BaggedFit":
        return BaggedFit.of(y, self, self.parts[0].fit(*self.versions(y, context)))

    def versions(self, y: Panel, context: Context) -> tuple[Panel, Context]:
        """Each series, followed by its bootstrapped versions."""
        if y.values.size * self.times > MAX_VALUES:
            raise bad_call(
                f"Bagging would hold {y.values.size * self.times:,} values; the limit is "
                f"{MAX_VALUES:,}.",
                "lower `times`, or fit fewer series at a time.",
            )
        needed = 64.0 * y.values.size * self.times
        require_memory(needed, "Bagging", "lower `times`, or fit fewer series at a time.")
        resampler = Resampler.by_loess(y, context.seasonal_period(self.period), self.block_size)
        seeds = series_seeds(context.identities, len(y), self.seed, BLOCK_STREAM)
        rows = resampler.draw(seeds, self.times)
        rows[0] = y.values
        series, version = np.indices((len(y), self.times)).reshape(2, -1)
        lengths = y.lengths[series]
        values = rows.ravel()[ranges(version * y.values.size + y.offsets[series], lengths)]
        return Panel(values, offsets_from(lengths)), context.take(series)


@record("bagged.fit")
class BaggedFit(InnovationsFit):
    """An equal mixture. Its many members lie in one fit, so that they share their kernels' lanes.

    A series fails if the model fails on the series itself. Other failures are left out.
    """

    model: Bagged = shared()
    members: Fit = shared()  # `times` for each series in turn; `take` subsets them by hand

    @classmethod
    def of(cls, y: Panel, model: Bagged, members: Fit) -> "BaggedFit":
        return cls(y, members.status[:: model.times].copy(), model, members)

    def is_consistent(self) -> bool:
        return np.array_equal(self.members.y.lengths, self.y.lengths.repeat(self.model.times))

    def take(self, series: Ints) -> Self:
        times = self.model.times
        members = self.members.take((series[:, None] * times + np.arange(times)).ravel())
        return replace(super().take(series), members=members)

    def failure_reasons(self) -> pl.Series:
        return self.members.failure_reasons().gather_every(self.model.times)

    @property
    def _usable(self) -> Bools:
        """Of shape (series, times)."""
        return (self.members.status == OK).reshape(len(self.y), -1) & (self.status == OK)[:, None]

    @property
    def _owners(self) -> Ints:
        return np.arange(len(self.members.y)) // self.model.times

    def labels(self) -> pl.Series:
        return self.same_label("BAGGED")

    @np.errstate(invalid="ignore")
    def fitted(self) -> Floats:
        members, fitted = self.members.y, self.members.fitted()
        known = members.spread(self._usable.ravel()) & ~np.isnan(fitted)
        rows = ranges(self.y.offsets[self._owners], members.lengths)[known]
        size = self.y.values.size
        return np.bincount(rows, fitted[known], size) / np.bincount(rows, minlength=size)

    def forecast(self, horizon: Horizon) -> Normal:
        forecast = self.members.forecast(horizon.take(self._owners))
        usable = self._usable

        def by_version(values: np.ndarray) -> list[Floats]:
            values = np.where(usable[..., None], values.reshape(*usable.shape, -1), 0)
            return list(values.swapaxes(0, 1))

        means, variances = by_version(forecast.mean()), by_version(forecast.variance())
        return mixture(Forecasts(means, variances, by_version(usable)))

    def extra_draws(self) -> Ints:
        return self.members.extra_draws().reshape(len(self.y), -1).max(axis=1)

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        """The members take the paths in turn, each with innovations at its own scale."""
        series, times = np.arange(len(self.y)), self.model.times
        usable, variance = self._usable, self.innovation_variance()
        usable_first = np.argsort(~usable, axis=1, kind="stable")
        count = np.maximum(usable.sum(axis=1), 1)
        paths = np.empty(innovations.shape)
        for turn in range(min(times, innovations.shape[2])):
            version = usable_first[series, (turn + horizon.seed % times) % count]
            own = np.s_[..., turn::times]
            reseeded = replace(horizon, seed=horizon.seed + turn * VERSION_SEED_STEP)
            paths_of = driven_by(innovations[own], extra[own], variance, reseeded)
            paths[own] = paths_of(self.members.take(series * times + version))
        return paths

    def covariances(self, horizon: Horizon) -> Floats:
        """Each path follows another member, so their responses to innovations do not compare."""
        return Fit.covariances(self, horizon)

    def glance(self) -> Mapping[str, Floats]:
        return {"sigma2": self.innovation_variance(), "members": self._usable.sum(axis=1) * 1.0}

    def tidy(self) -> pl.DataFrame:
        """The share of the members that chose each model."""
        chosen = pl.DataFrame({SERIES: self._owners, "term": self.members.labels()})
        counts = chosen.filter(self._usable.ravel()).group_by(SERIES, "term").len("estimate")
        shares = counts.with_columns(pl.col("estimate") / pl.col("estimate").sum().over(SERIES))
        return shares.sort(SERIES, "estimate", "term", descending=[False, True, False])

    def report(self) -> str:
        lines = (f"  {share:4.0%}  {label}" for _, label, share in self.tidy().iter_rows())
        return "\n".join([f"The mean of {self._usable.sum()} models:", *lines])

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        members = self.members.updated(*self.model.versions(y, context), update)
        return BaggedFit.of(y, self.model, members)
