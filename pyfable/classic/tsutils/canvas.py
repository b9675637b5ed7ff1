"""What tsutils' plots and printouts share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.containers import format_rounded
from pyfable.core.errors import bad_call
from pyfable.plot import style

BLUE, RED, GREY = style.PALETTE[0], style.PALETTE[1], style.FAINT
GUIDE: dict[str, Any] = {"color": style.INK, "linestyle": "--", "linewidth": 0.8}
MOST_TICKS = 26


def rounded(value: float, decimals: int = 3) -> str:
    """A number as tsutils pastes it into text."""
    return format_rounded(value, decimals, 15)


def refuse_plot_options(options: Mapping[str, Any]) -> None:
    if options:
        raise bad_call(f"No plot is drawn, so `{min(options)}` does not apply.")


def name_ticks(axis: Any, at: ArrayLike, names: Sequence[str], most: int = MOST_TICKS) -> None:
    """Label places on an axis, thinned out evenly if there are more than `most`."""
    every = -(-len(names) // most)
    axis.set_ticks(np.asarray(at)[::every], [style.plain(name) for name in names[::every]])
