"""What `es` and `adam` share: settling the request as R does, and fitting it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, TypeVar

import numpy as np

from pyfable.classic.arguments import match_arg
from pyfable.classic.containers import Named
from pyfable.classic.fitted_models import fitted_or_raise
from pyfable.classic.series import Ts
from pyfable.classic.smooth.arguments import is_silent, seasonal_periods, without_impossible_season
from pyfable.classic.smooth.augmented import Adam, with_future
from pyfable.classic.smooth.exponential import Es, EsCombined
from pyfable.classic.smooth.occurrence import Oes
from pyfable.classic.smooth.results import finished, parameter_table
from pyfable.core.arrays import Floats
from pyfable.core.context import Context, Horizon
from pyfable.core.errors import bad_call, listing, warn
from pyfable.core.status import OK
from pyfable.models.adam import spec as adam_spec
from pyfable.models.adam.fit import AdamCombination, AdamFit, adam_from
from pyfable.models.adam.options import parse_adam_options
from pyfable.models.adam.report import labels
from pyfable.models.adam.sample import Sample
from pyfable.models.arima.task import Regressors
from pyfable.models.es import spec
from pyfable.models.es.estimation import Candidates
from pyfable.models.es.fit import EsCombination, EsFit, fit_from
from pyfable.models.es.layout import BOUNDS, DISTRIBUTIONS, LOSSES, gamma_at
from pyfable.models.es.options import (
    CRITERIA,
    INITIALS,
    TERMS,
    Options,
    numbers,
    parse_options,
    smoothing_terms,
    starting_states,
)
from pyfable.models.es.pools import NUMBER, Pool, parse_pool
from pyfable.models.ets.forms import HAS, NAMES
from pyfable.models.ets.layout import LEVEL, PHI, SEASONS

AnyOptions = TypeVar("AnyOptions", bound=Options)


@dataclass(frozen=True, eq=False)
class Split:
    """A series, split as asked, with its regressors in training and beyond."""

    train: Ts
    test: Ts | None
    steps: int
    x: Regressors
    future: Floats


def fit_ets(
    function: str,
    data: Split,
    model: Any,
    lags: int | Sequence[int] | None,
    supplied: Mapping[str, Any],
    settings: Mapping[str, Any],
    silent: bool | str,
) -> Es | EsCombined:
    """`supplied` has persistence, phi, initial and initial_season; `settings` has the rest."""
    began = time.perf_counter()
    plot = not is_silent(silent)
    train = data.train
    supplied, settings = dict(supplied), dict(settings)
    for name, choices in (("ic", CRITERIA), ("loss", LOSSES), ("bounds", BOUNDS)):
        settings[name] = match_arg(name, settings[name], choices)
    if isinstance(supplied["initial"], str):
        supplied["initial"] = match_arg("initial", supplied["initial"], INITIALS)
    if isinstance(model, Es):
        lags = model.lags if lags is None else lags
        supplied = _values_of(model, supplied, data)
        if isinstance(model, Adam):
            settings |= {"distribution": model.distribution, **model.other}
        model = model.letters
    elif not isinstance(model, str | list | tuple | np.ndarray):
        raise bad_call(
            f"`model` must be letters, a list of them or a single model from `{function}()`, "
            f"not a {type(model).__name__}."
        )
    periods = seasonal_periods(lags, train)
    if isinstance(model, str) and "seasonal" not in _states_in(supplied):
        model = without_impossible_season(model, train, periods[-1])
    supplied = _without_ignored(parse_pool(model), supplied)
    arguments = {"model": model, **supplied, **settings, "h": data.steps}

    if data.x.names or len(periods) > 1 or "distribution" in settings:
        result = _fit_adam(function, data, periods, {"distribution": "dnorm"} | arguments)
    else:
        result = _fit_es(function, data, periods[0], arguments)
    return finished(result, began, plot)


def _states_in(supplied: Mapping[str, Any]) -> dict[str, Any]:
    """The starting states and coefficients that were given, by name."""
    initial = supplied["initial"]
    given = {"xreg": initial["xreg"]} if isinstance(initial, Mapping) and "xreg" in initial else {}
    if given:
        initial = {name: value for name, value in initial.items() if name != "xreg"}
    return starting_states(initial, supplied["initial_season"]) | given


def _values_of(model: Es, supplied: Mapping[str, Any], data: Split) -> dict[str, Any]:
    """An earlier model's parameters and starting states, to be supplied."""
    if supplied["persistence"] is not None or supplied["phi"] is not None or _states_in(supplied):
        raise bad_call("An earlier model brings its own parameters and starting states.")
    if model.is_intermittent:
        raise bad_call("A model with occurrence cannot be applied to other data.", "fit it again.")
    names = tuple(model.initial.get("xreg", ()))
    if names != data.x.names:
        raise bad_call(
            f"The earlier model's regressors are {listing(names) or 'none'}; give the same."
        )
    return {
        "persistence": model.persistence,
        "phi": model.phi if "trend" in model.initial else None,
        "initial": model.initial_for(data.train),
        "initial_season": None,
    }


