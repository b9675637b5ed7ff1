"""Stretches of the bundled real series, drawn by a fixed rule."""

import functools
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

import pyfable as pf
from parity.tidy_data import inputs_of
from pyfable import classic

# Either side of 150 rows, above which R's ARIMA searches approximate.
LENGTHS = (72, 120, 180)
LEAST_OBSERVED = 24


@dataclass(frozen=True)
class Stretch:
    name: str
    frame: pl.DataFrame  # columns t and y
    unit: str

    @property
    def data(self):
        return pf.tsibble(self.frame, "t")

    @property
    def has_nulls(self):
        return self.frame["y"].null_count() > 0


def _from_tsibble(data, column):
    inputs = inputs_of(data.fill_gaps(), column)
    frame = inputs["frame"].with_columns(pl.col("y").cast(pl.Float64))
    by_key = frame.partition_by("k", as_dict=True, include_key=False)
    return [Stretch(key, rows, inputs["unit"]) for (key,), rows in by_key.items()]


def _from_months(name):
    table = classic.data(name)
    first = date(*table.start, 1)
    months = pl.date_range(first, date(first.year + 50, 1, 1), "1mo", eager=True)[: len(table)]
    return [
        Stretch(str(at), pl.DataFrame({"t": months, "y": values}).fill_nan(None), "month")
        for at, values in enumerate(table.values.T)
    ]


def _daily_totals():
    demand = pf.datasets.vic_elec().to_polars().select("Date", k=pl.lit("vic_elec"), y="Demand")
    walkers = pf.datasets.pedestrian().to_polars().select("Date", k="Sensor", y="Count")
    # Rounded, so that the order of summation cannot change what R is asked.
    totals = pl.concat([demand, walkers], how="vertical_relaxed").group_by("k", "Date").sum()
    return _from_tsibble(pf.tsibble(totals.with_columns(pl.col("y").round(3)), "Date", "k"), "y")


@functools.cache
def collections():
    sets = pf.datasets
    return {
        "aus_retail": _from_tsibble(sets.aus_retail(), "Turnover"),
        "PBS": _from_tsibble(sets.PBS(), "Scripts"),
        "hospital": _from_months("hospital"),
        "carparts": _from_months("carparts"),
        "global_economy": _from_tsibble(sets.global_economy(), "GDP"),
        "ansett": _from_tsibble(sets.ansett(), "Passengers"),
        "daily totals": _daily_totals(),
        "us_employment": _from_tsibble(sets.us_employment(), "Employed"),
    }


def draw(collection, generator):
    """A random stretch of a random series, among those with enough observations that vary."""
    choices = collections()[collection]
    while True:
        series = choices[generator.integers(len(choices))]
        length = min(int(generator.choice(LENGTHS)), series.frame.height)
        start = int(generator.integers(series.frame.height - length + 1))
        rows = series.frame.slice(start, length)
        observed = rows["y"].drop_nulls().to_numpy()
        if observed.size >= LEAST_OBSERVED and np.ptp(observed) > 0:
            name = f"{collection}: {series.name} [{start}:{start + length}]"
            return Stretch(name, rows, series.unit)
