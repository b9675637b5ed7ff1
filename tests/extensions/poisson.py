"""Counts at a constant rate: a model whose forecasts are not normal."""

from dataclasses import replace

import numpy as np
from scipy import stats

from pyfable import extend as ex

NEGATIVE = ex.FIRST_MODEL_STATUS


@ex.register
def POISSON(formula=None):
    return ex.Family("POISSON", PoissonModel).define(formula)


@ex.record()
class Poisson(ex.Parametric):
    rate: ex.Floats = ex.per_series("steps")

    def mean(self):
        return self.rate

    def variance(self):
        return self.rate

    def cdf(self, values):
        return stats.poisson.cdf(values, self.rate)

    def inverse_cdf(self, probabilities):
        return stats.poisson.ppf(probabilities, self.rate)

    def describe(self, cell):
        return f"Pois({self.rate.flat[cell]:.3g})"


@ex.record("example.poisson")
class PoissonModel(ex.Model):
    def fit(self, y, context):
        rate = y.means(y.values)
        status = np.select(
            [np.isnan(rate), y.sums(y.values < 0) > 0], [ex.NO_DATA, NEGATIVE], ex.OK
        )
        return PoissonFit(y, status, np.where(status == ex.OK, rate, np.nan))


@ex.record("example.poisson.fit")
class PoissonFit(ex.Fit):
    rate: ex.Floats = ex.per_series()

    @property
    def reasons(self):
        return ex.REASONS | {NEGATIVE: "counts cannot be negative"}

    def labels(self):
        return self.same_label("POISSON")

    def fitted(self):
        return self.y.spread(self.rate)

    def forecast(self, horizon):
        return Poisson(np.repeat(self.rate[:, None], horizon.steps, axis=1))

    def tidy(self):
        return ex.estimates_table({"rate": self.rate})

    def refit(self, y, context, update):
        if update is ex.Update.REESTIMATE:
            return PoissonModel().fit(y, context)
        return replace(self, y=y)
