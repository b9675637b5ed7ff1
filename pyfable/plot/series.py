"""Lines, forecast fans and stacked components."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.plot.style import INK, line_style, plain, time_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
    (line,) = axes.plot(times, values, **({"color": INK, "linewidth": 1.1} | dots | style))
    time_axis(axes, times)
    return line


def band_opacity(levels: Sequence[float], fans: int = 1) -> float:
    """Of one band; those of a fan overlap, so that the narrowest is the darkest."""
    return (0.4 if fans == 1 else 0.25) / max(len(levels), 2)


def draw_fan(axes: Axes, fan: Fan, number: int = 0, fans: int = 1, **style: Any) -> Any:
    """The `number`th of `fans` forecasts that share a panel."""
    style = line_style(number) | {"linewidth": 1.5} | style
    shade = {"color": style["color"], "alpha": band_opacity(list(fan.bands), fans)}
    for lower, upper in fan.bands.values():
        if fan.times.size == 1:
            axes.vlines(fan.times, lower, upper, linewidth=8, **shade)
        else:
            axes.fill_between(fan.times, lower, upper, linewidth=0, **shade)
    return draw_line(axes, fan.times, fan.mean, **style)


def band_keys(levels: Sequence[float], colour: str, fans: int = 1) -> tuple[list[Any], list[str]]:
    """Legend entries for the bands, shaded as they look where they overlap."""
    from matplotlib.patches import Patch

    opacity, widest_last = band_opacity(levels, fans), sorted(levels)
    patches = [
        Patch(facecolor=colour, alpha=1 - (1 - opacity) ** (len(levels) - i))
        for i in range(len(levels))
    ]
    return patches, [f"{level:g}%" for level in widest_last]
