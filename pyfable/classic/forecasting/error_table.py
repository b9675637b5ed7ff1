"""The forecast package's table of accuracy measures."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.containers import Table
from pyfable.classic.series import Series, Ts, as_ts, has_times, overlap
from pyfable.classic.stats.time_tools import diff
from pyfable.core.arrays import Floats, Ints
from pyfable.core.errors import bad_call, listing, warn, whole_number
from pyfable.core.panel import Panel
from pyfable.stats.accuracy import Outcomes, chosen_measures, score

_ALWAYS = ("ME", "RMSE", "MAE", "MPE", "MAPE")
_NO_SCALE = (
    "there are too few errors, or they would be divided by zero (an actual value of 0, or values "
    "that do not vary)"
)


def accuracy_table(
    train: Ts | None,
    fitted: Ts | None,
    points: "Series | None",
    actual: "Series | None",
    test: ArrayLike | None,
    d: int | None,
    D: int | None,
) -> Table:
    """A row for the training data if there are any, and one for `actual` if it is given."""
    if actual is None and train is None:
        raise bad_call("Plain forecasts need actual values to compare with.", "pass them as `x`.")
    if actual is not None and points is None:
        raise bad_call("A model has no forecasts to test.", "use `accuracy(forecast(fit, h), x)`.")
    held_out = None if actual is None else as_ts(actual)
    scale = None if train is None else _scale(train, train if held_out is None else held_out, d, D)
    rows = {}
    if train is not None and fitted is not None and (actual is None or test is None):
        observed, predicted = overlap(train, fitted)
        positions = _positions(test, len(observed))
        rows["Training set"] = _scores(observed.values, predicted.values, positions, scale, True)
    if actual is not None and held_out is not None and points is not None:
        timed, predicted = has_times(actual, held_out), as_ts(points)
        if timed and has_times(points, predicted):
            held_out, predicted = overlap(held_out, predicted)
        if len(predicted) < len(held_out):
            raise bad_call(f"There are {len(predicted)} forecasts for {len(held_out)} values.")
        pair = held_out.values, predicted.values[: len(held_out)]
        positions = _positions(test, len(held_out))
        in_order = timed and len(held_out) > 1
        rows["Test set"] = _scores(*pair, positions, scale, in_order)
        if in_order:
            rows["Test set"]["Theil's U"] = _theil(*pair, positions[positions > 0])

    warn_if_undefined(rows.values())
    names = list({name: 0 for row in rows.values() for name in row})
    return Table(
        [[row.get(name, np.nan) for name in names] for row in rows.values()], [*rows], names
    )


def warn_if_undefined(rows: Iterable[Mapping[str, float]], cause: str = _NO_SCALE) -> None:
    """Name the measures that are NaN or infinite."""
    if undefined := {name: 0 for row in rows for name in row if not np.isfinite(row[name])}:
        warn(f"{listing(undefined)} cannot be computed: {cause}.")


def _scale(train: Ts, scored: Ts, d: int | None, D: int | None) -> float:
    """The mean size of the differences of the training data, for MASE."""
    if d is None and D is None:
        d, D = (0, 1) if scored.frequency > 1 else (1, 0)
    for lag, times in (
        (train.period, whole_number("D", D or 0, 0)),
        (1, whole_number("d", d or 0, 0)),
    ):
        if lag * times >= len(train):
            return np.nan
        train = diff(train, lag, times) if times else train
    return float(train.panel().means(np.abs(train.values))[0])


def _positions(test: ArrayLike | None, count: int) -> Ints:
    try:
        return np.atleast_1d(np.arange(count)[slice(None) if test is None else np.asarray(test)])
    except IndexError:
        raise bad_call(f"`test` must hold positions from 0 to {count - 1}.") from None


def _scores(
    actual: Floats, predicted: Floats, positions: Ints, scale: float | None, in_order: bool
) -> dict[str, float]:
    names = _ALWAYS + ("MASE",) * (scale is not None) + ("ACF1",) * in_order
    scales = np.full(positions.size, np.nan if scale is None else scale)
    outcomes = Outcomes(Panel.of([actual[positions]]), predicted[positions], scales, scales)
    return {
        name: float(value[0]) for name, value in score(outcomes, chosen_measures(names)).items()
    }


@np.errstate(all="ignore")
def _theil(actual: Floats, predicted: Floats, positions: Ints) -> float:
    """Relative errors against relative changes: 1 is as good as always repeating the last value."""
    before = actual[positions - 1]
    misses = (predicted - actual)[positions] / before
    changes = actual[positions] / before - 1
    return float(np.sqrt(np.nansum(misses**2) / np.nansum(changes**2)))
