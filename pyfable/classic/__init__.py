"""R's stats, forecast, smooth and tsutils in one namespace, for one series at a time."""

from pyfable.core.lazy import lazy_namespace

# Importing a submodule binds its name here, so none may share a name with an export.
__getattr__, __dir__, __all__ = lazy_namespace(
    __name__,
    {
        "pyfable.classic.boxcox": "BoxCox BoxCox_lambda InvBoxCox",
        "pyfable.classic.containers": "Named Table",
        "pyfable.classic.cross_validation": "tsCV",
        "pyfable.classic.forecasts": "Forecast",
        "pyfable.classic.generics": (
            "accuracy coef fitted forecast lines plot predict residuals simulate summary"
        ),
        "pyfable.classic.holt_winters": "HoltWinters",
        "pyfable.classic.moving_averages": "decompose filter ma seasonal_index",
        "pyfable.classic.random_stream": "rnorm runif sample set_seed",
        "pyfable.classic.series": "Ts as_ts ts",
        "pyfable.classic.time_tools": (
            "cycle diff end frequency head lag start tail time ts_intersect ts_union tsp window"
        ),
    },
)
