"""Carrying a mable's models over to other data, and fitting the series that they cannot serve."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyfable.compose.hierarchy.fit import ReconciledFit
from pyfable.compose.joined import JoinedPreparedFit
from pyfable.core.arrays import Bools
from pyfable.core.errors import bad_call, require_columns, warn
from pyfable.core.keys import describe_series
from pyfable.core.options import using_match_r
from pyfable.core.status import OK
from pyfable.models.contract import Update
from pyfable.models.transform.prepared import PreparedFit
from pyfable.tidy.cycle.totals import with_totals_of
from pyfable.tidy.keys import find_series
from pyfable.tidy.mable.column import ModelColumn, context_of, refuse_lost_zeros, response_panel
from pyfable.tidy.mable.future import aligned
from pyfable.tidy.tsibble.gaps import require_no_gaps
from pyfable.tidy.tsibble.tsibble import Tsibble

if TYPE_CHECKING:
    from pyfable.tidy.mable.mable import Mable


class Carried(NamedTuple):
    mable: Mable
    is_new: Bools
    # Series that had a model which could not take their data, and now have another.
    is_refitted: Bools


def refit(
    mable: Mable, new_data: Any, *, reestimate: bool = False, reinitialise: bool = True
) -> Mable:
    """Apply each series' model to new data, without choosing it again.

    The parameters stay unless `reestimate`. ETS estimates its initial states again unless
    `reinitialise` is False; it then starts from the states that it had reached by the new
    data's first period. Series that the new data lack are left out. New series, and those that
    their model cannot take, are fitted from the model's definition.
    """
    old = mable.data
    data = aligned(old, new_data, "new data")
    require_columns(old.key, data.columns, "new data")
    if (
        isinstance(new_data, Tsibble)
        and len(data) > data.n_keys
        and new_data.interval != data.interval
    ):
        raise bad_call(f"The model's interval is {old.interval}, not {new_data.interval}.")
    if not len(data):
        raise bad_call("The new data have no rows.", "check any filter before them.")
    update = Update.REINITIALISE if reinitialise else Update.APPLY
    carried = carry(mable, with_totals_of(mable, data), Update.REESTIMATE if reestimate else update)
    return announced(carried).warn_of_failures()


def announced(carried: Carried) -> Mable:
    if (series := np.flatnonzero(carried.is_refitted)).size:
        first = describe_series(carried.mable.data.key_data(), series[0])
        warn(
            f"{series.size:,} series were fitted afresh, since their models no longer suit their "
            "data" + (f" (first: {first})." if carried.mable.key else ".")
        )
    return carried.mable


def carry(mable: Mable, data: Tsibble, update: Update) -> Carried:
    """The mable's models on these data, whose series may be any."""
    old = mable.data
    places = find_series(data.key_data(), data.n_keys, old.key_data(), "new data")
    if np.unique(places[places >= 0]).size < np.sum(places >= 0):
        raise bad_call("The new rows spell one series' keys in two ways.", "check their types.")
    delays = (data.ends()[0] - old.ends()[0][places]) // data.interval.stride
    # A series cannot be extended backwards.
    kept = np.flatnonzero((places >= 0) & ((delays == 0) | (update is not Update.EXTEND)))
    y, is_refitted = (
        response_panel(data, mable.response_expression),
        np.zeros(data.n_keys, np.bool_),
    )
    refuse_lost_zeros(
        data, y, [name for one in mable.models.values() for name in one.model.regressors]
    )

    def carried(column: ModelColumn, fit: PreparedFit) -> PreparedFit:
        model, parts, served = column.model, [], kept[:0]
        if model.model.needs_consecutive_rows:
            require_no_gaps(data, column.family)
        context = context_of(data, model.regressors)
        if kept.size:
            own_y, own = (y, context) if kept.size == len(y) else (y.take(kept), context.take(kept))
            own = own if update is Update.EXTEND else replace(own, delays=delays[kept])
            updated = fit.take(places[kept]).updated(own_y, own, update)
            served = kept[updated.status == OK]
            if served.size == len(y):
                return updated
            parts.append((updated.take(np.flatnonzero(updated.status == OK)), served))
        lacking = np.setdiff1d(np.arange(len(y)), served)
        context = context_of(data, (*model.regressors, *model.transformation.columns))
        with using_match_r(fit.match_r):
            if model.pools_series:
                fresh = model.fit(y, context).take(lacking)
            else:
                fresh = model.fit(y.take(lacking), context.take(lacking))
        had_model = (places[lacking] >= 0) & (fit.status[places[lacking]] == OK)
        is_refitted[lacking] |= had_model & (fresh.status == OK)
        return JoinedPreparedFit.of_parts(y, [*parts, (fresh, lacking)])

    models, done = {}, {}
    for name, column in mable.models.items():
        base = column.fit.full_base() if isinstance(column.fit, ReconciledFit) else column.fit
        if id(base) not in done:
            done[id(base)] = base, carried(column, base)
        fit = done[id(base)][1]
        if isinstance(column.fit, ReconciledFit):
            fit = column.fit.rebuilt(fit, context_of(data, column.model.regressors))
        models[name] = replace(column, fit=fit)
    return Carried(type(mable)(data, mable.response_expression, models), places < 0, is_refitted)
