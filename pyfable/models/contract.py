"""The contract between models and everything that uses them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution
from pyfable.core.errors import REASONS, bad_call
from pyfable.core.panel import Panel, PerSeries

# The column that says which series of the panel a row of a table belongs to.
SERIES = ".series"


class Model(ABC):
    """An immutable specification, which fits every series of a panel at once.

    It meets empty, short, constant and partly or wholly missing series, and answers those that
    it cannot fit with a status. It raises only when the call is wrong for every series. Infinite
    values are screened out before it.
    """

    # Whether rows must be consecutive periods.
    needs_consecutive_rows: ClassVar[bool] = True
    # False for decompositions, which only have components.
    forecasts: ClassVar[bool] = True

    @property
    def regressors(self) -> tuple[str, ...]:
        """The columns that it reads from the context's rows."""
        return ()

    @abstractmethod
    def fit(self, y: Panel, context: Context) -> "Fit": ...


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


@dataclass(frozen=True, eq=False)
class Fit(PerSeries, ABC):
    """A model fitted to a panel.

    Every array field has one row per series, and ragged ones are panels. A fit keeps parameters
    and final states, and recomputes histories when asked. Its answers for failed series are NaN;
    their labels and table rows are dropped by the caller.
    """

    y: Panel
    status: Ints

    @property
    def reasons(self) -> Mapping[int, str]:
        """What each failing status means."""
        return REASONS

    @abstractmethod
    def labels(self) -> pl.Series:
        """Each series' model as fable prints it, such as ``ETS(M,Ad,M)``."""

    @abstractmethod
    def fitted(self) -> Floats:
        """One-step fitted values, laid out like ``y.values``."""

    def innovations(self) -> Floats:
        """The model's own errors, laid out like ``y.values``."""
        return self.y.values - self.fitted()

    @abstractmethod
    def forecast(self, horizon: Horizon) -> Distribution:
        """A distribution of shape (series, steps)."""

    @abstractmethod
    def innovation_variance(self) -> Floats: ...

    def extra_draws(self) -> Ints:
        """Innovations that a path needs besides one per step, as to cross trailing nulls."""
        return np.zeros(len(self.y), np.int64)

    @abstractmethod
    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        """Future paths from innovations, both of shape (series, steps, paths).

        Series ``i`` may also use ``extra[i, :extra_draws()[i]]``.
        """

    @abstractmethod
    def glance(self) -> Mapping[str, Floats]:
        """Summary statistics under R's names, one value per series."""

    @abstractmethod
    def tidy(self) -> pl.DataFrame:
        """Coefficients: `SERIES` in ascending order, ``term``, ``estimate`` and any others."""

    @abstractmethod
    def report(self, series: int) -> str:
        """What fable's ``report()`` prints below its heading."""

    @abstractmethod
    def refit(self, y: Panel, context: Context, *, reestimate: bool, reinitialise: bool) -> "Fit":
        """Apply each series' chosen model to the series at the same place in another panel.

        `reestimate` estimates the parameters again. `reinitialise` estimates initial states
        again, in models that have them.
        """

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
