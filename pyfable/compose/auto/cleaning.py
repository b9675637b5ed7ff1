"""What AUTO does about dirty data: padding before a launch, returns and wild values."""

from typing import NamedTuple

import numpy as np

from pyfable.compose.auto.regressors.effects import Effects
from pyfable.core.arrays import Bools, Ints, places_within
from pyfable.core.panel import Panel
from pyfable.models.matched.distribution import SPARSE_ZEROS, support_of
from pyfable.models.matched.kernels import REAL
from pyfable.numerics.extents import extents_of
from pyfable.stats.wild.values import wild_values

# Up to this share of lone negative values, or two, are taken for returns of goods; and up to
# three times as many if they are whole numbers.
RETURNS = 0.05
ESTABLISHED = 3  # sales
UNLIKELY = 0.001


class Cleaned(NamedTuple):
    y: Panel  # null before the launch, and null or zero for a return
    support: Ints
    is_sparse: Bools


def cleaned(y: Panel, transformed: bool) -> Cleaned:
    """Zeros and signs mean nothing in `transformed` values, so those stay as they are."""
    if transformed:
        return Cleaned(y, np.full(len(y), REAL), np.zeros(len(y), np.bool_))
    y = _from_launch(_without_returns(y))
    support = support_of(y)
    return Cleaned(y, support, _is_sparse(y) & (support != REAL))


def _is_sparse(y: Panel) -> Bools:
    """Whether zeros are common. A steady seller that has run into zeros has shifted instead."""
    zeros, periods = y.sums(y.values == 0), y.counts(y.values)
    sales = extents_of(y.with_values(np.where(y.values == 0, np.nan, y.values)))
    was_steady = (sales.observed >= 4 * ESTABLISHED) & (
        sales.observed > 0.9 * (sales.stop - sales.first)
    )
    return (zeros > SPARSE_ZEROS * periods) & ~(was_steady & (sales.first == extents_of(y).first))


def _without_returns(y: Panel) -> Panel:
    negative = y.values < 0
    if not negative.any():
        return y
    is_first = places_within(y.lengths) == 0
    before = np.where(is_first, np.nan, np.roll(y.values, 1))
    # A series that slides below zero and stays there, as a temperature does, has returned nothing.
    usual_change = y.spread(
        y.means(np.where(negative | (before < 0), np.nan, np.abs(y.values - before)))
    )
    is_sudden = before - y.values > 3 * usual_change
    stays = np.roll(negative | is_first, -1)
    in_earnest = y.sums(negative & stays & ~(before <= 0) & ~is_sudden) > 0
    share = RETURNS * np.where(y.sums(negative & (y.values % 1 != 0)) == 0, 3, 1)
    counts = y.counts(y.values)
    are_rare = (y.sums(negative) <= np.maximum(share * counts, 2 * (counts >= 8))) & ~in_earnest
    # Nor has one that falls below zero and stays for three periods.
    are_rare &= y.sums(negative & (before < 0) & np.roll(negative & ~is_first, -1)) == 0
    # Far below the series' level, a return says nothing of that period's sales.
    sales = np.where(is_sudden | (before < 0), np.nan, 0)
    return y.with_values(np.where(negative & y.spread(are_rare), sales, y.values))


def _from_launch(y: Panel) -> Panel:
    """Zeros before the first sale say that an item was not yet sold, not that nobody wanted it.

    Intermittent demand keeps them, unless chance would hardly have put all its sales so late.
    """
    if not (y.values == 0).any():
        return y
    sales = extents_of(y.with_values(np.where(y.values == 0, np.nan, y.values)))
    is_earlier = np.arange(y.values.size) < y.spread(sales.first)
    periods = y.counts(y.values)
    since = periods - y.sums(is_earlier & (y.values == 0))
    is_steady = (sales.observed >= ESTABLISHED) & (since - sales.observed <= SPARSE_ZEROS * since)
    with np.errstate(all="ignore"):
        is_late = (since / periods) ** sales.observed < UNLIKELY
    has_launch = (is_steady | is_late) & (sales.lowest > 0)
    return y.with_values(np.where(is_earlier & y.spread(has_launch), np.nan, y.values))


def tamed(
    y: Panel, effects: Effects | None, is_sparse: Bools, cycles: tuple[float, ...]
) -> tuple[Panel, Bools]:
    """The series less their effects, with null for the values that are wild even so; and those."""
    base = y if effects is None else effects.removed_from(y)
    wild = wild_values(base, is_sparse, cycles)
    return base.with_values(np.where(wild, np.nan, base.values)) if wild.any() else base, wild
