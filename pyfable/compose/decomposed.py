"""Forecasting through a decomposition: a model for each component, and the sum of them."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from pyfable.compose.parts import Composite, composite
from pyfable.core.arrays import Floats
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.covariances import with_variances
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import bad_call, listing
from pyfable.core.formula.syntax import Call, Name, Node, terms
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.state import per_series, record, shared
from pyfable.core.status import OK
from pyfable.models.blend import Blend, by_pair, first_failure
from pyfable.models.contract import SERIES, Fit, Model, Update
from pyfable.models.decomposition import Decomposition, DecompositionFit
from pyfable.models.definition import Definition
from pyfable.models.few_cycles import variance_ratios
from pyfable.models.pooling import Forecasts, Pooling
from pyfable.models.random_walk import RandomWalk
from pyfable.models.registry import register
from pyfable.models.stl import StlModel
from pyfable.models.transform.prepared import Prepared
from pyfable.models.transform.response import split_response
from pyfable.numerics.draws import draw_normal

ADJUSTED = "season_adjust"
# Users' seeds lie below this, so that multiples of it give each component draws of its own.
COMPONENT_SEED_STEP = 2**64
SEASON_STREAM = 3


@register
def decomposition_model(dcmp: Definition, *models: Definition) -> Definition:
    """Decompose each series, forecast its components, and add the forecasts up.

    Parameters
    ----------
    dcmp
        An additive decomposition, usually `STL`. Any transformation of the response goes here.
    *models
        Models of its components, such as ``ETS("season_adjust")`` or ``ARIMA("trend + remainder
        ~ price")``. A model that names no response takes ``season_adjust``. Seasons that have no
        model get `SNAIVE`.

    Notes
    -----
    R equivalent: ``fabletools::decomposition_model``.

    Examples
    --------
    >>> model = decomposition_model(pf.STL("log(Cost)"), pf.ETS("season_adjust", season="N"))
    >>> pf.datasets.a10().model(stlf=model).to_polars().item()
    'STL decomposition model'
    """
    definition = composite("decomposition_model", Decomposed, (dcmp, *models))
    if not models:
        raise bad_call(
            "decomposition_model needs a model for the seasonally adjusted series.",
            'add one, such as `pf.ETS("season_adjust", season="N")`.',
        )
    return _Definition(**vars(definition))


@dataclass(frozen=True, eq=False, repr=False)
class _Definition(Composite):
    def resolve(self, columns: Collection[str] = ()) -> tuple[Node | None, Model]:
        first, *others = self.parts
        left, decomposition = first.resolve(columns)
        if not isinstance(decomposition, Decomposition):
            raise bad_call(f"decomposition_model starts with a decomposition, not with {first}.")
        return left, Decomposed(decomposition, tuple(map(_part, others)))


@record("decomposed.part")
class Part:
    """A model of the sum of some components."""

    components: tuple[str, ...]
    model: Prepared


def _part(definition: Definition) -> Part:
    # A season's name can hold a space, as "season_1 week" does.
    text = str(definition.formula)
    is_name = text.startswith("season_") and not any(sign in text for sign in "~+")
    left, model = definition.resolve([text] if is_name else [])
    if not model.forecasts:
        raise bad_call(f"{definition} does not forecast, so it cannot model a component.")
    response, transformation = split_response(left or Name(ADJUSTED))
    added = terms(response) if isinstance(response, Call) else (response,)
    names = tuple(term.name if isinstance(term, Name) else str(term) for term in added)
    return Part(names, Prepared(model, transformation))


@record("decomposed")
class Decomposed(Model):
    decomposition: Decomposition
    parts: tuple[Part, ...]

    @property
    def submodels(self) -> tuple[Model, ...]:
        return (self.decomposition, *(part.model for part in self.parts))

    def fit(self, y: Panel, context: Context) -> "DecomposedFit":
        return self.fit_with(y, context, lambda _, part, target: part.model.fit(target, context))

    def fit_with(
        self, y: Panel, context: Context, fit_part: Callable[[int, Part, Panel], Fit]
    ) -> "DecomposedFit":
        split = self.decomposition.fit(y, context)
        assert isinstance(split, DecompositionFit)
        if split.multiplicative[split.status == OK].any():
            raise bad_call(
                "decomposition_model needs an additive decomposition.",
                'decompose the logarithm, as in `pf.STL("log(y)")`.',
            )
        columns = split.components().columns
        periods = self._periods(split, context)
        parts, members, used = self._completed(split.names, periods), [], []
        for number, part in enumerate(parts):
            total, present = np.zeros(y.values.size), np.zeros(len(y), np.bool_)
            for name in part.components:
                values = columns.get(name, np.full(y.values.size, np.nan))
                # A series goes without any season that it is too short for.
                has = y.counts(values) > 0 if name in periods else np.ones(len(y), np.bool_)
                total = total + np.where(y.spread(has), values, 0)
                present = present | has
            target = y.with_values(np.where(y.spread(present), total, np.nan))
            members.append(fit_part(number, part, target))
            used.append(present)
        needed = np.column_stack(used)
        return DecomposedFit(
            y=y,
            status=split.keeping_failures(first_failure(members, needed)),
            members=tuple(members),
            weights=needed.astype(np.float64),
            model=self,
            method=split.method,
            names=tuple(" + ".join(part.components) for part in parts),
            decomposition_failures=split.failure_reasons(),
            season_variance=_season_variance(y, columns, split.names[-2], periods),
        )

    def _periods(self, split: DecompositionFit, context: Context) -> Mapping[str, float]:
        """Every season that a series could have."""
        if isinstance(self.decomposition, StlModel):
            seasons = self.decomposition.named_seasons(context)
            return {name: season.period for name, season in seasons.items()}
        period = context.seasonal_period(getattr(self.decomposition, "period", None))
        return dict.fromkeys(split.names[1:-2], period)

    def _completed(self, names: Sequence[str], periods: Mapping[str, float]) -> tuple[Part, ...]:
        """The given models and the seasons' defaults, which must cover each component once."""
        inner = names[0], names[-2]  # the trend and the irregular part
        known = (inner[0], *periods, inner[1], ADJUSTED)
        given = [name for part in self.parts for name in part.components]
        if unknown := [name for name in given if name not in known]:
            raise bad_call(
                f"The decomposition has no component {unknown[0]!r}.",
                f"model one of {listing(known)}, or a sum of them.",
            )
        covered = Counter(n for name in given for n in (inner if name == ADJUSTED else [name]))
        for name in known[:-1]:
            if covered[name] > 1 or (name in inner and not covered[name]):
                raise bad_call(
                    f"The component {name!r} needs one model, and has {covered[name]}.",
                    f"{ADJUSTED!r} stands for {inner[0]} + {inner[1]}.",
                )
        defaults = (
            Part((name,), Prepared(RandomWalk(period)))
            for name, period in periods.items()
            if not covered[name]
        )
        return (*self.parts, *defaults)


def _season_variance(
    y: Panel, columns: Mapping[str, Floats], remainder: str, periods: Mapping[str, float]
) -> Floats:
    """What seasons that rest on few cycles add to the variance of each series' forecasts."""
    observed, excess = y.counts(y.values), np.zeros(len(y))
    for name in (name for name in periods if name in columns):
        excess += (variance_ratios(observed, periods[name]) - 1) * (y.counts(columns[name]) > 0)
    if not excess.any() or matches_r("decomposition.few_cycles"):
        return np.zeros(len(y))
    return excess * np.nan_to_num(y.variances(columns[remainder]))


@record("decomposed.fit")
class DecomposedFit(Blend):
    """A member for each component. Its weight is one, or zero in a series that lacks it."""

    model: Decomposed = shared()
    method: str = shared()
    names: tuple[str, ...] = shared()
    decomposition_failures: pl.Series = per_series()
    season_variance: Floats = per_series()

    pooling = Pooling.CORRELATED_SUM

    def failure_reasons(self) -> pl.Series:
        return self.decomposition_failures.fill_null(super().failure_reasons())

    def name_of_member(self, number: int) -> str:
        return f"the model of {self.names[number]}: "

    def labels(self) -> pl.Series:
        return self.same_label(f"{self.method} decomposition model")

    def interpolated(self) -> Floats:
        """The trend and the seasons run through nulls, so only the rest needs estimating."""

        def filled(member: Fit) -> Floats:
            return np.where(np.isnan(member.y.values), member.interpolated(), member.y.values)

        return self.weighted_sum(filled, self.y.spread)

    def pool(self, forecasts: Forecasts) -> Normal:
        total = super().pool(forecasts)
        return Normal(total.mean(), total.variance() + self.season_variance[:, None])

    def sample(self, horizon: Horizon) -> Floats:
        """Each component draws innovations of its own, as in fable."""
        total = np.zeros((len(self.y), horizon.steps, horizon.times))
        if self.season_variance.any():
            seeds = self.seeds(horizon, SEASON_STREAM)
            deviations = np.sqrt(self.season_variance)
            draw_normal(seeds, deviations, total.reshape(len(self.y), -1))
        for number, (member, used) in enumerate(zip(self.members, self.used.T, strict=True)):
            if (series := np.flatnonzero(used)).size:
                own = replace(horizon, seed=horizon.seed + number * COMPONENT_SEED_STEP)
                total[series] += member.take(series).sample(own.take(series))
        return total

    def covariances(self, horizon: Horizon) -> Floats:
        total = self.weighted_sum(lambda member: member.covariances(horizon), by_pair)
        total += by_pair(self.season_variance) * np.eye(horizon.steps)
        return with_variances(total, self.forecast(horizon).variance())

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        return self.sample(replace(horizon, times=innovations.shape[2]))

    def tidy(self) -> pl.DataFrame:
        """Each model's terms, led by its component."""
        tables = []
        for name, member, used in zip(self.names, self.members, self.used.T, strict=True):
            table = member.tidy().with_columns(term=pl.lit(f"{name}: ") + pl.col("term"))
            tables.append(table.filter(used[table[SERIES].to_numpy()]))
        return pl.concat(tables, how="diagonal_relaxed").sort(SERIES, maintain_order=True)

    def report(self) -> str:
        shown = {self.names[number]: self.members[number] for number in np.flatnonzero(self.used)}
        heading = f"Combination: {' + '.join(shown)}"
        reports = (
            f"Series: {name} \nModel: {member.labels()[0]} \n{member.report()}"
            for name, member in shown.items()
        )
        return "\n\n".join([heading, "=" * len(heading), *reports])

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        """The new series are decomposed afresh."""

        def refit_part(number: int, part: Part, target: Panel) -> Fit:
            if number >= len(self.model.parts):  # a season's default has nothing to keep
                return part.model.fit(target, context)
            return self.members[number].updated(target, context, update)

        return self.model.fit_with(y, context, refit_part)
