"""A regression on time that pools series: each has its own level, and all share one slope."""

from dataclasses import replace

import numpy as np

from pyfable import extend as ex


@ex.register
def POOLED(formula=None):
    return ex.Family("POOLED", Pooled).define(formula)


def times_of(y):
    return np.arange(y.values.size) - y.spread(y.offsets[:-1]).astype(float)


@ex.record("example.pooled")
class Pooled(ex.Model):
    pools_series = True

    def fit(self, y, context):
        time = np.where(np.isnan(y.values), np.nan, times_of(y))
        centred = time - y.spread(y.means(time))
        slope = np.nansum(centred * y.values) / max(np.nansum(centred**2), 1e-9)
        level = y.means(y.values - slope * time)
        status = np.where(np.isnan(level), ex.NO_DATA, ex.OK)
        # Its one array of coefficients is as long as some panels are, and still is not per series.
        return PooledFit(y, status, level, np.array([slope, 0.0, 0.0]))


@ex.record("example.pooled.fit")
class PooledFit(ex.InnovationsFit):
    level: ex.Floats = ex.per_series()
    coefficients: ex.Floats = ex.shared(3)

    def labels(self):
        return self.same_label("POOLED")

    def fitted(self):
        return self.y.spread(self.level) + self.coefficients[0] * times_of(self.y)

    def forecast(self, horizon):
        time = self.y.lengths[:, None] + np.arange(horizon.steps)
        mean = self.level[:, None] + self.coefficients[0] * time
        return ex.Normal(mean, np.broadcast_to(self.innovation_variance()[:, None], mean.shape))

    def simulate(self, innovations, extra, horizon):
        return self.forecast(horizon).mean()[..., None] + innovations

    def tidy(self):
        slope = np.full(len(self.y), self.coefficients[0])
        return ex.estimates_table({"level": self.level, "slope": slope})

    def refit(self, y, context, update):
        return Pooled().fit(y, context) if update is ex.Update.REESTIMATE else replace(self, y=y)
