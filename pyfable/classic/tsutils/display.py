"""What tsutils' functions hand to their plots and printouts."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pyfable.classic.containers import format_rounded
from pyfable.core.arrays import Floats, Ints
from pyfable.core.errors import bad_call


def rounded(value: float, decimals: int = 3) -> str:
    """A number as tsutils pastes it into text."""
    return format_rounded(value, decimals, 15)


def refuse_plot_options(options: Mapping[str, Any]) -> None:
    if options:
        raise bad_call(f"No plot is drawn, so `{min(options)}` does not apply.")


PLOTS = ("vline", "line", "mcb", "vmcb", "matrix")


class Ranking(NamedTuple):
    """Methods in the order of the data. Unless they `differ` as a whole, plots are grey."""

    names: Sequence[str]
    means: Floats
    distance: float
    differ: bool
    selected: int | None


class Swing(NamedTuple):
    """One season's positions in a series, and its distances from the trend there."""

    at: Ints
    sizes: Floats
