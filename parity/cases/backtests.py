"""Windows of a tsibble, rolling origins, and fabletools' measures of distributions."""

import numpy as np
import polars as pl

import pyfable as pf
from parity.case import Case
from parity.tidy_data import R_TSIBBLE, box_jenkins_sales, drug_sales, holidays, trips, tsibble_of
from pyfable.core.distributions.sampled import Sampled
from pyfable.stats.scores import crps
from pyfable.tidy.fable.cross_validation import cross_validate
from pyfable.tidy.tsibble.windows import slide_tsibble, stretch_tsibble, tile_tsibble
from tests.recipes import noise

POINT = ["ME", "RMSE", "MAE", "MPE", "MAPE", "MASE", "RMSSE", "ACF1"]
# Each of our measures, and the same in R.
SCORES = {
    "CRPS(n_quantiles = 7)": "function(...) CRPS(..., n_quantiles = 7)",
    "quantile_score": "quantile_score",
    "quantile_score(c(0.1, 0.7))": "function(...) quantile_score(..., probs = c(0.1, 0.7))",
    "winkler": "winkler_score",
    "winkler(50)": "function(...) winkler_score(..., level = 50)",
    "pinball": "pinball_loss",
    "scaled_pinball(80)": "function(...) scaled_pinball_loss(..., level = 80)",
    "coverage(50)": """function(.dist, .actual, ...) {
        bounds <- hilo(.dist, 50)
        100 * mean(bounds$lower <= .actual & .actual <= bounds$upper, na.rm = TRUE)
    }""",
}
SKILLS = {f"skill_score({m})": f"skill_score({m})" for m in ("MSE", "MAE", "winkler_score")}
# R is slow to find so many quantiles, so these get few forecasts.
COSTLY = {
    "CRPS": "CRPS",
    "percentile": "percentile_score",
    "skill_score(CRPS)": "skill_score(CRPS)",
}

# None of these needs an optimiser, so any difference lies in the measures.
R_MODELS = """
a = MEAN(y), b = RW(log(y) ~ drift()),
c = TSLM(y ~ trend() + season()), d = SNAIVE(box_cox(y, 0.3))
"""


def models():
    return {
        "a": pf.MEAN("y"),
        "b": pf.RW("log(y) ~ drift()"),
        "c": pf.TSLM("y ~ trend() + season()"),
        "d": pf.SNAIVE("box_cox(y, 0.3)"),
    }


def r_list(measures):
    return "list(" + ", ".join(f"`{name}` = {code}" for name, code in measures.items()) + ")"


def case(name, inputs, r, python):
    return Case(name, inputs, R_TSIBBLE + r, lambda frame, unit: python(tsibble_of(frame, unit)))


def ragged():
    """Three series of 7, 10 and 12 quarters."""
    inputs = trips()
    row, which = pl.int_range(pl.len()).over("k"), pl.col("k").rank("dense")
    frame = inputs["frame"].filter(row < which.replace_strict({1: 7, 2: 12, 3: 10, 4: 0}))
    return inputs | {"frame": frame}


def window_case(r, verb, **arguments):
    def answer(data):
        result = verb(data, **arguments)
        return {**result.to_polars().to_dict(), "key": result.key, "columns": result.columns}

    code = f"x <- {r}; list(y = x$y, k = x$k, .id = x$.id, key = key_vars(x), columns = names(x))"
    return case(r, ragged, code, answer)


def scores_case(name, inputs, last_year, h, measures):
    r = f"""
    fc <- forecast(model(filter(data, lubridate::year(t) <= {last_year}), {R_MODELS}), h = {h})
    x <- accuracy(fc, data, {r_list(measures)})
    as.list(arrange(x, across(any_of("k")), .model)[c(".model", names({r_list(measures)}))])
    """

    def answer(data):
        forecasts = data.filter_index(end=str(last_year)).model(**models()).forecast(h=h)
        return forecasts.accuracy(data, measures=list(measures)).to_dict()

    return case(name, inputs, r, answer)


def backtest_case(name, inputs, windows, by, measures, **plan):
    """`windows` leaves out origins at the last row, which have nothing to be tested on."""
    r = f"""
    fc <- forecast(model({windows}, {R_MODELS}), h = {plan["h"]})
    fc <- as_fable(ungroup(mutate(group_by_key(fc), h = row_number())), "y", "y")
    by <- c({"".join(f'"{column}", ' for column in by)}".model")
    x <- suppressWarnings(accuracy(fc, data, {r_list(measures)}, by = by))
    as.list(arrange(x, across(all_of(by))))
    """

    def answer(data):
        tested = cross_validate(data, **models(), **plan)
        return tested.accuracy(by=by, measures=list(measures)).to_dict()

    return case(name, inputs, r, answer)


class Draws:
    def __init__(self, values):
        self.values, self.draws_per_series = values, np.ones(1)

    def take(self, series):
        return self

    def paths(self, start, stop):
        return self.values.reshape(1, 1, -1)


ALL = {name: name for name in POINT} | SCORES
UNSCALED = {name: ALL[name] for name in ("ME", "RMSE", "MAPE", "winkler", "coverage(50)")}
R_TRAIN = "filter(data, t < max(t))"

CASES = [
    window_case("stretch_tsibble(data)", stretch_tsibble),
    window_case("stretch_tsibble(data, 3, 4)", stretch_tsibble, step=3, init=4),
    window_case("slide_tsibble(data, 4)", slide_tsibble, size=4),
    window_case("slide_tsibble(data, 7, 2)", slide_tsibble, size=7, step=2),
    window_case("slide_tsibble(data, -3, 2)", slide_tsibble, size=-3, step=2),
    window_case("tile_tsibble(data, 5)", tile_tsibble, size=5),
    window_case("tile_tsibble(data, 11)", tile_tsibble, size=11),
    scores_case("scores and skills, monthly", drug_sales, 2006, 17, SCORES | SKILLS),
    scores_case("scores and skills, keyed", trips, 2015, 5, SCORES | SKILLS),
    scores_case("CRPS and percentile score", holidays, 2015, 2, COSTLY),
    backtest_case(
        "expanding windows by key",
        trips,
        f"stretch_tsibble({R_TRAIN}, .step = 4, .init = 74)",
        ["k"],
        ALL,
        h=4,
        init=74,
        step=4,
    ),
    backtest_case(
        "fixed windows by horizon",
        holidays,
        f"slide_tsibble({R_TRAIN}, .size = 40, .step = 5)",
        ["h"],
        UNSCALED,
        h=6,
        init=40,
        window=40,
        step=5,
    ),
    # Not seasonal: there, a change in the data's last bits can move R's own forecast by 4e-4.
    case(
        "ETS chosen afresh at each origin",
        box_jenkins_sales,
        f"""
        fc <- forecast(model(stretch_tsibble({R_TRAIN}, 20, 50), ETS(y)), h = 4)
        list(.mean = fc$.mean)
        """,
        lambda data: cross_validate(data, pf.ETS(), h=4, init=50, step=20),
    ),
    Case(
        "CRPS of a sample",
        lambda: {"draws": np.exp(noise(200) / 3), "actual": np.array([-1, 0.5, 1, 3, 40])},
        """
        sample <- distributional::dist_sample(list(draws))
        sapply(actual, function(y) CRPS(sample, y))
        """,
        lambda draws, actual: [crps(Sampled(Draws(draws)), np.array([[y]])) for y in actual],
    ),
]
