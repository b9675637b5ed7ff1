"""What tsutils' plots and printouts share."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.containers import format_argument
from pyfable.classic.graphics import FRAME, colour_of
from pyfable.classic.graphics import label_frame as frame
from pyfable.core.errors import bad_call, listing
from pyfable.plot import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

__all__ = ["canvas", "colour_of", "name_ticks", "refuse_plot_options", "rounded"]

BLUE, RED, GREY = style.PALETTE[0], style.PALETTE[1], "#999999"
GUIDE: dict[str, Any] = {"color": style.INK, "linestyle": "--", "linewidth": 0.8}
MOST_TICKS = 26


def rounded(value: float, decimals: int = 3) -> str:
    """A number as R pastes it into text after rounding."""
    return format_argument(round(value, decimals))


def refuse_plot_options(options: Mapping[str, Any]) -> None:
    if options:
        raise bad_call(f"No plot is drawn, so `{min(options)}` does not apply.")


def canvas(
    options: Mapping[str, Any], count: int = 1, height: float = 1.6, **defaults: Any
) -> tuple["Figure", list["Axes"]]:
    """Stacked panels, titled and bounded by the caller's `options` or else by `defaults`."""
    if unknown := set(options).difference(FRAME):
        raise bad_call(
            f"This plot has no parameter `{min(unknown)}`; it takes {listing(FRAME)}.",
            "change anything else on its matplotlib figure.",
        )
    _, panels = style.panels(count, 1, height, sharex=True)
    return frame(panels, **{**defaults, **options}), panels


def name_ticks(axis: Any, at: ArrayLike, names: Sequence[str], most: int = MOST_TICKS) -> None:
    """Label places on an axis, thinned out evenly if there are more than `most`."""
    every = -(-len(names) // most)
    axis.set_ticks(np.asarray(at)[::every], [style.plain(name) for name in names[::every]])