def _without_ignored(pool: Pool, supplied: Mapping[str, Any]) -> dict[str, Any]:
    """The supplied values, less those that R sets aside with a warning."""
    kept = dict(supplied)
    if not pool.is_one_model:
        dropped = [name for name in ("persistence", "phi") if kept.pop(name, None) is not None]
        if _states_in(kept):
            kept |= {"initial": "optimal", "initial_season": None}
            dropped.append("the initial states")
        if dropped:
            warn(f"No single model is named, so {' and '.join(dropped)} will be estimated.")
    elif kept["persistence"] is not None and not isinstance(kept["persistence"], Mapping):
        terms = smoothing_terms(pool.code)
        if len(numbers("`persistence`", kept["persistence"])) < len(terms):
            warn(f"`persistence` is too short, so {', '.join(terms)} will be estimated.")
            del kept["persistence"]
    return kept


def _reduced(options: AnyOptions, data: Ts, period: int) -> AnyOptions:
    """Warn where the data narrow the choice, and shrink a named model that they cannot support."""
    pool, count = options.pool, data.n_observed
    if not pool.is_one_model:
        unusable = data.values < 0 if options.method(period).intermittent else data.values <= 0
        if unusable.any() and pool.additive().models not in (pool.models, ()):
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


def _fit_es(function: str, data: Split, period: int, arguments: dict[str, Any]) -> Es | EsCombined:
    y = data.train.panel()
    options = _reduced(parse_options(**arguments), data.train, period)
    period = spec.Es(options).period_for(y, Context(period=period))
    candidates = Candidates(y, period, options)
    branches = candidates.search()
    fit = fit_from(y, options, period, candidates.choose(branches))
    return _result(fit, candidates, branches[0][1] if branches else (), data, function)


def _fit_adam(
    function: str, data: Split, periods: Sequence[int], arguments: dict[str, Any]
) -> Es | EsCombined:
    y, given = data.train.panel(), arguments.get("occurrence")
    if isinstance(given, Oes):
        if not np.array_equal(given.data.values, np.sign(abs(y.values)), equal_nan=True):
            raise bad_call("The occurrence model was fitted to other data than this series.")
        arguments["occurrence"] = given.occurrence
    elif data.x.names and given not in (None, "none"):
        raise bad_call(
            "Occurrence models with regressors are not supported.",
            "to use them for the sizes alone, pass a model from `oes()` as `occurrence`.",
        )
    options = _reduced(parse_adam_options(len(periods), **arguments), data.train, periods[-1])
    periods = adam_spec.Adam(options, tuple(periods)).periods_for(y, Context())
    options = options.for_data(periods, data.x.names)
    sample = Sample(y, data.x, options)
    seen, extras = sample.as_seen()
    candidates = Candidates(seen, options.periods[-1], options, extras)
    branches = candidates.search()
    occurrence = given.engine if isinstance(given, Oes) else adam_spec.occurrence_for(y, options)
    fit = adam_from(sample, candidates.choose(branches), occurrence=occurrence)
    result = _result(fit, candidates, branches[0][1] if branches else (), data, function)
    if data.x.names and not options.coefficients and (redundant := sample.redundant()[0]).any():
        names = compress(data.x.names, redundant)
        warn(f"{listing(names)}: constant, or a combination of earlier regressors, so left out.")
    return result


