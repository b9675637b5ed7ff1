"""``ets`` and ``HoltWinters`` against R on all 3,003 M3 series: ``python -m parity.m3_classic``.

Name one of them to run it alone. The command fails if either falls short of its target.
"""

import sys
from collections import Counter

import numpy as np

import pyfable as pf
from parity.competitions import ask_r_of_each, competition
from pyfable import classic

ETS_IN_R = """
fit <- ets(ts(y, frequency = m))
fc <- forecast(fit, h = h, level = 95)
list(method = fit$method, mean = c(fc$mean), lower = c(fc$lower), upper = c(fc$upper))
"""
HOLT_WINTERS_IN_R = """
predicted <- function(...) tryCatch(
  list(mean = c(predict(HoltWinters(ts(y, frequency = m), ...), h))), error = function(e) NULL)
list(default = predicted(gamma = if (m == 1) FALSE),
     multiplicative = if (m > 1) predicted(seasonal = "multiplicative"))
"""


def automatic_ets(y, h):
    fit = classic.ets(y)
    fc = classic.forecast(fit, h=h, level=95)
    return {"method": fit.method, "mean": fc.mean, "lower": fc.lower, "upper": fc.upper}


def holt_winters(y, h, **options):
    fit = classic.HoltWinters(y, gamma=None if y.frequency > 1 else False, **options)
    return {"mean": classic.predict(fit, h)}


def agrees(ours, theirs, tolerance):
    return all(
        ours[name] == part
        if isinstance(part, str)
        else np.allclose(np.ravel(ours[name]), part, rtol=tolerance, atol=0)
        for name, part in theirs.items()
    )


def meets_target(title, python, answers, tolerance, target):
    """Print the share of series that agree with R, among those that R can fit."""
    asked, missed = Counter(), []
    for one, theirs in zip(competition(), answers, strict=True):
        if theirs is not None:
            asked[one.kind] += 1
            ours = python(classic.ts(one.train, frequency=one.period), one.test.size)
            if not agrees(ours, theirs, tolerance):
                missed.append(one)
    share, by_kind = 1 - len(missed) / asked.total(), Counter(one.kind for one in missed)
    print(f"{title}: {share:.2%} of {asked.total():,} agree to {tolerance:g} (target {target:.0%})")
    print("  " + ", ".join(f"{kind} {n - by_kind[kind]}/{n}" for kind, n in asked.items()))
    if missed:
        print("  first misses:", *(one.name for one in missed[:12]))
    return share >= target


def check_ets():
    answers = ask_r_of_each(ETS_IN_R, competition(), ("forecast",))
    with pf.options(match_r=True):
        return meets_target("ets (model, means, 95% bounds)", automatic_ets, answers, 1e-6, 0.99)


def check_holt_winters():
    answers = ask_r_of_each(HOLT_WINTERS_IN_R, competition(), ())
    additive = meets_target(
        "HoltWinters", holt_winters, [answer["default"] for answer in answers], 1e-4, 0.97
    )
    return additive & meets_target(
        "HoltWinters, multiplicative",
        lambda y, h: holt_winters(y, h, seasonal="multiplicative"),
        [answer["multiplicative"] for answer in answers],
        1e-4,
        0.97,
    )


if __name__ == "__main__":
    checks = {"ets": check_ets, "HoltWinters": check_holt_winters}
    results = [checks[name]() for name in sys.argv[1:] or checks]
    sys.exit(not all(results))
