"""Carrying a mable's models over to other data, and fitting the series that they cannot serve."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyfable.compose.hierarchy.fit import ReconciledFit
from pyfable.compose.joined import JoinedPreparedFit
from pyfable.core.arrays import Bools, Ints
from pyfable.core.errors import bad_call, require_columns, warn
from pyfable.core.keys import describe_series
from pyfable.core.options import using_match_r
from pyfable.core.panel import Panel
from pyfable.core.status import OK
from pyfable.models.contract import Update
from pyfable.models.transform.prepared import Prepared, PreparedFit
from pyfable.tidy.cycle.totals import with_totals_of
from pyfable.tidy.mable.column import context_of, refuse_lost_zeros, response_panel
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

    def warn_of_refits(self) -> Mable:
        if (series := np.flatnonzero(self.is_refitted)).size:
            first = describe_series(self.mable.data.key_data(), series[0])
            warn(
                f"{series.size:,} series were fitted afresh, since their models no longer suit "
                "their data" + (f" (first: {first})." if self.mable.key else ".")
            )
        return self.mable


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
    return carried.warn_of_refits().warn_of_failures()


def carry(mable: Mable, data: Tsibble, update: Update) -> Carried:
    """The mable's models on these data, whose series may be any."""
    transfer = _Transfer.of(mable, data, update)
    models, is_refitted = {}, np.zeros(data.n_keys, np.bool_)
    # Reconciled models share their base, which is carried once.
    done: dict[int, PreparedFit] = {}
    for name, column in mable.models.items():
        if column.model.model.needs_consecutive_rows:
            require_no_gaps(data, column.family)
        refuse_lost_zeros(data, transfer.y, column.model.regressors)
        base = column.fit.full_base() if isinstance(column.fit, ReconciledFit) else column.fit
        if id(base) not in done:
            done[id(base)], refitted = transfer.carry(column.model, base)
            is_refitted[refitted] = True
        fit = done[id(base)]
        if isinstance(column.fit, ReconciledFit):
            fit = column.fit.rebuilt(fit, context_of(data, column.model.regressors))
        models[name] = replace(column, fit=fit)
    return Carried(
        type(mable)(data, mable.response_expression, models), transfer.places < 0, is_refitted
    )


class _Transfer(NamedTuple):
    """From a mable's data to other data."""

    data: Tsibble
    y: Panel
    update: Update
    places: Ints  # of each series in the mable, or -1
    delays: Ints  # the periods by which each starts later than it did

    @classmethod
    def of(cls, mable: Mable, data: Tsibble, update: Update) -> _Transfer:
        old = mable.data
        places = data.places_in(old, "new data")
        if np.unique(places[places >= 0]).size < np.sum(places >= 0):
            raise bad_call("The new rows spell one series' keys in two ways.", "check their types.")
        delays = (data.ends()[0] - old.ends()[0][places]) // data.interval.stride
        return cls(data, response_panel(data, mable.response_expression), update, places, delays)

    def carry(self, model: Prepared, fit: PreparedFit) -> tuple[PreparedFit, Ints]:
        """The fit on the new data, and the series that had a model and now have another."""
        known, updated = self._updated(model, fit)
        lacking = np.setdiff1d(np.arange(len(self.y)), known[updated.status == OK])
        if not lacking.size:
            return updated, lacking
        fresh = self._fitted_afresh(model, fit, lacking)
        had_model = (self.places[lacking] >= 0) & (fit.status[self.places[lacking]] == OK)
        # A series that fails as it did before stays where it was.
        adopted = np.flatnonzero((fresh.status == OK) | had_model | ~np.isin(lacking, known))
        staying = np.flatnonzero(~np.isin(known, lacking[adopted]))
        parts = [(updated.take(staying), known[staying]), (fresh.take(adopted), lacking[adopted])]
        return JoinedPreparedFit.of_parts(self.y, parts), lacking[had_model & (fresh.status == OK)]

    def _updated(self, model: Prepared, fit: PreparedFit) -> tuple[Ints, PreparedFit]:
        """The series that the fit can take, and the result. Extending needs the same start."""
        extends = self.update is Update.EXTEND
        known = np.flatnonzero((self.places >= 0) & ((self.delays == 0) | (not extends)))
        y = self.y
        context = context_of(self.data, model.regressors)
        own = fit.take(self.places[known])
        if not known.size:
            return known, own
        context = context if extends else replace(context, delays=self.delays)
        if known.size < len(y):
            y, context = y.take(known), context.take(known)
        return known, own.updated(y, context, self.update)

    def _fitted_afresh(self, model: Prepared, like: PreparedFit, series: Ints) -> PreparedFit:
        context = context_of(self.data, (*model.regressors, *model.transformation.columns))
        with using_match_r(like.match_r):
            if model.pools_series:
                return model.fit(self.y, context).take(series)
            return model.fit(self.y.take(series), context.take(series))
