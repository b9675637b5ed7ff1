"""R's colours, line types and graphical parameters, as matplotlib names them."""

import re
from collections.abc import Mapping
from typing import Any

from matplotlib.colors import is_color_like

from pyfable.core.errors import bad_call, one_of, whole_number

Colour = str | int

_COLOURS = ("black", "#DF536B", "#61D04F", "#2297E6", "#28E2E5", "#CD0BBC", "#F5C710", "#9E9E9E")
_DASHES = {"solid": "-", "dashed": "--", "dotted": ":", "dotdash": "-.", "longdash": (0, (8, 3))}


def with_r_names(options: Mapping[str, Any]) -> dict[str, Any]:
    """ggplot's parameters under the names that base R's plots give them."""
    names = {"colour": "col", "color": "col", "linetype": "lty", "linewidth": "lwd", "size": "lwd"}
    return {names.get(name, name): value for name, value in options.items()}


def colour_of(col: Colour) -> str:
    """A colour by its name, or by its number in R's palette."""
    if not isinstance(col, str):
        return _COLOURS[(whole_number("col", col) - 1) % len(_COLOURS)]
    if grey := re.fullmatch(r"gr[ae]y(\d\d?|100)", col):
        return str(int(grey[1]) / 100)
    name = col if is_color_like(col) else col.rstrip("1234")  # R has shades, such as "red3"
    if not is_color_like(name):
        raise bad_call(f"{col!r} is not a colour.", 'give a name such as "blue", or "#RRGGBB".')
    return name


def dash_of(lty: str | int) -> Any:
    """A line type by its name or its number."""
    dashes: dict[Any, Any] = {**dict(enumerate(_DASHES.values(), 1)), **_DASHES}
    return dashes[one_of("lty", lty, dashes)]
