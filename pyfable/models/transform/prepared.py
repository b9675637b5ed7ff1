"""What happens around every model: screening the data, transforming it, and transforming back."""

from collections.abc import Mapping
from dataclasses import field, replace

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.covariances import with_variances
from pyfable.core.distributions.derived import BackTransformed
from pyfable.core.panel import Panel
from pyfable.core.state import per_row, per_series, record
from pyfable.core.status import INFINITE_VALUE, NO_LAMBDA, OK, OUT_OF_RANGE, OUTSIDE_TRANSFORMATION
from pyfable.models.contract import Components, Fit, Model, Update
from pyfable.models.transform.steps import BoxCox, Transformation
from pyfable.numerics.extents import extents_of, is_out_of_range


@record("prepared")
class Prepared(Model):
    """A model of the transformed data, which answers on the data's own scale."""

    model: Model
    transformation: Transformation = field(default_factory=Transformation)

    @property
    def submodels(self) -> tuple[Model, ...]:
        return (self.model,)

    def fit(self, y: Panel, context: Context) -> "PreparedFit":
        transformation = self.transformation.estimated(y, context.period, context.rows)
        clean, refused = _prepare(y, transformation)
        inner = self.model.fit(clean, _context_under(transformation, context))
        return PreparedFit.of(y, refused, transformation, inner)


def _context_under(transformation: Transformation, context: Context) -> Context:
    return replace(context, transformed=True) if transformation.steps else context


def _prepare(y: Panel, transformation: Transformation) -> tuple[Panel, Ints]:
    """The transformed panel with unusable series blanked out, and the status of each series."""
    z = y.with_values(transformation.shaped(y.spread).forward(y.values))
    magnitude = extents_of(z).magnitude
    extreme = is_out_of_range(magnitude)
    status = np.where(extreme, OUT_OF_RANGE, OK)
    if transformation.steps:
        undefined = ~np.isfinite(z.values) & ~np.isnan(y.values)
        status[y.series_at(np.flatnonzero(undefined))] = OUTSIDE_TRANSFORMATION
        for step in transformation.steps:
            if isinstance(step, BoxCox):
                status[np.isnan(step.power) & (status == OUTSIDE_TRANSFORMATION)] = NO_LAMBDA
    status[y.series_at(np.flatnonzero(np.isinf(y.values)))] = INFINITE_VALUE
    return z.only(status == OK), status


@record("prepared.fit")
class PreparedFit(Fit):
    transformation: Transformation = per_series()
    inner: Fit = per_row()

    @classmethod
    def of(
        cls, y: Panel, refused: Ints, transformation: Transformation, inner: Fit
    ) -> "PreparedFit":
        return cls(y, np.where(refused == OK, inner.status, refused), transformation, inner)

    def failure_reasons(self) -> pl.Series:
        """The model saw a refused series as empty, so its reason for that one would mislead."""
        refused = self.status != self.inner.status
        if not refused.any():
            return self.inner.failure_reasons()
        return super().failure_reasons().zip_with(pl.Series(refused), self.inner.failure_reasons())

    def modelled(self) -> Floats:
        """The values on the scale of the model."""
        return self.inner.y.values

    def labels(self) -> pl.Series:
        return self.inner.labels()

    def fitted(self) -> Floats:
        """Transformed back without a bias adjustment, as in fable."""
        return self.transformation.shaped(self.y.spread).inverse(self.inner.fitted())

    def innovations(self) -> Floats:
        return self.inner.innovations()

    def interpolated(self) -> Floats:
        return self.transformation.shaped(self.y.spread).inverse(self.inner.interpolated())

    def regression_residuals(self) -> Floats:
        return self.inner.regression_residuals()

    def innovation_variance(self) -> Floats:
        return self.inner.innovation_variance()

    def forecast(self, horizon: Horizon) -> Distribution:
        distribution = self.inner.forecast(horizon)
        if not self.transformation.steps:
            return distribution
        return BackTransformed(distribution, self.transformation.shaped(lambda x: x[:, None]))

    def sample(self, horizon: Horizon) -> Floats:
        return self._paths_back(self.inner.sample(horizon))

    def covariances(self, horizon: Horizon) -> Floats:
        inner = self.inner.covariances(horizon)
        if not self.transformation.steps:
            return inner
        return with_variances(inner, self.forecast(horizon).variance())

    def extra_draws(self) -> Ints:
        return self.inner.extra_draws()

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        return self._paths_back(self.inner.simulate(innovations, extra, horizon))

    def _paths_back(self, paths: Floats) -> Floats:
        return self.transformation.shaped(lambda x: x[:, None, None]).inverse(paths)

    def glance(self) -> Mapping[str, Floats]:
        return self.inner.glance()

    def tidy(self) -> pl.DataFrame:
        return self.inner.tidy()

    def report(self) -> str:
        return self.inner.report()

    def components(self) -> Components:
        return self.inner.components()

    def refit(self, y: Panel, context: Context, update: Update) -> "PreparedFit":
        clean, refused = _prepare(y, self.transformation)
        context = _context_under(self.transformation, context)
        inner = self.inner.updated(clean, context, update)
        # A series that was refused has no model to apply, and keeps its reason.
        had_no_model = (self.status != self.inner.status) & (inner.status != OK)
        return PreparedFit.of(
            y, np.where(had_no_model, self.status, refused), self.transformation, inner
        )
