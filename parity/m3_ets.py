"""Automatic ETS against fable on all 3,003 M3 series: ``python -m parity.m3_ets``.

R takes about ten minutes the first time.
"""

import sys

import numpy as np
import polars as pl

import pyfable as pf
from parity.case import FABLE
from parity.competitions import as_frame, ask_r_of_each, competition

R_CODE = """
fit <- model(as_tsibble(ts(y, frequency = m, start = 1970)), ETS(value))
fc <- forecast(fit, h = h)
list(label = model_sum(fit[[1]][[1]]), estimate = tidy(fit)$estimate, mean = fc$.mean,
     lower = quantile(fc$value, 0.025), upper = quantile(fc$value, 0.975))
"""
TARGET = 0.99


def answers(series):
    """pyfable's side of R_CODE, for series of one kind, fitted together."""
    with pf.options(match_r=True):
        fit = pf.tsibble(as_frame(series), "time", "id").model(m=pf.ETS("y"))
        table = fit.forecast(h=series[0].test.size).hilo(95)
    columns = {"mean": ".mean", "lower": "95%_lower", "upper": "95%_upper"}
    by_series = (
        fit.to_polars()
        .rename({"m": "label"})
        .join(fit.tidy().group_by("id").agg("estimate"), on="id")
        .join(table.group_by("id").agg(**{name: pl.col(c) for name, c in columns.items()}), on="id")
        .rows_by_key("id", named=True, unique=True)
    )
    return [by_series[one.name] for one in series]


def agreement(ours, theirs):
    """Whether the model agrees; and also the parameters; and also the means and bounds."""

    def close(*names):
        return all(np.allclose(ours[name], theirs[name], rtol=1e-6, atol=0) for name in names)

    model = ours["label"] == theirs["label"]
    parameters = model and close("estimate")
    return model, parameters, parameters and close("mean", "lower", "upper")


def main():
    print("| M3 | Series | R's model | and parameters | and forecasts |\n|---|---|---|---|---|")
    results = {}
    for kind in ("yearly", "quarterly", "monthly", "other"):
        series = competition("M3", kind)
        pairs = zip(answers(series), ask_r_of_each(R_CODE, series, FABLE), strict=True)
        results[kind] = [agreement(*pair) for pair in pairs]
    results["all"] = [row for rows in results.values() for row in rows]
    for kind, rows in results.items():
        print(f"| {kind} | {len(rows)} | {' | '.join(map(str, np.sum(rows, axis=0)))} |")
    return 0 if np.mean(results["all"], axis=0)[-1] >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
