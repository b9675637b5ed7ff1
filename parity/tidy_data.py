"""Handing tsibbles to R, for cases about the tidy face."""

import polars as pl

import pyfable as pf

# Rebuilds `data` from the inputs that `inputs_of` gives.
R_TSIBBLE = """
as_index <- switch(unit, month = yearmonth, quarter = yearquarter, week = yearweek, identity)
frame$t <- as_index(frame$t)
data <- as_tsibble(frame, index = t, key = any_of("k"))
"""


def inputs_of(data, column=None):
    """A tsibble as columns t, y and, if it has keys, k."""
    columns = {"t": data.index, "y": column or data.measured_vars[0]}
    if data.key:
        columns["k"] = pl.concat_str(data.key, separator=" / ")
    return {"frame": data.to_polars().select(**columns), "unit": data.interval.unit}


def tsibble_of(frame, unit):
    return pf.tsibble(frame, "t", "k" if "k" in frame.columns else None)


def passengers():
    return inputs_of(pf.datasets.air_passengers())


def drug_sales():
    return inputs_of(pf.datasets.a10().filter_index(start="1999"))


def box_jenkins_sales():
    return inputs_of(pf.datasets.bj_sales(), "Sales")


def trips(region="Melbourne", **conditions):
    return inputs_of(pf.datasets.tourism().filter(Region=region, **conditions))


def holidays():
    return trips("Gold Coast", Purpose="Holiday")
