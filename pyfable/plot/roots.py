"""Inverse characteristic roots against the unit circle."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from pyfable.plot import style

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_roots(models: Mapping[str, Mapping[str, np.ndarray]]) -> Figure:
    """A row of panels for each model, and a panel for each of its polynomials."""
    columns = max(map(len, models.values()))
    figure, grid = style.panels(columns * len(models), columns=columns, height=3.8)
    figure.set_figwidth(4 * columns)
    circle = np.exp(2j * np.pi * np.linspace(0, 1, 361))
    parts = [(name, *part) for name, polynomials in models.items() for part in polynomials.items()]
    for axes, (name, kind, roots) in zip(grid, parts, strict=True):
        axes.plot(circle.real, circle.imag, color=style.INK, linewidth=1)
        colours = [style.PALETTE[int(abs(root) >= 1)] for root in roots]
        axes.scatter(roots.real, roots.imag, c=colours or None, s=28, zorder=3)
        axes.set_title(f"{style.plain(name)}\nInverse {kind} roots", fontsize=10)
        axes.set(xlabel="Real", ylabel="Imaginary", aspect="equal")
    return figure
