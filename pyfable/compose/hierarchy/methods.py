"""The ways to reconcile. Each is a linear map from base forecasts to forecasts that add up."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import numpy as np

from pyfable.compose.hierarchy.covariance import Covariance, Errors
from pyfable.compose.hierarchy.projection import Projection
from pyfable.compose.hierarchy.structure import Hierarchy
from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import bad_call, one_of
from pyfable.core.state import record

Weighting = Literal["wls_var", "ols", "wls_struct", "mint_cov", "mint_shrink"]

# Ratios of variances that stand for "known exactly" and "not known at all".
NEGLIGIBLE, BOUNDLESS = 1e-10, 1e12
# A small hierarchy takes many steps together, since each sparse product has a fixed cost.
VALUES_AT_ONCE = 100_000


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the base model says of one hierarchy. Every array has a row per series."""

    hierarchy: Hierarchy
    forecast: Normal  # finite in every cell
    # Series without a model. Such an aggregate's forecast is only the sum of those beneath it.
    failed: Bools
    # These have a column per period, and are made when asked for.
    history: Callable[[], Floats]  # zero outside a series' own span, NaN for a null
    residuals: Callable[[], Floats]  # NaN wherever there is none
    # Whether estimated shares and covariances count as certain, as they do in R.
    certain_weights: bool = True


