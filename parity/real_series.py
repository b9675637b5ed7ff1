"""The models that courses use, against R, on real series: ``python -m parity.real_series``.

Every model meets every collection, on stretches that `--seed` draws. R runs the code below as a
user would write it, with the series' own dates, and takes about five minutes the first time.
"""

import sys
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import click
import numpy as np

import pyfable as pf
from parity.case import FABLE
from parity.competitions import ask_r_once
from parity.real_draws import Stretch, collections, draw
from parity.tidy_data import R_TSIBBLE
from pyfable import classic
from pyfable.verify.answers import Answer

HORIZON = 12
TOLERANCE = 1e-4
PERIODS = {"year": 1, "month": 12, "week": 52, "day": 7}
EVERY_UNIT, SEASONAL = tuple(PERIODS), ("month", "week", "day")
# R takes minutes over one search among seasonal ARIMA models of weekly data.
SHORT_PERIODS = ("year", "month", "day")

R_TIDY = (
    R_TSIBBLE
    + """
fit <- model(data, m = MODEL, .safely = FALSE)
fc <- forecast(fit, h = h)
list(label = model_sum(fit$m[[1]]), mean = fc$.mean, lower = quantile(fc$y, 0.025),
     upper = quantile(fc$y, 0.975))
"""
)
R_CLASSIC = """
fc <- forecast(MODEL(ts(frame$y, frequency = m)), h = h, level = 95)
list(label = fc$method, mean = c(fc$mean), lower = c(fc$lower), upper = c(fc$upper))
"""


@dataclass(frozen=True)
class Method:
    r: str
    python: Any  # a tidy model, or a classic function
    units: tuple[str, ...] = EVERY_UNIT

    @property
    def is_classic(self):
        return isinstance(self.python, Callable)


def tidy(name, formula, units=EVERY_UNIT):
    return Method(f"{name}({formula})", getattr(pf, name)(formula), units)


METHODS = [
    tidy("ETS", "y"),
    tidy("ETS", "box_cox(y, guerrero(y))"),
    tidy("ETS", 'log(y + 1) ~ trend(c("A", "Ad"), phi = 0.9)'),
    tidy("ARIMA", "y", SHORT_PERIODS),
    tidy("ARIMA", "log(y + 1) ~ PDQ(0, 0, 0)"),
    tidy("ARIMA", "y ~ fourier(K = 3) + PDQ(0, 0, 0)", SEASONAL),
    tidy("TSLM", "y ~ trend() + season()", SEASONAL),
    tidy("TSLM", "sqrt(y) ~ trend()"),
    tidy("THETA", "y"),
    tidy("MEAN", "y"),
    tidy("SNAIVE", "y", SEASONAL),
    tidy("RW", "y ~ drift()"),
    Method(
        'decomposition_model(STL(y), ETS(season_adjust ~ season("N")))',
        pf.decomposition_model(pf.STL("y"), pf.ETS('season_adjust ~ season("N")')),
        SEASONAL,
    ),
    Method("ets", classic.ets),
    Method("auto.arima", classic.auto_arima, SHORT_PERIODS),
]


@dataclass(frozen=True)
class Outcome:
    method: Method
    stretch: Stretch
    theirs: Answer
    default: Answer
    matched: Answer  # under match_r
    departures: tuple[str, ...]

    @property
    def r_answers(self):
        return self.theirs.failure is None and np.isfinite(self.theirs.numbers["mean"]).all()

    def is_rs(self, answer):
        return answer.distance(self.theirs) <= TOLERANCE


def ask_r(method, stretches):
    code, packages = (R_CLASSIC, ["forecast"]) if method.is_classic else (R_TIDY, FABLE)
    guarded = f"""tryCatch({{ {code.replace("MODEL", method.r)} }},
                  error = function(error) list(failure = conditionMessage(error)))"""
    inputs = [
        {"frame": one.frame, "unit": one.unit, "m": PERIODS[one.unit], "h": HORIZON}
        for one in stretches
    ]
    answers = ask_r_once(guarded, [one.name for one in stretches], inputs, packages)
    return [_with_bounds_in_order(Answer.of(**answer)) for answer in answers]


