"""Invertible transformations of a response, as chains of simple steps."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.context import Rows
from pyfable.core.errors import bad_call
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.state import PerSeries, per_series, record, shared

Derivatives = tuple[Floats | float, Floats | float]


class Step(PerSeries, ABC):
    """A monotone function. It gives NaN for values that it could not give back."""

    @property
    def increasing(self) -> bool:
        return True

    @abstractmethod
    def forward(self, x: Floats) -> Floats: ...

    @abstractmethod
    def inverse(self, z: Floats) -> Floats: ...

    @abstractmethod
    def derivatives(self, z: Floats) -> Derivatives:
        """The inverse's first and second."""

    def estimated(self, x: Panel, period: float, rows: Rows | None) -> "Step":
        """The step with whatever it must learn from the data."""
        return self

    def shaped(self, shape: Callable[[Floats], Floats]) -> "Step":
        """The step with any per-series parameter laid out to match an array."""
        return self


@record("transformation.affine")
class Affine(Step):
    scale: float = shared(default=1.0)
    shift: float = shared(default=0.0)

    @property
    def increasing(self) -> bool:
        return self.scale > 0

    def forward(self, x: Floats) -> Floats:
        return x * self.scale + self.shift

    def inverse(self, z: Floats) -> Floats:
        return (z - self.shift) / self.scale

    def derivatives(self, z: Floats) -> Derivatives:
        return 1 / self.scale, 0.0


@record("transformation.exp")
class Exp(Step):
    def forward(self, x: Floats) -> Floats:
        return np.exp(x)

    def inverse(self, z: Floats) -> Floats:
        return np.log(np.maximum(z, 0))

    def derivatives(self, z: Floats) -> Derivatives:
        return 1 / z, -1 / z**2


@record("transformation.power")
class Power(Step):
    """For data that are not negative. A forecast below zero stands for the limit at zero."""

    exponent: float = shared()
    # R raises a negative root to any whole power, which can put a lower bound above the median.
    squares_negatives: bool = shared(default=False)

    @property
    def increasing(self) -> bool:
        return self.exponent > 0

    def forward(self, x: Floats) -> Floats:
        return np.where(x < 0, np.nan, x) ** self.exponent

    def estimated(self, x: Panel, period: float, rows: Rows | None) -> Step:
        whole = self.exponent > 0 and (1 / self.exponent).is_integer()
        return Power(self.exponent, whole and matches_r("tidy.negative_root"))

    def _domain(self, z: Floats) -> Floats:
        return z if self.squares_negatives else np.maximum(z, 0)

    def inverse(self, z: Floats) -> Floats:
        return self._domain(z) ** (1 / self.exponent)

    def derivatives(self, z: Floats) -> Derivatives:
        power, inside = 1 / self.exponent, self._domain(z)
        slope = power * inside ** (power - 1)
        curvature = power * (power - 1) * inside ** (power - 2)
        return np.where(inside == z, slope, 0), np.where(inside == z, curvature, 0)


@record("transformation.box_cox")
class BoxCox(Step):
    """``(x**power - 1) / power``, signed for negative x, and the logarithm at a power of zero.

    The power is one number, one per series, the name of a column that has one per series, or None
    to choose it by Guerrero's method.
    """

    power: Any = per_series()
    # For Guerrero's method: the length of its blocks, or None for the data's period; its range.
    period: float | None = shared(default=None)
    limits: tuple[float, float] = shared(default=(-0.9, 2.0))

    def forward(self, x: Floats) -> Floats:
        if not np.any(self.power):
            return np.log(x)
        positive = np.expm1(self.power * np.log(np.abs(x))) / self.power
        negative = np.where(self.power > 0, -positive - 2 / np.asarray(self.power), np.nan)
        return np.where(self.power == 0, np.log(x), np.where(x < 0, negative, positive))

    def inverse(self, z: Floats) -> Floats:
        if not np.any(self.power):
            return np.exp(z)
        base = self.power * z + 1
        # A negative power has a ceiling, and whatever lies beyond it stands for infinity.
        base = np.where(self.power < 0, np.maximum(base, 0), base)
        signed = np.where(base < 0, -1, 1) * np.abs(base) ** (1 / np.asarray(self.power, float))
        return np.where(self.power == 0, np.exp(z), signed)

    def derivatives(self, z: Floats) -> Derivatives:
        x, base = self.inverse(z), self.power * z + 1
        slope = np.where(base == 0, self.power == 1, x / base)
        return slope, np.where(base == 0, 0, (1 - self.power) * slope / base)

    def estimated(self, x: Panel, period: float, rows: Rows | None) -> Step:
        if isinstance(self.power, str):
            return BoxCox(_one_per_series(rows, self.power))
        if self.power is not None:
            return self
        from pyfable.stats.guerrero import feasts_lambda  # few models need its kernels

        return BoxCox(feasts_lambda(x, self.period or period, *self.limits))

    def shaped(self, shape: Callable[[Floats], Floats]) -> Step:
        return BoxCox(shape(self.power)) if isinstance(self.power, np.ndarray) else self


