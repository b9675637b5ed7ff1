"""The contract between models and everything that uses them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from typing import ClassVar, Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.context import Context, Horizon
from pyfable.core.departures import MatchR
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.covariances import with_variances
from pyfable.core.distributions.derived import Joint
from pyfable.core.distributions.parametric import Parametric
from pyfable.core.distributions.sampled import Sampled
from pyfable.core.errors import bad_call
from pyfable.core.memory import require_memory
from pyfable.core.options import current_match_r, matches_r, settings, using_match_r
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_named
from pyfable.core.state import PerSeries, per_row, per_series, record, shared
from pyfable.core.status import OK, REASONS
from pyfable.numerics.draws import draw_normal, draw_residuals, draw_uniform, series_seeds
from pyfable.numerics.extents import extents_of

# The column that says which series of the panel a row of a table belongs to.
SERIES = ".series"
MAX_DRAWS_PER_SERIES = 200_000_000
# The streams of random numbers that one seed gives.
PATH_STREAM, EXTRA_STREAM = 0, 1
PATHS_FOR_COVARIANCES = 2000
IMPULSE = 0.1  # in standard deviations: small enough for a multiplicative model to be linear


class Model(ABC):
    """An immutable specification, which fits every series of a panel at once.

    It meets empty, short, constant and partly or wholly missing series, and answers those that
    it cannot fit with a status. It raises only when the call is wrong for every series. Infinite
    values are screened out before it.
    """

    # Whether rows must be consecutive periods.
    needs_consecutive_rows: ClassVar[bool] = True
    # False if R has no such model, so that its numbers depart from nothing.
    is_from_r: ClassVar[bool] = True
    # False for decompositions, which only have components.
    forecasts: ClassVar[bool] = True

    @property
    def submodels(self) -> tuple["Model", ...]:
        """The models that it is made of. What they declare holds for it too."""
        return ()

    @property
    def regressors(self) -> tuple[str, ...]:
        """The columns that it reads from the context's rows."""
        return tuple(dict.fromkeys([name for one in self.submodels for name in one.regressors]))

    @property
    def pools_series(self) -> bool:
        """Whether a series' fit depends on the other series.

        If so, the model always gets the whole panel, and in a backtest gets all of it cut at
        the time of each origin.
        """
        return (
            any(one.pools_series for one in self.submodels)
            if self.submodels
            else self.has_several_responses
        )

    @property
    def has_several_responses(self) -> bool:
        """Whether its formula's left side is ``vars(a, b, ...)``.

        If so, each key's responses are consecutive series of the panel, which the last column of
        the context's keys names. They depend on each other, so the model also pools series.
        """
        return bool(self.submodels) and all(one.has_several_responses for one in self.submodels)

    @abstractmethod
    def fit(self, y: Panel, context: Context) -> "Fit": ...


class Update(Enum):
    """What a fit keeps when it meets other data. It always keeps its choice of model."""

    REESTIMATE = auto()  # nothing else
    REINITIALISE = auto()  # its parameters, but not its initial states
    APPLY = auto()  # its parameters and its initial states
    EXTEND = auto()  # all that it has learnt: the same series, with later or revised rows


@dataclass(frozen=True, eq=False)
class Components:
    """A decomposition of each series of a panel."""

    # Flat arrays under R's names, in R's order. NaN where a series lacks the component.
    columns: Mapping[str, Floats]
    # Rows that each series has before its first observation, for initial states.
    rows_before: Ints
    method: str
    # How the components make up the response, as in "trend + season_year + remainder".
    equation: str | None = None


