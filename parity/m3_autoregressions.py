"""`ar`, AR, VAR, `nnetar`, `arfima`, ARFIMA and `garch` against R, on M3 series.

python -m parity.m3_autoregressions [NAME ...]
"""

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl

import pyfable as pf
from parity.case import FABLE
from parity.competitions import Series, ask_r_of_each, competition
from pyfable import classic

EVERY = 14


def sample():
    return competition()[::EVERY]


def longer():
    """Series of 40 observations or more, for which R does not choose saturated models."""
    return [one for one in competition() if one.train.size >= 40][::10]


def pairs(series):
    """Each series and its successor, end to end, cut to one length."""
    paired = []
    for one, other in pairwise(series):
        n = min(one.train.size, other.train.size)
        values = np.append(one.train[-n:], other.train[-n:])
        paired.append(replace(one, name=f"{one.name}+{other.name}", train=values))
    return paired


def returns():
    """The sample's percentage changes. They are short, and few of them cluster as GARCH does."""
    return [replace(one, train=100 * np.diff(np.log(one.train))) for one in sample()]


def simulated_returns(count=215, length=1000):
    """GARCH(1,1) processes, as persistent as daily returns are."""
    rng = np.random.default_rng(1)
    arch, persistence = rng.uniform(0.05, 0.2, count), rng.uniform(0.8, 0.98, count)
    level, variance, rows = rng.uniform(0.5, 4, count), np.ones(count), []
    for _ in range(length + 100):
        rows.append(np.sqrt(variance) * rng.standard_normal(count))
        variance = 1 - persistence + arch * rows[-1] ** 2 + (persistence - arch) * variance
    values = np.array(rows[100:]).T * level[:, None]
    return [Series(f"G{i}", "other", 1, y, np.zeros(1)) for i, y in enumerate(values)]


def classic_answer(function, bounds=True):
    def answer(one):
        classic.set_seed(1)
        fc = classic.forecast(function(classic.ts(one.train, frequency=one.period)), one.test.size)
        return np.append(fc.mean, fc.upper[:, 1] if bounds else [])

    return answer


def tidy_answer(model, responses=("y",)):
    def answer(one):
        columns = dict(zip(responses, one.train.reshape(len(responses), -1), strict=True))
        data = pf.tsibble(pl.DataFrame(columns).with_row_index("t"), "t")
        fc = data.model(model).forecast(h=one.test.size)
        return np.append(fc[".mean"], np.sqrt(fc.distribution.variance()))

    return answer


def garch_answer(one):
    return classic.garch(one.train, trace=False).fitted_values.values[-10:, 0]


def in_forecast(call, parts="fc$mean, fc$upper[, 2]"):
    return f"y <- ts(y, frequency = m); set.seed(1); fc <- forecast({call}, h = h); c({parts})"


def in_fable(call):
    return f"""
    fc <- forecast(model(tsibble(t = seq_along(y), y = y, index = t), {call}), h = h)
    c(fc$.mean, sqrt(distributional::variance(fc$y)))"""


R_VAR = """
y <- matrix(y, ncol = 2)
fit <- model(tsibble(t = seq_len(nrow(y)), a = y[, 1], b = y[, 2], index = t), VAR(vars(a, b)))
fc <- forecast(fit, h = h)$.distribution
c(mean(fc), sqrt(distributional::variance(fc)))"""
R_GARCH = "tail(fitted(garch(y, trace = FALSE))[, 1], 10)"


@dataclass(frozen=True)
class Sweep:
    r: str
    python: Callable
    tolerance: float
    target: float
    packages: tuple[str, ...] = ("forecast",)
    series: Callable = sample


def ar_sweep(method, tolerance=1e-8, target=1):
    ours = classic_answer(lambda y: classic.ar(y, method=method))
    r = in_forecast(f"{{fit <- ar(y, method = '{method}'); fit$x <- y; fit}}")
    return Sweep(r, ours, tolerance, target)


def sweeps():
    ar = Sweep(in_fable("AR(y)"), tidy_answer(pf.AR("y")), 1e-8, 1, FABLE, longer)
    var = Sweep(
        R_VAR, tidy_answer(pf.VAR("vars(a, b)"), "ab"), 1e-8, 1, FABLE, lambda: pairs(longer())
    )
    return {
        "ar": ar_sweep("yule-walker"),
        "ar-burg": ar_sweep("burg"),
        "ar-ols": replace(ar_sweep("ols"), series=longer),
        "ar-mle": ar_sweep("mle", 1e-3, 0),
        "AR": ar,
        "AR-any-length": replace(ar, series=sample, target=0),
        "VAR": var,
        "VAR-any-length": replace(var, series=lambda: pairs(sample()), target=0),
        "nnetar": Sweep(
            in_forecast("nnetar(y)", "fc$mean"), classic_answer(classic.nnetar, False), 1e-2, 0.9
        ),
        "arfima": Sweep(in_forecast("arfima(y)"), classic_answer(classic.arfima), 1e-3, 0.9),
        "ARFIMA": Sweep(in_fable("ARFIMA(y)"), tidy_answer(pf.ARFIMA("y")), 1e-3, 0.9, FABLE),
        "garch": Sweep(R_GARCH, garch_answer, 1e-3, 0.9, ("tseries",), returns),
        "garch-simulated": Sweep(R_GARCH, garch_answer, 1e-3, 0.9, ("tseries",), simulated_returns),
    }


def answers_of_r(sweep):
    code = f"tryCatch(suppressWarnings({{{sweep.r}}}), error = function(e) NA)"
    answers = ask_r_of_each(code, sweep.series(), sweep.packages)
    return [np.array(answer, float) for answer in answers]


def differences(sweep):
    """The largest relative difference for each series that R can fit; infinite if we cannot."""
    found = {}
    for one, theirs in zip(sweep.series(), answers_of_r(sweep), strict=True):
        if np.isfinite(theirs).all():
            try:
                ours = sweep.python(one)
            except ValueError:
                ours = np.inf
            found[one.name] = np.nan_to_num(np.max(np.abs(ours / theirs - 1)), nan=np.inf)
    return found


def main(names):
    warnings.simplefilter("ignore", pf.PyfableWarning)
    print(
        "| Model | Series that R fits | Tolerance | Agree | With `match_r` |\n|---|---|---|---|---|"
    )
    met = True
    for name in names or sweeps():
        sweep, shares = sweeps()[name], []
        for match_r in (False, True):
            with pf.options(match_r=match_r):
                close = np.array(list(differences(sweep).values())) <= sweep.tolerance
            shares.append(f"{close.sum()} ({close.mean():.1%})")
        print(f"| {name} | {close.size} | {sweep.tolerance:g} | {' | '.join(shares)} |", flush=True)
        met &= close.mean() >= sweep.target
    return met


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
