"""R's generic functions.

A result class joins in by having the method or field of the same name: ``forecast(fit, h=3)`` is
``fit.forecast(h=3)``, and ``fitted(fit)`` is ``fit.fitted``. Its data are ``fit.x``. A class whose
field has another meaning registers a function, as in ``@forecast.register``.
"""

from collections.abc import Callable
from functools import singledispatch
from typing import TYPE_CHECKING, Any

import numpy as np

from pyfable.classic import plots
from pyfable.classic.arguments import match_arg
from pyfable.classic.containers import Printout, Record, Table
from pyfable.classic.departing.replays import announced
from pyfable.classic.series import Series, Ts
from pyfable.classic.stats.summaries import summarise_series
from pyfable.core.arguments import takes_prefixes
from pyfable.core.errors import bad_call, whole_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _part(result: object, generic: str, *names: str) -> Any:
    for name in names or (generic,):
        if getattr(result, name, None) is not None:
            return getattr(result, name)
    hint = "give it a fitted model, such as `ets(y)`." if _is_data(result) else None
    if any(hasattr(getattr(result, "model", None), name) for name in names or (generic,)):
        hint = "give it the forecast's `.model`."
    raise bad_call(f"`{generic}()` does not apply to this {type(result).__name__}.", hint)


def _is_data(value: object) -> bool:
    """Whether it is a series in some form, rather than a model or another result."""
    if isinstance(value, list | tuple | range) or hasattr(type(value), "__array__"):
        return True
    return hasattr(value, "measured_vars")


@singledispatch
def forecast(object: Any, *args: Any, **options: Any) -> Any:
    """Forecast from a fitted model, or from a bare series by an automatic one.

    Most models take ``h`` (the number of steps), ``level`` (percentages for the intervals) and
    ``fan``; see the model's own `forecast` method.

    R equivalent: ``forecast::forecast``.
    """
    if _is_data(object) and not hasattr(type(object), "forecast"):
        from pyfable.classic.forecasting.automatic import forecast_series

        return takes_prefixes(forecast_series)(object, *args, **options)
    return takes_prefixes(_part(object, "forecast"))(*args, **options)


@singledispatch
def predict(object: Any, *args: Any, **options: Any) -> Any:
    """Predict from a fitted model; the same as `forecast` unless it has its own method.

    R equivalent: ``stats::predict``.
    """
    return takes_prefixes(_part(object, "predict", "predict", "forecast"))(*args, **options)


def fitted(object: Any, h: int = 1) -> Any:
    """Forecasts of the training data from one step before; for most models, from `h` steps.

    R equivalent: ``stats::fitted``.
    """
    if whole_number("h", h) == 1:
        return _part(object, "fitted")
    if not hasattr(object, "fitted_ahead"):
        raise bad_call("This model takes no `h` above 1.", "use `tsCV()`.")
    return object.fitted_ahead(h)


def _fitted_column(object: Any, h: int = 1) -> Any:
    """The fitted values alone: `HoltWinters` has its states in further columns."""
    values = fitted(object, h)
    return values[:, 0] if np.ndim(values) == 2 else values


def residuals(object: Any, type: str = "innovation", h: int = 1) -> Any:
    """A model's errors.

    `type` is "innovation" for the model's own, "response" for the data less ``fitted(object, h)``
    or, for ARIMA, "regression" for the data less their regression.

    R equivalent: ``stats::residuals``.
    """
    kinds = ("innovation", "response", "regression")
    type = match_arg("type", type, kinds if hasattr(object, "arma") else kinds[:2])
    if type == "response":
        return _part(object, "residuals", "x") - _fitted_column(object, h)
    if h != 1:
        raise bad_call(f"There are no {type} residuals at `h={h!r}`.", 'add `type="response"`.')
    return object.regression_residuals if type == "regression" else _part(object, "residuals")


def coef(object: Any) -> Any:
    """A model's parameters, by name. R equivalent: ``stats::coef``."""
    return _part(object, "coef", "coef", "coefficients", "par")


