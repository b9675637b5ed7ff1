"""What learns from the windows: a linear model, or a user's scikit-learn regressor."""

import copy
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call
from pyfable.core.state import record, shared
from pyfable.models.pooled.windows import Windows

REWEIGHTINGS = 3
# In units of a series' scale. Smaller errors count by their squares, and larger by their size.
SMALL_ERROR = 0.3
RIDGE = 2.0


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
            known = ~np.isnan(target)
            x, y = _with_constant(windows.features(step))[known], target[known]
            if not known.any() and rows:
                rows.append(rows[-1])
                continue
            # Lags are on one scale already. Predictors have units of their own.
            penalties = np.full(x.shape[1], RIDGE)
            own = x[:, windows.own_features.shape[1] :]
            penalties[-own.shape[1] :] *= np.sum(own**2, axis=0) / max(len(x), 1) + 1e-200
            weights = np.ones(len(x)) if is_sparse else 1 / np.maximum(np.abs(y), 1)
            for _ in range(1 if is_sparse else REWEIGHTINGS):
                weighted = x.T * weights
                coefficients = np.linalg.solve(weighted @ x + np.diag(penalties), weighted @ y)
                weights = 1 / np.maximum(np.abs(y - x @ coefficients), SMALL_ERROR)
            rows.append(coefficients)
        return Coefficients(np.array(rows))


@record("pooled.coefficients", eq=False)
class Coefficients(Trained):
    values: Floats = shared("steps", "features")

    def predict(self, windows: Windows, steps: int) -> Floats:
        # A matrix product would round differently for another number of windows.
        columns = [
            np.sum(_with_constant(windows.features(step)) * row, axis=1)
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
