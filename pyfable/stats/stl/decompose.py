"""STL for a panel: R's default windows, and the strength of what it finds."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.errors import bad_call, one_of, whole_number
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import record
from pyfable.numerics.extents import extents_of
from pyfable.stats.series import moments
from pyfable.stats.stl.kernels import stl as kernels
from pyfable.stats.stl.kernels.loess import DEGREE, JUMP, WINDOW
from pyfable.stats.stl.kernels.super_smoother import smooth_each

MAX_ITERATIONS = 1000
MAX_WINDOW = 2**31 - 1
SECONDS_PER_POINT = 4e-8  # for one pass of the three smoothers


@record("stl.smoother")
class Smoother:
    """One of STL's three loess smoothers. None stands for R's default.

    An infinite window takes in the whole series, which makes a season periodic.
    """

    window: float | None = None
    degree: int | None = None
    jump: int | None = None

    @classmethod
    def checked(cls, prefix: str, window: object, degree: object, jump: object) -> "Smoother":
        """From a user's arguments, whose names start with `prefix`."""
        if isinstance(window, str):
            if not (prefix.startswith("s") and window and "periodic".startswith(window)):
                choices = 'a number or "periodic"' if prefix.startswith("s") else "a number"
                raise bad_call(f"`{prefix}window` must be {choices}, not {window!r}.")
            window = np.inf
        width = None if window is None else np.inf
        if window is not None and window != np.inf:
            width = whole_number(f"{prefix}window", window, 1, MAX_WINDOW)
        return cls(
            width,
            None if degree is None else whole_number(f"{prefix}degree", degree, 0, 1),
            None if jump is None else whole_number(f"{prefix}jump", jump, 1, MAX_WINDOW),
        )

    def is_consistent(self) -> bool:
        return self == self.checked("", self.window, self.degree, self.jump)


@dataclass(frozen=True)
class Season:
    period: float
    smoother: Smoother = field(default_factory=Smoother)


@dataclass(frozen=True, eq=False)
class StlParts:
    """Components laid out like the panel's values."""

    y: Panel
    trend: Floats
    # A row per season. NaN for a series that is too short for it.
    seasons: Floats
    # For each series and season, whether it was estimated.
    has_season: Bools
    weights: Floats

    @cached_property
    def adjusted(self) -> Floats:
        """The series less their seasons."""
        adjusted = self.y.values.copy()
        for season, present in zip(self.seasons, self.has_season.T, strict=True):
            adjusted -= season if present.all() else np.nan_to_num(season)
        return adjusted

    @cached_property
    def remainder(self) -> Floats:
        return self.adjusted - self.trend

    def strength(self, component: Floats) -> Floats:
        """``1 - var(remainder) / var(component + remainder)``, within [0, 1]."""
        noise = moments(self.y.with_values(self.remainder)).sd
        total = moments(self.y.with_values(component + self.remainder)).sd
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.clip(1 - (noise / total) ** 2, 0, 1)


