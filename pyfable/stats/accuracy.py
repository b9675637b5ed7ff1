"""Accuracy measures (FPP3, sections 5.8 and 5.9), for many groups of forecasts at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from inspect import signature
from numbers import Real
from typing import Any

import numpy as np

from pyfable.core.arrays import Floats, Ints, offsets_from, ranges
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import bad_call, listing, whole_number
from pyfable.core.formula.expressions import constant
from pyfable.core.formula.syntax import Call, Name, Node, bind_arguments, parse
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.numerics.lags import running_naive_errors
from pyfable.stats.scores import crps, quantile_scores


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Actual values beside what was predicted for them, in groups that are scored apart."""

    groups: Panel  # of the actual values
    predicted: Floats
    # For each row, the mean absolute and squared errors of naive forecasts in its training data.
    absolute_scale: Floats
    squared_scale: Floats
    # A cell for each row. Fitted values have none.
    distribution: Distribution | None = None
    # Makes the seasonal naive forecast of each row, for skill scores.
    benchmark: Callable[[], Normal] | None = None
    # The rows are this many blocks, each one model's forecasts of the same values and groups.
    rivals: int = 1
    # What each row counts for in its group's means.
    weights: Floats | None = None

    @property
    def actual(self) -> Floats:
        return self.groups.values

    @cached_property
    def errors(self) -> Floats:
        return self.actual - self.predicted

    def mean(self, values: Floats) -> Floats:
        """Each group's mean, leaving out NaN."""
        plain = self.groups.means(values)
        if self.weights is None:
            return plain
        # Where nothing has any weight, all count alike.
        total = self.groups.sums(self.weights * ~np.isnan(values))
        return np.where(total > 0, self.groups.sums(self.weights * values) / total, plain)

    def previous(self, values: Floats) -> Floats:
        """The values of the rows before; NaN in each group's first."""
        earlier = np.roll(values, 1)
        earlier[self.groups.offsets[:-1][self.groups.lengths > 0]] = np.nan
        return earlier

    def scaled(self, errors: Floats, scale: Floats) -> Floats:
        """A series that never changed has no scale, so a group with others leaves it out."""
        if scale.all():
            return errors / scale
        has_others = self.groups.spread(self.groups.sums(scale * ~np.isnan(errors)) > 0)
        return errors / np.where(has_others & (scale == 0), np.nan, scale)

    def shared(self, values: Floats) -> Floats:
        """NaN wherever a rival's value is, unless that rival has none in the whole group."""
        if self.rivals == 1:
            return values
        lacking = np.isnan(values) & self.groups.spread(self.groups.counts(values) > 0)
        dropped = lacking.reshape(self.rivals, -1).any(axis=0)
        return np.where(np.tile(dropped, self.rivals), np.nan, values)

    def only_where(self, known: Floats) -> "Outcomes":
        """Without the rows in which another array is NaN."""
        values = np.where(np.isnan(known), np.nan, self.actual)
        return replace(self, groups=self.groups.with_values(values))

    @property
    def forecasts(self) -> Distribution:
        if self.distribution is None:
            raise _needs_forecasts()
        return self.distribution


def _needs_forecasts() -> ValueError:
    return bad_call(
        "Fitted values have no distribution or benchmark, so they take only point measures.",
        "score forecasts, with `.forecast().accuracy(data)` or `.cross_validate()`.",
    )


Measure = Callable[[Outcomes], Floats]


def naive_errors(y: Panel, period: int) -> Floats:
    """For each row, the two scales of `Outcomes` from its series up to and with that row."""
    scales = np.empty((2, y.values.size))
    running_naive_errors(y.values, y.offsets, period, scales)
    return scales


def volumes(y: Panel, stops: Ints, periods: int | Ints) -> Floats:
    """The total size of each series' values in the `periods` rows before its row in `stops`."""
    lengths = np.clip(periods, 0, stops - y.offsets[:-1])
    sizes = np.abs(y.values[ranges(stops - lengths, lengths)])
    return Panel(sizes, offsets_from(lengths)).sums(np.where(np.isinf(sizes), 0, sizes))


def seasonal_naive(y: Panel, period: int, origins: Ints, steps: Ints) -> Normal:
    """Forecasts `steps` after the rows `origins`, from the data up to there. -1 gives NaN."""
    cycles = (steps - 1) // period + 1
    source = origins + steps - cycles * period
    known = (origins >= 0) & (source >= y.offsets[y.series_at(origins)])
    mean = np.where(known, y.values[np.where(known, source, 0)], np.nan)
    return Normal(mean, naive_errors(y, period)[1, origins] * cycles)


def _first_autocorrelation(outcomes: Outcomes) -> Floats:
    """With missing errors, R's acf divides each sum by its own count of terms, plus the lag."""
    groups = outcomes.groups
    centred = outcomes.errors - groups.spread(groups.means(outcomes.errors))
    products = centred * outcomes.previous(centred)
    pairs = groups.counts(products)
    covariance = groups.sums(products) / np.where(pairs > 0, pairs + 1, np.nan)
    return np.clip(covariance / groups.means(centred**2), -1, 1)