def _result(
    fit: EsFit | EsCombination,
    candidates: Candidates,
    tried: Sequence[str],
    data: Split,
    function: str,
) -> Es | EsCombined:
    options, train, steps = candidates.options, data.train, data.steps
    fitted_or_raise(fit, f"ETS({options.pool.code}) cannot be fitted")
    # The occurrences add the same to each model's likelihood.
    rest = (fit.joint_log_likelihood() - fit.log_likelihood)[0] if isinstance(fit, AdamFit) else 0
    criteria = Named((name, candidates.criteria[0, NUMBER[name]] - 2 * rest) for name in tried)
    shared: dict[str, Any] = {
        "data": train,
        "holdout": data.test,
        "ICs": criteria,
        "loss": options.loss,
        "bounds": options.bounds,
    }
    if isinstance(fit, EsFit):
        return _single_result(fit, candidates, data, function, shared)
    models, weights = {}, {}
    for member, weight in zip(fit.members, fit.weights[0], strict=True):
        if member.status[0] == OK:
            model = _single_result(member, candidates, data, function, shared)
            models[model.letters], weights[model.letters] = model, weight
    if isinstance(fit, AdamCombination):
        fit = replace(
            fit, members=tuple(with_future(one, data.future[:steps]) for one in fit.members)
        )
    fitted = fit.fitted()
    return EsCombined(
        model=f"ETS{'X' * bool(data.x.names)}({options.pool.code})",
        fitted=train.like(fitted),
        residuals=train.like(train.values - fitted),
        forecast=train.after(fit.forecast(Horizon(steps)).mean()[0]) if steps else None,
        nParam=parameter_table(fit.estimated()[0], options.loss == "likelihood", 0),
        models=models,
        ICw=Named(weights),
        **shared,
    )


def _single_result(
    fit: EsFit, candidates: Candidates, data: Split, function: str, shared: Mapping[str, Any]
) -> Es:
    options, train, number, method = fit.options, data.train, fit.form[0], fit.method
    name, free = "".join(NAMES[number]), candidates.free[0, number].copy()
    point = candidates.points[0, number].copy()
    estimated = int(fit.estimated[0])
    fitted = fit.fitted()
    terms = [*TERMS, *(f"seasonal_{slot + 1}" for slot in range(point.size - SEASONS))]
    provided = len([term for term, _ in options.known if term != TERMS[PHI] or len(name) == 4])
    provided += len(options.seasons)
    gammas = [gamma_at(method, season) for season in range(method.seasons)]
    entries = sorted(np.flatnonzero(free), key=lambda j: gammas[0] if j in gammas else j)
    fields: dict[str, Any] = {"model": f"ETS({name})", "logLik": float(fit.log_likelihood[0])}
    kind: type[Es] = Es
    residuals, others = fit.innovations(), (0, 0)
    if isinstance(fit, AdamFit):
        fit = with_future(fit, data.future[: data.steps])
        kind, terms = Adam, fit.options.terms()
        provided += len(fit.options.later_gammas) + len(fit.options.coefficients)
        regressors = 0 if fit.options.coefficients else np.count_nonzero(fit.coefficients)
        others = int(regressors), int(fit.occurrence_parameters()[0])
        fields = _adam_fields(fit, data)
        residuals = fit.innovations_from(fit.fitted_sizes())
        residuals[(train.values == 0) & method.intermittent] = 0.0
    return kind(
        fitted=train.like(fitted),
        residuals=train.like(residuals),
        forecast=train.after(fit.moments(data.steps).mu[0]) if data.steps else None,
        # R counts the scale as an internal parameter when there is no other.
        nParam=parameter_table(
            max(estimated, 1), options.loss == "likelihood" and estimated > 0, provided, *others
        ),
        B=Named((terms[j], point[j]) for j in entries),
        initialType=options.initial,
        lossValue=float(fit.loss[0]),
        function=function,
        engine=fit,
        estimates=point,
        free=free,
        entries=np.array(entries, np.int64),
        **fields,
        **shared,
    )


def _adam_fields(fit: AdamFit, data: Split) -> dict[str, Any]:
    occurrence = fit.occurrence if (data.train.values == 0).any() else None
    return {
        "model": labels(fit, as_smooth=True)[0],
        "logLik": float(fit.joint_log_likelihood()[0]),
        "distribution": DISTRIBUTIONS[fit.law[0]],
        "occurrence": occurrence and Oes.of(occurrence, data.train, data.test, data.steps),
        "future": data.future,
    }
