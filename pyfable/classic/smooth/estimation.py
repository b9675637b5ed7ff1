"""The function `es`."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pyfable.classic.arguments import match_arg
from pyfable.classic.calls import records_call
from pyfable.classic.containers import Named
from pyfable.classic.fitted_models import fitted_or_raise
from pyfable.classic.series import Series, Ts
from pyfable.classic.smooth.arguments import is_silent, refuse_others, split_sample
from pyfable.classic.smooth.exponential import Es, EsCombined
from pyfable.classic.smooth.results import EXPLODES, parameter_table
from pyfable.core.context import Context, Horizon
from pyfable.core.errors import bad_call, warn, whole_number
from pyfable.core.status import OK
from pyfable.models.es import spec
from pyfable.models.es.estimation import Candidates
from pyfable.models.es.fit import EsFit, fit_from
from pyfable.models.es.layout import BOUNDS, LOSSES
from pyfable.models.es.options import (
    CRITERIA,
    INITIALS,
    TERMS,
    Initial,
    Options,
    Persistence,
    numbers,
    parse_options,
    smoothing_terms,
    starting_states,
)
from pyfable.models.es.pools import NUMBER, Pool, parse_pool
from pyfable.models.ets.forms import HAS, NAMES
from pyfable.models.ets.layout import LEVEL, PHI, SEASONS


@records_call
def es(
    y: Series,
    model: str | Sequence[str] | Es = "ZXZ",
    lags: int | Sequence[int] | None = None,
    persistence: Persistence = None,
    phi: float | None = None,
    initial: Initial = "backcasting",
    initialSeason: Sequence[float] | None = None,
    ic: str = "AICc",
    loss: str = "likelihood",
    h: int = 0,
    holdout: bool = False,
    bounds: str = "usual",
    silent: bool | str = True,
    **options: Any,
) -> Es | EsCombined:
    """Exponential smoothing in state space form.

    Parameters
    ----------
    y
        The series. Missing values are skipped.
    model
        Error, trend and season, as in "MAdM". Z selects among all types, X among the additive
        and Y among the multiplicative. "FFF" tries all 30 models, "PPP" the 12 pure ones and
        "SSS" the 19 with finite variance. C combines by Akaike weights. A list is a pool, and
        an earlier result is applied without estimation.
    lags
        The seasonal period; by default, the frequency.
    persistence, phi
        Fixed smoothing parameters (all in order, or some by name) and damping.
    initial
        "backcasting", "optimal", "two-stage" or "complete"; or a level, a level and a trend, or a
        mapping with "level", "trend" or "seasonal". States left out are then optimised.
    initialSeason
        The seasonal states, starting with the first observation's.
    ic
        "AICc", "AIC", "BIC" or "BICc".
    loss
        "likelihood", "MSE", "MAE" or "HAM"; or over `h` steps, "MSEh", "TMSE", "GTMSE", "MSCE"
        or "GPL".
    h, holdout
        Steps to forecast, and whether to keep the last `h` values back to measure accuracy.
    bounds
        "usual", "admissible" or "none".
    silent
        If False, plot the fit and the forecasts.

    Notes
    -----
    R equivalent: ``smooth::es``. Regressors, occurrence models and several seasonal periods are
    refused. As in R, a model that the data cannot support is reduced, with a warning.

    Examples
    --------
    >>> fit = es(pf.datasets.air_passengers(), h=12, holdout=True)
    >>> fit.model, round(fit.accuracy["MASE"], 3)
    ('ETS(MAM)', 0.754)
    """
    began = time.perf_counter()
    refuse_others("es", options)
    plots = not is_silent(silent)
    data, test, steps = split_sample(y, h, holdout)
    supplied: dict[str, Any] = {
        "persistence": persistence,
        "phi": phi,
        "initial_season": initialSeason,
    }
    supplied["initial"] = (
        match_arg("initial", initial, INITIALS) if isinstance(initial, str) else initial
    )
    if isinstance(model, Es):
        if persistence is not None or phi is not None or starting_states(initial, initialSeason):
            raise bad_call("An earlier model brings its own parameters and starting states.")
        lags = model.lags if lags is None else lags
        supplied = {"persistence": model.persistence, "initial": model.initial_for(data)}
        supplied["phi"] = model.phi if "trend" in model.initial else None
        model = model.letters
    elif not isinstance(model, str | list | tuple | np.ndarray):
        raise bad_call(
            f"`model` must be letters, a list of them or a single model from `es()`, "
            f"not a {type(model).__name__}."
        )
    period = _period(lags, data)
    if isinstance(model, str) and "seasonal" not in starting_states(
        supplied["initial"], initialSeason
    ):
        model = _without_impossible_season(model, data, period)
    chosen = parse_options(
        model,
        **_usable(parse_pool(model), supplied),
        ic=match_arg("ic", ic, CRITERIA),
        loss=match_arg("loss", loss, LOSSES),
        h=steps,
        bounds=match_arg("bounds", bounds, BOUNDS),
    )
    result = _fit(data, test, steps, period, _reduced(chosen, data, period))
    result = replace(result, timeElapsed=time.perf_counter() - began)
    if result.forecast is not None and not np.isfinite(result.forecast.values).all():
        warn(EXPLODES)
    if plots:
        result.plot(7)
    return result


def _period(lags: int | Sequence[int] | None, data: Ts) -> int:
    if lags is None:
        return data.period
    seasonal = {whole_number("lags", lag) for lag in numbers("`lags`", lags)} - {1}
    if len(seasonal) > 1:
        raise bad_call(
            "Several seasonal periods are not supported.", "give `lags` one, or use `mstl()`."
        )
    return max(seasonal, default=1)


def _without_impossible_season(model: str, data: Ts, period: int) -> str:
    if parse_pool(model).code[-1] not in "AM" or 1 < period < data.n_observed:
        return model
    lack = "no seasonal period" if period == 1 else "too few values for a season"
    warn(f"The data have {lack}, so {model[:-1]}N is fitted in place of {model}.")
    return model[:-1] + "N"


def _usable(pool: Pool, supplied: Mapping[str, Any]) -> dict[str, Any]:
    """The supplied values, less those that R sets aside with a warning."""
    kept = dict(supplied)
    if not pool.is_one_model:
        dropped = [name for name in ("persistence", "phi") if kept.pop(name, None) is not None]
        if starting_states(kept["initial"], kept.pop("initial_season")):
            kept["initial"] = "optimal"
            dropped.append("the initial states")
        if dropped:
            warn(f"No single model is named, so {' and '.join(dropped)} will be estimated.")
    elif kept["persistence"] is not None and not isinstance(kept["persistence"], Mapping):
        terms = smoothing_terms(pool.code)
        if len(numbers("`persistence`", kept["persistence"])) < len(terms):
            warn(f"`persistence` is too short, so {', '.join(terms)} will be estimated.")
            del kept["persistence"]
    return kept


def _reduced(options: Options, data: Ts, period: int) -> Options:
    """Warn where the data narrow the choice, and shrink a named model that they cannot support."""
    pool, count = options.pool, data.n_observed
    if not pool.is_one_model:
        if (data.values <= 0).any() and pool.additive().models not in (pool.models, ()):
            warn("The data are not all positive, so only additive models were tried.")
        return options
    if options.known or options.seasons:
        return options
    name, parameters = pool.code, HAS[NUMBER[pool.code]]
    states = parameters[LEVEL:].sum() + period * (name[-1] != "N")
    if count <= 1 + parameters[:LEVEL].sum() + states * (not options.backcasts):
        name = name[0] + "N" + name[-1]
    if name != pool.code:
        warn(f"{count} observations are too few for {pool.code}, so {name} is fitted instead.")
    return replace(options, pool=parse_pool(name))


def _fit(data: Ts, test: Ts | None, steps: int, period: int, options: Options) -> Es | EsCombined:
    y = data.panel()
    period = spec.Es(options).period_for(y, Context(period=period))
    candidates = Candidates(y, period, options)
    branches = candidates.search()
    estimates = candidates.choose(branches)
    fit = fit_from(y, options, period, estimates)
    fitted_or_raise(fit, f"ETS({options.pool.code}) cannot be fitted")

    criteria = Named((name, candidates.criteria[0, NUMBER[name]]) for name in branches[0][1])
    shared: dict[str, Any] = {"data": data, "holdout": test, "ICs": criteria, "timeElapsed": 0.0}
    shared |= {"loss": options.loss, "bounds": options.bounds}
    if isinstance(fit, EsFit):
        return _single(fit, candidates, steps, shared)
    members = {
        (one := _single(member, candidates, steps, shared)).letters: (one, weight)
        for member, weight in zip(fit.members, fit.weights[0], strict=True)
        if member.status[0] == OK
    }
    fitted = fit.fitted()
    return EsCombined(
        model=f"ETS({options.pool.code})",
        fitted=data.like(fitted),
        residuals=data.like(data.values - fitted),
        forecast=data.after(fit.forecast(Horizon(steps)).mean()[0]) if steps else None,
        nParam=parameter_table(fit.estimated()[0], options.loss == "likelihood", 0),
        models={name: one for name, (one, _) in members.items()},
        ICw=Named({name: weight for name, (_, weight) in members.items()}),
        **shared,
    )


def _single(fit: EsFit, candidates: Candidates, steps: int, shared: Mapping[str, Any]) -> Es:
    options, data, number = fit.options, shared["data"], fit.form[0]
    name, free = "".join(NAMES[number]), candidates.free[0, number].copy()
    point = candidates.points[0, number].copy()
    terms = [*TERMS, *(f"seasonal_{slot + 1}" for slot in range(point.size - SEASONS))]
    provided = [term for term, _ in options.known if term != TERMS[PHI] or len(name) == 4]
    estimated = int(fit.estimated[0])
    return Es(
        model=f"ETS({name})",
        fitted=data.like(fit.fitted()),
        residuals=data.like(fit.innovations()),
        forecast=data.after(fit.moments(steps).mu[0]) if steps else None,
        # R counts the scale as an internal parameter when there is no other.
        nParam=parameter_table(
            max(estimated, 1),
            options.loss == "likelihood" and estimated > 0,
            len(provided) + len(options.seasons),
        ),
        B=Named((terms[j], point[j]) for j in np.flatnonzero(free)),
        initialType=options.initial,
        lossValue=float(fit.loss[0]),
        logLik=float(fit.log_likelihood[0]),
        engine=fit,
        estimates=point,
        free=free,
        **shared,
    )
