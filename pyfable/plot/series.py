"""Lines, sample paths and forecast fans."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch, Rectangle

from pyfable.core.arrays import Floats
from pyfable.plot.style import FAINT, INK, PALETTE, inches, line_style, plain, time_axis

CROWDED = 150  # points to the inch, from which a thinner line shows more


@dataclass(frozen=True, eq=False)
class Fan:
    """A forecast's means, and its lower and upper bounds at each level."""

    times: np.ndarray
    mean: Floats
    bands: Mapping[float, tuple[Floats, Floats]] = field(default_factory=dict)


def draw_line(axes: Axes, times: np.ndarray, values: Floats, **style: Any) -> Any:
    """A line that breaks at missing values, with dots for points that have no neighbour."""
    present = np.pad(np.isfinite(values), 1)
    alone = present[1:-1] & ~present[:-2] & ~present[2:]
    dots = {"marker": "o", "markersize": 3, "markevery": alone} if alone.any() else {}
    if "label" in style:
        style["label"] = plain(style["label"])
    if "marker" in style:
        dots = {}
    time_axis(axes, times)
    width = 1.1 if times.size < CROWDED * inches(axes)[0] else 0.6
    look: dict[str, Any] = {"color": INK, "linewidth": width} | dots | style
    (line,) = axes.plot(times, values, **look)
    if times.size:
        # Missing values at the ends are part of the series' span too.
        ends = np.asarray(line.get_xydata())[[0, -1], 0]
        axes.update_datalim(np.column_stack([ends, ends]), updatey=False)
    return line


def draw_paths(
    axes: Axes, paths: Sequence[tuple[np.ndarray, Floats]], *, alone: bool, **style: Any
) -> Any:
    """Sample paths, as a cloud of one colour; a few that are `alone` in a panel get one each."""
    faint = {"linewidth": 0.9, "alpha": float(np.clip(2 / np.sqrt(len(paths)), 0.2, 0.9))}
    lines = []
    for i, (times, values) in enumerate(paths):
        own = {"color": PALETTE[i]} if alone and len(paths) <= len(PALETTE) else {}
        unlisted = {"label": "_path"} if i else {}
        lines.append(draw_line(axes, times, values, **(faint | style | own | unlisted)))
    return lines[0]


def draw_scale_bars(grid: Sequence[Axes]) -> None:
    """A bar of the same length in each panel's units, by which to compare their scales."""
    spans = [axes.dataLim.height for axes in grid]
    length = min((span for span in spans if 0 < span < np.inf), default=0)
    for axes, span in zip(grid, spans, strict=True):
        if 0 < span < np.inf:
            corner = (1.005, axes.dataLim.y0 + (span - length) / 2)
            place = axes.get_yaxis_transform()
            bar = Rectangle(corner, 0.012, length, transform=place, color=FAINT, clip_on=False)
            axes.add_artist(bar)


def band_opacity(levels: Sequence[float], fans: int = 1) -> float:
    """Of one band; those of a fan overlap, so that the narrowest is the darkest."""
    return (0.44 if fans == 1 else 0.28) / max(len(levels), 2)


def draw_fan(axes: Axes, fan: Fan, number: int = 0, fans: int = 1, **style: Any) -> Any:
    """The `number`th of `fans` forecasts that share a panel."""
    style = line_style(number) | {"linewidth": 1.5} | style
    shade = {"color": style["color"], "alpha": band_opacity(list(fan.bands), fans)}
    time_axis(axes, fan.times)
    reach = _reach(axes, fan)
    for bounds in fan.bands.values():
        lower, upper = np.clip(bounds, *reach)
        if fan.times.size == 1:
            axes.vlines(fan.times, lower, upper, linewidth=8, **shade)
        else:
            axes.fill_between(fan.times, lower, upper, linewidth=0, **shade)
    return draw_line(axes, fan.times, fan.mean, **style)


def _reach(axes: Axes, fan: Fan) -> tuple[float, float]:
    """Where infinite bounds are drawn: beyond all that is finite. They would otherwise vanish."""
    values = np.concatenate([axes.dataLim.intervaly, fan.mean, *map(np.ravel, fan.bands.values())])
    finite = values[np.isfinite(values)]
    if not finite.size:
        return np.nan, np.nan
    return finite.min() - np.ptp(finite) / 4, finite.max() + np.ptp(finite) / 4


def band_keys(levels: Sequence[float], colour: str, fans: int = 1) -> tuple[list[Any], list[str]]:
    """Legend entries for the bands, shaded as they look where they overlap."""
    opacity, widest_last = band_opacity(levels, fans), sorted(levels)
    patches = [
        Patch(facecolor=colour, alpha=1 - (1 - opacity) ** (len(levels) - i))
        for i in range(len(levels))
    ]
    return patches, [f"{level:g}%" for level in widest_last]
