"""Mables that between them hold every kind of record, and the way to keep them as fixtures.

``python -m tests.saved.examples NAME...`` saves those examples here, each with the answers that it
must give for ever. A fixture stands for users' files, so it is never rewritten or removed.
"""

import json
import sys
from pathlib import Path

import numpy as np
import polars as pl

import pyfable as pf
from pyfable.io.saved.archive import FORMAT
from tests.recipes import keyed, noise, quarterly_series, replaced, wave

HERE = Path(__file__).parent
STEPS = 3


def shops():
    data = keyed({"a": quarterly_series(), "b": replaced(wave(4, 26), 9, np.nan), "c": [3]}, "1q")
    return with_predictors(data)


def with_predictors(data):
    rows = np.arange(len(data))
    return data.with_columns(
        x=pl.Series(noise(len(data))), g=pl.Series(["u", "v"]).gather(rows % 2)
    )


def models():
    data = shops()
    fit = data.model(
        mean=pf.MEAN("y", window=4),
        drift=pf.RW("sqrt(2 * y + 1)", drift=True),
        snaive=pf.SNAIVE("exp(y / 100)"),
        ets=pf.ETS("box_cox(y, 'auto')"),
        hw=pf.ETS("y", error="M", trend="Ad", season="M"),
        es=pf.ES("y"),
        es_mixed=pf.ES("y", model="CNN"),
        brown=pf.BROWN("y"),
        croston=pf.CROSTON("y"),
        theta=pf.THETA("y"),
        arima=pf.ARIMA("y ~ x + pdq(1, 0, 1) + PDQ(0, 1, 1)"),
        tslm=pf.TSLM("y ~ trend() + season() + g + poly(x, 2) + ns(lag(x), 2)"),
        chosen=pf.TSLM("y ~ trend() + season() + x", selection="stepwise"),
        holt_winters=pf.HOLT_WINTERS("y"),
        sma=pf.SMA("y"),
        spline=pf.SPLINE("y"),
        auto=pf.AUTO("y"),
        mixed=pf.combination_model(pf.MEAN("y"), pf.NAIVE("y"), weights="inv_var"),
        best=pf.best_model(pf.MEAN("y"), pf.SNAIVE("y"), h=2),
        bagged=pf.bagged_model(pf.NAIVE("y"), times=2),
        parts=pf.decomposition_model(pf.STL("y"), pf.NAIVE("season_adjust")),
    )
    return fit.stream(
        future_of(fit, 1).with_columns(y=pl.lit(120.0)).filter(k="a"), absent="unchanged"
    )


def demand():
    days = {"a": np.tile([9, 8, 7, 8, 12, 20, 3], 9) + 5 + noise(63), "b": 1.0 * (noise(63) > 3)}
    days["shifted"] = 100 + noise(63) + 200 * (np.arange(63) > 50)
    return with_predictors(keyed(days, "1d")).model(
        auto=pf.AUTO("y ~ x + holidays('US')"),
        across=pf.GLOBAL("y ~ x"),
        tsb=pf.TSB("y"),
        imapa=pf.IMAPA("y"),
    )


def assortment():
    """A new series, and one that was left behind."""
    fit = shops().filter(pl.col("k") != "c").model(ets=pf.ETS("log(y)"))
    rows = future_of(fit, 1).with_columns(y=pl.lit(120.0)).filter(k="a")
    return fit.stream(pf.bind_rows(rows, with_predictors(keyed({"new": wave(4, 33)}, "1q"))))


def network():
    return shops().model(rnn=pf.RNN("y", hidden=2, epochs=2))


def hierarchy():
    data = keyed({"a": quarterly_series(), "b": wave(4, 32)}, "1q")
    fit = data.aggregate_key("k", pl.col("y").sum()).model(base=pf.THETA("y"))
    return fit.reconcile(
        up=pf.bottom_up("base"), down=pf.top_down("base"), mint=pf.min_trace("base", "mint_shrink")
    )


def middle_out():
    return hierarchy().select("base").reconcile(middle=pf.middle_out("base"))


def decompositions():
    data = keyed({"a": quarterly_series()}, "1q")
    return data.model(stl=pf.STL("y"), classical=pf.classical_decomposition("y"))


def tbats():
    return shops().model(tbats=pf.TBATS("y"), transformed=pf.TBATS("y", box_cox=True, trend=True))


def x13():
    return keyed({"a": quarterly_series()}, "1q").model(x13=pf.X_13ARIMA_SEATS("y", x11=True))


def adam():
    return shops().model(
        seasons=pf.ADAM("y ~ x", period=[2, 4]),
        mixed=pf.ES("y ~ x", model="CNN"),
        sparse=pf.ADAM("y", model="MNN", occurrence="auto"),
        ces=pf.CES("y"),
    )


def autoregressions():
    return shops().model(
        ar=pf.AR("y ~ x + order(0:4)"),
        net=pf.NNETAR("y ~ x", n_networks=2, decay=0.1),
        arfima=pf.ARFIMA("y ~ pdq(p=1, q=0:1)"),
        garch=pf.GARCH("y"),
    )


def system():
    return shops().with_columns(z=pl.col("y").reverse().over("k")).model(var=pf.VAR("vars(y, z)"))


EXAMPLES = {
    one.__name__: one
    for one in (
        models,
        hierarchy,
        decompositions,
        x13,
        demand,
        assortment,
        network,
        tbats,
        autoregressions,
        system,
        adam,
        middle_out,
    )
}


def future_of(fit, steps):
    return with_predictors(pf.new_data(fit.data, steps))


def answers(fit):
    """For each model, the numbers that a user would see."""
    found = {}
    for name, column in fit.models.items():
        one = fit.select(name)
        if column.model.model.forecasts:
            table = one.forecast(new_data=future_of(fit, STEPS)).hilo(80)
        else:
            table = one.components().to_polars().tail(STEPS)
        found[name] = table.select(
            pl.selectors.float() - pl.selectors.by_name(*fit.data.columns, require_all=False)
        ).to_dict(as_series=False)
        found[name]["estimate"] = one.tidy()["estimate"].to_list()
        found[name]["label"] = one.to_polars()[name].to_list()
    return found


if __name__ == "__main__":
    for example in sys.argv[1:]:
        path, fit = HERE / f"format-{FORMAT}-{example}.pyfable", EXAMPLES[example]()
        if path.exists():
            sys.exit(f"{path} exists, and must stay as it is. Add an example under a new name.")
        fit.save(path)
        lines = (f"{json.dumps(name)}: {json.dumps(part)}" for name, part in answers(fit).items())
        path.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
