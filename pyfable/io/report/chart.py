"""A series and its forecasts as inline SVG.

A page has dozens. With matplotlib they would take seconds and megabytes, and their text would not
follow the page's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.core.time.interval import Interval
from pyfable.io.report.markup import tag
from pyfable.tidy.review.words import amounts

COLOURS = 7  # the classes c0, c1, ... of the style sheet
CHARACTER, MARGIN, FOOT = 6.5, 8, 22  # pixels
MOST_POINTS = 400


class Line(NamedTuple):
    times: Ints  # ordinals
    values: Floats
    colour: int = 0
    bands: Sequence[tuple[Floats, Floats]] = ()


@dataclass(frozen=True)
class _Scale:
    low: float
    high: float
    start: float
    stop: float

    def __call__(self, values: Floats | Ints | float) -> Floats:
        share = (np.asarray(values, np.float64) - self.low) / ((self.high - self.low) or 1)
        return np.round(self.start + np.clip(share, 0, 1) * (self.stop - self.start), 1)


def chart(
    actual: Line,
    forecasts: Sequence[Line],
    interval: Interval,
    *,
    now: int,
    title: str,
    size: tuple[int, int],
    marked: Ints | None = None,
) -> Element:
    """`now` is the last period of all the data, and `marked` are places in `actual` to ring."""
    (width, height), lines = size, [actual, *forecasts]
    levels = _levels(lines)
    names = _level_names(levels)
    times = np.concatenate([[now], *(line.times for line in lines)])
    left = CHARACTER * max(map(len, names)) + MARGIN
    x = _Scale(times.min(), times.max(), left, width - MARGIN)
    y = _Scale(levels[0], levels[-1], height - FOOT, MARGIN)

    ahead = {"x": x(now), "y": y.stop, "width": round(x.stop - float(x(now)), 1)}
    parts = [tag("rect", **ahead, height=y.start - y.stop, class_="ahead")]
    for level, name in zip(y(levels), names, strict=True):
        parts.append(tag("path", d=f"M{left} {level}H{x.stop}", class_="grid"))
        parts.append(tag("text", name, x=left - 5, y=round(level + 4, 1), text_anchor="end"))
    parts += _time_axis(x, y.start, interval, now, int(times.min()), int(times.max()))
    for line in forecasts:
        colour = f"c{line.colour % COLOURS}"
        parts += [_band(x, y, line.times, *bounds, colour) for bounds in line.bands]
        parts.append(_path(x, y, line, colour))
    parts.append(_path(x, y, actual, "actual"))
    for at in () if marked is None else marked:
        parts.append(tag("circle", cx=x(actual.times[at]), cy=y(actual.values[at]), r=5))
    return tag("svg", *parts, viewBox=f"0 0 {width} {height}", role="img", aria_label=title)


def _levels(lines: Sequence[Line]) -> Floats:
    """Round values that span the lines. A band may stretch them only so far, and is then cut."""
    values = np.concatenate([line.values for line in lines])
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if values.size else (0, 1)
    room = (high - low) or abs(high) or 1
    bounds = np.concatenate([[low, high], *(np.ravel(line.bands) for line in lines)])
    bounds = np.clip(bounds[np.isfinite(bounds)], low - room / 2, high + room / 2)
    low, high = bounds.min(), bounds.max()
    if high - low <= 1e-9 * abs(high):
        low, high = min(low, 0), max(high, 0) + (high == 0)
    power = 10 ** np.floor(np.log10(high / 4 - low / 4))
    step = power * next(digit for digit in (1, 2, 5, 10) if 5 * digit * power >= high - low)
    return step * np.arange(np.floor(low / step), np.ceil(high / step) + 1)


def _level_names(levels: Floats) -> list[str]:
    decimals = int(max(-np.floor(np.log10(levels[1] - levels[0]) + 1e-9), 0))
    if decimals > 6 or np.abs(levels).max() >= 1e15:
        return amounts(levels).to_list()
    return [f"{level + 0.0:,.{decimals}f}" for level in levels]


def _time_axis(
    x: _Scale, base: float, interval: Interval, now: int, first: int, last: int
) -> Iterator[Element]:
    """Ticks fall whole seasons from the first period ahead, if there is room for several."""
    half = CHARACTER * len(interval.label(now)) / 2
    wanted = (last - first) / interval.stride * (2 * half + 20) / (x.stop - x.start)
    unit = interval.period if wanted > interval.period / 3 else 1
    step = max(int(np.ceil(wanted / unit)), 1) * unit * interval.stride
    ticks = np.arange(first + (now + interval.stride - first) % step, last + 1, step)
    for place, label in zip(x(ticks), interval.labels(interval.times(ticks)), strict=True):
        yield tag("path", d=f"M{place} {base}v4", class_="tick")
        if half <= place <= x.stop + MARGIN - half:
            yield tag("text", label, x=place, y=base + 16, text_anchor="middle")


def _thinned(values: Floats) -> Ints:
    """The places of the lowest and highest value of each stretch, which draw the same picture."""
    if values.size <= 2 * MOST_POINTS:
        return np.arange(values.size)
    length = -(-values.size // MOST_POINTS)
    stretches = np.pad(values, (0, -values.size % length), "edge").reshape(-1, length)
    extremes = [np.nan_to_num(sign * stretches, nan=-np.inf).argmax(axis=1) for sign in (1, -1)]
    return np.unique(np.minimum(length * np.arange(len(stretches)) + extremes, values.size - 1))


def _path(x: _Scale, y: _Scale, line: Line, look: str) -> Element:
    """The line breaks at missing values. Each piece starts with a dot, for a lone value."""
    kept = _thinned(line.values)
    steps, is_drawing = [], False
    for across, up in zip(x(line.times[kept]), y(line.values[kept]), strict=True):
        if not np.isnan(up):
            steps.append(f" {across:g} {up:g}" if is_drawing else f"M{across:g} {up:g}h0L")
        is_drawing = not np.isnan(up)
    is_lone = bool(np.count_nonzero(~np.isnan(line.values)) == 1)
    path = "".join(steps).replace("LM", "M").removesuffix("L")
    return tag("path", d=path, class_=f"line {look}" + " dot" * is_lone)


def _band(x: _Scale, y: _Scale, times: Ints, lower: Floats, upper: Floats, look: str) -> Element:
    sides = []
    for bound, direction in ((lower, 1), (upper, -1)):
        kept = _thinned(bound)
        kept = kept[~np.isnan(lower[kept] + upper[kept])][::direction]
        sides += [f"{a:g} {b:g}" for a, b in zip(x(times[kept]), y(bound[kept]), strict=True)]
    return tag(
        "polygon", points=" ".join(sides), class_=f"band {look}" + " bar" * (times.size == 1)
    )
