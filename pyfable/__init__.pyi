# The exports: editors and type checkers read them here, and so does lazy_loader.

from . import cluster as cluster, datasets as datasets, extend as extend, verify as verify
from .compose.auto.model import AUTO as AUTO
from .compose.bagging.model import bagged_model as bagged_model
from .compose.best import best_model as best_model
from .compose.combination import combination_model as combination_model
from .compose.custom import new_model as new_model
from .compose.decomposed import decomposition_model as decomposition_model
from .compose.hierarchy.methods import (
    bottom_up as bottom_up,
    min_trace as min_trace,
)
from .compose.hierarchy.proportions import (
    middle_out as middle_out,
    top_down as top_down,
)
from .core.errors import PyfableWarning as PyfableWarning
from .core.options import options as options
from .io.r_files import read_rda as read_rda, read_rds as read_rds
from .io.reading.reader import read_tsibble as read_tsibble
from .io.saved import load as load
from .models.adam.spec import ADAM as ADAM
from .models.arfima.model import ARFIMA as ARFIMA
from .models.arima.spec import ARIMA as ARIMA
from .models.autoregression.spec import AR as AR, VAR as VAR
from .models.brown.model import BROWN as BROWN
from .models.ces.spec import CES as CES
from .models.classical.model import classical_decomposition as classical_decomposition
from .models.croston.model import CROSTON as CROSTON
from .models.es.spec import ES as ES
from .models.ets.model import ETS as ETS
from .models.garch.model import GARCH as GARCH
from .models.holt_winters.model import HOLT_WINTERS as HOLT_WINTERS
from .models.intermittent.aggregated import ADIDA as ADIDA, IMAPA as IMAPA
from .models.intermittent.tsb import TSB as TSB
from .models.mean import MEAN as MEAN
from .models.nnetar.spec import NNETAR as NNETAR
from .models.pooled.model import GLOBAL as GLOBAL
from .models.pooled.recurrent import RNN as RNN
from .models.random_walk import NAIVE as NAIVE, RW as RW, SNAIVE as SNAIVE
from .models.sma.model import SMA as SMA
from .models.spline.model import SPLINE as SPLINE
from .models.stl import STL as STL
from .models.tbats.model import TBATS as TBATS
from .models.theta import THETA as THETA
from .models.transform.response import new_transformation as new_transformation
from .models.tslm.spec import TSLM as TSLM
from .models.x13.model import X_13ARIMA_SEATS as X_13ARIMA_SEATS
from .stats.features.basic import (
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
from .stats.features.patterns import (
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
from .tidy.analysis.box_cox import box_cox as box_cox, inv_box_cox as inv_box_cox
from .tidy.analysis.correlations import ACF as ACF, CCF as CCF, PACF as PACF
from .tidy.analysis.features import features as features
from .tidy.binding import bind_rows as bind_rows
from .tidy.fable.backtest import Backtest as Backtest
from .tidy.fable.cross_validation import cross_validate as cross_validate
from .tidy.fable.fable import Fable as Fable
from .tidy.mable.dable import Dable as Dable
from .tidy.mable.impulses import IRF as IRF
from .tidy.mable.mable import Mable as Mable
from .tidy.mable.scenarios import scenarios as scenarios
from .tidy.plots import (
    autolayer as autolayer,
    autoplot as autoplot,
    gg_lag as gg_lag,
    gg_season as gg_season,
    gg_subseries as gg_subseries,
    gg_tsdisplay as gg_tsdisplay,
    gg_tsresiduals as gg_tsresiduals,
    scatter_matrix as scatter_matrix,
)
from .tidy.plots.roots import gg_arma as gg_arma
from .tidy.tsibble.aggregation import (
    aggregate_key as aggregate_key,
    is_aggregated as is_aggregated,
)
from .tidy.tsibble.calendar import (
    yearmonth as yearmonth,
    yearquarter as yearquarter,
    yearweek as yearweek,
)
from .tidy.tsibble.moving import rollmean as rollmean, slide_dbl as slide_dbl
from .tidy.tsibble.time_verbs import difference as difference, new_data as new_data
from .tidy.tsibble.tsibble import Tsibble as Tsibble, tsibble as tsibble
from .tidy.tsibble.windows import (
    slide_tsibble as slide_tsibble,
    stretch_tsibble as stretch_tsibble,
    tile_tsibble as tile_tsibble,
)

__all__: list[str]
__version__: str
