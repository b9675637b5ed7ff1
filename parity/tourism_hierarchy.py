"""All of tourism with automatic ETS against fabletools: ``python -m parity.tourism_hierarchy``.

Every reconciled forecast depends on all 425 base models, so one search that ends elsewhere moves
them all. Reconciling R's own base forecasts as well tells that apart from a fault of the methods.
"""

import json
import sys

import numpy as np
import polars as pl

import pyfable as pf
from parity.case import FABLE
from parity.cases.hierarchy import (
    CROSSED,
    R_AGGREGATE,
    aggregated,
    in_order,
    python_methods,
    r_methods,
)
from parity.competitions import CACHE
from pyfable.compose.hierarchy.branches import key_codes
from pyfable.compose.hierarchy.methods import Evidence
from pyfable.compose.hierarchy.structure import Hierarchy
from pyfable.core.distributions.parametric import Normal
from pyfable.verify.bridge import run_r

SPEC, STEPS, TOLERANCE = "State / Region * Purpose", 8, 1e-6
R_CODE = f"""{R_AGGREGATE.format(spec=SPEC, more="")}
fit <- model(data, base = ETS(Trips))
fc <- in_order(forecast(reconcile(fit, {r_methods(CROSSED)}), h = {STEPS}))
moments <- function(rows) list(mean = rows$.mean, variance = distributional::variance(rows$Trips))
c(lapply(split(fc, fc$.model), moments),
  list(residuals = in_order(residuals(fit, type = "response"))$.resid))
"""


def answers_of_r(frame):
    file = CACHE / "tourism_hierarchy.json"
    if not file.exists():
        CACHE.mkdir(exist_ok=True)
        file.write_text(json.dumps(run_r(R_CODE, {"frame": frame}, FABLE)))
    return json.loads(file.read_text())


def differences(ours, theirs):
    """Each series' largest relative difference, in a mean or a variance."""
    return np.abs(np.array([ours.mu / theirs.mu, ours.sigma2 / theirs.sigma2]) - 1).max(axis=(0, 2))


def main():
    frame = pf.datasets.tourism().to_polars()
    answers, data = answers_of_r(frame), aggregated(frame, SPEC)
    methods = python_methods(CROSSED)
    with pf.options(match_r=True):
        fc = data.model(base=pf.ETS()).reconcile(**methods).forecast(h=STEPS)
    table = fc.to_polars().with_columns(mean=fc[".mean"], variance=fc.distribution.variance())

    def moments(columns):
        return Normal(*(np.reshape(list(columns[c]), (-1, STEPS)) for c in ("mean", "variance")))

    def end_to_end(name):
        ours = in_order(table.filter(pl.col(".model") == name), data.key)
        return differences(moments(ours), moments(answers[name]))

    order = data.key_data().select(pl.concat_str(data.key, separator="|").arg_sort()).to_series()
    base = moments(answers["base"])
    evidence = Evidence(
        Hierarchy.of(key_codes(data.key_data())[order.to_numpy()]),
        base,
        np.zeros(data.n_keys, bool),
        history=None,
        residuals=lambda: np.reshape(answers["residuals"], (data.n_keys, -1)),
    )
    print(f"Base models within {TOLERANCE:g}: {(end_to_end('base') < TOLERANCE).sum()} of 425\n")
    print("| Method | From R's base: largest difference | End to end: median | largest |")
    print("|---|---|---|---|")
    worst = 0
    for name, method in methods.items():
        reconciler = method.reconciler(evidence)
        ours = Normal(reconciler.apply(0, base.mu), reconciler.variances(base.sigma2))
        alone, whole = differences(ours, moments(answers[name])).max(), end_to_end(name)
        print(f"| {name} | {alone:.1e} | {np.median(whole):.1e} | {whole.max():.1e} |")
        worst = max(worst, alone)
    return worst < TOLERANCE


if __name__ == "__main__":
    sys.exit(not main())
