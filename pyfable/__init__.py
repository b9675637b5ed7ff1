"""R's forecasting stack in Python: R's numbers, in a tidy API, on polars."""

from pyfable.core.lazy import lazy_namespace

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_namespace(
    __name__,
    {
        "pyfable.core.errors": "PyfableWarning",
        "pyfable.core.options": "options",
        "pyfable.datasets": "datasets",
        "pyfable.compose.response": "new_transformation",
        "pyfable.models.ets.spec": "ETS",
        "pyfable.models.mean": "MEAN",
        "pyfable.models.random_walk": "NAIVE RW SNAIVE",
        "pyfable.models.arima.spec": "ARIMA",
        "pyfable.models.tslm.spec": "TSLM",
        "pyfable.models.es.spec": "ES",
        "pyfable.models.theta": "THETA",
        "pyfable.compose.auto": "AUTO",
        "pyfable.compose.hierarchy.methods": "bottom_up min_trace top_down",
        "pyfable.tidy.aggregation": "aggregate_key is_aggregated",
        "pyfable.cluster": "cluster",
        "pyfable.models.croston": "CROSTON",
        "pyfable.models.brown": "BROWN",
        "pyfable.compose.decomposed": "decomposition_model",
        "pyfable.compose.bagging": "bagged_model",
        "pyfable.tidy.arima_plots": "gg_arma",
        "pyfable.tidy.reading.reader": "read_tsibble",
        "pyfable.tidy.saved": "load",
        "pyfable.verify": "verify",
        "pyfable.compose.best": "best_model",
        "pyfable.tidy.windows": "cross_validate slide_tsibble stretch_tsibble tile_tsibble",
        "pyfable.tidy.backtest": "Backtest",
        "pyfable.compose.combination": "combination_model",
        "pyfable.compose.custom": "new_model",
        "pyfable.models.classical": "classical_decomposition",
        "pyfable.models.stl": "STL",
        "pyfable.models.x13.model": "X_13ARIMA_SEATS",
        "pyfable.stats.features": (
            "box_pierce feat_acf feat_pacf feat_stl guerrero ljung_box "
            "unitroot_kpss unitroot_ndiffs unitroot_nsdiffs unitroot_pp"
        ),
        "pyfable.stats.pattern_features": (
            "coef_hurst feat_intermittent feat_spectral feature_set longest_flat_spot "
            "n_crossing_points shift_kl_max shift_level_max shift_var_max stat_arch_lm "
            "var_tiled_mean var_tiled_var"
        ),
        "pyfable.tidy.correlations": "ACF CCF PACF",
        "pyfable.tidy.features": "features",
        "pyfable.tidy.plotting": (
            "autolayer autoplot gg_lag gg_season gg_subseries gg_tsdisplay gg_tsresiduals "
            "scatter_matrix"
        ),
        "pyfable.tidy.scenarios": "scenarios",
        "pyfable.tidy.dable": "Dable",
        "pyfable.tidy.fable": "Fable",
        "pyfable.tidy.mable": "Mable",
        "pyfable.tidy.calendar": "yearmonth yearquarter yearweek",
        "pyfable.tidy.tsibble": "Tsibble tsibble",
        "pyfable.tidy.time_verbs": "difference new_data",
    },
)
