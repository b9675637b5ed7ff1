"""The forecast package's automatic choice of an ARIMA model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pyfable.classic.arguments import match_arg, named_settings
from pyfable.classic.boxcox import Lambda, on_model_scale, resolve_lambda
from pyfable.classic.calls import records_call
from pyfable.classic.fitted_models import fitted_or_raise
from pyfable.classic.forecasting.arima.estimation import NOT_FITTED, search_of
from pyfable.classic.forecasting.arima.model import ArimaModel
from pyfable.classic.forecasting.arima.regressors import training_regressors
from pyfable.classic.series import Series, as_observed
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, finite_number, listing, warn, whole_number
from pyfable.core.panel import Panel
from pyfable.models.arima.candidates import candidates_of
from pyfable.models.arima.differences import has_every_season, screen, survives
from pyfable.models.arima.fit import ArimaFit
from pyfable.models.arima.plan import CRITERIA, MAX_DIFFERENCES, MAX_ORDER
from pyfable.models.arima.task import Regressors, Task, check_reach, scopes_of
from pyfable.stats.series import difference, drop_missing
from pyfable.stats.unitroot import (
    Test,
    forecast_differences,
    ordinary_test,
    seasonal_test as seasonal_test_named,
)


@records_call
def auto_arima(
    y: Series,
    d: int | None = None,
    D: int | None = None,
    max_p: int = 5,
    max_q: int = 5,
    max_P: int = 2,
    max_Q: int = 2,
    max_order: int = 5,
    max_d: int = 2,
    max_D: int = 1,
    start_p: int = 2,
    start_q: int = 2,
    start_P: int = 1,
    start_Q: int = 1,
    stationary: bool = False,
    seasonal: bool = True,
    ic: str = "aicc",
    stepwise: bool = True,
    nmodels: int = 94,
    trace: bool = False,
    approximation: bool | None = None,
    method: str | None = None,
    truncate: int | None = None,
    xreg: Any = None,
    test: str = "kpss",
    test_args: Mapping[str, Any] | None = None,
    seasonal_test: str = "seas",
    allowdrift: bool = True,
    allowmean: bool = True,
    lambda_: Lambda = None,
    biasadj: bool = False,
    parallel: bool = False,
    num_cores: int | None = None,
    **options: Any,
) -> ArimaModel:
    """Choose and fit an ARIMA model, by the search of Hyndman and Khandakar (2008).

    Parameters
    ----------
    d, D, max_d, max_D, test, test_args, seasonal_test
        The differences or, if they are to be chosen, their limits and tests; see `ndiffs`, whose
        ``alpha`` and ``type`` go in `test_args`, and `nsdiffs`.
    max_p, max_q, max_P, max_Q, start_p, start_q, start_P, start_Q
        The highest orders, and those to start from.
    stepwise, nmodels, max_order
        Move among neighbours, for at most `nmodels` models; or else try all those whose orders
        add up to at most `max_order`.
    stationary, seasonal, allowdrift, allowmean
        Rule out differences; allow seasonal terms, a drift, and a mean.
    ic, trace
        The criterion, "aicc", "aic" or "bic"; and whether to print it for each model tried.
    approximation, truncate
        Rank models by conditional sums of squares, by default above 150 rows or a frequency of
        12; and in that case, use only the last `truncate` rows.
    xreg, method, lambda_, biasadj
        As in `Arima`.
    parallel, num_cores
        Accepted so that R's calls run. They change no result, and one search needs no second core.
    **options
        `transform_pars`, `n_cond` and `optim_control`, as in `arima`.

    Notes
    -----
    R equivalent: ``forecast::auto.arima``.

    Examples
    --------
    >>> auto_arima(pf.datasets.air_passengers()).method
    'ARIMA(2,1,1)(0,1,0)[12]'
    """
    x = as_observed(y)
    power, period = resolve_lambda(lambda_, x), x.period if seasonal else 1
    values = on_model_scale(x, power).values
    regressors = training_regressors(xreg, len(x))
    observed = np.flatnonzero(~np.isnan(values))
    z, regressors = _last_rows(values, regressors, len(x) - observed[0])

    errors = _regression_errors(z, regressors)
    ordinary = _ordinary_test(test, test_args)
    of_seasons = seasonal_test_named(seasonal_test, x.frequency)
    D = _given("D", D, stationary or period == 1)
    if D is None:
        D = _choose_D(errors, regressors, of_seasons, max_D, period)
    d = _given("d", d, stationary)
    if d is None:
        d = _choose_d(errors, regressors, ordinary, max_d, D, period)

    p, q, P, Q = _highest((max_p, max_q, max_P, max_Q), observed.size, period)
    check_reach(p, d, q, P, D, Q, period)
    has_constant = (allowmean, allowdrift, False)[min(d + D, 2)]
    limit = "TRUE" if stepwise else f"p + q + P + Q <= {whole_number('max_order', max_order, 0)}"
    ranges = {name: tuple(range(top + 1)) for name, top in zip("pqPQ", (p, q, P, Q), strict=True)}
    table = candidates_of(
        limit, d=(d,), D=(D,), constant=(0, 1)[: 1 + has_constant], **ranges
    ).table

    if approximation is None:
        approximation = len(z[0]) > 150 or x.frequency > 12
    if truncate is not None:
        if not approximation:
            raise bad_call("`truncate` applies only with `approximation=True`.")
        z, regressors = _last_rows(z[0], regressors, whole_number("truncate", truncate))
    search = replace(
        search_of(x.period, (p, q, P, Q), method or "CSS-ML", **options),
        start=_start((start_p, start_q, start_P, start_Q), len(z[0])),
        walk="greedy" if stepwise else "exhaustive",
        most_models=whole_number("nmodels", nmodels, most=10**9),
        criterion=match_arg("ic", ic, CRITERIA),
        approximation=bool(approximation) and method is None,
    )
    scopes = scopes_of(np.array([d]), np.array([D]), np.array(search.widths), 0, len(table))
    free = np.full(p + q + P + Q + len(regressors.names) + 1, np.nan)
    task = Task(z, regressors, table, scopes, free, search, keep_covariance=True, trace=bool(trace))
    # As in R, a lone value counts as a constant series. `tsCV` starts from one.
    if len(z[0]) == 1 and has_constant and d + D == 0 and not regressors.names:
        twice = Panel.of([np.repeat(z[0], 2)])
        results = task._replace(y=twice, x=Regressors.none(twice.offsets)).run()
        results.outcomes["observations"] = 1
    else:
        results = task.run()
    fit = fitted_or_raise(ArimaFit.of(task, results), NOT_FITTED)
    model = ArimaModel(engine=fit, x=x, lambda_=power, biasadj=biasadj)
    if trace:
        print(_trace_text(model, results.trace[0]))
    if results.outcomes["stopped_early"][0]:
        warn(f"The stepwise search stopped early, at `nmodels={nmodels}`.")
    return model


def _choose_D(errors: Panel, x: Regressors, test: Test, max_D: int, period: int) -> int:
    most = whole_number("max_D", max_D, 0, MAX_DIFFERENCES) * (len(errors[0]) > 2 * period)
    D = int(forecast_differences(errors, test, most, period)[0])
    return D - 1 if D > 0 and _loses_something(errors, x, 0, D, period) else D


def _choose_d(errors: Panel, x: Regressors, test: Test, max_d: int, D: int, period: int) -> int:
    most = whole_number("max_d", max_d, 0, MAX_DIFFERENCES)
    d = int(forecast_differences(drop_missing(difference(errors, period, D)), test, most)[0])
    return d - 1 if d > 0 and _loses_something(errors, x, d, D, period) else d


def _last_rows(values: Floats, x: Regressors, count: int) -> tuple[Panel, Regressors]:
    y = Panel.of([values[-count:]])
    return y, Regressors(x.values[-count:], y.offsets, x.names)


def _regression_errors(y: Panel, x: Regressors) -> Panel:
    if not x.names:
        return y
    errors, redundant = screen(y, x, 0)
    # A column of ones may stand in for the mean.
    redundant &= survives(x, 0, 0, 1)
    if redundant.any():
        raise bad_call(
            "`xreg` is rank deficient: a constant and the columns before them account for "
            f"{listing(np.array(x.names)[redundant[0]].tolist())}.",
            "leave them out.",
        )
    return errors


def _ordinary_test(name: str, test_args: object) -> Test:
    arguments = named_settings("test_args", test_args, ("alpha", "type"))
    alpha = finite_number("alpha", arguments.get("alpha", 0.05), 0.01, 0.1)
    about = match_arg("type", arguments.get("type", "level"), ("level", "trend"))
    return ordinary_test(name, alpha, trend=about == "trend")


def _given(name: str, differences: int | None, ruled_out: bool) -> int | None:
    if ruled_out and differences:
        needs = "`stationary=False`" + (" and a seasonal series" if name == "D" else "")
        raise bad_call(f"`{name}={differences}` needs {needs}.")
    if differences is None:
        return 0 if ruled_out else None
    return whole_number(name, differences, 0, MAX_DIFFERENCES)


def _loses_something(errors: Panel, x: Regressors, d: int, D: int, period: int) -> bool:
    """Whether these differences flatten a regressor, or leave a season or all unknown."""
    left = difference(difference(errors, period, D), 1, d).values
    flattened = survives(x, 0, 0, period) & ~survives(x, d, D, period)
    unseen = D > 0 and not has_every_season(errors, period)[0]
    return bool(flattened.any() or np.isnan(left).all() or unseen)


def _highest(asked: tuple[int, ...], observed: int, period: int) -> tuple[int, int, int, int]:
    names = ("max_p", "max_q", "max_P", "max_Q")
    p, q, P, Q = map(whole_number, names, asked, (0,) * 4, (MAX_ORDER,) * 4)
    cycles = observed // (3 * period) if period > 1 else 0
    P, Q = min(P, cycles), min(Q, cycles)
    # Ordinary lags stop short of the seasonal ones.
    p, q = (min(top, observed // 3, period - 1 if has else top) for top, has in ((p, P), (q, Q)))
    return p, q, P, Q


def _start(asked: tuple[int, ...], rows: int) -> tuple[int, int, int, int]:
    names = ("start_p", "start_q", "start_P", "start_Q")
    p, q, P, Q = map(whole_number, names, asked, (0,) * 4, (MAX_ORDER,) * 4)
    return (min(p, 1), min(q, 1), 0, 0) if rows < 10 else (p, q, P, Q)


def _trace_text(model: ArimaModel, trace: Floats) -> str:
    lines, was_approximate = [], False
    for *orders, constant, approximate, score in trace[~np.isnan(trace[:, 0])].tolist():
        if approximate != was_approximate and model.engine.search.approximation:
            began = "Fitting models using approximations to speed things up..."
            ended = "Now re-fitting the best model(s) without approximations..."
            lines.append(f"\n {began if approximate else ended}\n")
        was_approximate = approximate
        choice = {"arma_orders": np.array([orders], int), "has_constant": np.array([constant == 1])}
        tried = replace(model, engine=replace(model.engine, **choice))  # type: ignore[arg-type]
        lines.append(f" {tried.method:<42} : {score:.7g}".replace("inf", "Inf"))
    return "\n".join([*lines, f"\n Best model: {model.method}\n"])
