"""Mables of different series, as one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from pyfable.compose.hierarchy.fit import ReconciledFit
from pyfable.compose.joined import JoinedPreparedFit
from pyfable.core.errors import bad_call, listing
from pyfable.core.keys import describe_series
from pyfable.tidy.mable.column import response_panel
from pyfable.tidy.mable.mable import Mable
from pyfable.tidy.tsibble.reshaping import bound


def bound_mables(mables: Sequence[Mable]) -> Mable:
    first = mables[0]
    for other in mables:
        if (other.key, other.response) != (first.key, first.response) or not first.key:
            raise bad_call("Mables to bind must have the same keys and the same response.")
        if set(other.models) != set(first.models):
            raise bad_call(
                f"The mables have other models: {listing(first.models)}; {listing(other.models)}.",
                "give them the same names, or keep those that all have with `.select()`.",
            )
        if any(isinstance(column.fit, ReconciledFit) for column in other.models.values()):
            raise bad_call(
                "Reconciled models cannot be bound.", "bind their bases, then reconcile."
            )
        for name, column in other.models.items():
            ours = first.models[name]
            if repr(column.model) != repr(ours.model):
                raise bad_call(
                    f"The model {name!r} is defined differently in these mables, so a new series "
                    "would have no one definition.",
                    "keep the mables apart, and bind the tables that `.hilo()` gives for each.",
                )
    keys = pl.concat(one.data.key_data().select(pl.all().cast(pl.String)) for one in mables)
    if (repeated := keys.filter(keys.is_duplicated()).unique(maintain_order=True)).height:
        raise bad_call(
            f"{repeated.height:,} series are in more than one mable (first: "
            f"{describe_series(repeated, 0)}).",
            "filter them out of one; to add later rows to a series, use `.stream()`.",
        )
    data = bound(first.data, [other.data for other in mables[1:]])
    places = [one.data.places_in(data, "mable") for one in mables]
    y = response_panel(data, first.response_expression)
    ended = np.zeros(data.n_keys, np.bool_)
    models = {}
    for name, column in first.models.items():
        parts = [(one.models[name].fit, own) for one, own in zip(mables, places, strict=True)]
        models[name] = replace(column, fit=JoinedPreparedFit.of_parts(y, parts))
    for one, own in zip(mables, places, strict=True):
        ended[own] = False if one.ended is None else one.ended
    return Mable(data, first.response_expression, models).with_ended(ended)
