"""The stretch of each series that AUTO's members see, with a period for each tick of the clock."""

from typing import Self

import numpy as np

from pyfable.core.arrays import Floats, Ints, offsets_from, places_within, ranges, within
from pyfable.core.context import Context, Horizon
from pyfable.core.panel import Panel
from pyfable.core.state import PerSeries, per_row, per_series, record
from pyfable.core.time.interval import NANOSECONDS_IN
from pyfable.numerics.extents import extents_of


@record("auto.timeline")
class Timeline(PerSeries):
    """Where clocks change, an hour that was skipped is null, and a repeated one counts once."""

    lengths: Ints = per_series()
    starts: Ints = per_series()  # the first row that is used, counted within the series
    # For each row, the periods by which the local clock is ahead of universal time.
    leads: Panel | None = per_row(default=None)

    def is_consistent(self) -> bool:
        return within(self.starts, 0, np.maximum(self.lengths - 1, 0))

    @classmethod
    def of(cls, y: Panel, context: Context, longest: int) -> Self:
        """From each series' first observation, or from `longest` periods before its last."""
        extents, leads = extents_of(y), _leads(context)
        starts = np.maximum(extents.first, extents.stop - longest) - y.offsets[:-1]
        return cls(y.lengths, starts, None if leads is None else y.with_values(leads))

    def _places(self) -> tuple[Ints, Ints, Ints]:
        """The rows that are used, the place of each in the members' panel, and its offsets."""
        counts = self.lengths - self.starts
        firsts = offsets_from(self.lengths)[:-1] + self.starts
        rows = ranges(firsts, counts)
        places = places_within(counts)
        spans = counts.copy()
        if self.leads is not None:
            gained = self.leads.values[rows] - self.leads.values[np.repeat(firsts, counts)]
            places = np.maximum(places + gained.astype(np.int64), 0)
            spans[counts > 0] = (
                np.maximum.reduceat(places, offsets_from(counts)[:-1][counts > 0]) + 1
            )
        offsets = offsets_from(spans)
        return rows, places + np.repeat(offsets[:-1], counts), offsets

    def laid_out(self, y: Panel) -> Panel:
        if self.leads is None and not self.starts.any():
            return y
        rows, places, offsets = self._places()
        values = np.full(offsets[-1], np.nan)
        values[places] = y.values[rows]
        return Panel(values, offsets)

    def by_row(self, values: Floats) -> Floats:
        """From the layout of `laid_out` back to the series' own; NaN before their starts."""
        rows, places, _ = self._places()
        back = np.full(self.lengths.sum(), np.nan)
        back[rows] = values[places]
        return back

    def ahead(self, horizon: Horizon) -> Ints:
        """For each series and step, the members' step that stands for it, from zero."""
        steps = np.tile(np.arange(horizon.steps), (self.lengths.size, 1))
        leads = None if self.leads is None else _leads(horizon.future)
        if self.leads is None or leads is None:
            return steps
        first_leads = self.leads.values[self.leads.offsets[:-1] + self.starts]
        gained = (leads.reshape(steps.shape) - first_leads[:, None]).astype(np.int64)
        rows_over = self.lengths - self.starts - np.diff(self._places()[2])
        return np.maximum(steps + gained + rows_over[:, None], 0)


def _leads(context: Context) -> Floats | None:
    interval = context.interval
    if interval is None or context.rows is None or context.index is None:
        return None
    if not interval.time_zone or interval.follows_clock or interval.unit not in NANOSECONDS_IN:
        return None
    saving = context.rows.frame[context.index].dt.dst_offset().dt.total_nanoseconds().to_numpy()
    return np.rint(saving / (interval.step * NANOSECONDS_IN[interval.unit]))
