"""STL and features on 10,000 monthly series: ``python -m benchmarks.features``."""

import numpy as np
import polars as pl
from statsmodels.tsa.seasonal import STL

import pyfable as pf
from benchmarks.harness import best_seconds, report
from parity.case import FABLE
from pyfable.core.arrays import ranges
from pyfable.core.options import settings
from pyfable.verify.bridge import run_r

SERIES = 10_000
SAMPLE = 400
WINDOWS = {"period": 12, "seasonal": 11, "trend": 21, "low_pass": 13, "seasonal_deg": 0}
R_JUMPS = {"seasonal_jump": 2, "trend_jump": 3, "low_pass_jump": 2}
R_FEATURES = """
data <- as_tsibble(mutate(df, month = yearmonth(month)), index = month, key = id)
features(filter(data, id < 5), y, list(feat_stl, feat_acf))
seconds <- system.time(table <- features(data, y, list(feat_stl, feat_acf)))[["elapsed"]]
list(seconds = seconds, table = as.data.frame(table))
"""


def monthly_series():
    """Four to sixteen years of a wandering level, a season and noise."""
    rng = np.random.default_rng(0)
    lengths = rng.integers(48, 193, SERIES)
    series, months = np.repeat(np.arange(SERIES), lengths), ranges(0 * lengths, lengths)
    season = rng.normal(0, 8, (SERIES, 12))[series, months % 12]
    y = 1e4 + rng.normal(size=months.size).cumsum() + season + rng.normal(0, 3, months.size)
    frame = pl.DataFrame({"id": series, "month": months.astype("M8[M]").astype("M8[D]"), "y": y})
    return pf.tsibble(frame, "month", "id")


def compare_stl(name, data, sample, model, jumps, robust=False, target=None):
    y, loops = sample.panel("y"), (1, 15) if robust else (2, 0)

    def theirs():
        return [STL(y[i], **WINDOWS, **jumps, robust=robust).fit(*loops) for i in range(len(y))]

    if not robust:  # statsmodels takes the exact median of the residuals, and R a near one
        trends = np.concatenate([fit.trend for fit in theirs()])
        np.testing.assert_allclose(sample.model(model).components()["trend"], trends, rtol=1e-9)
    ours = best_seconds(lambda: data.model(model).components())
    report(name, ours, best_seconds(theirs) * SERIES / SAMPLE, target)


def compare_features(data, sample):
    def ours():
        return data.features("y", [pf.feat_stl, pf.feat_acf])

    answer = run_r(R_FEATURES, {"df": sample.to_polars()}, FABLE)
    for column in ours().head(SAMPLE):
        np.testing.assert_allclose(column, answer["table"][column.name], rtol=1e-6)
    theirs = answer["seconds"] * SERIES / SAMPLE
    report("feat_stl and feat_acf, against feasts", best_seconds(ours), theirs, 100)


def main():
    data = monthly_series()
    sample = data.filter(pl.col("id") < SAMPLE)
    print(
        f"{SERIES:,} series, {len(data):,} rows; pyfable on {settings().threads} threads, from "
        f"tsibble to table.\nThe peers are timed on {SAMPLE} series, and scaled up.\n\n"
        "| Task | pyfable | Peer | Ratio | Target |\n|---|---|---|---|---|"
    )
    every_point = pf.STL(season_jump=1, trend_jump=1, lowpass_jump=1)
    compare_stl(
        "STL with R's jumps, against statsmodels", data, sample, pf.STL(), R_JUMPS, target=5
    )
    compare_stl("STL with statsmodels' jumps of 1", data, sample, every_point, {}, target=5)
    compare_stl("Robust STL with R's jumps", data, sample, pf.STL(robust=True), R_JUMPS, True)
    compare_features(data, sample)


if __name__ == "__main__":
    main()
