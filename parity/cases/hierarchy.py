"""fabletools' aggregate_key and reconciliation, on tourism."""

from datetime import date

import polars as pl

import pyfable as pf
from parity.case import Case, reproducing

METHODS = {
    "bu": ("bottom_up",),
    "middle": ("middle_out",),
    "by_state": ("middle_out", "State"),
    **{
        name: ("top_down", name)
        for name in ("forecast_proportions", "average_proportions", "proportion_averages")
    },
    **{
        name: ("min_trace", name)
        for name in ("ols", "wls_var", "wls_struct", "mint_cov", "mint_shrink")
    },
}
CROSSED = ("bu", "ols", "wls_var", "wls_struct", "mint_shrink")
LEVEL_ONLY = 'Trips ~ error("A") + trend("N") + season("N")'

R_AGGREGATE = """
frame$Quarter <- yearquarter(frame$Quarter)
data <- as_tsibble(frame, index = Quarter, key = c(Region, State, Purpose)) |>
  aggregate_key({spec}, {more}Trips = sum(Trips))
in_order <- function(table) {{
  keys <- lapply(as_tibble(table)[key_vars(data)], function(key) trimws(format(key)))
  name <- do.call(paste, c(keys, sep = "|"))
  cbind(name, as_tibble(table))[order(name, table$Quarter, method = "radix"), ]
}}
"""
R_FORECASTS = """
fit <- data |> filter({kept}) |> model(base = {family}({formula})) |> reconcile({methods})
fc <- fit |> select(-base) |> forecast(h = {h})
fc <- in_order(fc[fc$Quarter >= max(data$Quarter) + {first}, ])
lapply(split(fc, fc$.model), function(rows) list({answers}))
"""


def trips(*conditions, **equal_to):
    return lambda: {"frame": pf.datasets.tourism().filter(*conditions, **equal_to).to_polars()}


def aggregated(frame, spec, **more):
    data = pf.tsibble(frame, "Quarter", ["Region", "State", "Purpose"])
    return data.aggregate_key(spec, Trips=pl.col("Trips").sum(), **more)


def in_order(table, key):
    return table.with_columns(name=pl.concat_str(key, separator="|")).sort("name", "Quarter")


def python_methods(names):
    return {name: getattr(pf, METHODS[name][0])("base", *METHODS[name][1:]) for name in names}


def r_methods(names):
    return ", ".join(
        f"{name} = {METHODS[name][0]}({', '.join(['base', *map(repr, METHODS[name][1:])])})"
        for name in names
    )


def reconciling(
    name,
    inputs,
    spec,
    methods,
    *,
    formula=LEVEL_ONLY,
    family="ETS",
    h=4,
    first=1,
    kept=("TRUE", True),
    variances=True,
):
    """Means and variances from step `first` to step `h`. `kept` filters the aggregates."""
    r = R_AGGREGATE.format(spec=spec, more="") + R_FORECASTS.format(
        kept=kept[0],
        family=family,
        formula=formula,
        methods=r_methods(methods),
        h=h,
        first=first,
        answers="mean = rows$.mean"
        + (", variance = distributional::variance(rows$Trips)" if variances else ""),
    )

    def python(frame):
        data = aggregated(frame, spec).filter(kept[1])
        fit = data.model(base=getattr(pf, family)(formula)).reconcile(**python_methods(methods))
        fc = fit.forecast(h=h)
        table = fc.to_polars().with_columns(mean=fc[".mean"], variance=fc.distribution.variance())
        table = table.filter(pl.col("Quarter").rank("dense") >= first)
        return {key: in_order(table.filter(pl.col(".model") == key), data.key) for key in methods}

    return Case(name, inputs, r, python, match_r=True)


def aggregating(spec):
    r = R_AGGREGATE.format(spec=spec, more="most = max(Trips), ")

    def python(frame):
        data = aggregated(frame, spec, most=pl.col("Trips").max())
        return in_order(data.to_polars(), data.key)

    last = pl.col("Quarter") == date(2017, 10, 1)
    inputs = trips(last, pl.col("State").is_in(["ACT", "Tasmania"]))
    return Case(
        f"aggregate {spec}",
        inputs,
        r + 'as.list(in_order(data)[c("name", "Trips", "most")])',
        python,
    )


R_BOOTSTRAP = """
set.seed(1)
fc <- data |> model(base = SNAIVE(Trips)) |> reconcile({methods}) |> select(-base) |>
  forecast(h = 2, bootstrap = TRUE, times = 5000) |> in_order()
lapply(split(fc, fc$.model), function(rows) sqrt(distributional::variance(rows$Trips)))
"""


def bootstrapping(methods):
    """Standard deviations of 5,000 paths each, whose ratio has a standard error near 1.5%."""

    def python(frame):
        data = aggregated(frame, "Purpose")
        fit = data.model(base=pf.SNAIVE("Trips")).reconcile(**python_methods(methods))
        fc = fit.forecast(h=2, bootstrap=True)
        table = in_order(
            fc.to_polars().with_columns(sd=fc.distribution.variance() ** 0.5), data.key
        )
        return {name: table.filter(pl.col(".model") == name)["sd"] for name in methods}

    r = R_AGGREGATE.format(spec="Purpose", more="") + R_BOOTSTRAP.format(methods=r_methods(methods))
    return Case(
        "bootstrap", trips(pl.col("Purpose") < "Other", State="Tasmania"), r, python, tolerance=0.06
    )


WEST = pl.col("State").is_in(["Tasmania", "Western Australia"])
LATE_START = (pl.col("Region") != "East Coast") | (pl.col("Quarter") >= date(2001, 1, 1))

CASES = [
    *map(aggregating, ["State / Region * Purpose", "Purpose * State", "State / Region - 1"]),
    reconciling("all of tourism", trips(), "State / Region * Purpose", CROSSED, h=3, first=3),
    # Automatic ETS departs from R for Launceston (the unit root in docs/differences-from-r.md).
    reconciling(
        "automatic ETS, nested",
        trips(WEST, ~pl.col("Region").str.starts_with("Launceston"), Purpose="Visiting"),
        "State / Region",
        METHODS,
        formula="Trips",
    ),
    # With three levels, R's forecast proportions fail unless the first has one member.
    reconciling(
        "three levels down",
        trips(pl.col("Purpose") < "Other", State="Tasmania"),
        "State / Region / Purpose",
        ["forecast_proportions"],
        h=2,
    ),
    reconciling(
        "a series that starts late",
        trips(LATE_START, State="Tasmania"),
        "Region",
        ["wls_var", "mint_cov", "mint_shrink"],
    ),
    reconciling(
        "a branch that stops short",
        trips(pl.col("State").is_in(["ACT", "Tasmania"])),
        "State / Region",
        ["bu", "wls_struct", "mint_shrink"],
        kept=('!(trimws(format(Region)) %in% "Canberra")', pl.col("Region") != "Canberra"),
    ),
    reproducing("hierarchy.comovement", bootstrapping(["mint_shrink"])),
    # R gives no variances once there is a transformation.
    reconciling(
        "logarithms",
        trips(State="Tasmania"),
        "Purpose",
        ["bu", "forecast_proportions", "mint_shrink"],
        formula="log(Trips)",
        family="SNAIVE",
        variances=False,
    ),
]