def _with_bounds_in_order(answer):
    """R's quantiles come swapped under a negative Box-Cox power, and when it squares a negative
    root. Beyond a power's ceiling it has NaN."""
    if answer.failure is not None:
        return answer
    bounds = np.array([answer.numbers["lower"], answer.numbers["upper"]])
    lower, upper = np.sort(np.where(np.isnan(bounds), np.inf, bounds), axis=0)
    return answer.changed(lower=lower, upper=upper)


def forecast_of(method, stretch, match_r):
    """pyfable's forecast, or the error that it raised."""
    with pf.options(match_r=match_r):
        try:
            if method.is_classic:
                y = classic.ts(stretch.frame["y"].to_numpy(), frequency=PERIODS[stretch.unit])
                return classic.forecast(method.python(y), h=HORIZON, level=95)
            return stretch.data.model(m=method.python).forecast(h=HORIZON)
        except ValueError as error:
            return error


def answer_of(forecast):
    if isinstance(forecast, ValueError):
        return Answer.of(failure=str(forecast))
    if isinstance(forecast, classic.Forecast):
        return Answer.of(mean=forecast.mean, lower=forecast.lower, upper=forecast.upper)
    table = forecast.hilo(95)
    bounds = {"lower": table["95%_lower"], "upper": table["95%_upper"]}
    return _with_bounds_in_order(Answer.of(mean=table[".mean"], **bounds))


def departures_of(forecast):
    """The departures that a default forecast names. R's answer plays no part in this."""
    if forecast is None:
        return ()
    if isinstance(forecast, classic.Forecast):
        return forecast.departures
    return tuple(forecast.departures()["departure"])


def sweep(seed, draws, methods=METHODS):
    for method in methods:
        generator = np.random.default_rng([seed, *method.r.encode()])
        stretches = [
            draw(name, generator)
            for name, series in collections().items()
            if series[0].unit in method.units
            for _ in range(draws)
        ]
        for stretch, theirs in zip(stretches, ask_r(method, stretches), strict=True):
            default, matched = (forecast_of(method, stretch, on) for on in (False, True))
            named = departures_of(default)
            yield Outcome(method, stretch, theirs, answer_of(default), answer_of(matched), named)


def _share(what, hits, least=0.0, most=1.0):
    """Print a row of the table, and say whether it meets its target."""
    share = np.mean(hits) if hits else np.nan
    target = f"at least {least:.0%}" if least else f"at most {most:.0%}" if most < 1 else ""
    print(f"| {what} | {sum(hits)} of {len(hits)} | {share:.1%} | {target} |")
    return least <= share <= most


def report(outcomes):
    """Print the figures, and say whether all the targets hold."""
    asked = [one for one in outcomes if one.r_answers]
    print(f"{len(outcomes)} fits. R has no forecast for {len(outcomes) - len(asked)} of them.\n")
    print("| Of the others | Fits | Share | Target |\n|---|---|---|---|")
    complete, gappy = ([x for x in asked if x.stretch.has_nulls == has] for has in (False, True))
    agreeing = [one for one in asked if one.is_rs(one.default)]
    accounted = [one.is_rs(one.default) or bool(one.departures) for one in asked]
    met = [
        _share("`match_r`, no nulls: agree", [x.is_rs(x.matched) for x in complete], least=0.98),
        _share("`match_r`, nulls: agree", [x.is_rs(x.matched) for x in gappy], least=0.7),
        _share("Default: agree", [one.is_rs(one.default) for one in asked]),
        _share("Default: agree or name their departure", accounted, least=0.98),
        _share("Of those that agree, name one", [bool(x.departures) for x in agreeing], most=0.1),
    ]
    print("\nNamed by the default fits that differ from R:")
    names = Counter(name for one in asked if not one.is_rs(one.default) for name in one.departures)
    for name, count in names.most_common():
        print(f"{count:>5}  {name}")
    print("\nDiffering under match_r:")
    for one in asked:
        if not one.is_rs(one.matched):
            gap, nulls = one.matched.distance(one.theirs), ", with nulls" * one.stretch.has_nulls
            print(f"  {gap:<7.1g} {one.method.r} on {one.stretch.name}{nulls}: {one.theirs.label}")
    return all(met)


@click.command(help=__doc__)
@click.option("--seed", default=0, help="Draws other series.")
@click.option("--draws", default=3, help="Series for each model from each collection.")
def main(seed, draws):
    warnings.simplefilter("ignore", pf.PyfableWarning)
    sys.exit(0 if report(list(sweep(seed, draws))) else 1)


if __name__ == "__main__":
    main()
