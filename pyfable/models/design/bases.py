"""Polynomial and spline bases. Each series has its own, fixed by its training values."""

from typing import Self

import numpy as np

from pyfable.core.arrays import Floats, Ints, offsets_from
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.formula.expressions import constant
from pyfable.core.formula.syntax import Call, Literal
from pyfable.core.state import PerSeries, per_series, record, shared
from pyfable.models.design.clock import switch
from pyfable.models.design.terms import arguments_of, function_of

MAX_DEGREE = 25
MAX_KNOTS = 500


@record("design.polynomials")
class Polynomials(PerSeries):
    """R's ``poly()``, by the recurrence p[j+1] = (x - centre[j]) p[j] - ratio[j] p[j-1]."""

    centres: Floats = per_series("degree")
    ratios: Floats = per_series("degree")
    norms: Floats = per_series("degree")

    @classmethod
    def learn(cls, call: Call, x: Floats, series: Ints, count: int) -> Self:
        arguments = arguments_of(call)
        asked = constant(arguments.get("degree", Literal(1)))
        degree = whole_number("degree", asked, most=MAX_DEGREE)
        centres, ratios = np.zeros((2, count, degree))
        if switch(arguments, "raw"):
            return cls(centres, ratios, np.ones((count, degree)))
        squares = np.empty((count, degree + 1))
        previous, current = np.zeros_like(x), np.ones_like(x)
        squares[:, 0] = np.bincount(series, minlength=count)
        for j in range(degree):
            centres[:, j] = np.bincount(series, x * current**2, count) / squares[:, j]
            ratios[:, j] = squares[:, j] / squares[:, j - 1] if j else 0
            raised = (x - centres[series, j]) * current
            previous, current = current, raised - ratios[series, j] * previous
            left = np.bincount(series, current**2, count)
            # With too few distinct values, only rounding error is left.
            scale = np.bincount(series, (x * previous) ** 2, count)
            squares[:, j + 1] = np.where(left > 1e-24 * scale, left, 0)
        norms = np.where(squares[:, 1:] > 0, np.sqrt(squares[:, 1:]), np.inf)
        return cls(np.nan_to_num(centres), np.nan_to_num(ratios, posinf=0), norms)

    def at(self, x: Floats, series: Ints) -> list[Floats]:
        columns, previous, current = [], np.zeros_like(x), np.ones_like(x)
        for centre, ratio, norm in zip(self.centres.T, self.ratios.T, self.norms.T, strict=True):
            previous, current = current, (x - centre[series]) * current - ratio[series] * previous
            columns.append(current / norm[series])
        return columns


