"""Smoothing demand in buckets of several periods, in which it is no longer intermittent."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints, offsets_from, places_within, within
from pyfable.core.context import Context
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import per_series, record, shared
from pyfable.core.status import OK
from pyfable.models.contract import SERIES, Fit, Model, Update
from pyfable.models.definition import Definition, Family, Formula
from pyfable.models.intermittent import kernels
from pyfable.models.intermittent.rate import RateFit, demand_status
from pyfable.models.registry import register
from pyfable.numerics.extents import extents_of
from pyfable.stats.series import drop_missing

WIDEST_BUCKET = 400  # a year of days, and a bound on IMAPA's work


@register
def ADIDA(formula: Formula = None) -> Definition:
    """Smooth intermittent demand in buckets as long as the mean interval between demands.

    The method of Nikolopoulos and others (2011). Alpha is estimated, from 0.1 to 0.3.

    >>> data = pf.tsibble({"t": range(9), "y": [0, 0, 6, 0, 0, 6, 0, 0, 6]}, index="t")
    >>> data.model(ADIDA()).forecast(h=1)[".mean"].round(2).to_list()
    [2.0]
    """
    return _ADIDA.define(formula)


@register
def IMAPA(formula: Formula = None) -> Definition:
    """Average `ADIDA` over every length of bucket, from one period to the mean interval.

    The method of Petropoulos and Kourentzes (2015), with simple smoothing at every length.

    >>> data = pf.tsibble({"t": range(9), "y": [0, 0, 6, 0, 0, 6, 0, 0, 6]}, index="t")
    >>> data.model(IMAPA()).forecast(h=1)[".mean"].round(2).to_list()
    [2.21]
    """
    return _IMAPA.define(formula)


@record("intermittent.aggregated")
class Aggregated(Model):
    every_width: bool

    is_from_r: ClassVar[bool] = False

    def fit(self, y: Panel, context: Context) -> "AggregatedFit":
        status = demand_status(y)
        seen = drop_missing(y)
        demands = extents_of(seen.with_values(np.where(seen.values > 0, 1, np.nan)))
        interval = (demands.stop - seen.offsets[:-1]) / np.maximum(demands.observed, 1)
        widest = np.clip(np.rint(interval), 1, WIDEST_BUCKET).astype(np.int64)
        narrowest = np.ones_like(widest) if self.every_width else widest
        counts = np.where(status == OK, widest - narrowest + 1, 0)
        alphas = Panel(np.empty(counts.sum()), offsets_from(counts))

        def choose_chunk(start: int, stop: int) -> None:
            rows, own = (part.offsets[start : stop + 1] for part in (seen, alphas))
            kernels.choose_alphas(seen.values, rows, narrowest[start:stop], alphas.values, own)

        run_in_chunks(choose_chunk, 5e-8 * counts * seen.lengths, "Smoothing demand")
        return AggregatedFit(y, status, self, narrowest, alphas)


@record("intermittent.aggregated.fit")
class AggregatedFit(RateFit):
    model: Aggregated = shared()
    narrowest: Ints = per_series()
    alphas: Panel = per_series()  # for each width of bucket, from the narrowest

    def is_consistent(self) -> bool:
        return within(self.narrowest, 1, WIDEST_BUCKET)

    def labels(self) -> pl.Series:
        return self.same_label("IMAPA" if self.model.every_width else "ADIDA")

    def rates(self) -> Floats:
        y, seen, alphas = self.y, drop_missing(self.y), self.alphas
        rates = np.zeros(seen.values.size)
        kernels.smooth_buckets(
            seen.values, seen.offsets, self.narrowest, alphas.values, alphas.offsets, rates
        )
        # A null keeps the rate of the last observation before it, if its series has one.
        latest = np.cumsum(~np.isnan(y.values)) - 1
        return np.append(rates, np.nan)[np.where(latest < y.spread(seen.offsets[:-1]), -1, latest)]

    def tidy(self) -> pl.DataFrame:
        alphas = self.alphas
        widths = pl.Series(alphas.spread(self.narrowest) + places_within(alphas.lengths))
        series = alphas.spread(np.arange(len(alphas)))
        terms = "alpha_" + widths.cast(pl.String)
        return pl.DataFrame({SERIES: series, "term": terms, "estimate": alphas.values})

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        if update is Update.REESTIMATE:
            return self.model.fit(y, context)
        return replace(self, y=y, status=self.keeping_failures(demand_status(y)))


_ADIDA = Family("ADIDA", partial(Aggregated, every_width=False))
_IMAPA = Family("IMAPA", partial(Aggregated, every_width=True))
