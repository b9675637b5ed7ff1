"""Forecasting through a decomposition: a model for each component, and the sum of them."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from pyfable.compose.combination import CombinationFit, sum_of_forecasts
from pyfable.compose.parts import Composite, composite
from pyfable.core.arrays import Bools, Floats
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Normal
from pyfable.core.errors import OK, bad_call, listing
from pyfable.core.formula.syntax import Call, Name, Node, terms
from pyfable.core.panel import Panel
from pyfable.models.contract import SERIES, Fit, Model
from pyfable.models.decomposition import Decomposition, DecompositionFit
from pyfable.models.definition import Definition
from pyfable.models.random_walk import RandomWalk
from pyfable.models.simulation import Paths
from pyfable.models.stl import StlModel
from pyfable.models.transform.prepared import Prepared
from pyfable.models.transform.response import split_response

ADJUSTED = "season_adjust"
# Added to the decomposition's own statuses, to keep them apart from the models'.
DECOMPOSITION_FAILED = 1_000_000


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


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class Decomposed(Model):
    decomposition: Decomposition
    parts: tuple[Part, ...]

    @property
    def regressors(self) -> tuple[str, ...]:
        models = (self.decomposition, *(part.model for part in self.parts))
        return tuple(dict.fromkeys(name for model in models for name in model.regressors))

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
        columns, periods = split.components().columns, self._periods(split, context)
        parts, fits, used = self._completed(split.names, periods), [], []
        for number, part in enumerate(parts):
            total, present = np.zeros(y.values.size), np.zeros(len(y), np.bool_)
            for name in part.components:
                values = columns.get(name, np.full(y.values.size, np.nan))
                # A series goes without any season that it is too short for.
                has = y.counts(values) > 0 if name in periods else np.ones(len(y), np.bool_)
                total, present = total + np.where(y.spread(has), values, 0), present | has
            fit = fit_part(number, part, y.with_values(np.where(y.spread(present), total, np.nan)))
            fits.append(replace(fit, status=np.where(present, fit.status, OK)))
            used.append(present)
        both = CombinationFit.of(y, fits, (1.0,) * len(fits))
        status = np.where(split.status == OK, both.status, split.status + DECOMPOSITION_FAILED)
        names = [" + ".join(part.components) for part in parts]
        reasons = {code + DECOMPOSITION_FAILED: text for code, text in split.reasons.items()}
        for code, text in both.reasons.items():
            for number, name in enumerate(names, 1):
                text = text.replace(f"model {number} of the combination", f"the model of {name}")
            reasons[code] = text
        fields = (self, split.method, tuple(names), both.parts, np.column_stack(used), reasons)
        return DecomposedFit(y, status, *fields)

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


@dataclass(frozen=True, eq=False)
class DecomposedFit(Fit):
    model: Decomposed
    method: str
    names: tuple[str, ...]
    parts: tuple[Fit, ...]
    used: Bools  # (series, parts)
    failures: Mapping[int, str]

    @property
    def reasons(self) -> Mapping[int, str]:
        return self.failures

    def labels(self) -> pl.Series:
        return pl.repeat(f"{self.method} decomposition model", len(self.y), eager=True)

    def _sum_over_rows(self, arrays: Sequence[Floats]) -> Floats:
        return np.where([self.y.spread(used) for used in self.used.T], arrays, 0).sum(axis=0)

    def fitted(self) -> Floats:
        return self._sum_over_rows([part.fitted() for part in self.parts])

    def interpolated(self) -> Floats:
        """The trend and the seasons run through nulls, so only the rest needs estimating."""
        return self._sum_over_rows(
            [np.where(np.isnan(p.y.values), p.interpolated(), p.y.values) for p in self.parts]
        )

    def innovation_variance(self) -> Floats:
        return self.y.variances(self.innovations())

    def forecast(self, horizon: Horizon) -> Normal:
        forecasts, residuals = [], []
        for part, used in zip(self.parts, self.used.T, strict=True):
            forecast = part.forecast(horizon)
            moments = (
                np.where(used[:, None], x, 0) for x in (forecast.mean(), forecast.variance())
            )
            forecasts.append(Normal(*moments))
            errors = np.where(self.y.spread(used), part.y.values - part.fitted(), 0)
            residuals.append(self.y.with_values(errors))
        return sum_of_forecasts(forecasts, residuals, np.ones(self.used.shape))

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        """Each component draws innovations of its own, as in fable."""
        total = np.zeros(innovations.shape)
        for number, (part, used) in enumerate(zip(self.parts, self.used.T, strict=True)):
            series = np.flatnonzero(used)
            own = replace(horizon, seed=horizon.seed + (number << 64), times=np.size(total, 2))
            if series.size:
                total[series] += Paths(part, own).take(series).paths(0, series.size)
        return total

    def glance(self) -> Mapping[str, Floats]:
        return {"sigma2": self.innovation_variance()}

    def tidy(self) -> pl.DataFrame:
        """Each model's terms, led by its component."""
        tables = []
        for name, part, used in zip(self.names, self.parts, self.used.T, strict=True):
            table = part.tidy().with_columns(term=pl.lit(f"{name}: ") + pl.col("term"))
            tables.append(table.filter(used[table[SERIES].to_numpy()]))
        return pl.concat(tables, how="diagonal_relaxed").sort(SERIES, maintain_order=True)

    def report(self, series: int) -> str:
        one = self.take(np.array([series]))
        shown = {n: p for n, p, used in zip(one.names, one.parts, one.used[0], strict=True) if used}
        heading = f"Combination: {' + '.join(shown)}"
        reports = (
            f"Series: {name} \nModel: {part.labels()[0]} \n{part.report(0)}"
            for name, part in shown.items()
        )
        return "\n\n".join([heading, "=" * len(heading), *reports])

    def refit(self, y: Panel, context: Context, *, reestimate: bool, reinitialise: bool) -> Fit:
        """The new series are decomposed afresh."""

        def refit_part(number: int, part: Part, target: Panel) -> Fit:
            if number >= len(self.model.parts):  # a season's default has nothing to keep
                return part.model.fit(target, context)
            return self.parts[number].refit(
                target, context, reestimate=reestimate, reinitialise=reinitialise
            )

        return self.model.fit_with(y, context, refit_part)
