"""tidyr's pivots, irregular tsibbles, Box-Cox columns and the directional measures."""

import polars as pl

import pyfable as pf
from parity.case import FABLE, Case
from parity.tidy_data import R_TSIBBLE, trips, tsibble_of

PACKAGES = ("tidyr", *FABLE)
# Days that have no row, as weekends and holidays have none.
R_IRREGULAR = "data <- update_tsibble(filter(data, row_number() %% 7 > 1), regular = FALSE)\n"


def case(name, r, python, **options):
    def answer(frame, unit):
        return python(tsibble_of(frame, unit))

    return Case(name, trips, R_TSIBBLE + r, answer, PACKAGES, **options)


def irregular(data):
    return pf.tsibble(data.filter(pl.int_range(1, pl.len() + 1) % 7 > 1), regular=False)


def stacked(data):
    long = data.with_columns(z=pl.col("y") * 2).pivot_longer(["z", "y"], "what", "size")
    return {"key": long.key, "what": long["what"], "size": long["size"]}


def transformed(data):
    there = data.with_columns(z=pf.box_cox(pl.col("y") - 100, 0.3), log=pf.box_cox("y", 0))
    return there.with_columns(back=pf.inv_box_cox("z", 0.7)).to_polars().to_dict()


def scores(data):
    forecast = data.filter_index(end="2014").model(m=pf.SNAIVE("y")).forecast(h=12)
    return forecast.accuracy(data, measures=["MAAPE", "directional_accuracy_measures"]).to_dict()


CASES = [
    case(
        "pivot_longer",
        """long <- pivot_longer(mutate(data, z = y * 2), c(z, y),
                             names_to = "what", values_to = "size")
        rows <- arrange(as_tibble(long), k, what, t)
        list(key = key_vars(long), what = rows$what, size = rows$size)""",
        stacked,
    ),
    case(
        "pivot_wider",
        "as.list(as_tibble(pivot_wider(data, names_from = k, values_from = y))[-1])",
        lambda data: data.pivot_wider("k", "y").to_polars().to_dict(),
    ),
    case(
        "ACF of an irregular tsibble",
        R_IRREGULAR + "list(acf = ACF(data, difference(y))$acf)",
        lambda data: {"acf": irregular(data).ACF("difference(y)")["acf"]},
    ),
    case(
        "features of an irregular tsibble",
        R_IRREGULAR + "as.list(features(data, y, list(ljung_box, unitroot_kpss, feat_stl))[-1])",
        lambda data: (
            irregular(data).features("y", [pf.ljung_box, pf.unitroot_kpss, pf.feat_stl]).to_dict()
        ),
    ),
    case(
        "box_cox and inv_box_cox",
        """z <- box_cox(data$y - 100, 0.3)
        list(z = z, log = box_cox(data$y, 0), back = inv_box_cox(z, 0.7))""",
        transformed,
    ),
    case(
        "MAAPE and the directional measures",
        """fc <- forecast(model(filter_index(data, . ~ "2014 Q4"), m = SNAIVE(y)), h = 12)
        x <- accuracy(fc, data, c(list(MAAPE = MAAPE), directional_accuracy_measures))
        as.list(x[c("MAAPE", "MDA", "MDV", "MDPV")])""",
        scores,
        match_r=("tidy.maape",),
    ),
]
