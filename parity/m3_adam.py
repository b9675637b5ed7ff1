"""smooth's ADAM family against R: ``python -m parity.m3_adam [STUDY ...]``.

The series are M3's, some with made-up regressors, and simulated intermittent demand.
"""

import sys
import warnings
from dataclasses import dataclass, replace

import numpy as np

import pyfable as pf
from parity.cases.smooth import PACKAGES, r_arguments
from parity.competitions import Series, ask_r_of_each, competition
from pyfable import classic

# The same columns as `regressors`.
R_REGRESSORS = """t <- seq_along(y)
x <- cbind(price = 3 + (37 * t * t) %% 101 / 100, promo = 1 * ((7 * t) %% 11 < 2))"""
DISTRIBUTIONS = ("dnorm", "dlaplace", "ds", "dgnorm", "dlnorm", "dinvgauss", "dgamma")
OCCURRENCES = ("fixed", "odds-ratio", "inverse-odds-ratio", "direct", "general")
NAMED = ("ANN", "MNN", "AAdN", "MAN", "ANA", "MNM", "AAA", "MAdM", "ANM", "MMM")


def regressors(n):
    t = np.arange(1, n + 1)
    return {"price": 3 + 37 * t * t % 101 / 100, "promo": 1.0 * (7 * t % 11 < 2)}


def sample(count, *kinds):
    series = [one for kind in kinds or [None] for one in competition("M3", kind)]
    return [series[i] for i in np.linspace(0, len(series) - 1, count).astype(int)]


def promoted(count):
    """Monthly and quarterly series that respond to the regressors, with their holdouts."""
    for one in sample(count, "monthly", "quarterly"):
        y = np.append(one.train, one.test)
        x = regressors(y.size)
        yield replace(one, train=y * np.exp(0.2 * x["promo"] - 0.15 * x["price"]))


def intermittent(count):
    """Monthly demand whose chance drifts, and sometimes has a season."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        n = rng.integers(48, 120)
        odds = rng.normal(0, 0.7) + np.cumsum(rng.normal(0, 0.15, n))
        odds += (seed % 3 == 0) * np.cos(np.arange(n) * np.pi / 6)
        sizes = 1 + rng.poisson(rng.uniform(1, 20) * np.exp(np.cumsum(rng.normal(0, 0.05, n))))
        y = sizes * (rng.random(n) < 1 / (1 + np.exp(-odds)))
        yield Series(f"I{seed}", "monthly", 12, y.astype(float), np.zeros(12))


@dataclass
class Study:
    function: str
    series: list
    # The series take these arguments in turn.
    settings: tuple = ({},)
    has_regressors: bool = False
    tolerance: float = 1e-4
    target: float | None = 0.95

    def theirs(self, series, arguments):
        data = "ts(y, frequency = m)"
        if self.has_regressors:
            data = (
                f"{data}, xreg = x" if self.function == "es" else "ts(cbind(y, x), frequency = m)"
            )
            data += ", holdout = TRUE"
        call = f"{self.function.replace('_', '.')}({data}, h = h{r_arguments(arguments)})"
        code = f"""{R_REGRESSORS}
        tryCatch({{fit <- {call}
          list(model = fit$model, mean = as.vector(fit$forecast), loss = fit$lossValue)
        }}, error = function(e) list(model = "error"))"""
        return ask_r_of_each(code, series, PACKAGES)

    def ours(self, one, arguments):
        y = classic.ts(one.train, frequency=one.period)
        if self.has_regressors:
            x, arguments = regressors(one.train.size), arguments | {"holdout": True}
            if self.function == "es":
                arguments["xreg"] = x
            else:
                y = classic.ts({"y": one.train, **x}, frequency=one.period)
        try:
            return getattr(classic, self.function)(y, h=one.test.size, **arguments)
        except ValueError:
            return None

    def turns(self):
        for turn, arguments in enumerate(self.settings):
            series = self.series[turn :: len(self.settings)]
            for one, answer in zip(series, self.theirs(series, arguments), strict=True):
                yield one, arguments, answer

    def agrees(self, one, arguments, answer):
        fit = self.ours(one, arguments)
        if fit is None or "mean" not in answer:
            return False
        theirs = np.array(answer["mean"], float)
        return np.allclose(fit.forecast, theirs, rtol=self.tolerance, atol=1e-9)


def each(name, values):
    return tuple({name: value} for value in values)


def studies():
    demand, named = list(intermittent(200)), each("model", NAMED)
    seasonal = tuple(one | {"lags": [3, 12]} for one in (*named[4:], {}))
    return {
        "adam": Study("adam", sample(300)),
        "auto_ces": Study("auto_ces", sample(300), tolerance=1e-2, target=0.8),
        "oes": Study("oes", demand),
        "adam_distributions": Study("adam", sample(210), each("distribution", DISTRIBUTIONS)),
        "adam_two_seasons": Study("adam", sample(210, "monthly"), seasonal),
        "adam_occurrence": Study(
            "adam", demand, tuple(one | {"model": "MNN"} for one in each("occurrence", OCCURRENCES))
        ),
        "adam_regressors": Study("adam", list(promoted(200)), named, has_regressors=True),
        "es_regressors": Study("es", list(promoted(200)), has_regressors=True),
        # Rounding steers most searches of the general type: docs/parity.md has the misses.
        "oes_selection": Study(
            "oes",
            demand,
            tuple(one | {"model": "ZXZ"} for one in each("occurrence", OCCURRENCES[1:])),
            target=None,
        ),
    }


def main(names):
    warnings.simplefilter("ignore", pf.PyfableWarning)
    print("| Study | Series | Tolerance | Agree by default | With match_r | Target |")
    print("|---|---|---|---|---|---|")
    met = True
    for name, study in studies().items():
        if names and name not in names:
            continue
        turns, shares = list(study.turns()), []
        for match_r in (False, True):
            with pf.options(match_r=match_r):
                shares.append(np.mean([study.agrees(*turn) for turn in turns]))
        cells = (
            name,
            len(turns),
            study.tolerance,
            *(f"{p:.1%}" for p in shares),
            study.target or "",
        )
        print("|", " | ".join(map(str, cells)), "|", flush=True)
        met &= shares[-1] >= (study.target or 0)
    return met


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
