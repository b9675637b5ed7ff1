"""Small runs of each feature on invented data, which make its kernels compile."""

import warnings
from collections.abc import Callable
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import polars as pl

import pyfable as pf
from pyfable import classic
from pyfable.numerics.jit import is_cache_kept
from pyfable.tidy.mable.mable import Mable
from pyfable.tidy.tsibble.tsibble import Tsibble

STEPS = 3


def _data(every: str = "1mo", length: int = 72, period: int = 12) -> Tsibble:
    """A seasonal series, one with a null and a wild value, a short one and a sparse one."""
    rng, t = np.random.default_rng(0), np.arange(length)
    times = pl.select(
        pl.lit(date(2001, 1, 1)).dt.offset_by(pl.format("{}" + every[1:], pl.Series(t)))
    )
    x = rng.standard_normal(length)
    plain = 100 + t / 4 + 9 * np.sin(2 * np.pi * t / period) + 3 * x + rng.standard_normal(length)
    dirty = np.where(t == 20, np.nan, np.where(t == 40, 900.0, plain))
    series = {
        "plain": plain,
        "dirty": dirty,
        "short": plain[-14:],
        "sparse": rng.poisson(0.5, length),
    }
    frames = [
        pl.DataFrame(
            {"time": times.to_series()[-y.size :], "x": x[-y.size :], "y": 1.0 * y}
        ).with_columns(pl.col("y").fill_nan(None), item=pl.lit(name))
        for name, y in series.items()
    ]
    return pf.tsibble(pl.concat(frames), "time", "item")


def _use(fit: Mable) -> None:
    later = fit.data.new_data(STEPS).with_columns(x=0.5, y=1.0)
    future = later.drop("y")
    forecasts = fit.forecast(new_data=future)
    forecasts.cumulative().hilo(80)
    forecasts.accuracy(later, measures="CRPS")
    forecasts.distribution.cdf(np.ones(len(forecasts)))
    for bootstrap in (False, True):
        fit.generate(new_data=future, bootstrap=bootstrap)
    fit.stream(later)
    fit.review()
    # A printout fits again as R would, to see whether it must name a departure.
    for table in (fit, forecasts, fit.augment(), fit.glance(), fit.tidy(), fit.accuracy()):
        repr(table)


def _model(name: str, *formulas: str, **arguments: Any) -> None:
    for formula in formulas or ("y",):
        _use(_data().model(getattr(pf, name)(formula, **arguments)))


def _ets() -> None:
    _model("ETS")
    _model("ETS", trend="M", opt_crit="amse")
    _model("ETS", error="A", trend="N", season="N", optimizer="converged")


def _auto() -> None:
    _model("AUTO", "y", "y ~ x")
    _use(_data("1d", 800, 7).model(pf.AUTO("y")))
    _use(_data("1w", 170, 52).model(pf.AUTO("y")))


def _var() -> None:
    fit = _data().model(pf.VAR("vars(y, x)"))
    fit.forecast(h=STEPS).hilo(80)
    fit.IRF(h=STEPS)


def _features() -> None:
    data = _data()
    data.features("y", pf.feature_set())
    data.PACF("y")
    data.CCF("y", "x")
    data.model(pf.STL("y"), pf.STL("y ~ season(period = 1)")).components()
    data.model(pf.classical_decomposition("y")).components()


def _hierarchies() -> None:
    totals = _data().fill_gaps(full=True).aggregate_key("item", pl.col("y").sum())
    fit = totals.model(base=pf.NAIVE("y"))
    for method in ("wls_var", "mint_shrink"):
        repr(fit.reconcile(pf.min_trace("base", method)).forecast(h=STEPS))


def _regression() -> None:
    _model("TSLM", "y ~ trend() + season() + x")
    _model("TSLM", "y ~ trend() + x", selection="best_subset")


def _bagging() -> None:
    _data().model(pf.bagged_model(pf.MEAN("y"), times=2)).forecast(h=STEPS).hilo(80)


def _classic() -> None:
    """What the tidy models do not reach."""
    y = _data().filter(item="plain").select("y").to_ts()
    classic.dshw(y, 4, 12)
    classic.theta(y)
    classic.rmultistep(classic.sma(y), STEPS)
    classic.Arima(y, (1, 0, 0), method="CSS")
    classic.decompose(y, filter=[0.25, 0.5, 0.25])
    for smoother in ("lowess", "global"):
        classic.msdecompose(y, smoother=smoother)
    classic.splinef(y, method="mle")
    classic.forecast(classic.oes(y * (y > 110)))


# The slowest come first, so that the processes finish together.
REHEARSALS: dict[str, Callable[[], None]] = {
    "AUTO": _auto,
    "ARIMA": partial(_model, "ARIMA", "y", "y ~ x"),
    "TBATS": partial(_model, "TBATS"),
    "ES": partial(_model, "ES", "y", "y ~ x"),
    "ETS": _ets,
    "ADAM": partial(_model, "ADAM", "y", "y ~ x"),
    "features": _features,
    "TSLM": _regression,
    "NNETAR": partial(_model, "NNETAR", n_networks=2),
    **{
        name: partial(_model, name)
        for name in (
            *("CES", "GARCH", "HOLT_WINTERS", "SPLINE", "AR", "ARFIMA", "THETA", "SMA", "BROWN"),
            *("CROSTON", "TSB", "ADIDA", "IMAPA", "GLOBAL", "NAIVE", "SNAIVE", "RW"),
        )
    },
    "MEAN": partial(_model, "MEAN", "y", "y ~ window(size = 6)"),
    "VAR": _var,
    "bagging": _bagging,
    "hierarchies": _hierarchies,
    "classic": _classic,
}


def rehearse(name: str) -> bool:
    """False if what it compiled could not be saved."""
    with warnings.catch_warnings(action="ignore"), pf.options(threads=1, progress=False):
        REHEARSALS[name]()
    return is_cache_kept()
