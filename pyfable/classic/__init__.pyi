# The exports: editors and type checkers read them here, and so does lazy_loader.

from .boxcox import (
    BoxCox as BoxCox,
    BoxCox_lambda as BoxCox_lambda,
    InvBoxCox as InvBoxCox,
)
from .containers import Named as Named, Table as Table
from .data_sets import data as data
from .forecasting.arima.estimation import Arima as Arima, arima as arima
from .forecasting.arima.model import arimaorder as arimaorder
from .forecasting.arima.selection import auto_arima as auto_arima
from .forecasting.autoregressive.folds import CVar as CVar
from .forecasting.autoregressive.fractional import arfima as arfima
from .forecasting.autoregressive.learned import modelAR as modelAR
from .forecasting.autoregressive.neural import nnetar as nnetar
from .forecasting.bagged_models import (
    baggedETS as baggedETS,
    baggedModel as baggedModel,
    bld_mbb_bootstrap as bld_mbb_bootstrap,
)
from .forecasting.cleaning import tsclean as tsclean, tsoutliers as tsoutliers
from .forecasting.components import (
    remainder as remainder,
    seasadj as seasadj,
    seasonal as seasonal,
    trendcycle as trendcycle,
)
from .forecasting.cross_validation import tsCV as tsCV
from .forecasting.croston_method import (
    croston as croston,
    croston_model as croston_model,
)
from .forecasting.differencing import ndiffs as ndiffs, nsdiffs as nsdiffs
from .forecasting.ets.methods import holt as holt, hw as hw, ses as ses
from .forecasting.ets.selection import ets as ets
from .forecasting.multiple_stl import mstl as mstl, na_interp as na_interp
from .forecasting.regression.estimation import tslm as tslm
from .forecasting.regression.model import CV as CV
from .forecasting.seasonal_terms import (
    easter as easter,
    fourier as fourier,
    monthdays as monthdays,
    seasonaldummy as seasonaldummy,
)
from .forecasting.simple_methods import (
    mean_model as mean_model,
    meanf as meanf,
    naive as naive,
    rw_model as rw_model,
    rwf as rwf,
    snaive as snaive,
)
from .forecasting.spline_method import (
    spline_model as spline_model,
    splinef as splinef,
)
from .forecasting.stl_method import stlf as stlf, stlm as stlm
from .forecasting.tbats.double_seasonal import dshw as dshw
from .forecasting.tbats.model import tbats_components as tbats_components
from .forecasting.tbats.selection import bats as bats, tbats as tbats
from .forecasting.theta_method import theta_model as theta_model, thetaf as thetaf
from .forecasts import Forecast as Forecast
from .generics import (
    AIC as AIC,
    BIC as BIC,
    AICc as AICc,
    BICc as BICc,
    accuracy as accuracy,
    coef as coef,
    coefficients as coefficients,
    confint as confint,
    fitted as fitted,
    fitted_values as fitted_values,
    forecast as forecast,
    lines as lines,
    logLik as logLik,
    nobs as nobs,
    nparam as nparam,
    plot as plot,
    predict as predict,
    resid as resid,
    residuals as residuals,
    sigma as sigma,
    simulate as simulate,
    summary as summary,
    vcov as vcov,
)
from .multiseasonal import msts as msts
from .plots.correlations import ggtsdisplay as ggtsdisplay, tsdisplay as tsdisplay
from .plots.layers import (
    autolayer as autolayer,
    autoplot as autoplot,
    gghistogram as gghistogram,
    gglagplot as gglagplot,
    ggmonthplot as ggmonthplot,
    ggseasonplot as ggseasonplot,
    ggsubseriesplot as ggsubseriesplot,
    lag_plot as lag_plot,
    monthplot as monthplot,
    seasonplot as seasonplot,
)
from .plots.series import abline as abline, legend as legend, points as points, ts_plot as ts_plot
from .random_stream import (
    rnorm as rnorm,
    runif as runif,
    sample as sample,
    set_seed as set_seed,
)
from .series import Ts as Ts, as_ts as as_ts, ts as ts
from .smooth.complex import auto_ces as auto_ces, ces as ces
from .smooth.decomposition import msdecompose as msdecompose
from .smooth.error_measures import measures as measures
from .smooth.estimation import adam as adam, es as es
from .smooth.moving_average import sma as sma
from .smooth.occurrence import oes as oes
from .smooth.results import (
    actuals as actuals,
    modelType as modelType,
    rmultistep as rmultistep,
)
from .stats.arima_simulation import arima_sim as arima_sim
from .stats.autoregression import ar as ar
from .stats.business_days import bizdays as bizdays
from .stats.correlations import (
    Acf as Acf,
    Ccf as Ccf,
    Pacf as Pacf,
    acf as acf,
    ccf as ccf,
    ggAcf as ggAcf,
    ggCcf as ggCcf,
    ggPacf as ggPacf,
    pacf as pacf,
)
from .stats.decompositions import (
    decompose as decompose,
    seasonal_index as seasonal_index,
)
from .stats.diagnostics import (
    Box_test as Box_test,
    checkresiduals as checkresiduals,
    dm_test as dm_test,
)
from .stats.holt_winters import HoltWinters as HoltWinters
from .stats.loess import stl as stl
from .stats.moving_averages import filter as filter, ma as ma, rollmean as rollmean
from .stats.periodicity import findfrequency as findfrequency
from .stats.reshaping import aggregate as aggregate, subset as subset
from .stats.time_tools import (
    cbind as cbind,
    cycle as cycle,
    diff as diff,
    diffinv as diffinv,
    end as end,
    frequency as frequency,
    head as head,
    lag as lag,
    na_omit as na_omit,
    start as start,
    tail as tail,
    time as time,
    ts_intersect as ts_intersect,
    ts_union as ts_union,
    tsp as tsp,
    window as window,
)
from .tseries.unit_roots import (
    adf_test as adf_test,
    kpss_test as kpss_test,
    pp_test as pp_test,
)
from .tseries.volatility import garch as garch
from .tsutils.comparison import nemenyi as nemenyi
from .tsutils.decomposition import decomp as decomp
from .tsutils.portfolio import abc as abc, abcxyz as abcxyz, xyz as xyz
from .tsutils.seasonality import mseastest as mseastest, seasplot as seasplot
from .tsutils.theta_method import theta as theta
from .tsutils.trend import (
    cmav as cmav,
    coxstuart as coxstuart,
    trendtest as trendtest,
)
from .tsutils.vectors import (
    geomean as geomean,
    lagmatrix as lagmatrix,
    leadtrail as leadtrail,
    residout as residout,
    seasdummy as seasdummy,
    wins as wins,
)
