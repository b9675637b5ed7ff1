"""Automatic ARIMA against fable and forecast on a sample of M3: ``python -m parity.m3_arima``.

The default is the 600 series that were kept out of development; ``development`` runs the other
120. R's first run takes about fifteen minutes, and its answers are kept.
"""

import sys

import numpy as np

import pyfable as pf
from parity.case import FABLE
from parity.competitions import as_frame, ask_r_of_each, competition
from pyfable.classic import auto_arima, ts

FABLE_CODE = """
fit <- model(as_tsibble(ts(y, frequency = m, start = 1970)), ARIMA(value))
fc <- forecast(fit, h = h)
list(label = model_sum(fit[[1]][[1]]), AICc = glance(fit)$AICc, mean = fc$.mean,
     lower = quantile(fc$value, 0.025), upper = quantile(fc$value, 0.975))
"""
FORECAST_CODE = """
fit <- auto.arima(ts(y, frequency = m, start = 1970))
fc <- forecast(fit, h = h, level = 95)
list(label = fc$method, AICc = fit$aicc, mean = c(fc$mean), lower = c(fc$lower),
     upper = c(fc$upper))
"""


def samples():
    """Disjoint random samples: 120 series to develop on, and 600 kept for the check."""
    series = competition()
    order = np.random.default_rng(2027).permutation(len(series))
    return [series[i] for i in order[:120]], [series[i] for i in order[120:720]]


def tidy_answers(series):
    answers = {}
    for period, h in {(one.period, one.test.size) for one in series}:
        group = [one for one in series if (one.period, one.test.size) == (period, h)]
        fit = pf.tsibble(as_frame(group), index="time", key="id").model(arima=pf.ARIMA())
        bounds = fit.forecast(h=h).hilo(95).select(".mean", "95%_lower", "95%_upper").to_numpy()
        for (name, label), cells in zip(
            fit.to_polars().rows(), bounds.reshape(-1, h, 3), strict=True
        ):
            answers[name] = label, cells
    return [answers[one.name] for one in series]


def classic_answers(series):
    for one in series:
        fc = auto_arima(ts(one.train, frequency=one.period)).forecast(one.test.size, level=95)
        yield fc.method, np.column_stack([fc.mean.values, fc.lower.values, fc.upper.values])


def compare(name, series, ours, theirs):
    """Print the misses and the shares. Each number is held to a thousandth of itself."""
    same_order, same_numbers = [], []
    for one, (label, cells), answer in zip(series, ours, theirs, strict=True):
        expected = np.column_stack([answer[part] for part in ("mean", "lower", "upper")])
        error = np.abs(cells / expected - 1).max()
        same_order.append(label == answer["label"])
        same_numbers.append(error <= 1e-3)
        if not (same_order[-1] and same_numbers[-1]):
            print(f"  {one.name}: {label}; R has {answer['label']}; off by {error:.1e}")
    orders, numbers = np.mean(same_order), np.mean(same_numbers)
    print(
        f"{name}, {len(series)} series: R's order on {orders:.1%} (target 98%); "
        f"means and 95% bounds to 1e-3 on {numbers:.1%} (target 97%)"
    )
    return orders >= 0.98 and numbers >= 0.97


if __name__ == "__main__":
    sample = samples()[sys.argv[1:] != ["development"]]
    fable = ask_r_of_each(FABLE_CODE, sample, FABLE)
    forecast = ask_r_of_each(FORECAST_CODE, sample, ("forecast",))
    met = compare("ARIMA", sample, tidy_answers(sample), fable)
    met &= compare("auto_arima", sample, classic_answers(sample), forecast)
    sys.exit(not met)
