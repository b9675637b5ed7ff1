"""A function of the classic face, as a question for both sides."""

import functools
import inspect
import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from pyfable import classic
from pyfable.classic.random_stream import seeded
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, listing
from pyfable.core.wording import argument_name
from pyfable.tidy.tsibble.tsibble import Tsibble
from pyfable.verify.answers import Answer, Question
from pyfable.verify.package_calls import OCCURRENCE_TYPE, r_arguments, r_name

# These forecast as they fit; the others return a model.
_FORECASTING = ("ses", "holt", "hw", "stlf", "naive", "snaive", "rwf", "meanf", "thetaf")
CLASSIC = {
    **dict.fromkeys(("ets", "auto_arima", "Arima", "arfima", "nnetar", *_FORECASTING), "forecast"),
    **dict.fromkeys(("tbats", "bats"), "forecast"),
    **dict.fromkeys(("es", "adam", "ces", "auto_ces", "sma"), "smooth"),
    **dict.fromkeys(("theta", "cmav", "decomp"), "tsutils"),
    "ar": "stats",
    "garch": "tseries",
}
_SEED = 1  # of a classic network's starting weights


def name_of_function(model: Any) -> str:
    """Its name in the report, if the user gave it none."""
    name, options = _function_and_options(model)
    written = ", ".join(f"{key}={value!r}" for key, value in options.items())
    return f"{CLASSIC[name]}::{r_name(name)}" + (f"({written})" if options else "")


def _function_and_options(model: Any) -> tuple[str, Mapping[str, Any]]:
    options: Mapping[str, Any] = {}
    if isinstance(model, functools.partial) and not model.args:
        model, options = model.func, model.keywords
    for name, package in CLASSIC.items():
        if isinstance(model, str):
            if model in (f"{package}::{name}", f"{package}::{r_name(name)}"):
                return name, options
        elif getattr(model, "__name__", None) == name and model is getattr(classic, name):
            return name, options
    known = (f"{package}::{r_name(name)}" for name, package in CLASSIC.items())
    raise bad_call(
        f"`verify` takes models such as pf.ETS(), and classic functions, not {model!r}.",
        f"the functions are {listing(known, len(CLASSIC))}.",
    )


class ClassicQuestion(Question):
    def __init__(self, model: Any, data: Tsibble, h: int, value: str | None) -> None:
        name, self.options = _function_and_options(model)
        self.function = getattr(classic, name)
        self.package = CLASSIC[name]
        self.name = r_name(name)
        self.response = value or data.only_measured(f"`{name}`, through `value=`,")
        self.period, self.h = data.interval.period, h
        if "h" in self.options and self.package != "smooth":
            raise bad_call(f"Give {argument_name('h')} to `verify` itself.")
        self.forecasting = {"h": h, "level": 95} if name in _FORECASTING else {}
        self.arguments = r_arguments(self.options) | self.forecasting
        try:
            inspect.signature(self.function).bind(None, **self.options)
        except TypeError as error:
            raise bad_call(f"`{name}` {error}.") from None

    def values(self, data: Tsibble) -> Floats:
        return data.panel(self.response).values

    def rows_for_r(self, data: Tsibble) -> pl.DataFrame:
        return pl.DataFrame({"y": self.values(data)})

    def for_r(self) -> dict[str, Any]:
        return {"arguments": self.arguments, "h": self.h, "seed": _SEED}

    def ours(self, data: Tsibble) -> list[Answer]:
        y = data.panel(self.response)
        return [self._answer(y[i]) for i in range(len(y))]

    def _answer(self, values: Floats) -> Answer:
        try:
            y = classic.ts(values, frequency=self.period)
            with seeded(_SEED):
                return self._read(self.function(y, **self.options, **self.forecasting))
        except ValueError as error:
            return Answer.of(failure=str(error).split("\n\n")[0])

    def _read(self, fit: Any) -> Answer:
        """The parts that ask.R takes from R's result."""
        if self.name == "garch":
            return Answer.of(volatility=fit.fitted[:, 0])
        if self.name == "cmav":
            return Answer.of(trend=fit)
        if self.name == "decomp":
            return Answer.of(trend=fit.trend, season=fit.season)
        if self.package == "tsutils":
            return Answer.of(mean=classic.forecast(fit, h=self.h).mean)
        if self.package == "smooth":
            ahead = classic.forecast(fit, h=self.h, interval="approximate", level=0.95)
            label = re.sub(OCCURRENCE_TYPE, "", fit.model)
        else:
            ahead = fit if self.forecasting else classic.forecast(fit, h=self.h, level=95)
            label = ahead.method
        bounds = {"mean": ahead.mean, "lower": ahead.lower, "upper": ahead.upper}
        return Answer.of(label, fitted=classic.fitted(fit), **bounds)