def _one_per_series(rows: Rows | None, name: str) -> Floats:
    """A column's one value in each series, or NaN if it has only nulls there."""
    if rows is None or name not in rows.frame.columns:
        raise bad_call(
            f"A lambda from the column {name!r} works only in a model that is fitted on its own.",
            "write a number or `guerrero(y)`, or fit the models and then `.combine()` them.",
        )
    column = rows.frame[name]
    if column.dtype.is_numeric():
        values, starts = column.to_numpy().astype(float), rows.offsets[:-1]
        lowest = np.fmin.reduceat(values, starts)
        highest = np.fmax.reduceat(values, starts)
        if not (lowest < highest).any():
            return lowest
    raise bad_call(
        f"The lambda column {name!r} must hold one number for each series.",
        "join a table with a row for each key, as `.features(y, pf.guerrero)` gives.",
    )


@record()
class Pair(Step):
    """A user's own function and its inverse."""

    function: Callable[..., Any] = shared()
    inverse_function: Callable[..., Any] = shared()
    args: tuple[Any, ...] = shared()
    keywords: Mapping[str, Any] = shared()

    @property
    def increasing(self) -> bool:
        probes = np.logspace(-6, 6, 49)
        with np.errstate(all="ignore"):
            changes = np.diff(self.inverse(np.concatenate([-probes[::-1], probes])))
        return bool(np.sum(changes > 0) >= np.sum(changes < 0))

    def _apply(self, function: Callable[..., Any], values: Floats) -> Floats:
        flat = function(values.flatten(), *self.args, **self.keywords)
        return np.asarray(flat, float).reshape(values.shape)

    def forward(self, x: Floats) -> Floats:
        z = self._apply(self.function, x)
        return np.where(np.isclose(self.inverse(z), x, rtol=1e-6, atol=1e-9), z, np.nan)

    def inverse(self, z: Floats) -> Floats:
        return self._apply(self.inverse_function, z)

    def derivatives(self, z: Floats) -> Derivatives:
        """Five-point differences."""
        # Near zero, a step in proportion to z would drown in rounding. There the distance over
        # which the function changes by its own size sets the scale.
        nudge = 1e-6 * np.maximum(np.abs(z), 1e-6)
        reach = np.abs(self.inverse(z) * nudge / (self.inverse(z + nudge) - self.inverse(z)))
        step = 1e-3 * np.maximum(np.abs(z), np.fmin(reach, 1)) + 1e-3 * nudge
        far_down, down, centre, up, far_up = (self.inverse(z + k * step) for k in range(-2, 3))
        return (
            (8 * (up - down) - (far_up - far_down)) / (12 * step),
            (16 * (up + down) - (far_up + far_down) - 30 * centre) / (12 * step**2),
        )


@record("transformation")
class Transformation(PerSeries):
    """Steps in the order that they are applied to the data. With none, it changes nothing."""

    steps: tuple[Step, ...] = per_series(default=())

    @property
    def increasing(self) -> bool:
        return sum(not step.increasing for step in self.steps) % 2 == 0

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that `estimated` must find in its `rows`."""
        powers = (step.power for step in self.steps if isinstance(step, BoxCox))
        return tuple(power for power in powers if isinstance(power, str))

    def estimated(self, y: Panel, period: float, rows: Rows | None = None) -> "Transformation":
        done: tuple[Step, ...] = ()
        for step in self.steps:
            values = Transformation(done).shaped(y.spread).forward(y.values)
            done += (step.estimated(y.with_values(values), period, rows),)
        return Transformation(done)

    def shaped(self, shape: Callable[[Floats], Floats]) -> "Transformation":
        return replace(self, steps=tuple(step.shaped(shape) for step in self.steps))

    @np.errstate(all="ignore")
    def forward(self, x: Floats) -> Floats:
        for step in self.steps:
            x = step.forward(x)
        return x

    @np.errstate(all="ignore")
    def inverse(self, z: Floats) -> Floats:
        for step in reversed(self.steps):
            z = step.inverse(z)
        return z

    @np.errstate(all="ignore")
    def inverse_with_derivatives(self, z: Floats) -> tuple[Floats, Floats, Floats]:
        slope, curvature = np.ones_like(z), np.zeros_like(z)
        for step in reversed(self.steps):
            first, second = step.derivatives(z)
            slope, curvature = first * slope, second * slope**2 + first * curvature
            z = step.inverse(z)
        return z, slope, np.where(np.isinf(z), 0, curvature)
