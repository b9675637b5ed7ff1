"""The colours and ticks that tsutils' plots share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.plot import style

BLUE, RED, GREY = style.PALETTE[0], style.PALETTE[1], style.FAINT


GUIDE: dict[str, Any] = {"color": style.INK, "linestyle": "--", "linewidth": 0.8}


MOST_TICKS = 26


def name_ticks(axis: Any, at: ArrayLike, names: Sequence[str], most: int = MOST_TICKS) -> None:
    """Label places on an axis, thinned out evenly if there are more than `most`."""
    every = -(-len(names) // most)
    axis.set_ticks(np.asarray(at)[::every], [style.plain(name) for name in names[::every]])
