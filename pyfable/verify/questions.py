"""The two kinds of question: a tidy model, and a classic function."""

import functools
import inspect
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from pyfable import classic
from pyfable.classic.random_stream import seeded
from pyfable.core.arrays import Floats, offsets_from, places_within, ranges
from pyfable.core.context import Context
from pyfable.core.errors import bad_call, listing, require_columns
from pyfable.core.formula.syntax import Call, Name, names_in
from pyfable.core.status import OK
from pyfable.core.wording import argument_name
from pyfable.models.adam.spec import Adam
from pyfable.models.ces.spec import Ces
from pyfable.models.contract import Model
from pyfable.models.definition import Definition
from pyfable.models.design.terms import Terms, function_of
from pyfable.models.es.spec import Es
from pyfable.models.garch.fit import GarchFit
from pyfable.models.garch.model import Garch
from pyfable.models.nnetar.spec import Nnetar
from pyfable.models.tbats.model import Tbats
from pyfable.models.transform.response import split_response
from pyfable.tidy.mable.column import context_of, response_panel
from pyfable.tidy.tsibble.tsibble import Tsibble
from pyfable.verify.answers import Answer, Question
from pyfable.verify.fable_calls import FableCall, unsupported
from pyfable.verify.tbats_calls import tbats_arguments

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
# Unsmoothed, several types are one model, and rounding picks its name. ask.R drops it too.
_OCCURRENCE_TYPE = r"\[[A-Z]\]$"
_SMOOTH = {"ES": "es", "ADAM": "adam", "CES": "auto.ces"}
# They draw, simulate, hold data back or take other series, or `verify` sets them itself.
_RESERVED = (
    "level fan simulate bootstrap holdout outplot silent trace xreg newxreg forecastfunction "
    "modelfunction x y"
)


def question_of(model: Any, data: Tsibble, h: int, value: str | None) -> Question:
    if isinstance(model, Definition):
        kind = GarchQuestion if model.family.name == "GARCH" else TidyQuestion
        return kind(model, data, h, value)
    return ClassicQuestion(model, data, h, value)


def name_of(model: Any) -> str:
    """A model's name in the report, if the user gave it none."""
    if isinstance(model, Definition):
        return str(model)
    name, options = _classic_call(model)
    written = ", ".join(f"{key}={value!r}" for key, value in options.items())
    return f"{CLASSIC[name]}::{_in_r(name)}" + (f"({written})" if options else "")


def _classic_call(model: Any) -> tuple[str, Mapping[str, Any]]:
    options: Mapping[str, Any] = {}
    if isinstance(model, functools.partial) and not model.args:
        model, options = model.func, model.keywords
    for name, package in CLASSIC.items():
        if isinstance(model, str):
            if model in (f"{package}::{name}", f"{package}::{_in_r(name)}"):
                return name, options
        elif getattr(model, "__name__", None) == name and model is getattr(classic, name):
            return name, options
    known = (f"{package}::{_in_r(name)}" for name, package in CLASSIC.items())
    raise bad_call(
        f"`verify` takes models such as pf.ETS(), and classic functions, not {model!r}.",
        f"the functions are {listing(known, len(CLASSIC))}.",
    )


def _in_r(name: str) -> str:
    return name.rstrip("_").replace("_", ".")


def _plain(options: Mapping[str, Any]) -> dict[str, Any]:
    """Arguments under R's names. Only numbers, words and switches may pass."""
    for name, value in options.items():
        items = value if isinstance(value, list | tuple) else [value]
        if name in _RESERVED.split() or not all(isinstance(x, Real | str | None) for x in items):
            raise unsupported(f"the argument `{name}`")
    return {_in_r(name): value for name, value in options.items() if value is not None}


def _takes_default_period(model: Model) -> bool:
    calls = [node for node in vars(model).get("terms", Terms()).variables if isinstance(node, Call)]
    seasonal = (call for call in calls if function_of(call) in ("season", "fourier"))
    if any(not call.args and "period" not in dict(call.keywords) for call in seasonal):
        return True
    return any(vars(model).get(name, 1) is None for name in ("period", "lag"))


