"""Accuracy, coverage and cost of each model on the M3, M1 and Tourism competitions.

    python -m benchmarks.accuracy [model ...]

MASE is scaled at the seasonal lag. Every figure is a mean over series.
"""

import sys
import time
import warnings

import numpy as np
import polars as pl

import pyfable as pf
from parity.competitions import as_frame, competition

KINDS = ("yearly", "quarterly", "monthly", "other")
# Functions of the seasonal period.
MODELS = {
    "AUTO": lambda period: pf.AUTO(),
    "ETS": lambda period: pf.ETS(),
    "ETS, converged": lambda period: pf.ETS(optimizer="converged"),
    "ARIMA": lambda period: pf.ARIMA(),
    "THETA": lambda period: pf.THETA(),
    "ES": lambda period: pf.ES(),
    "ADAM": lambda period: pf.ADAM(),
    "CES": lambda period: pf.CES(),
    "TBATS": lambda period: pf.TBATS(),
    "AR": lambda period: pf.AR(),
    "ARFIMA": lambda period: pf.ARFIMA(),
    "NNETAR": lambda period: pf.NNETAR(),
    "TSLM": lambda period: pf.TSLM("y ~ trend()" + " + season()" * (period > 1)),
    "SNAIVE": lambda period: pf.SNAIVE(lag=period),
    "RW with drift": lambda period: pf.RW(drift=True),
    "NAIVE": lambda period: pf.NAIVE(),
    "MEAN": lambda period: pf.MEAN(),
}


def scores(series, define):
    """A row of measures for each series of one kind, and the CPU seconds taken."""
    series = sorted(series, key=lambda one: one.name)
    period, actual = series[0].period, np.array([one.test for one in series])
    data = pf.tsibble(as_frame(series), "time", "id")
    data.head(int(data.offsets[1])).model(define(period)).forecast(h=1)  # loads the kernels
    started = time.process_time()
    table = data.model(define(period)).forecast(h=actual.shape[1]).hilo(80, 95)
    seconds = time.process_time() - started
    mean, *bounds = (c.to_numpy().reshape(actual.shape) for c in table.select(pl.selectors.float()))
    scale = [np.abs(one.train[period:] - one.train[:-period]).mean() for one in series]
    error = np.abs(actual - mean)
    measures = [error / np.array(scale)[:, None], 200 * error / (np.abs(actual) + np.abs(mean))]
    measures += [
        100 * ((low <= actual) & (actual <= high)) for low, high in (bounds[:2], bounds[2:])
    ]
    return np.mean(measures, axis=2).T, seconds


if __name__ == "__main__":
    warnings.simplefilter("ignore", pf.PyfableWarning)
    pf.options(threads=1)
    for name in ("M3", "M1", "Tourism"):
        print(f"\n| {name} | MASE | sMAPE | In 80% | In 95% | Failed | CPU s |\n|{'---|' * 7}")
        for model in sys.argv[1:] or MODELS:
            groups = filter(None, (competition(name, kind) for kind in KINDS))
            rows, seconds = zip(*(scores(group, MODELS[model]) for group in groups), strict=True)
            rows = np.vstack(rows)
            failed = np.isnan(rows[:, 0])
            mase, smape, in_80, in_95 = rows[~failed].mean(axis=0)
            print(
                f"| {model} | {mase:.4f} | {smape:.2f} | {in_80:.1f} | {in_95:.1f} "
                f"| {failed.sum()} | {sum(seconds):.2f} |",
                flush=True,
            )
