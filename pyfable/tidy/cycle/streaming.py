"""Bringing fitted models up to date with the rows that have arrived since."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pyfable.core.arrays import Bools
from pyfable.core.errors import one_of, require_columns
from pyfable.models.contract import Update
from pyfable.tidy.cycle.columns import regressors_of, responses_of
from pyfable.tidy.cycle.merging import TABLE, merged, refuse_gaps
from pyfable.tidy.cycle.totals import with_totals_of
from pyfable.tidy.cycle.updating import carry
from pyfable.tidy.mable.column import response_panel
from pyfable.tidy.mable.future import aligned
from pyfable.tidy.mable.responses import in_long_form_of
from pyfable.tidy.tsibble.gaps import require_same_interval
from pyfable.tidy.tsibble.ingest import to_frame
from pyfable.tidy.tsibble.tsibble import Tsibble

if TYPE_CHECKING:
    from pyfable.tidy.mable.mable import Mable


def stream(
    mable: Mable, new_rows: Any, *, absent: Literal["discontinued", "unchanged"] = "discontinued"
) -> Mable:
    """Run the models on over later or revised observations, estimating nothing again.

    Each series keeps its model, its parameters and its initial states. Its last states and its
    residual variance take in the new rows. A new series is fitted from the models' definitions,
    and so is one that its model can no longer take.

    Parameters
    ----------
    new_rows
        A tsibble or a frame with the index, the keys, the response and any regressors. Rows for
        periods that the mable has revise them, except where they are null. For a hierarchy, the
        bottom series are enough.
    absent
        A series that the new rows leave behind is "discontinued": it gets no forecasts until it
        has rows again. If "unchanged", it is forecast from its own last period.

    Notes
    -----
    R equivalent: ``fabletools::stream``. `update` is another name for it.

    Examples
    --------
    >>> drugs = pf.datasets.a10()
    >>> fit = drugs.filter_index(end="2008 May").model(ets=pf.ETS("Cost"))
    >>> fit.stream(drugs.filter_index(start="2008 Jun")).forecast(h=1)["Month"].to_list()
    [datetime.date(2008, 7, 1)]
    """
    one_of("absent", absent, ("discontinued", "unchanged"))
    old = mable.data
    needed = [*old.key, *responses_of(mable), *regressors_of(mable)]
    given = in_long_form_of(old, to_frame(new_rows, (old.index,))).columns
    require_columns([name for name in needed if name != old.index], given, TABLE)
    if isinstance(new_rows, Tsibble):
        require_same_interval(old, new_rows, "the new rows")
    new = aligned(old, new_rows, TABLE)
    if not len(new):
        return mable
    response_panel(new, mable.response_expression)  # which refuses text

    data = with_totals_of(mable, merged(mable, new))
    strict = [one.family for one in mable.models.values() if one.model.model.needs_consecutive_rows]
    if strict:
        refuse_gaps(data, strict[0])
    updated = carry(mable, data, Update.EXTEND).warn_of_refits()
    if absent == "discontinued":
        updated = updated.with_ended(_left_behind(mable, data))
    return updated.warn_of_failures() if _failures(updated) > _failures(mable) else updated


def _failures(mable: Mable) -> int:
    return sum(int(np.count_nonzero(column.fit.status)) for column in mable.models.values())


def _left_behind(mable: Mable, data: Tsibble) -> Bools:
    """The series that did not move on with the others, now or at an earlier update."""
    places = data.places_in(mable.data, TABLE)
    before, now = mable.data.ends()[1][places], data.ends()[1]
    has_stayed = (places >= 0) & (now == before)
    was_ended = np.zeros(data.n_keys, np.bool_) if mable.ended is None else mable.ended[places]
    has_moved_on = now.max() > mable.data.ends()[1].max()
    return has_stayed & (has_moved_on | was_ended) & (now <= now.max() - data.interval.stride)
