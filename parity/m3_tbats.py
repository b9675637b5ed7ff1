"""TBATS and BATS against forecast on a sample of M3: ``python -m parity.m3_tbats``.

R's first run takes about five minutes, and its answers are kept.
"""

import sys

import numpy as np

import pyfable as pf
from parity.competitions import ask_r_of_each, competition
from pyfable import classic

CODE = """
fit <- FUNCTION(ts(y, frequency = m, start = 1970), use.parallel = FALSE)
fc <- forecast(fit, h = h, level = 95)
list(label = fc$method, AIC = fit$AIC, mean = c(fc$mean), lower = c(fc$lower), upper = c(fc$upper))
"""
SAMPLE_SIZES = {"tbats": 240, "bats": 80}
TARGET = 0.9


def sample(function):
    series = competition()
    order = np.random.default_rng(2011).permutation(len(series))
    return [series[i] for i in order[: SAMPLE_SIZES[function]]]


def r_answers(function):
    return ask_r_of_each(CODE.replace("FUNCTION", function), sample(function), ("forecast",))


def agreement(function):
    """Print the misses and the shares. Each number is held to a thousandth of itself."""
    series, same_model, same_numbers = sample(function), [], []
    for one, answer in zip(series, r_answers(function), strict=True):
        fit = getattr(classic, function)(classic.ts(one.train, frequency=one.period))
        fc = fit.forecast(one.test.size, level=95)
        ours, theirs = (
            np.concatenate([np.ravel(side[part]) for part in ("mean", "lower", "upper")])
            for side in (fc, answer)
        )
        same_model.append(fc.method == answer["label"])
        same_numbers.append(np.allclose(ours, theirs, rtol=1e-3, atol=0))
        if not (same_model[-1] and same_numbers[-1]):
            print(f"  {one.name}: {fc.method}, AIC {fit.AIC:.2f}; R has", answer["label"], end=", ")
            print(f"AIC {answer['AIC']:.2f}")
    print(
        f"{function}, {len(series)} series: R's model on {np.mean(same_model):.1%}; "
        f"means and 95% bounds to 1e-3 on {np.mean(same_numbers):.1%} (target {TARGET:.0%})"
    )
    return np.mean(same_numbers) >= TARGET


if __name__ == "__main__":
    with pf.options(match_r=True):
        met = [agreement(function) for function in SAMPLE_SIZES]
    sys.exit(not all(met))
