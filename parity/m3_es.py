"""`es` against smooth on all 3,003 M3 series: ``python -m parity.m3_es``."""

import sys

import numpy as np

import pyfable as pf
from parity.competitions import ask_r_of_each, competition
from pyfable.classic import es, ts

R_CODE = """
fit <- es(ts(y, frequency = m), h = h)
list(model = fit$model, mean = as.vector(fit$forecast), criteria = as.list(fit$ICs))
"""
TOLERANCE, TARGET = 1e-6, 0.99


def agreement(series, answers):
    """Per series: whether the forecasts agree, and whether the chosen model does."""
    fits = [es(ts(one.train, frequency=one.period), h=one.test.size) for one in series]
    pairs = list(zip(fits, answers, strict=True))
    close = [np.allclose(f.forecast, r["mean"], rtol=TOLERANCE, atol=0) for f, r in pairs]
    return np.array(close), np.array([f.model == r["model"] for f, r in pairs])


def main():
    series = competition()
    answers = ask_r_of_each(R_CODE, series, ("greybox", "smooth"))
    print(f"| Setting | Series | Forecasts within {TOLERANCE:g} | Same model |\n|---|---|---|---|")
    for match_r in (False, True):
        with pf.options(match_r=match_r):
            close, same = agreement(series, answers)
        setting = "match_r" if match_r else "default"
        print(f"| {setting} | {len(series)} | {close.sum()} ({close.mean():.2%}) | {same.sum()} |")
    print(
        "Differing under match_r:", *(s.name for s, ok in zip(series, close, strict=True) if not ok)
    )
    return close.mean() >= TARGET


if __name__ == "__main__":
    sys.exit(not main())