def _times_for_r(data: Tsibble) -> pl.Series:
    """The index in the type that a tsibble has for its unit."""
    times, unit = data[data.index], data.interval.unit
    if not data.interval.regular:  # rows count, as they do after R's row_number()
        return pl.Series(places_within(np.diff(data.offsets)) + 1)
    if not times.dtype.is_temporal():
        return times
    if unit == "year":
        return times.dt.year()
    return times.dt.date() if unit in ("quarter", "month", "week", "day") else times


def _adam_arguments(model: Adam, data: Tsibble, context: Context) -> dict[str, Any]:
    """R gets the regressors as a matrix of numbers."""
    is_plain = model.terms is None or model.terms.labels == list(model.regressors)
    if not (is_plain and all(data[name].dtype.is_numeric() for name in model.regressors)):
        raise unsupported("regressors other than numeric columns", "make them columns first.")
    lags = [round(context.seasonal_period(period)) for period in model.periods]
    return {"lags": lags, "distribution": model.options.distribution}


class TidyQuestion(Question):
    def __init__(self, definition: Definition, data: Tsibble, h: int, value: str | None) -> None:
        if definition.formula is None and value is not None and type(definition) is Definition:
            definition = Definition(definition.family, Name(value), definition.keywords)
        left, model = definition.resolve(data.columns)
        self.name = definition.family.name
        left = left or Name(data.only_measured(f"{self.name}()"))
        self.definition, self.h, self.response = definition, h, str(left)
        self.target, transformation = split_response(left)
        used = dict.fromkeys((*names_in(left), *model.regressors))
        require_columns(used, data.columns)
        if data.index in used:
            raise unsupported("the index as a predictor", "make a numeric column of it first.")
        self.columns = {name: f"x{at}" for at, name in enumerate(used)}
        # Regressors have no future, so the last rows stand in for one.
        self.held_out = h if model.regressors else 0
        if np.diff(data.offsets).min() <= self.held_out:
            raise bad_call(
                f"Models with regressors forecast the last {h} rows, and a series has no others.",
                f"lower {argument_name('h')}, or filter that series out.",
            )

        context = context_of(data)
        if isinstance(model, Tbats):
            if transformation.steps or not isinstance(self.target, Name):
                raise unsupported("TBATS of a transformed response", "make it a column first.")
            self.package, self.name, self.columns = "forecast", "tbats", {self.target.name: "y"}
            self.period, self.options = tbats_arguments(model, context, np.diff(data.offsets))
            self.request = {"arguments": _plain(self.options), "biasadj": True}
            return
        self.period = context.seasonal_period(getattr(model, "period", None))
        if model.has_several_responses and transformation.steps:
            raise unsupported("VAR of transformed responses", "make them columns first.")
        if isinstance(model, Garch):
            if model.estimation.optimizer != "r":
                raise unsupported('`optimizer="converged"`', "R lacks it.")
            self.package, self.name, self.options = "tseries", "garch", {}
            order = model.estimation.p, model.estimation.q
            self.request: dict[str, Any] = {"arguments": {"order": order}}
        elif isinstance(model, Es | Adam | Ces):
            if transformation.steps or not isinstance(self.target, Name):
                raise unsupported(
                    f"{self.name} of a transformed response", "make it a column first."
                )
            self.package, self.name, self.columns = (
                "smooth",
                _SMOOTH[self.name],
                self.columns | {self.target.name: "y"},
            )
            self.options = {k: v for k, v in definition.keywords.items() if k != "period"}
            renamed = {"initial_season": "initialSeason"}
            arguments = {renamed.get(name, name): item for name, item in self.options.items()}
            if isinstance(model, Adam):
                self.name, arguments = "adam", arguments | _adam_arguments(model, data, context)
            self.request = {"arguments": _plain(arguments)}
        else:
            self.package, self.options = "fable", vars(model)
            subhourly = data.interval.unit in ("minute", "second")
            self.period_is_not_rs = subhourly and _takes_default_period(model)
            call = FableCall(left, self.columns).of(model)
            self.request = {"model": call, "held_out": self.held_out, "unit": data.interval.unit}
            if isinstance(model, Nnetar):
                self.request["seed"] = model.training.seed

    def values(self, data: Tsibble) -> Floats:
        if function_of(self.target) == "vars":
            return data.to_polars().select(names_in(self.target)).to_numpy().ravel().astype(float)
        return response_panel(data, self.target).values

    def rows_for_r(self, data: Tsibble) -> pl.DataFrame:
        columns = {alias: data[name] for name, alias in self.columns.items()}
        return pl.DataFrame(columns | {"t": _times_for_r(data)})

    def for_r(self) -> dict[str, Any]:
        return self.request | {"h": self.h}

    def ours(self, data: Tsibble) -> list[Answer]:
        past, future = data, {"h": self.h}
        if self.held_out:
            lengths, frame = np.diff(data.offsets) - self.h, data.to_polars()
            past = data.with_frame(frame[ranges(data.offsets[:-1], lengths)], offsets_from(lengths))
            ahead = ranges(data.offsets[1:] - self.h, np.full(data.n_keys, self.h))
            future = {"new_data": data.with_frame(frame[ahead])}  # type: ignore[dict-item]
        mable = past.model(**{"(model)": self.definition})
        fit, bounds = mable.models["(model)"].fit, mable.forecast(**future).hilo(95)  # type: ignore[arg-type]
        mean, lower, upper = (
            bounds[name].to_numpy().reshape(data.n_keys, -1)
            for name in (".mean", "95%_lower", "95%_upper")
        )
        fit = fit.take(
            np.arange(0, len(fit.y), len(fit.y) // data.n_keys)
        )  # one of a VAR's responses
        fitted, labels = fit.y.with_values(fit.fitted()), fit.labels()
        reasons = fit.failure_reasons()
        if self.package == "smooth":
            labels = labels.str.replace("^(i?)(ES|ADAM)", "${1}ETS")
            labels = labels.str.replace_all(",([AMN])", "$1").str.replace_all(",", ", ")
            labels = labels.str.replace(_OCCURRENCE_TYPE, "")
        return [
            Answer.of(label, fitted=fitted[i], mean=mean[i], lower=lower[i], upper=upper[i])
            if status == OK
            else Answer.of(failure=reasons[i])
            for i, (label, status) in enumerate(zip(labels, fit.status, strict=True))
        ]


class GarchQuestion(TidyQuestion):
    """tseries has no mean and no forecasts: it gets the errors, and gives their volatility."""

    def _fit(self, data: Tsibble) -> tuple[GarchFit, pl.Series]:
        fit = data.model(**{"(model)": self.definition}).models["(model)"].fit
        assert isinstance(fit.inner, GarchFit)
        return fit.inner, fit.failure_reasons()

    def rows_for_r(self, data: Tsibble) -> pl.DataFrame:
        fit, _ = self._fit(data)
        return pl.DataFrame({"y": fit.y.values - fit.y.spread(fit.mean)})

    def ours(self, data: Tsibble) -> list[Answer]:
        fit, reasons = self._fit(data)
        volatility = fit.y.with_values(fit.volatility())
        return [Answer.of(failure=why, volatility=volatility[i]) for i, why in enumerate(reasons)]


class ClassicQuestion(Question):
    def __init__(self, model: Any, data: Tsibble, h: int, value: str | None) -> None:
        name, self.options = _classic_call(model)
        self.function, self.package, self.name = getattr(classic, name), CLASSIC[name], _in_r(name)
        self.response = value or data.only_measured(f"`{name}`, through `value=`,")
        self.period, self.h = data.interval.period, h
        if "h" in self.options and self.package != "smooth":
            raise bad_call(f"Give {argument_name('h')} to `verify` itself.")
        self.forecasting = {"h": h, "level": 95} if name in _FORECASTING else {}
        self.arguments = _plain(self.options) | self.forecasting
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
            label = re.sub(_OCCURRENCE_TYPE, "", fit.model)
        else:
            ahead = fit if self.forecasting else classic.forecast(fit, h=self.h, level=95)
            label = ahead.method
        bounds = {"mean": ahead.mean, "lower": ahead.lower, "upper": ahead.upper}
        return Answer.of(label, fitted=classic.fitted(fit), **bounds)
