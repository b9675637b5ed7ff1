# The exports: editors and type checkers read them here, and so does core.lazy.

from pyfable.compose.auto.model import AUTO as AUTO
from pyfable.compose.bagging.model import bagged_model as bagged_model
from pyfable.compose.best import best_model as best_model
from pyfable.compose.combination import combination_model as combination_model
from pyfable.compose.custom import new_model as new_model
from pyfable.compose.decomposed import decomposition_model as decomposition_model
from pyfable.compose.hierarchy.methods import (
    bottom_up as bottom_up,
    min_trace as min_trace,
    top_down as top_down,
)
from pyfable.core.errors import PyfableWarning as PyfableWarning
from pyfable.core.options import options as options
from pyfable.io.reading.reader import read_tsibble as read_tsibble
from pyfable.io.saved import load as load
from pyfable.models.arima.spec import ARIMA as ARIMA
from pyfable.models.brown.model import BROWN as BROWN
from pyfable.models.classical.model import classical_decomposition as classical_decomposition
from pyfable.models.croston.model import CROSTON as CROSTON
from pyfable.models.es.spec import ES as ES
from pyfable.models.ets.spec import ETS as ETS
from pyfable.models.mean import MEAN as MEAN
from pyfable.models.random_walk import NAIVE as NAIVE, RW as RW, SNAIVE as SNAIVE
from pyfable.models.stl import STL as STL
from pyfable.models.theta import THETA as THETA
from pyfable.models.transform.response import new_transformation as new_transformation
from pyfable.models.tslm.spec import TSLM as TSLM
from pyfable.models.x13.model import X_13ARIMA_SEATS as X_13ARIMA_SEATS
from pyfable.stats.features.basic import (
    box_pierce as box_pierce,
    feat_acf as feat_acf,
    feat_pacf as feat_pacf,
    feat_stl as feat_stl,
    guerrero as guerrero,
    ljung_box as ljung_box,
    unitroot_kpss as unitroot_kpss,
    unitroot_ndiffs as unitroot_ndiffs,
    unitroot_nsdiffs as unitroot_nsdiffs,
    unitroot_pp as unitroot_pp,
)
from pyfable.stats.features.patterns import (
    coef_hurst as coef_hurst,
    feat_intermittent as feat_intermittent,
    feat_spectral as feat_spectral,
    feature_set as feature_set,
    longest_flat_spot as longest_flat_spot,
    n_crossing_points as n_crossing_points,
    shift_kl_max as shift_kl_max,
    shift_level_max as shift_level_max,
    shift_var_max as shift_var_max,
    stat_arch_lm as stat_arch_lm,
    var_tiled_mean as var_tiled_mean,
    var_tiled_var as var_tiled_var,
)
from pyfable.tidy.analysis.correlations import ACF as ACF, CCF as CCF, PACF as PACF
from pyfable.tidy.analysis.features import features as features
from pyfable.tidy.fable.backtest import Backtest as Backtest
from pyfable.tidy.fable.fable import Fable as Fable
from pyfable.tidy.mable.dable import Dable as Dable
from pyfable.tidy.mable.mable import Mable as Mable
from pyfable.tidy.mable.scenarios import scenarios as scenarios
from pyfable.tidy.plots import (
    autolayer as autolayer,
    autoplot as autoplot,
    gg_lag as gg_lag,
    gg_season as gg_season,
    gg_subseries as gg_subseries,
    gg_tsdisplay as gg_tsdisplay,
    gg_tsresiduals as gg_tsresiduals,
    scatter_matrix as scatter_matrix,
)
from pyfable.tidy.plots.roots import gg_arma as gg_arma
from pyfable.tidy.tsibble.aggregation import (
    aggregate_key as aggregate_key,
    is_aggregated as is_aggregated,
)
from pyfable.tidy.tsibble.calendar import (
    yearmonth as yearmonth,
    yearquarter as yearquarter,
    yearweek as yearweek,
)
from pyfable.tidy.tsibble.time_verbs import difference as difference, new_data as new_data
from pyfable.tidy.tsibble.tsibble import Tsibble as Tsibble, tsibble as tsibble
from pyfable.tidy.tsibble.windows import (
    cross_validate as cross_validate,
    slide_tsibble as slide_tsibble,
    stretch_tsibble as stretch_tsibble,
    tile_tsibble as tile_tsibble,
)

from . import cluster as cluster, datasets as datasets, verify as verify

__all__: list[str]
__version__: str
