"""R's generics for smooth's models, whose fields have taken the generics' names."""

from __future__ import annotations

from typing import Any

from pyfable.classic.containers import Named
from pyfable.classic.generics import accuracy, forecast, predict
from pyfable.classic.series import Series, as_ts
from pyfable.classic.smooth.error_measures import measures
from pyfable.classic.smooth.intervals import forecast_smooth
from pyfable.classic.smooth.results import Smooth
from pyfable.core.errors import bad_call

forecast.register(Smooth, forecast_smooth)


@predict.register(Smooth)
def _predict(object: Smooth, *args: Any, **options: Any) -> None:
    raise bad_call(
        "`predict()` does not apply to this model.",
        "use `fitted()` for the training period, or `forecast()` beyond it.",
    )


@accuracy.register(Smooth)
def _accuracy(object: Smooth, holdout: Series | None = None) -> Named:
    if holdout is not None:
        return measures(holdout, forecast_smooth(object, h=len(as_ts(holdout))).mean, object.data)
    return object.accuracy or measures(object.data, object.fitted, object.data)
