"""R's stats, forecast, smooth and tsutils in one namespace, for one series at a time."""

from pyfable.core.lazy import lazy_namespace

# Importing a submodule binds its name here, so none may share a name with an export.
__getattr__, __dir__, __all__ = lazy_namespace(
    __name__,
    {
        "pyfable.classic.automatic": "stlf",
        "pyfable.classic.arima_estimation": "Arima arima",
        "pyfable.classic.arima_model": "arimaorder",
        "pyfable.classic.arima_selection": "auto_arima",
        "pyfable.classic.bagged_models": "baggedETS baggedModel bld_mbb_bootstrap",
        "pyfable.classic.boxcox": "BoxCox BoxCox_lambda InvBoxCox",
        "pyfable.classic.components": "remainder seasadj seasonal trendcycle",
        "pyfable.classic.containers": "Named Table",
        "pyfable.classic.correlation_plots": "tsdisplay",
        "pyfable.classic.correlations": "Acf Ccf Pacf acf ccf pacf",
        "pyfable.classic.croston_method": "croston croston_model",
        "pyfable.classic.cross_validation": "tsCV",
        "pyfable.classic.diagnostics": "Box_test checkresiduals",
        "pyfable.classic.differencing": "ndiffs nsdiffs",
        "pyfable.classic.ets_methods": "holt hw ses",
        "pyfable.classic.ets_selection": "ets",
        "pyfable.classic.forecasts": "Forecast",
        "pyfable.classic.generics": (
            "accuracy coef fitted forecast lines plot predict residuals simulate summary "
            "AIC AICc BIC BICc confint logLik nobs nparam sigma vcov"
        ),
        "pyfable.classic.graphics": "abline legend points",
        "pyfable.classic.holt_winters": "HoltWinters",
        "pyfable.classic.linear_models": "CV tslm",
        "pyfable.classic.loess_decompositions": "mstl na_interp stl",
        "pyfable.classic.moving_averages": "decompose filter ma seasonal_index",
        "pyfable.classic.multiseasonal": "msts",
        "pyfable.classic.random_stream": "rnorm runif sample set_seed",
        "pyfable.classic.seasonal_terms": "fourier monthdays seasonaldummy",
        "pyfable.classic.series": "Ts as_ts ts",
        "pyfable.classic.simple_methods": "meanf naive rwf snaive",
        "pyfable.classic.smooth.error_measures": "measures",
        "pyfable.classic.smooth.estimation": "es",
        "pyfable.classic.smooth.moving_average": "sma",
        "pyfable.classic.smooth.results": "actuals modelType rmultistep",
        "pyfable.classic.spline_method": "spline_model splinef",
        "pyfable.classic.theta_method": "theta_model thetaf",
        "pyfable.classic.time_tools": (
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
