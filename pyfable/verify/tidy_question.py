"""A tidy model, as a question for both sides."""

from typing import Any

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, offsets_from, places_within, ranges
from pyfable.core.errors import bad_call, require_columns
from pyfable.core.formula.syntax import Call, Name, Node, names_in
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
from pyfable.verify.package_calls import (
    OCCURRENCE_TYPE,
    SMOOTH_FUNCTIONS,
    r_arguments,
    smooth_arguments,
    tbats_arguments,
)

_NAME = "(model)"  # in a mable; no key is likely to have it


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
        return pl.Series(places_within(data.lengths) + 1)
    if not times.dtype.is_temporal():
        return times
    if unit == "year":
        return times.dt.year()
    return times.dt.date() if unit in ("quarter", "month", "week", "day") else times


def _as_smooth_labels(labels: pl.Series) -> pl.Series:
    """smooth writes ES(M,Ad,N) as ETS(MAdN)."""
    labels = labels.str.replace("^(i?)(ES|ADAM)", "${1}ETS")
    labels = labels.str.replace_all(",([AMN])", "$1").str.replace_all(",", ", ")
    return labels.str.replace(OCCURRENCE_TYPE, "")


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
        if data.lengths.min() <= self.held_out:
            raise bad_call(
                f"Models with regressors forecast the last {h} rows, and a series has no others.",
                f"lower {argument_name('h')}, or filter that series out.",
            )

        if transformation.steps and model.has_several_responses:
            raise unsupported("VAR of transformed responses", "make them columns first.")
        if isinstance(model, Tbats | Es | Adam | Ces):
            if transformation.steps or not isinstance(self.target, Name):
                raise unsupported(
                    f"{self.name} of a transformed response", "make it a column first."
                )
            self.columns[self.target.name] = "y"
        self.request: dict[str, Any] = self._choose_function(model, left, data)

    def _choose_function(self, model: Model, left: Node, data: Tsibble) -> dict[str, Any]:
        """Choose R's package and function, and return what ask.R needs to call it."""
        context = context_of(data)
        if isinstance(model, Tbats):
            self.package, self.name = "forecast", "tbats"
            self.period, self.options = tbats_arguments(model, context, data.lengths)
            return {"arguments": r_arguments(self.options), "biasadj": True}
        self.period = context.seasonal_period(getattr(model, "period", None))
        if isinstance(model, Garch):
            if model.estimation.optimizer != "r":
                raise unsupported('`optimizer="converged"`', "R lacks it.")
            self.package, self.name, self.options = "tseries", "garch", {}
            return {"arguments": {"order": (model.estimation.p, model.estimation.q)}}
        if isinstance(model, Es | Adam | Ces):
            self.package = "smooth"
            self.name = "adam" if isinstance(model, Adam) else SMOOTH_FUNCTIONS[self.name]
            self.options = {k: v for k, v in self.definition.keywords.items() if k != "period"}
            return {"arguments": r_arguments(smooth_arguments(model, self.options, data, context))}
        self.package, self.options = "fable", vars(model)
        subhourly = data.interval.unit in ("minute", "second")
        self.period_is_not_rs = subhourly and _takes_default_period(model)
        return {
            "model": FableCall(left, self.columns).of(model),
            "held_out": self.held_out,
            "unit": data.interval.unit,
            "seed": model.training.seed if isinstance(model, Nnetar) else None,
        }

    def values(self, data: Tsibble) -> Floats:
        if function_of(self.target) == "vars":
            return data.to_polars().select(names_in(self.target)).to_numpy().ravel().astype(float)
        return response_panel(data, self.target).values

    def rows_for_r(self, data: Tsibble) -> pl.DataFrame:
        columns = {alias: data[name] for name, alias in self.columns.items()}
        times = {"t": _times_for_r(data)} if self.package == "fable" else {}
        return pl.DataFrame(columns | times)

    def for_r(self) -> dict[str, Any]:
        return self.request | {"h": self.h}

    def _split(self, data: Tsibble) -> tuple[Tsibble, Tsibble | None]:
        """The training data, and the rows that are held out for their regressors, if any."""
        if not self.held_out:
            return data, None
        lengths, frame = data.lengths - self.h, data.to_polars()
        past = data.with_frame(frame[ranges(data.offsets[:-1], lengths)], offsets_from(lengths))
        ahead = ranges(data.offsets[1:] - self.h, np.full(data.n_keys, self.h))
        return past, data.with_frame(frame[ahead])

    def ours(self, data: Tsibble) -> list[Answer]:
        past, future = self._split(data)
        mable = past.model(**{_NAME: self.definition})
        fit = mable.models[_NAME].fit
        bounds = mable.forecast(self.h if future is None else None, future).hilo(95)
        mean, lower, upper = (
            bounds[name].to_numpy().reshape(data.n_keys, -1)
            for name in (".mean", "95%_lower", "95%_upper")
        )
        responses = len(fit.y) // data.n_keys  # a VAR's share a label and a status
        fit = fit.take(np.arange(0, len(fit.y), responses))
        fitted, labels = fit.y.with_values(fit.fitted()), fit.labels()
        reasons = fit.failure_reasons()
        if self.package == "smooth":
            labels = _as_smooth_labels(labels)
        return [
            Answer.of(label, fitted=fitted[i], mean=mean[i], lower=lower[i], upper=upper[i])
            if status == OK
            else Answer.of(failure=reasons[i])
            for i, (label, status) in enumerate(zip(labels, fit.status, strict=True))
        ]


class GarchQuestion(TidyQuestion):
    """tseries has no mean and no forecasts: it gets the errors, and gives their volatility."""

    def _fit(self, data: Tsibble) -> tuple[GarchFit, pl.Series]:
        fit = data.model(**{_NAME: self.definition}).models[_NAME].fit
        assert isinstance(fit.inner, GarchFit)
        return fit.inner, fit.failure_reasons()

    def rows_for_r(self, data: Tsibble) -> pl.DataFrame:
        fit, _ = self._fit(data)
        return pl.DataFrame({"y": fit.y.values - fit.y.spread(fit.mean)})

    def ours(self, data: Tsibble) -> list[Answer]:
        fit, reasons = self._fit(data)
        volatility = fit.y.with_values(fit.volatility())
        return [Answer.of(failure=why, volatility=volatility[i]) for i, why in enumerate(reasons)]
