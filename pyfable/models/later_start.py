"""Applying a fit's initial states to data that start at another time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.core.context import Context
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.numerics.extents import Extents, extents_of


class LaterStart(NamedTuple):
    """Where each new series' first observation lies, among the periods that a fit has seen."""

    # The old rows before it, over which the states run on.
    spans: Ints
    # The periods left after those, in which only the seasons move. Negative for an earlier start.
    turns: Ints
    # The share of the old periods that the new series also covers.
    overlap: Floats

    @classmethod
    def of(
        cls,
        old: Panel,
        new: Panel,
        context: Context,
        measure: Callable[[Panel], Extents] = extents_of,
    ) -> "LaterStart":
        before, after = measure(old), measure(new)
        length = before.stop - before.first
        if matches_r("tidy.refit_start"):
            return cls(np.column_stack([before.first] * 2), 0 * length, np.ones(len(old)))
        delay = (after.first - new.offsets[:-1]) - (before.first - old.offsets[:-1])
        if context.delays is not None:
            delay += context.delays
        passed = np.clip(delay, 0, length)
        shared = np.clip(delay + after.stop - after.first, 0, length) - passed
        spans = np.column_stack([before.first, before.first + passed])
        return cls(spans, delay - passed, shared / np.maximum(length, 1))

    @property
    def passed(self) -> Ints:
        """How many old rows come before it."""
        return self.spans[:, 1] - self.spans[:, 0]

    def turned(self, states: Floats, first_season: int) -> Floats:
        """Rows of states, with the seasons at their ends moved on by `turns`."""
        seasons = states[:, first_season:]
        slots = (self.turns[:, None] + np.arange(seasons.shape[1])) % seasons.shape[1]
        return np.hstack([states[:, :first_season], np.take_along_axis(seasons, slots, axis=1)])
