"""``optimizer="converged"`` against R's likelihood for R's own model, on all of M3.

python -m parity.m3_converged
"""

import sys
from collections import defaultdict

import numpy as np

import pyfable as pf
from parity.case import FABLE
from parity.competitions import as_frame, ask_r_of_each, competition
from parity.m3_ets import R_CODE
from pyfable.models.ets.estimate import deviance_of, run
from pyfable.models.ets.forms import HAS, LABELS, NAMES, NEUTRAL, SEASONAL
from pyfable.models.ets.layout import LEVEL

ROUNDING = 1e-9


def log_likelihood_at(estimates, model, one):
    """Of R's estimates, which are in the order of `tidy`."""
    row, count = np.zeros(LEVEL + 2 + one.period), HAS[model].sum()
    row[:LEVEL] = NEUTRAL
    row[np.flatnonzero(HAS[model])] = estimates[:count]
    row[LEVEL + 2 :] = estimates[count:][::-1] if SEASONAL[model] else 0
    sums = run(one.train, np.array([[0, one.train.size]]), np.array([model]), row[None]).sums
    return -deviance_of(sums, one.train.size)[0] / 2


def main():
    groups, gains, changes = defaultdict(list), [], []
    for one, answer in zip(competition(), ask_r_of_each(R_CODE, competition(), FABLE), strict=True):
        model = LABELS.index(answer["label"])
        groups[one.period, model].append((one, log_likelihood_at(answer["estimate"], model, one)))
    for (_, model), members in groups.items():
        series, theirs = zip(*sorted(members, key=lambda member: member[0].name), strict=True)
        error, trend, season = NAMES[model]
        definition = pf.ETS(error=error, trend=trend, season=season, optimizer="converged")
        data = pf.tsibble(as_frame(series), "time", "id")
        fit, scaled = (data.with_columns(y=data["y"] * k).model(definition) for k in (1, 37.3))
        gains.extend(fit.glance()["log_lik"].to_numpy() - theirs)
        ratio = scaled.forecast(h=6)[".mean"] / fit.forecast(h=6)[".mean"] / 37.3
        changes.extend(np.abs(ratio.to_numpy() - 1).reshape(-1, 6).max(axis=1))
    worse = np.sum(np.array(gains) < -ROUNDING)
    print(f"{len(gains)} series; log-likelihood below R's in {worse}")
    print(f"Gain: median {np.median(gains):.3f}, largest {max(gains):.1f}")
    print(f"Forecasts move by over 0.01% in other units in {np.sum(np.array(changes) > 1e-4)}")
    return int(worse > 0)


if __name__ == "__main__":
    sys.exit(main())