@record("design.splines")
class Splines(PerSeries):
    """R's ``bs()`` and ``ns()``. Past the boundaries, the end pieces or their tangents go on."""

    knots: Floats = per_series("knots")  # with each boundary repeated degree + 1 times
    degree: int = shared()
    natural: bool = shared()

    @classmethod
    def learn(cls, call: Call, x: Floats, series: Ints, count: int) -> Self:
        given = {name: constant(node) for name, node in arguments_of(call).items() if name != "x"}
        given = {name: value for name, value in given.items() if value is not None}
        if "df" in given and "knots" in given:
            raise bad_call(f"`{call}` takes `df` or `knots`, not both.")
        natural = function_of(call) == "ns"
        degree = whole_number("degree", given.get("degree", 3), most=MAX_DEGREE)
        bounds = _quantiles(x, series, count, np.array([0.0, 1.0]))
        if "Boundary.knots" in given:
            ends = _positions(call, given["Boundary.knots"])
            if ends.size != 2 or ends[0] == ends[1]:
                raise bad_call(f"`Boundary.knots` must be two different numbers in `{call}`.")
            bounds = np.tile(ends, (count, 1))
            inside = (x >= ends[0]) & (x <= ends[1])
            x, series = x[inside], series[inside]
        if "knots" in given:
            inner = np.tile(_positions(call, given["knots"]), (count, 1))
        else:
            least = 1 if natural else degree
            pieces = whole_number("df", given.get("df", least), least, MAX_KNOTS) - least + 1
            inner = _off_the_bounds(
                _quantiles(x, series, count, np.arange(1, pieces) / pieces), bounds
            )
        lower, upper = (np.repeat(bounds[:, [side]], degree + 1, axis=1) for side in (0, 1))
        # A knot beyond a series' range bends nothing in it, and leaves a collinear column.
        inner = np.clip(inner, bounds[:, :1], bounds[:, 1:])
        return cls(np.nan_to_num(np.hstack([lower, inner, upper])), degree, natural)

    def at(self, x: Floats, series: Ints) -> list[Floats]:
        if not self.natural:
            return list(self._basis(x, series)[1:])
        within = np.clip(x, self.knots[series, 0], self.knots[series, -1])
        basis = self._basis(within, series)
        out = np.flatnonzero(np.abs(x - within) > 0)
        basis[:, out] += (x - within)[out] * self._basis(within[out], series[out], derivative=1)
        # Rotate onto the combinations that have no curvature at either boundary.
        everyone = np.arange(len(self.knots))
        curvature = [self._basis(self.knots[:, end], everyone, 2)[1:].T for end in (0, -1)]
        rotation = np.linalg.qr(np.stack(curvature, axis=-1), mode="complete").Q
        return [
            sum(
                (row * weight[series] for row, weight in zip(basis[1:], weights, strict=True)),
                0 * x,
            )
            for weights in rotation.T[2:]
        ]

    def _basis(self, x: Floats, series: Ints, derivative: int = 0) -> Floats:
        """All the B-splines or their derivatives, a row each, by the Cox-de Boor recursion."""
        knots = self.knots.T[:, series]
        starts, ends = knots[:-1], knots[1:]
        after_start = (x >= starts) | (starts == knots[0])
        before_end = (x < ends) | (ends == knots[-1])
        basis = (after_start & before_end & (starts < ends)).astype(np.float64)
        for order in range(1, self.degree + 1):
            widths = knots[order:] - knots[:-order]
            scaled = basis / np.where(widths > 0, widths, np.inf)
            if order > self.degree - derivative:
                basis = order * (scaled[:-1] - scaled[1:])
            else:
                rising, falling = x - knots[: -order - 1], knots[order + 1 :] - x
                basis = rising * scaled[:-1] + falling * scaled[1:]
        return basis


def _positions(call: Call, value: object) -> Floats:
    positions = np.atleast_1d(np.array(value))
    if positions.dtype.kind not in "if" or not np.isfinite(positions).all():
        raise bad_call(f"The knots of `{call}` must be numbers on the scale of its predictor.")
    whole_number("number of knots", positions.size, 0, MAX_KNOTS)
    return np.sort(positions).astype(np.float64)


def _quantiles(x: Floats, series: Ints, count: int, probabilities: Floats) -> Floats:
    """A row for each series; zeros for one without values."""
    ordered = np.append(x[np.lexsort((x, series))], 0.0)
    sizes = np.bincount(series, minlength=count)
    rank = (sizes[:, None] - 1) * probabilities
    starts = offsets_from(sizes)[:-1, None]
    below, above = (
        ordered[np.where(sizes[:, None] > 0, starts + side(rank).astype(np.int64), -1)]
        for side in (np.floor, np.ceil)
    )
    return below + (above - below) * (rank % 1)


def _off_the_bounds(inner: Floats, bounds: Floats) -> Floats:
    """Move quantiles that tie with a boundary an eighth of the way to the next knot, as R does."""
    lower, upper = bounds[:, :1], bounds[:, 1:]
    above = np.where(inner > lower, inner, upper).min(axis=1, keepdims=True, initial=np.inf)
    inner = np.where(inner == lower, lower + (above - lower) / 8, inner)
    below = np.where(inner < upper, inner, lower).max(axis=1, keepdims=True, initial=-np.inf)
    return np.where(inner == upper, upper - (upper - below) / 8, inner)
