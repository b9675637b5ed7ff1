"""R's stats, forecast, smooth and tsutils in one namespace, for one series at a time."""

from pyfable.core.lazy import lazy_namespace

# Importing a submodule binds its name here, so none may share a name with an export.
__getattr__, __dir__, __all__ = lazy_namespace(
    __name__,
    {
        "pyfable.classic.boxcox": "BoxCox BoxCox_lambda InvBoxCox",
        "pyfable.classic.containers": "Named Table",
        "pyfable.classic.forecasts": "Forecast",
        "pyfable.classic.generics": (
            "accuracy coef fitted forecast lines plot predict residuals simulate summary AIC "
            "AICc BIC BICc confint logLik nobs nparam sigma vcov"
        ),
        "pyfable.classic.graphics": "abline legend points",
        "pyfable.classic.multiseasonal": "msts",
        "pyfable.classic.random_stream": "rnorm runif sample set_seed",
        "pyfable.classic.series": "Ts as_ts ts",
        "pyfable.classic.forecasting.arima.estimation": "Arima arima",
        "pyfable.classic.forecasting.arima.model": "arimaorder",
        "pyfable.classic.forecasting.arima.selection": "auto_arima",
        "pyfable.classic.forecasting.bagged_models": "baggedETS baggedModel bld_mbb_bootstrap",
        "pyfable.classic.forecasting.components": "remainder seasadj seasonal trendcycle",
        "pyfable.classic.forecasting.cross_validation": "tsCV",
        "pyfable.classic.forecasting.croston_method": "croston croston_model",
        "pyfable.classic.forecasting.differencing": "ndiffs nsdiffs",
        "pyfable.classic.forecasting.ets.methods": "holt hw ses",
        "pyfable.classic.forecasting.ets.selection": "ets",
        "pyfable.classic.forecasting.multiple_stl": "mstl na_interp",
        "pyfable.classic.forecasting.regression.estimation": "tslm",
        "pyfable.classic.forecasting.regression.model": "CV",
        "pyfable.classic.forecasting.seasonal_terms": "fourier monthdays seasonaldummy",
        "pyfable.classic.forecasting.simple_methods": "meanf naive rwf snaive",
        "pyfable.classic.forecasting.spline_method": "spline_model splinef",
        "pyfable.classic.forecasting.stl_method": "stlf",
        "pyfable.classic.forecasting.theta_method": "theta_model thetaf",
        "pyfable.classic.smooth.error_measures": "measures",
        "pyfable.classic.smooth.estimation": "es",
        "pyfable.classic.smooth.moving_average": "sma",
        "pyfable.classic.smooth.results": "actuals modelType rmultistep",
        "pyfable.classic.stats.correlation_plots": "tsdisplay",
        "pyfable.classic.stats.correlations": "Acf Ccf Pacf acf ccf pacf",
        "pyfable.classic.stats.decompositions": "decompose seasonal_index",
        "pyfable.classic.stats.diagnostics": "Box_test checkresiduals",
        "pyfable.classic.stats.holt_winters": "HoltWinters",
        "pyfable.classic.stats.loess": "stl",
        "pyfable.classic.stats.moving_averages": "filter ma",
        "pyfable.classic.stats.time_tools": (
            "cycle diff end frequency head lag start tail time ts_intersect ts_union tsp window"
        ),
        "pyfable.classic.tsutils.comparison": "nemenyi",
        "pyfable.classic.tsutils.decomposition": "decomp",
        "pyfable.classic.tsutils.portfolio": "abc abcxyz xyz",
        "pyfable.classic.tsutils.seasonality": "mseastest seasplot",
        "pyfable.classic.tsutils.theta_method": "theta",
        "pyfable.classic.tsutils.trend": "cmav coxstuart trendtest",
        "pyfable.classic.tsutils.vectors": "geomean lagmatrix leadtrail residout seasdummy wins",
    },
)
