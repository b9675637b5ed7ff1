"""Series with several seasonal periods."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.series import Series, Ts, ts
from pyfable.core.errors import bad_call, finite_number


class Msts(Ts):
    """A series that knows all its `seasonal_periods`. Slices and arithmetic keep them."""

    seasonal_periods: tuple[float, ...] = ()

    def like(self, values: ArrayLike, names: Sequence[str] | None = None, shift: int = 0) -> Ts:
        other = Msts(values, self.time_at(shift), self.frequency, names)
        other.seasonal_periods = self.seasonal_periods
        return other

    def __repr__(self) -> str:
        periods = " ".join(f"{period:g}" for period in self.seasonal_periods)
        return f"Multi-Seasonal Time Series:\nSeasonal Periods: {periods}\n{super().__repr__()}"


def msts(
    data: Series, seasonal_periods: ArrayLike, ts_frequency: float | None = None, **times: Any
) -> Ts:
    """Make a series with several seasonal periods, for `mstl`.

    Its frequency is by default the longest period, rounded down. `times` are `ts`'s ``start`` and
    ``end``. R equivalent: ``forecast::msts``.

    >>> msts(np.arange(400), [24, 168]).frequency
    168
    """
    listed = np.ravel(seasonal_periods).tolist()
    periods = sorted({finite_number("seasonal_periods", period, 2, 1e9) for period in listed})
    if not periods:
        raise bad_call("`seasonal_periods` needs at least one period.")
    plain = ts(data, frequency=int(periods[-1]) if ts_frequency is None else ts_frequency, **times)
    series = Msts(plain.values, plain.first, plain.frequency, plain.names)
    series.seasonal_periods = tuple(periods)
    return series


def periods_of(x: Ts) -> tuple[float, ...]:
    """A series' seasonal periods, shortest first; none if it is not seasonal."""
    if isinstance(x, Msts):
        return x.seasonal_periods
    return (x.frequency,) if x.frequency >= 2 else ()
