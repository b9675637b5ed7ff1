# The exports: editors and type checkers read them here, and so does core.lazy.

from pyfable.classic.boxcox import (
    BoxCox as BoxCox,
    BoxCox_lambda as BoxCox_lambda,
    InvBoxCox as InvBoxCox,
)
from pyfable.classic.containers import Named as Named, Table as Table
from pyfable.classic.forecasting.arima.estimation import Arima as Arima, arima as arima
from pyfable.classic.forecasting.arima.model import arimaorder as arimaorder
from pyfable.classic.forecasting.arima.selection import auto_arima as auto_arima
from pyfable.classic.forecasting.bagged_models import (
    baggedETS as baggedETS,
    baggedModel as baggedModel,
    bld_mbb_bootstrap as bld_mbb_bootstrap,
)
from pyfable.classic.forecasting.components import (
    remainder as remainder,
    seasadj as seasadj,
    seasonal as seasonal,
    trendcycle as trendcycle,
)
from pyfable.classic.forecasting.cross_validation import tsCV as tsCV
from pyfable.classic.forecasting.croston_method import (
    croston as croston,
    croston_model as croston_model,
)
from pyfable.classic.forecasting.differencing import ndiffs as ndiffs, nsdiffs as nsdiffs
from pyfable.classic.forecasting.ets.methods import holt as holt, hw as hw, ses as ses
from pyfable.classic.forecasting.ets.selection import ets as ets
from pyfable.classic.forecasting.multiple_stl import mstl as mstl, na_interp as na_interp
from pyfable.classic.forecasting.regression.estimation import tslm as tslm
from pyfable.classic.forecasting.regression.model import CV as CV
from pyfable.classic.forecasting.seasonal_terms import (
    fourier as fourier,
    monthdays as monthdays,
    seasonaldummy as seasonaldummy,
)
from pyfable.classic.forecasting.simple_methods import (
    meanf as meanf,
    naive as naive,
    rwf as rwf,
    snaive as snaive,
)
from pyfable.classic.forecasting.spline_method import (
    spline_model as spline_model,
    splinef as splinef,
)
from pyfable.classic.forecasting.stl_method import stlf as stlf
from pyfable.classic.forecasting.theta_method import theta_model as theta_model, thetaf as thetaf
from pyfable.classic.forecasts import Forecast as Forecast
from pyfable.classic.generics import (
    AIC as AIC,
    BIC as BIC,
    AICc as AICc,
    BICc as BICc,
    accuracy as accuracy,
    coef as coef,
    confint as confint,
    fitted as fitted,
    forecast as forecast,
    lines as lines,
    logLik as logLik,
    nobs as nobs,
    nparam as nparam,
    plot as plot,
    predict as predict,
    residuals as residuals,
    sigma as sigma,
    simulate as simulate,
    summary as summary,
    vcov as vcov,
)
from pyfable.classic.multiseasonal import msts as msts
from pyfable.classic.plots.correlations import tsdisplay as tsdisplay
from pyfable.classic.plots.series import abline as abline, legend as legend, points as points
from pyfable.classic.random_stream import (
    rnorm as rnorm,
    runif as runif,
    sample as sample,
    set_seed as set_seed,
)
from pyfable.classic.series import Ts as Ts, as_ts as as_ts, ts as ts
from pyfable.classic.smooth.error_measures import measures as measures
from pyfable.classic.smooth.estimation import es as es
from pyfable.classic.smooth.moving_average import sma as sma
from pyfable.classic.smooth.results import (
    actuals as actuals,
    modelType as modelType,
    rmultistep as rmultistep,
)
from pyfable.classic.stats.correlations import (
    Acf as Acf,
    Ccf as Ccf,
    Pacf as Pacf,
    acf as acf,
    ccf as ccf,
    pacf as pacf,
)
from pyfable.classic.stats.decompositions import (
    decompose as decompose,
    seasonal_index as seasonal_index,
)
from pyfable.classic.stats.diagnostics import Box_test as Box_test, checkresiduals as checkresiduals
from pyfable.classic.stats.holt_winters import HoltWinters as HoltWinters
from pyfable.classic.stats.loess import stl as stl
from pyfable.classic.stats.moving_averages import filter as filter, ma as ma
from pyfable.classic.stats.time_tools import (
    cycle as cycle,
    diff as diff,
    end as end,
    frequency as frequency,
    head as head,
    lag as lag,
    start as start,
    tail as tail,
    time as time,
    ts_intersect as ts_intersect,
    ts_union as ts_union,
    tsp as tsp,
    window as window,
)
from pyfable.classic.tsutils.comparison import nemenyi as nemenyi
from pyfable.classic.tsutils.decomposition import decomp as decomp
from pyfable.classic.tsutils.portfolio import abc as abc, abcxyz as abcxyz, xyz as xyz
from pyfable.classic.tsutils.seasonality import mseastest as mseastest, seasplot as seasplot
from pyfable.classic.tsutils.theta_method import theta as theta
from pyfable.classic.tsutils.trend import (
    cmav as cmav,
    coxstuart as coxstuart,
    trendtest as trendtest,
)
from pyfable.classic.tsutils.vectors import (
    geomean as geomean,
    lagmatrix as lagmatrix,
    leadtrail as leadtrail,
    residout as residout,
    seasdummy as seasdummy,
    wins as wins,
)