def _arctangent_error(outcomes: Outcomes) -> Floats:
    """Kim and Kim's (2016). fabletools takes the arctangent of a percentage, not of a ratio."""
    scale = 100 if matches_r("tidy.maape") else 1
    return outcomes.mean(np.arctan(scale * np.abs(outcomes.errors / outcomes.actual)))


def _percent_of_volume(outcomes: Outcomes, errors: Floats) -> Floats:
    """A ratio of totals, in which large series count for more already, so it takes no weights."""
    groups = outcomes.groups
    sizes = np.where(np.isnan(errors), np.nan, np.abs(outcomes.actual))
    return 100 * groups.sums(errors) / groups.sums(sizes)


def _changes(outcomes: Outcomes) -> tuple[Floats, Floats]:
    """Each actual value's change from the row before, and 1 if its direction was foreseen or -1."""
    changes = outcomes.actual - outcomes.previous(outcomes.actual)
    foreseen = changes - outcomes.errors
    hits = np.where(np.sign(changes) == np.sign(foreseen), 1.0, -1.0)
    return changes, np.where(np.isnan(foreseen), np.nan, hits)


def _directional_value(outcomes: Outcomes, units: Floats | float = 1) -> Floats:
    changes, hits = _changes(outcomes)
    return outcomes.mean(np.abs(changes / units) * hits)


MEASURES: dict[str, Measure] = {
    "ME": lambda o: o.mean(o.errors),
    "RMSE": lambda o: np.sqrt(o.mean(o.errors**2)),
    "MAE": lambda o: o.mean(np.abs(o.errors)),
    "MPE": lambda o: 100 * o.mean(o.errors / o.actual),
    "MAPE": lambda o: 100 * o.mean(np.abs(o.errors / o.actual)),
    "MASE": lambda o: o.mean(o.scaled(np.abs(o.errors), o.absolute_scale)),
    "RMSSE": lambda o: np.sqrt(o.mean(o.scaled(o.errors**2, o.squared_scale))),
    "ACF1": _first_autocorrelation,
    "MSE": lambda o: o.mean(o.errors**2),
    "MAAPE": _arctangent_error,
    "MDA": lambda o: o.mean(_changes(o)[1] + 1) / 2,
    "MDV": _directional_value,
    "MDPV": lambda o: 100 * _directional_value(o, o.actual),
    "sMAPE": lambda o: 200 * o.mean(np.abs(o.errors) / (np.abs(o.actual) + np.abs(o.predicted))),
    "WAPE": lambda o: _percent_of_volume(o, np.abs(o.errors)),
    # Positive if the forecasts were too high, as planners have it. ME and MPE are then negative.
    "bias": lambda o: _percent_of_volume(o, -o.errors),
}
DEFAULT_MEASURES = ("ME", "RMSE", "MAE", "MPE", "MAPE", "MASE", "RMSSE", "ACF1")


@dataclass(frozen=True)
class _MeanScore:
    """A measure of distributions: each group's mean of a score of each row."""

    of_rows: Callable[[Outcomes], Floats]

    def __call__(self, outcomes: Outcomes) -> Floats:
        return outcomes.mean(outcomes.shared(self.of_rows(outcomes)))