@record()
class Fit(PerSeries, ABC):
    """A model fitted to a panel. It must give `labels`, `fitted` values and a `forecast`.

    A fit keeps parameters and final states, and recomputes histories when asked. Its answers for
    failed series are NaN; their labels and table rows are dropped by the caller.
    """

    y: Panel = per_row()
    status: Ints = per_series()
    match_r: MatchR = shared(default_factory=current_match_r, kw_only=True)

    @abstractmethod
    def labels(self) -> pl.Series:
        """Each series' model as fable prints it, such as ``ETS(M,Ad,M)``."""

    @abstractmethod
    def fitted(self) -> Floats:
        """One-step fitted values, laid out like ``y.values``."""

    @abstractmethod
    def forecast(self, horizon: Horizon) -> Distribution:
        """A distribution of shape (series, steps)."""

    def same_label(self, label: str) -> pl.Series:
        """`labels` for a model whose series all have one."""
        return pl.repeat(label, len(self.y), dtype=pl.String, eager=True)

    def matches_r(self, departure: str) -> bool:
        """Whether this fit was made to do as R does, in a named departure."""
        return matches_r(departure, self.match_r)

    # Failures

    @property
    def reasons(self) -> Mapping[int, str]:
        """What each failing status means."""
        return REASONS

    def failure_reasons(self) -> pl.Series:
        """Why each series failed; null for those that did not."""
        if not self.status.any():
            return pl.Series(dtype=pl.String).clear(len(self.y))
        statuses, place = np.unique(self.status, return_inverse=True)
        reasons = self.reasons
        return pl.Series([reasons.get(status) for status in statuses], dtype=pl.String).gather(
            place
        )

    def has_forecast(self) -> Bools:
        """The series whose forecasts should have values."""
        return self.status == OK

    # Summaries

    def innovations(self) -> Floats:
        """The model's own errors, laid out like ``y.values``."""
        return self.y.values - self.fitted()

    def innovation_variance(self) -> Floats:
        return self.y.variances(self.innovations())

    def glance(self) -> Mapping[str, Floats]:
        """Summary statistics under R's names, one value per series."""
        return {"sigma2": self.innovation_variance()}

    def tidy(self) -> pl.DataFrame:
        """Coefficients: `SERIES` in ascending order, ``term``, ``estimate`` and any others."""
        return pl.DataFrame(schema={SERIES: pl.Int64, "term": pl.String, "estimate": pl.Float64})

    def report(self) -> str:
        """For a fit of one series, what fable's ``report()`` prints below its heading."""
        terms = dict(self.tidy().select("term", "estimate").iter_rows())
        return "\n" + format_named(terms | {"sigma^2": self.innovation_variance()[0]})

    def interpolated(self) -> Floats:
        """Laid out like ``y.values``, with an estimate wherever a value is missing."""
        return self.fitted()

    def regression_residuals(self) -> Floats:
        """The response less its regression on the predictors, laid out like ``y.values``."""
        raise bad_call("Only ARIMA has regression residuals.")

    def components(self) -> Components:
        raise bad_call(
            "This model has no components.", "use `components()` on ETS or a decomposition."
        )

    # Sample paths

    def sample(self, horizon: Horizon) -> Floats:
        """Future paths, of shape (series, steps, times), that depend on the horizon's seed.

        By default each step is drawn on its own, from the forecast distribution.
        """
        forecast = self.forecast(horizon)
        if not isinstance(forecast, Parametric):
            raise bad_call(f"{type(self).__name__} has no `sample` method, so it cannot simulate.")
        uniform = np.empty((len(self.y), horizon.steps * horizon.times))
        draw_uniform(self.seeds(horizon, PATH_STREAM), uniform)
        by_path = np.moveaxis(uniform.reshape(len(self.y), horizon.steps, horizon.times), -1, 0)
        return np.moveaxis(forecast.inverse_cdf(by_path), 0, -1)

    def seeds(self, horizon: Horizon, stream: int = PATH_STREAM) -> Ints:
        """A seed for each series, which depends on the horizon's seed and on its keys alone."""
        return series_seeds(horizon.future.identities, len(self.y), horizon.seed, stream)

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        """Future paths from given innovations, both of shape (series, steps, paths).

        Series ``i`` may also use ``extra[i, :extra_draws()[i]]``. A blend drives its members
        this way. A model that has no use for innovations samples as it always does.
        """
        return self.sample(replace(horizon, times=innovations.shape[2]))

    def extra_draws(self) -> Ints:
        """Innovations that a path needs besides one per step, as to cross trailing nulls."""
        return np.zeros(len(self.y), np.int64)

    def trailing_nulls(self) -> Ints:
        """The rows after each fitted series' last observation."""
        return (self.y.offsets[1:] - extents_of(self.y).stop) * (self.status == OK)

    def simulated_forecast(self, horizon: Horizon) -> Sampled:
        """The distribution of the horizon's sample paths."""
        return Sampled(Paths(self, horizon))

    def joint_forecast(self, horizon: Horizon, simulated: bool = False) -> Joint:
        """The forecast as users get it, which can also draw whole paths."""
        steps = self.simulated_forecast(horizon) if simulated else self.forecast(horizon)
        again = partial(self._simulated_again, horizon)
        return Joint(steps, again, covariances=partial(self._covariances_of, horizon))

    def _covariances_of(self, horizon: Horizon, series: Ints) -> Floats:
        return self.take(series).covariances(horizon.take(series))

    def covariances(self, horizon: Horizon) -> Floats:
        """How the steps' errors vary together, as (series, steps, steps). Sums over time need it.

        By default it is estimated from sample paths.
        """
        paths = self.sample(replace(horizon, times=PATHS_FOR_COVARIANCES))
        errors = np.nan_to_num(paths - np.mean(paths, axis=2, keepdims=True))
        return with_variances(errors @ errors.mT, self.forecast(horizon).variance())

    def _simulated_again(self, horizon: Horizon, times: int, seed: int) -> Sampled:
        return self.simulated_forecast(replace(horizon, times=times, seed=seed))

    # New data

    def refit(self, y: Panel, context: Context, update: Update) -> "Fit":
        """Apply each series' model to the series at the same place in another panel.

        Models write this method, and everything else calls `updated`.
        """
        raise bad_call(
            f"{type(self).__name__} has no `refit` method, so it cannot be applied to new data.",
            "fit the model again with `.model()`.",
        )

    def updated(self, y: Panel, context: Context, update: Update) -> Self:
        """`refit` under the fit's own options. Series that have not changed stay as they are."""
        with using_match_r(self.match_r):
            new = self.refit(y, context, update)
        assert isinstance(new, type(self))
        idle = self.y.lengths == y.lengths
        if update is not Update.EXTEND or not idle.any():
            return new
        before, after = (one.take(np.flatnonzero(idle)) for one in (self.y, y))
        same = (before.values == after.values) | (np.isnan(before.values) & np.isnan(after.values))
        idle[idle] = before.sums(~same) == 0
        kept = {}
        for name, own in self.own_fields():
            fresh = getattr(new, name)
            if isinstance(own, np.ndarray) and own.shape == fresh.shape:
                kept[name] = fresh.copy()
                kept[name][idle] = own[idle]
        return replace(new, **kept)

    def keeping_failures(self, status: Ints) -> Ints:
        """A refit's statuses. A series that had no model gets none, and keeps its reason."""
        return np.where(self.status == OK, status, self.status)