# R's other names for them.
coefficients = coef
fitted_values = fitted
resid = residuals


def simulate(object: Any, *args: Any, **options: Any) -> Any:
    """Draw a sample path from a fitted model. R equivalent: ``stats::simulate``."""
    return takes_prefixes(_part(object, "simulate"))(*args, **options)


def summary(object: Any) -> Any:
    """A model with its training errors, the quartiles of a series, or any other result's text.

    R equivalent: ``base::summary``.
    """
    if hasattr(object, "summary"):
        return object.summary()
    if _is_data(object):
        return summarise_series(object)
    if isinstance(object, Record) and not hasattr(object, "fitted"):
        return Printout(repr(object))
    text = "{!r}\n\nTraining set error measures:\n{!r}"
    return announced(object, lambda: Printout(text.format(object, accuracy(object))))


@singledispatch
def accuracy(
    object: Any,
    x: "Series | None" = None,
    test: Any = None,
    d: int | None = None,
    D: int | None = None,
) -> Any:
    """Error measures on the training data and, given actual values, on the test data.

    Parameters
    ----------
    object
        A forecast, a fitted model, or plain point forecasts.
    x
        Actual values. A series is matched to the forecasts by time, anything else by position.
    test
        Positions to score, counted from zero; by default, all.
    d, D
        Ordinary and seasonal differences in the scale of MASE. By default, one seasonal
        difference for seasonal data and one ordinary difference otherwise.

    Notes
    -----
    R equivalent: ``forecast::accuracy``.
    """
    from pyfable.classic.forecasting.error_table import accuracy_table

    if _is_data(object):
        table: Table = accuracy_table(None, None, object, x, test, d, D)
        return table
    point = object.mean if isinstance(getattr(object, "mean", None), Ts) else None
    return accuracy_table(
        _part(object, "accuracy", "x"), _fitted_column(object), point, x, test, d, D
    )


def plot(x: Any, *args: Any, **options: Any) -> "Figure":
    """Draw a series, a forecast, a model or a decomposition on a new matplotlib figure.

    Series take R's ``type``, ``col``, ``lty``, ``lwd``, ``main``, ``xlab``, ``ylab``, ``xlim``
    and ``ylim``. Outside a notebook, follow with ``matplotlib.pyplot.show()`` or the figure's
    ``savefig``.

    R equivalent: ``plot``.
    """
    if _is_data(x):
        return plots.plot_values(x, *args, **options)
    figure: Figure = _part(x, "plot")(*args, **options)
    return figure


def lines(x: Any, *args: Any, **options: Any) -> "Figure":
    """Add a series, or a forecast with its intervals, to the latest plot. R: ``lines``."""
    if _is_data(x):
        return plots.add_values(x, *args, **options)
    figure: Figure = _part(x, "lines")(*args, **options)
    return figure


def _reader(generic: str, field: str, meaning: str) -> Callable[[Any], Any]:
    def read(object: Any) -> Any:
        return _part(object, generic, field)

    read.__name__ = read.__qualname__ = generic
    read.__doc__ = f"A fitted model's {meaning}. R equivalent: ``{generic}``."
    return read


AIC = _reader("AIC", "aic", "Akaike information criterion")
AICc = _reader("AICc", "aicc", "AIC, corrected for small samples")
BIC = _reader("BIC", "bic", "Bayesian information criterion")
BICc = _reader("BICc", "bicc", "BIC, corrected for small samples")
logLik = _reader("logLik", "loglik", "log-likelihood")
nobs = _reader("nobs", "nobs", "number of observations")
nparam = _reader("nparam", "nparam", "number of estimated parameters")
sigma = _reader("sigma", "sigma", "residual standard deviation")


def vcov(object: Any, **options: Any) -> Any:
    """The covariances of a model's estimates. R equivalent: ``stats::vcov``."""
    return _part(object, "vcov")(**options)


def confint(object: Any, **options: Any) -> Any:
    """Confidence intervals for a model's parameters. R equivalent: ``stats::confint``."""
    return _part(object, "confint")(**options)
