"""Intervals from errors on rows that a flexible model has not seen, not those it has learnt."""

import numpy as np

from pyfable.core.arrays import Bools, Floats
from pyfable.core.panel import Panel

HELD_OUT_SHARE = 1 / 3


def trial_rows(y: Panel) -> Bools:
    """The rows that a trial fit may learn from: all but each series' last observations."""
    counts = y.counts(y.values)
    ranks = np.cumsum(~np.isnan(y.values)) - y.spread(np.cumsum(counts) - counts)
    return ranks <= y.spread(counts - np.ceil(HELD_OUT_SHARE * counts))


def held_out_mse(y: Panel, trial_errors: Floats) -> Floats:
    """The mean square in the other rows. Without a trial fit, the series' variance stands in."""
    mse = y.means(np.where(trial_rows(y), np.nan, trial_errors) ** 2)
    return np.where(np.isnan(mse), y.variances(y.values), mse)


@np.errstate(all="ignore")
def excess_share(held_out: Floats, variance: Floats) -> Floats:
    """The multiple of a training error that brings it up to the size of a held-out one.

    Paths add that excess without feeding it back to the model, so their mean stays where it is.
    """
    ratio = held_out / variance
    return np.sqrt(np.where(np.isfinite(ratio) & (ratio > 1), ratio, 1)) - 1
