"""Two responses, each forecast by the other's last value: the least that needs both at once."""

import numpy as np

from pyfable import extend as ex


def SWAP(formula):
    return ex.Family("SWAP", Swap).define(formula)


@ex.record("example.swap")
class Swap(ex.Model):
    has_several_responses = True

    def fit(self, y, context):
        return SwapFit(y, np.full(len(y), ex.OK), y.take(np.arange(len(y)) ^ 1))


@ex.record("example.swap.fit")
class SwapFit(ex.Fit):
    other: ex.Panel = ex.per_row()

    def labels(self):
        return self.same_label("SWAP")

    def fitted(self):
        previous = np.roll(self.other.values, 1)
        previous[self.y.offsets[:-1]] = np.nan
        return previous

    def forecast(self, horizon):
        ends = self.y.offsets[1:, None] - 1
        is_odd_step = np.arange(1, horizon.steps + 1) % 2 == 1
        mean = np.where(is_odd_step, self.other.values[ends], self.y.values[ends])
        return ex.Normal(mean, np.ones(mean.shape))

    def refit(self, y, context, update):
        return Swap().fit(y, context)