@dataclass(frozen=True, eq=False)
class Reconciler:
    # Takes the step, or one for each column, and base values as (series, columns).
    apply: Callable[[int | Ints, Floats], Floats]
    # From (series, steps) variances of independent base errors to those of the reconciled ones.
    independent_variances: Callable[[Floats], Floats]
    # The covariance that the method takes the base errors to have, if it takes any.
    assumed: Covariance | None = None
    # How readily each series gives way when others are held at zero. If None, none does.
    weights: Floats | None = None
    # Like `apply`, for the base values' distances from their means, if those go another way.
    apply_to_errors: Callable[[int | Ints, Floats], Floats] | None = None

    def paths(self, step: int, base: Floats) -> Floats:
        if self.apply_to_errors is None:
            return self.apply(step, base)
        means = base.mean(axis=1, keepdims=True)
        return self.apply(step, means) + self.apply_to_errors(step, base - means)

    def variances(self, base: Floats, correlations: Covariance | None = None) -> Floats:
        """For base errors with these variances and correlations; by default, the assumed ones."""
        if correlations is None:
            if self.assumed is None:
                return self.independent_variances(base)
            correlations = self.assumed
        growth = base / correlations.variances[:, None]
        result = np.zeros_like(base)
        if correlations.diagonal.any():
            result += self.independent_variances(growth * correlations.diagonal[:, None])
        apply, factor = self.apply_to_errors or self.apply, correlations.factor
        if not factor.size:
            return result
        count, at_once = base.shape[1], max(VALUES_AT_ONCE // factor.size, 1)
        for steps in np.split(np.arange(count), range(at_once, count, at_once)):
            of_columns = np.repeat(steps, factor.shape[1]) if steps.size > 1 else steps
            errors = np.sqrt(growth[:, steps, None]) * factor[:, None]
            errors = apply(of_columns, errors.reshape(len(base), -1)).reshape(errors.shape)
            result[:, steps] += np.einsum("ijk,ijk->ij", errors, errors)
        return result


@dataclass(frozen=True)
class Reconciliation(ABC):
    """A way to reconcile the forecasts of the mable's column `model`."""

    model: str

    def __post_init__(self) -> None:
        if not isinstance(self.model, str):
            raise bad_call(
                f"Reconciling takes the name of one of the mable's models, not {self.model!r}.",
                'fit it first, as in `data.model(ets=pf.ETS()).reconcile(bu=pf.bottom_up("ets"))`.',
            )

    def with_keys(self, keys: Sequence[str]) -> Self:
        """The method for a hierarchy of these keys, which are given from the top down."""
        return self

    def check(self, hierarchy: Hierarchy) -> None:  # noqa: B027
        """Raise if the method cannot serve this structure."""

    @abstractmethod
    def reconciler(self, evidence: Evidence) -> Reconciler: ...


def bottom_up(model: str) -> Reconciliation:
    """Reconcile by adding up the forecasts of the bottom series.

    R equivalent: ``fabletools::bottom_up``. See `Mable.reconcile`.

    >>> bottom_up("ets")
    bottom_up("ets")
    """
    return BottomUp(model)


def min_trace(model: str, method: Weighting = "wls_var") -> Reconciliation:
    """Reconcile by the combination of all levels' forecasts that has the least total variance.

    Parameters
    ----------
    method
        The covariance that is assumed for the errors. "ols": equal variances. "wls_struct":
        proportional to the number of bottom series. "wls_var": the variances of the residuals.
        "mint_cov": their covariances too. "mint_shrink": those covariances, shrunk towards zero.

    Notes
    -----
    R equivalent: ``fabletools::min_trace``. See `Mable.reconcile`.

    Examples
    --------
    >>> min_trace("ets", "mint_shrink")
    min_trace("ets", method="mint_shrink")
    """
    return MinTrace(model, one_of("method", method, get_args(Weighting)))


@record("reconciled.bottom_up")
class BottomUp(Reconciliation):
    def __repr__(self) -> str:
        return f'bottom_up("{self.model}")'

    def reconciler(self, evidence: Evidence) -> Reconciler:
        add_up = evidence.hierarchy.add_up
        return Reconciler(lambda _, base: add_up(base), add_up)


@record("reconciled.min_trace")
class MinTrace(Reconciliation):
    method: Weighting

    def __repr__(self) -> str:
        return f'min_trace("{self.model}", method="{self.method}")'

    def reconciler(self, evidence: Evidence) -> Reconciler:
        hierarchy = evidence.hierarchy
        covariance = _invertible(self._covariance(evidence), evidence)
        projection = Projection(hierarchy, covariance)
        reconciler = Reconciler(
            # Adding up again removes the solver's rounding errors from the sums.
            lambda _, base: hierarchy.add_up(projection.apply(base)),
            projection.variances,
            covariance,
            covariance.diagonal,
        )
        if evidence.certain_weights or covariance.terms is None:
            return reconciler
        # Weights that were fitted to the residuals all but cancel those, and no later errors. So
        # errors go through the diagonal's weights, at the size that held-out periods show.
        ratio = projection.held_out_ratio(covariance.terms)
        plain = projection.plain
        return replace(
            reconciler,
            independent_variances=lambda base: ratio * np.maximum(plain.variances(base), 0),
            apply_to_errors=lambda _, base: np.sqrt(ratio) * hierarchy.add_up(plain.apply(base)),
        )

    def _covariance(self, evidence: Evidence) -> Covariance:
        if self.method == "ols":
            return Covariance.uncorrelated(np.ones(len(evidence.hierarchy)))
        if self.method == "wls_struct":
            return Covariance.uncorrelated(evidence.hierarchy.sizes.astype(np.float64))
        residuals = evidence.residuals()
        unseen = ~np.isfinite(residuals).any(axis=1)
        errors = Errors.of(residuals)
        if self.method == "wls_var":
            found = Covariance.uncorrelated(errors.variances)
        elif self.method == "mint_cov":
            found = errors.sample_covariance()
        else:
            found = errors.shrunk_covariance()
        diagonal = np.where(unseen, evidence.forecast.sigma2[:, 0], found.diagonal)
        return replace(found, diagonal=diagonal)


def _invertible(covariance: Covariance, evidence: Evidence) -> Covariance:
    """Hold a series that never erred to its forecast, and leave a failed aggregate free."""
    hierarchy, diagonal = evidence.hierarchy, covariance.diagonal
    least = diagonal[diagonal > 0].min() if diagonal.any() else 1.0
    diagonal = np.where(diagonal > 0, diagonal, NEGLIGIBLE * least)
    diagonal = np.maximum(diagonal, NEGLIGIBLE * hierarchy.add_up(diagonal))
    free = hierarchy.aggregates[evidence.failed[hierarchy.aggregates]]
    diagonal[free] = BOUNDLESS * hierarchy.add_up(covariance.variances + diagonal)[free]
    return replace(covariance, diagonal=diagonal)
