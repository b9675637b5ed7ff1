"""tsibble's calendars, gaps and verbs."""

from datetime import date

import polars as pl

import pyfable as pf
from parity.case import Case, reproducing
from parity.tidy_data import R_TSIBBLE, passengers, trips, tsibble_of

R_COLUMNS = """
columns <- function(x) lapply(as.list(x), function(v) if (is.object(v)) format(v) else v)
"""


def holey():
    inputs = trips()
    row = pl.int_range(pl.len())
    return inputs | {"frame": inputs["frame"].filter(row % 23 > 1, row < 310)}


def weeks():
    mondays = pl.date_range(date(2019, 12, 2), date(2021, 1, 25), "1w", eager=True)
    return {"frame": pl.DataFrame({"t": mondays, "y": range(mondays.len())}), "unit": "week"}


def case(name, inputs, r, python):
    def answer(frame, unit):
        data = tsibble_of(frame, unit)
        result = python(data)
        interval = getattr(result, "interval", data.interval)
        columns = (result[name] for name in result.columns)
        return {c.name: interval.labels(c) if c.dtype == pl.Date else c for c in columns}

    return Case(name, inputs, f"{R_TSIBBLE}{R_COLUMNS}columns({r})", answer)


CASES = [
    case("has_gaps", holey, "has_gaps(data)", lambda data: data.has_gaps()),
    case("count_gaps", holey, "count_gaps(data)", lambda data: data.count_gaps()),
    case(
        "count_gaps, full",
        holey,
        "count_gaps(data, .full = TRUE)",
        lambda data: data.count_gaps(full=True),
    ),
    case("scan_gaps", holey, "scan_gaps(data)", lambda data: data.scan_gaps()),
    case(
        "fill_gaps",
        holey,
        "fill_gaps(group_by_key(data), y = mean(y), .full = TRUE)",
        lambda data: data.fill_gaps(y=pl.col("y").mean(), full=True),
    ),
    case("new_data", holey, "new_data(data, 3)", lambda data: pf.new_data(data, 3)),
    case("ISO weeks", weeks, "data", lambda data: data),
    case(
        "filter_index",
        passengers,
        'filter_index(data, . ~ "1949 Mar", "1955 Nov" ~ "1956 Feb", "1960 Jul")',
        lambda data: data.filter_index([". ~ 1949 Mar", "1955 Nov ~ 1956 Feb", "1960 Jul"]),
    ),
    case(
        "index_by",
        passengers,
        "summarise(index_by(data, q = yearquarter(t)), y = sum(y))",
        lambda data: data.index_by(q=pf.yearquarter("t")).summarise(pl.col("y").sum()),
    ),
    case(
        "summarise",
        trips,
        "summarise(data, y = sum(y))",
        lambda data: data.summarise(pl.col("y").sum()),
    ),
    case(
        "difference",
        trips,
        "mutate(group_by_key(data), y = difference(y, 4, differences = 2))",
        lambda data: data.with_columns(pf.difference("y", 4, differences=2)),
    ),
    reproducing(
        "tidy.difference",
        case(
            "difference, across series and gaps",
            holey,
            "mutate(data, y = difference(y, 4, differences = 2))",
            lambda data: data.with_columns(pf.difference("y", 4, differences=2)),
        ),
    ),
]