@record("stl.engine")
class Stl:
    """The settings of ``stats::stl``, for any number of seasons.

    Seasons are taken out from shortest to longest, `rounds` times over. A series that covers
    less than two cycles of a season goes without it. Missing values are smoothed over, and the
    components are NaN before the first observation and after the last.

    >>> y = Panel.of([[10, 20, 11, 21, 12, 22, np.nan, 23]])
    >>> Stl((Season(2, Smoother(np.inf)),)).decompose(y).trend.round(1)
    array([14.8, 15.3, 15.7, 16.3, 16.7, 17.2, 17.7, 18.2])
    """

    seasons: tuple[Season, ...] = ()
    trend: Smoother = field(default_factory=Smoother)
    low_pass: Smoother = field(default_factory=Smoother)
    robust: bool = False
    inner: int | None = None
    outer: int | None = None
    rounds: int = 2
    # Whether a season also needs one observation beyond its two cycles, as in R.
    over_two_cycles: bool = False

    def __post_init__(self) -> None:
        one_of("robust", self.robust, (True, False))
        for name, least in (("inner", 1), ("outer", 0)):
            if getattr(self, name) is not None:
                whole_number(name, getattr(self, name), least, MAX_ITERATIONS)

    @property
    def loops(self) -> tuple[int, int]:
        """Passes of the smoothers for each set of weights, and the times that weights change."""
        inner, outer = (1, 15) if self.robust else (2, 0)
        return int(self.inner or inner), int(outer if self.outer is None else self.outer)

    def plans(self, lengths: Ints) -> Ints:
        """The kernel's settings for series of these lengths, with windows as R reports them."""
        plans = np.zeros((lengths.size, len(self.seasons), 4, 3), np.int64)
        periods = np.array([season.period for season in self.seasons])
        covers = np.greater if self.over_two_cycles else np.greater_equal
        fits = covers(lengths[:, None], 2 * periods) & (periods >= 2)
        defaults = _default_windows(periods)[fits.sum(axis=1)]
        for k, season in enumerate(self.seasons):
            periodic = season.smoother.window == np.inf
            width = 10 * lengths + 1 if periodic else season.smoother.window or defaults[:, k]
            trend_width = _next_odd(np.ceil(1.5 * season.period / (1 - 1.5 / width)))
            trend_degree = 1 if self.trend.degree is None else self.trend.degree
            for row, smoother, window, degree in (
                (kernels.SEASON, season.smoother, width, 0),
                (kernels.TREND, self.trend, trend_width, 1),
                (kernels.LOW_PASS, self.low_pass, _next_odd(season.period), trend_degree),
            ):
                if row != kernels.SEASON and smoother.window is not None:
                    window = lengths + 10**7 if smoother.window == np.inf else smoother.window
                plans[:, k, row, WINDOW] = window
                plans[:, k, row, DEGREE] = degree if smoother.degree is None else smoother.degree
                plans[:, k, row, JUMP] = smoother.jump or np.maximum(np.ceil(window / 10), 1)
            plans[:, k, kernels.SEASON, DEGREE] *= not periodic
            plans[:, k, kernels.CYCLE, kernels.PERIOD] = fits[:, k] * int(
                min(season.period, MAX_WINDOW)
            )
            phases, stride = float(min(season.period, MAX_WINDOW)).as_integer_ratio()
            if stride > 4 or not matches_r("decomposition.fractional_period"):
                phases, stride = phases // stride, 1
            plans[:, k, kernels.CYCLE, kernels.STRIDE :] = stride, phases * periodic
        return plans

    def decompose(self, y: Panel, *, keep_weights: bool = False) -> StlParts:
        _, starts, stops, *_ = extents_of(y)
        order = np.argsort([season.period for season in self.seasons], kind="stable")
        plans = np.ascontiguousarray(self.plans(stops - starts)[:, order])
        windows = plans[:, :, : kernels.CYCLE, WINDOW]
        windows[...] = np.maximum(windows, 3) | 1
        trend = np.full(y.values.size, np.nan)
        seasons = np.full((order.size, y.values.size), np.nan)
        weights = np.full(y.values.size if keep_weights else 0, np.nan)
        present = plans[:, :, kernels.CYCLE, kernels.PERIOD] > 0
        inner, outer = self.loops

        def decompose_chunk(first: int, last: int) -> None:
            seasonal = present[first:last].any(axis=1)
            if seasonal.any():
                chunk = (y.values, starts[first:last], stops[first:last], plans[first:last])
                kernels.decompose(*chunk, self.rounds, inner, outer, trend, seasons, weights)
            if (plain := first + np.flatnonzero(~seasonal)).size:
                smooth_each(y.values, starts[plain], stops[plain], trend)

        passes = inner * (outer + 1) * (order.size * self.rounds if order.size > 1 else 1)
        run_in_chunks(
            decompose_chunk, y.lengths.astype(float) * (passes * SECONDS_PER_POINT), "Decomposing"
        )
        if order.size > 1:
            given_order = np.argsort(order)
            seasons, present = seasons[given_order], present[:, given_order]
        return StlParts(y, trend, seasons, present, weights)


def _default_windows(periods: Floats) -> Ints:
    """feasts' seasonal windows, 11, 15, 19, ..., with a row for each number of seasons kept."""
    windows = np.full((periods.size + 1, periods.size), 11)
    usable = [k for k in np.argsort(periods, kind="stable") if periods[k] >= 2]
    for count in range(2, len(usable) + 1):
        kept = sorted(usable[:count])
        windows[count, kept] += 4 * np.argsort(periods[kept], kind="stable")
    return windows


def _next_odd(x: Floats | float) -> Ints:
    return np.asarray(np.round(np.clip(x, -MAX_WINDOW, MAX_WINDOW)), np.int64) | 1