def _within(name: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        kind = "a probability such as 0.9" if high == 1 else "a percentage such as 95"
        raise bad_call(f"`{name}` must be {kind}, not {value!r}.")
    return float(value)


def _level(value: Any) -> float:
    return _within("level", value, np.nextafter(1, 0), 100)


def _quantile_score(probs: Any = (0.05, 0.25, 0.5, 0.75, 0.95)) -> _MeanScore:
    listed = probs if isinstance(probs, tuple) and probs else [probs]
    wanted = [_within("probs", p, 0, 1) for p in listed]
    return _MeanScore(lambda o: quantile_scores(o.forecasts, o.actual, wanted))


def _percentile_score() -> _MeanScore:
    return _quantile_score(tuple(np.arange(1, 100) / 100))


def _pinball_loss(level: Any = 95) -> _MeanScore:
    return _quantile_score(_level(level) / 100)


def _scaled_pinball_loss(level: Any = 95) -> _MeanScore:
    """Unlike the unscaled loss, fabletools does not double this one."""
    doubled = _pinball_loss(level).of_rows
    return _MeanScore(lambda o: o.scaled(doubled(o) / 2, o.absolute_scale))


def _winkler_score(level: Any = 95) -> _MeanScore:
    """The width plus any miss over `tail`, which equals the bounds' quantile score over `tail`."""
    tail = (100 - _level(level)) / 200
    of_bounds = _quantile_score((tail, 1 - tail)).of_rows
    return _MeanScore(lambda o: of_bounds(o) / tail)


def _coverage(level: Any = 95) -> _MeanScore:
    percent = _level(level)

    def covered(outcomes: Outcomes) -> Floats:
        (lower,), (upper,) = outcomes.forecasts.intervals([percent])
        y = outcomes.actual
        unknown = np.isnan(y) | np.isnan(lower) | np.isnan(upper)
        return np.where(unknown, np.nan, 100.0 * ((lower <= y) & (y <= upper)))

    return _MeanScore(covered)


def _crps(n_quantiles: Any = 1000) -> _MeanScore:
    count = whole_number("n_quantiles", n_quantiles, most=100_000)
    return _MeanScore(lambda o: crps(o.forecasts, o.actual, count))


def _skill_score(measure: Node = Name("CRPS")) -> Measure:  # noqa: B008
    """One less the ratio of a loss to the benchmark's, over the rows that both can score."""
    compared = loss_named(str(measure))

    def skill(outcomes: Outcomes) -> Floats:
        if outcomes.benchmark is None:
            raise _needs_forecasts()
        normal = outcomes.benchmark()
        naive = replace(outcomes, predicted=normal.mu, distribution=normal)
        if isinstance(compared, _MeanScore):
            ours = outcomes.shared(compared.of_rows(outcomes))
            theirs = compared.of_rows(naive)
            ours, theirs = np.where(np.isnan(ours) | np.isnan(theirs), np.nan, [ours, theirs])
            return 1 - outcomes.mean(ours) / outcomes.mean(theirs)
        ours = compared(outcomes.only_where(normal.mu))
        return 1 - ours / compared(naive.only_where(outcomes.predicted))

    return skill


# These take arguments, as in "winkler_score(level = 80)". The short names are fabletools' columns.
_MAKERS: dict[str, Callable[..., Measure]] = {
    "CRPS": _crps,
    "quantile_score": _quantile_score,
    "percentile": _percentile_score,
    "percentile_score": _percentile_score,
    "winkler": _winkler_score,
    "winkler_score": _winkler_score,
    "pinball": _pinball_loss,
    "pinball_loss": _pinball_loss,
    "scaled_pinball": _scaled_pinball_loss,
    "scaled_pinball_loss": _scaled_pinball_loss,
    "coverage": _coverage,
    "skill_score": _skill_score,
}
_SETS = {
    "point_accuracy_measures": DEFAULT_MEASURES,
    "interval_accuracy_measures": ("winkler", "pinball", "scaled_pinball"),
    "directional_accuracy_measures": ("MDA", "MDV", "MDPV"),
    "distribution_accuracy_measures": ("percentile", "CRPS"),
}
# For these, the lowest value is not the best.
_NOT_LOSSES = ("ME", "MPE", "bias", "ACF1", "MDA", "MDV", "MDPV", "coverage", "skill_score")

Measures = str | Sequence[str] | Mapping[str, str | Measure] | None


def _as_call(text: Any) -> Call:
    name = text.partition("(")[0].strip() if isinstance(text, str) else None
    if name in MEASURES or name in _MAKERS:
        node = parse(text)
        call = Call(node.name, ()) if isinstance(node, Name) else node
        if isinstance(call, Call) and call.function == name:
            return call
    raise bad_call(
        f"`measures` must be one of {listing([*MEASURES, *_MAKERS], 40)}, not {text!r}.",
        'give arguments as in "coverage(80)", and your own function in a dict, under a name.',
    )


def measure_named(text: str) -> Measure:
    call = _as_call(text)
    if call.function in MEASURES:
        bind_arguments(call, ())
        return MEASURES[call.function]
    make = _MAKERS[call.function]
    bound = bind_arguments(call, tuple(signature(make).parameters))
    return make(**{name: v if name == "measure" else constant(v) for name, v in bound.items()})


def loss_named(text: str) -> Measure:
    """A measure by which lower is better."""
    if _as_call(text).function in _NOT_LOSSES:
        raise bad_call(
            f"{text!r} cannot rank forecasts, since its lowest value is not its best.",
            'use a loss, such as "RMSE", "MAE", "winkler" or "CRPS".',
        )
    return measure_named(text)


def chosen_measures(measures: Measures) -> dict[str, Measure]:
    """Measures by name, or a mapping from column names to names or functions of `Outcomes`."""
    if not isinstance(measures, Mapping):
        given = DEFAULT_MEASURES if measures is None else measures
        listed: Any = given if np.iterable(given) and not isinstance(given, str) else [given]
        names = [name for item in listed for name in _SETS.get(str(item), [item])]
        chosen = {str(name): measure_named(name) for name in names}
    else:
        chosen = {name: m if callable(m) else measure_named(m) for name, m in measures.items()}
    if not chosen:
        raise bad_call("`measures` is empty.")
    return chosen


@np.errstate(all="ignore")
def score(outcomes: Outcomes, measures: Mapping[str, Measure]) -> dict[str, Floats]:
    return {name: measure(outcomes) for name, measure in measures.items()}
