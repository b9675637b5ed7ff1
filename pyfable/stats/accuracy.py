"""Accuracy measures (FPP3, section 5.8), for many groups of forecasts at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.distributions import Distribution
from pyfable.core.errors import bad_call, one_of
from pyfable.core.panel import Panel
from pyfable.kernels.lags import running_naive_errors


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Actual values, a group to each series of the panel, beside what was predicted for them."""

    actual: Panel
    predicted: Floats
    # For each row, the mean absolute and squared errors of naive forecasts in its training data.
    absolute_scale: Floats
    squared_scale: Floats
    # A cell for each row. Fitted values have none.
    distribution: Distribution | None = None

    @cached_property
    def errors(self) -> Floats:
        return self.actual.values - self.predicted

    def mean(self, values: Floats) -> Floats:
        """Each group's mean, leaving out NaN."""
        return self.actual.means(values)


Measure = Callable[[Outcomes], Floats]


def naive_errors(y: Panel, period: int) -> Floats:
    """For each row, the two scales of `Outcomes` from its series up to and with that row."""
    scales = np.empty((2, y.values.size))
    running_naive_errors(y.values, y.offsets, period, scales)
    return scales


def _first_autocorrelation(outcomes: Outcomes) -> Floats:
    """With missing errors, R's acf divides each sum by its own count of terms, plus the lag."""
    groups = outcomes.actual
    centred = outcomes.errors - groups.spread(outcomes.mean(outcomes.errors))
    products = centred * np.roll(centred, 1)
    products[groups.offsets[:-1][groups.lengths > 0]] = np.nan
    pairs = groups.counts(products)
    covariance = groups.sums(products) / np.where(pairs > 0, pairs + 1, np.nan)
    return np.clip(covariance / outcomes.mean(centred**2), -1, 1)


MEASURES: dict[str, Measure] = {
    "ME": lambda o: o.mean(o.errors),
    "RMSE": lambda o: np.sqrt(o.mean(o.errors**2)),
    "MAE": lambda o: o.mean(np.abs(o.errors)),
    "MPE": lambda o: 100 * o.mean(o.errors / o.actual.values),
    "MAPE": lambda o: 100 * o.mean(np.abs(o.errors / o.actual.values)),
    "MASE": lambda o: o.mean(np.abs(o.errors) / o.absolute_scale),
    "RMSSE": lambda o: np.sqrt(o.mean(o.errors**2 / o.squared_scale)),
    "ACF1": _first_autocorrelation,
    "MSE": lambda o: o.mean(o.errors**2),
    "sMAPE": lambda o: (
        200 * o.mean(np.abs(o.errors) / (np.abs(o.actual.values) + np.abs(o.predicted)))
    ),
}
DEFAULT_MEASURES = ("ME", "RMSE", "MAE", "MPE", "MAPE", "MASE", "RMSSE", "ACF1")

Measures = str | Sequence[str] | Mapping[str, str | Measure] | None


def chosen_measures(measures: Measures) -> dict[str, Measure]:
    """Measures by name, or a mapping from column names to names or functions of `Outcomes`."""
    listed = (
        DEFAULT_MEASURES
        if measures is None
        else [measures]
        if isinstance(measures, str)
        else measures
    )
    named = listed if isinstance(listed, Mapping) else {name: name for name in listed}
    if not named:
        raise bad_call("`measures` is empty.")
    return {
        name: measure if callable(measure) else MEASURES[one_of("measures", measure, MEASURES)]
        for name, measure in named.items()
    }


@np.errstate(all="ignore")
def score(outcomes: Outcomes, measures: Mapping[str, Measure]) -> dict[str, Floats]:
    return {name: measure(outcomes) for name, measure in measures.items()}