class InnovationsFit(Fit):
    """A fit whose paths follow from its innovations, drawn as normal or from its residuals."""

    @abstractmethod
    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats: ...

    def sample(self, horizon: Horizon) -> Floats:
        innovations = self._draw(horizon, horizon.steps, PATH_STREAM)
        extra = self._draw(horizon, int(self.extra_draws().max(initial=0)), EXTRA_STREAM)
        return self.simulate(innovations, extra, horizon)

    def covariances(self, horizon: Horizon) -> Floats:
        """From the response to each innovation, which is exact for a linear model.

        The variance that innovations leave unexplained comes from the estimates, whose error is the
        same at every step.
        """
        steps, extra = horizon.steps, int(self.extra_draws().max(initial=0))
        # The last path has no innovation at all.
        impulses = np.eye(steps + extra, steps + extra + 1) * IMPULSE
        impulses = impulses * np.sqrt(self.innovation_variance())[:, None, None]
        paths = self.simulate(impulses[:, :steps].copy(), impulses[:, steps:].copy(), horizon)
        responses = np.nan_to_num(paths[..., :-1] - paths[..., -1:]) / IMPULSE
        variances = self.forecast(horizon).variance()
        shared = np.sqrt(np.maximum(variances - np.sum(responses**2, axis=2), 0))[..., None]
        return with_variances(responses @ responses.mT + shared * shared.mT, variances)

    def _draw(self, horizon: Horizon, steps: int, stream: int) -> Floats:
        draws = np.empty((len(self.y), steps * horizon.times))
        if draws.size and horizon.bootstrap:
            residuals = self.y.with_values(self.innovations())
            draw_residuals(self.seeds(horizon, stream), residuals.values, residuals.offsets, draws)
        elif draws.size:
            draw_normal(self.seeds(horizon, stream), np.sqrt(self.innovation_variance()), draws)
        return draws.reshape(len(self.y), steps, horizon.times)


@dataclass(frozen=True, eq=False)
class Paths:
    """A fit's future paths, drawn on demand for any range of its series."""

    fit: Fit
    horizon: Horizon

    def __post_init__(self) -> None:
        most = self.draws_per_series.max(initial=0)
        if most > MAX_DRAWS_PER_SERIES:
            raise bad_call(
                f"Simulating a series would take {most:,.0f} draws; the limit is "
                f"{MAX_DRAWS_PER_SERIES:,}.",
                "lower `times` or the horizon.",
            )
        # Each thread holds a series' innovations, its paths and their sorted copy.
        needed = 40 * most * min(settings().threads, len(self.fit.y))
        require_memory(needed, "Simulating", "lower `times` or the horizon.")

    @property
    def draws_per_series(self) -> Floats:
        return (self.horizon.steps + self.fit.extra_draws().astype(float)) * self.horizon.times

    def take(self, series: Ints) -> "Paths":
        return Paths(self.fit.take(series), self.horizon.take(series))

    def paths(self, start: int, stop: int) -> Floats:
        series = np.arange(start, stop)
        return self.fit.take(series).sample(self.horizon.take(series))
