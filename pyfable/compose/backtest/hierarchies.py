"""Reconciled models in a backtest, whose series must all stop at the same origins."""

from dataclasses import dataclass

import numpy as np

from pyfable.compose.hierarchy.branches import find_branches, hierarchy_numbers, keys_from_the_top
from pyfable.compose.hierarchy.fit import FullHierarchy
from pyfable.compose.hierarchy.methods import Reconciliation
from pyfable.core.arrays import Ints
from pyfable.core.context import Context
from pyfable.core.panel import Panel
from pyfable.models.transform.prepared import PreparedFit
from pyfable.numerics.extents import extents_of


@dataclass(frozen=True)
class Reconciled:
    """Stands among a backtest's models for a reconciliation of the one at place `base`."""

    method: Reconciliation
    base: int

    def of(self, fit: PreparedFit, context: Context) -> FullHierarchy:
        """Series that had ended by the origin are left out, as they would have been then."""
        branches = find_branches(fit.y, context, warn_of_ended=False)
        for branch in branches:
            self.method.check(branch.hierarchy)
        method = self.method.with_keys(keys_from_the_top(context))
        return FullHierarchy(method, fit, context, branches, check_sums=False)


def hierarchy_spans(y: Panel, context: Context) -> tuple[Ints, Ints]:
    """For each series, the periods from its hierarchy's first row to its own, and the periods from
    that row through its hierarchy's last observation."""
    assert context.interval is not None
    hierarchy, extents = hierarchy_numbers(context), extents_of(y)
    times = context.ordinals(y.offsets[:-1])
    firsts = (times - times.min()) // context.interval.stride
    stops = np.where(extents.observed > 0, firsts + extents.stop - y.offsets[:-1], 0)
    starts = np.full(hierarchy.max() + 1, firsts.max())
    ends = np.zeros(hierarchy.max() + 1, int)
    np.minimum.at(starts, hierarchy, firsts)
    np.maximum.at(ends, hierarchy, stops)
    return firsts - starts[hierarchy], np.maximum(ends - starts, 0)[hierarchy]
