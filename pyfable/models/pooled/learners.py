"""What learns from the windows: a linear model, or a user's scikit-learn regressor."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call
from pyfable.core.state import record, shared
from pyfable.models.pooled.windows import Windows

# For each round of reweighting, in units of a series' scale: smaller errors count by their
# squares, and larger by their size.
LEAST_ERRORS = (1.0, 0.3, 0.3)
RIDGE = 2.0
BLOCK_ROWS = 1000  # which stay in the processor's cache


class Learner(ABC):
    @abstractmethod
    def train(self, windows: Windows, targets: Floats, is_sparse: bool) -> "Trained":
        """`targets` has a column for each step, with NaN where there is none."""


class Trained(ABC):
    @abstractmethod
    def predict(self, windows: Windows, steps: int) -> Floats:
        """The first `steps` of the targets. A window's must not depend on the other windows."""

    @abstractmethod
    def describe(self) -> str: ...


@record("pooled.linear")
class Linear(Learner):
    """A regression for each step, close to least absolute errors, so that no one series rules it.

    That would forecast intermittent demand at its median of zero, which gets least squares instead.
    """

    def train(self, windows: Windows, targets: Floats, is_sparse: bool) -> "Coefficients":
        rows: list[Floats] = []
        for step, target in enumerate(targets.T, start=1):
            known = np.flatnonzero(~np.isnan(target))
            if not known.size and rows:
                rows.append(rows[-1])
                continue
            own = windows.own_features
            predictors = _with_constant(windows.predictors(step))
            # Lags are on one scale already. Predictors have units of their own.
            sizes = np.sum(predictors[known] ** 2, axis=0) / max(known.size, 1) + 1e-200
            penalties = RIDGE * np.concatenate([np.ones(own.shape[1]), sizes])
            blocks = [
                np.column_stack([own[part], predictors[part], target[part]])
                for part in np.array_split(known, known.size // BLOCK_ROWS + 1)
            ]
            rows.append(_ridge(blocks, penalties) if is_sparse else _robust(blocks, penalties))
        return Coefficients(np.array(rows))


def _ridge(blocks: Iterable[Floats], penalties: Floats) -> Floats:
    """Regress the last column on the others. `blocks` hold the rows, some in each."""
    products = sum((block.T @ block for block in blocks), np.diag([*penalties, 0]))
    return np.linalg.solve(products[:-1, :-1], products[:-1, -1])


def _robust(blocks: Sequence[Floats], penalties: Floats) -> Floats:
    """`_ridge`, again and again, with each row weighted by one over its last error."""

    def weighted(block: Floats, coefficients: Floats, least: float) -> Floats:
        errors = block @ np.append(coefficients, -1)
        return block * np.maximum(np.abs(errors), least)[:, None] ** -0.5

    found = np.zeros(penalties.size)
    for least in LEAST_ERRORS:
        found = _ridge((weighted(block, found, least) for block in blocks), penalties)
    return found


@record("pooled.coefficients", eq=False)
class Coefficients(Trained):
    values: Floats = shared("steps", "features")

    def predict(self, windows: Windows, steps: int) -> Floats:
        # A matrix product would round differently for another number of windows.
        own = windows.own_features
        columns = [
            np.einsum("ij,j->i", own, row[: own.shape[1]])
            + np.einsum("ij,j->i", _with_constant(windows.predictors(step)), row[own.shape[1] :])
            for step, row in enumerate(self.values[:steps], start=1)
        ]
        return np.column_stack(columns)

    def describe(self) -> str:
        return "a linear regression for each step"


def _with_constant(features: Floats) -> Floats:
    return np.column_stack([features, np.ones(len(features))])


@dataclass(frozen=True)
class Regressor(Learner):
    """A copy of it is fitted for each step."""

    estimator: Any

    def __post_init__(self) -> None:
        has_methods = all(hasattr(self.estimator, name) for name in ("fit", "predict"))
        if isinstance(self.estimator, type) or not has_methods:
            raise bad_call(
                f"`learner` must be an object with `fit` and `predict`, not {self.estimator!r}.",
                "give a scikit-learn regressor, as in `learner=lightgbm.LGBMRegressor()`.",
            )

    def train(self, windows: Windows, targets: Floats, is_sparse: bool) -> "Regressors":
        fitted: list[Any] = []
        for step, target in enumerate(targets.T, start=1):
            known = ~np.isnan(target)
            if known.sum() < 2 and fitted:
                fitted.append(fitted[-1])
            else:
                fitted.append(copy.deepcopy(self.estimator))
                fitted[-1].fit(windows.features(step)[known], target[known])
        return Regressors(tuple(fitted))


@dataclass(frozen=True)
class Regressors(Trained):
    estimators: tuple[Any, ...]

    def predict(self, windows: Windows, steps: int) -> Floats:
        own = enumerate(self.estimators[:steps], start=1)
        return np.column_stack([one.predict(windows.features(step)) for step, one in own])

    def describe(self) -> str:
        return f"a {type(self.estimators[0]).__name__} for each step"
