"""The forecast package's ``ets``: its arguments and conventions, on the shared engine."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyfable.classic.arguments import match_arg
from pyfable.classic.boxcox import Lambda, on_model_scale, resolve_lambda
from pyfable.classic.calls import records_call
from pyfable.classic.fitted_models import later_start
from pyfable.classic.forecasting.ets.model import EtsModel, apply_parameters
from pyfable.classic.forecasting.ets.simple_states import Smoothing, fit_simply
from pyfable.classic.forecasting.multiple_stl import na_interp
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.core.context import Context
from pyfable.core.errors import bad_call, warn
from pyfable.core.options import matches_r
from pyfable.models.ets.estimate import estimate
from pyfable.models.ets.fit import EtsFit
from pyfable.models.ets.forms import NAMES, SMOOTHING, is_unstable
from pyfable.models.ets.layout import LEVEL
from pyfable.models.ets.model import Ets
from pyfable.models.ets.spec import CRITERIA, MAX_PERIOD, R_MAX_PERIOD, Plan
from pyfable.stats.series import is_constant


@records_call
def ets(
    y: Series,
    model: str | EtsModel = "ZZZ",
    damped: bool | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    gamma: float | None = None,
    phi: float | None = None,
    additive_only: bool = False,
    lambda_: Lambda = None,
    biasadj: bool = False,
    lower: Sequence[float] = (1e-4, 1e-4, 1e-4, 0.8),
    upper: Sequence[float] = (0.9999, 0.9999, 0.9999, 0.98),
    opt_crit: str = "lik",
    nmse: int = 3,
    bounds: str = "both",
    ic: str = "aicc",
    restrict: bool = True,
    allow_multiplicative_trend: bool = False,
    use_initial_values: bool = False,
) -> EtsModel:
    """Fit an exponential smoothing state space model, choosing whatever is left open.

    Parameters
    ----------
    model
        Letters for the error, the trend and the season: "N" (none), "A" (additive), "M"
        (multiplicative) or "Z" (choose). Or an earlier fit, whose smoothing parameters are then
        applied to `y`.
    damped
        Damp the trend; by default, both are tried.
    alpha, beta, gamma, phi
        Fixed smoothing and damping parameters.
    additive_only
        Leave out every multiplicative component.
    lambda_, biasadj
        A Box-Cox parameter or "auto", which implies `additive_only`. Forecasts and fitted values
        are then medians, or means with `biasadj`.
    lower, upper
        Limits for alpha, beta, gamma and phi.
    opt_crit, nmse
        What estimation minimises: "lik", "amse" (over `nmse` horizons), "mse", "sigma" or "mae".
    bounds
        "usual" keeps to the limits, "admissible" to forecastable models, "both" to both.
    ic
        The criterion that chooses: "aicc", "aic" or "bic".
    restrict
        Forbid numerically unstable models.
    allow_multiplicative_trend
        Let "Z" choose a multiplicative trend.
    use_initial_values
        With an earlier fit, keep its initial states too.

    Notes
    -----
    R equivalent: ``forecast::ets``. A series with at most four observations beyond its model's
    parameters is fitted by least squares from simple initial states, and has no likelihood.

    Examples
    --------
    >>> fit = ets(pf.datasets.air_passengers())
    >>> fit.method, round(fit.par["alpha"], 4), round(fit.aicc, 2)
    ('ETS(M,Ad,M)', 0.7096, 1400.64)
    >>> fit.forecast(h=2)
             Point Forecast    Lo 80    Hi 80    Lo 95    Hi 95
    Jan 1961       441.7692 419.5947 463.9438 407.8562 475.6823
    Feb 1961       434.0554 407.1120 460.9987 392.8491 475.2616
    """
    x = as_observed(y)
    given = dict(zip(SMOOTHING, (alpha, beta, gamma, phi), strict=True))
    unconstrained = damped is None and all(value is None for value in given.values())
    if np.shape(lower) != (4,) or np.shape(upper) != (4,):
        raise bad_call("`lower` and `upper` each need four numbers: alpha, beta, gamma and phi.")
    spec = Ets(
        **{f"{name}_range": (lower[k], upper[k]) for k, name in enumerate(SMOOTHING)},  # type: ignore[arg-type]
        opt_crit=match_arg("opt_crit", opt_crit, CRITERIA),
        nmse=nmse,
        bounds=match_arg("bounds", bounds, ("both", "usual", "admissible")),
        ic=match_arg("ic", ic, ("aicc", "aic", "bic")),
        restrict=restrict,
    )
    power = resolve_lambda(lambda_, x)
    if isinstance(model, EtsModel):
        if not unconstrained:
            warn("The earlier fit in `model` overrides `damped` and the smoothing parameters.")
        if power is None:
            power, biasadj = model.lambda_, biasadj or model.biasadj
        return _refit(x, model, spec, power, biasadj, use_initial_values)
    if use_initial_values:
        raise bad_call("`use_initial_values` needs an earlier fit in `model`.")
    letters, damped = _parse(model, damped)
    if letters == "ZZZ" and unconstrained and is_constant(x.panel())[0]:
        steady = fit_simply(x, "N", "N", {"alpha": 0.99999}, None, False)
        return replace(steady, method="Simple exponential smoothing")

    period, letters = _period_and_letters(x, letters)
    additive_only = additive_only or (restrict and power is not None)
    errors, trends, seasons = _choices(letters, damped, additive_only, allow_multiplicative_trend)
    spec = replace(spec, error=errors, trend=trends, season=seasons, **given)  # type: ignore[arg-type]
    if restrict and is_unstable(*letters):
        raise bad_call(f"The model {letters!r} is numerically unstable.", "pass `restrict=False`.")
    z = on_model_scale(x, power)
    if letters[0] == "M" and np.nanmin(z.values) <= 0:
        raise bad_call("Multiplicative errors need strictly positive data.")
    if _is_short(x, letters, damped):
        return _fit_short(x, letters, damped, given, power, biasadj)
    plan = spec.plan(spec.period_for(Context(period)))
    return EtsModel.of(_estimated(z, plan), x, period, power, biasadj)


def _estimated(z: Ts, plan: Plan) -> EtsFit:
    y = z.panel()
    interpolates = plan.rules.counts_nulls and plan.period > 1
    return EtsFit.of(
        y, plan, estimate(y, plan, filled=na_interp(z).panel() if interpolates else None)
    )


def _parse(model: object, damped: bool | None) -> tuple[str, bool | None]:
    """Three letters; a "d" after the trend, as `es` writes it, stands for ``damped=True``."""
    match = re.fullmatch("([AMZ])([NAMZ])(d?)([NAMZ])", model) if isinstance(model, str) else None
    if not match:
        raise bad_call(
            f"{model!r} is not an ETS model.",
            'give three letters such as "AAN": the error (A, M or Z), then the trend and the '
            "season (N, A, M or Z).",
        )
    if (match[3] and damped is False) or (match[2] == "N" and (damped or match[3])):
        raise bad_call(f"The model {model!r} with `damped={damped}` contradicts itself.")
    return match[1] + match[2] + match[4], bool(match[3]) or damped


def _period_and_letters(x: Ts, letters: str) -> tuple[int, str]:
    """The seasonal period, and the model with its season settled where the data settle it."""
    period, season = x.period, letters[2]
    as_r = period > R_MAX_PERIOD and matches_r("forecast.long_period")
    longest = R_MAX_PERIOD if as_r else MAX_PERIOD
    # A year of 52.18 weeks passes for 52, as it does in a tsibble.
    slack = 0.005 * period if R_MAX_PERIOD < period <= longest else 1e-4
    if x.frequency > 1 and abs(x.frequency - period) > slack:
        period = 1
        if season == "Z":
            warn("The frequency is not a whole number, so only non-seasonal models are tried.")
    if season in "AM" and period == 1:
        raise bad_call(
            f"A seasonal model needs a whole frequency above 1, not {x.frequency}.",
            x.frequency_hint,
        )
    if season == "Z" and period > longest:
        warn(f"Seasons are not tried at a frequency above {longest}. Use `stlf`.")
    if (season == "Z" and not 1 < period <= longest) or (
        len(x) <= period and (season == "Z" or matches_r("forecast.short_ets"))
    ):
        season = "N"
    return period, letters[:2] + season


def _choices(
    letters: str, damped: bool | None, additive_only: bool, multiplicative_trend: bool
) -> list[tuple[str, ...]]:
    if additive_only and "M" in letters:
        raise bad_call(
            f"The model {letters!r} is not additive, as `additive_only` and `lambda_` need."
        )
    anything = ("AM", "NAM" if multiplicative_trend else "NA", "NAM")
    errors, trends, seasons = (
        [kind for kind in (kinds if letter == "Z" else letter) if kind != "M" or not additive_only]
        for letter, kinds in zip(letters, anything, strict=True)
    )
    suffixes = ("", "d") if damped is None else ("d",) if damped else ("",)
    trends = [kind + suffix for kind in trends for suffix in suffixes if kind + suffix != "Nd"]
    return [tuple(errors), tuple(trends), tuple(seasons)]


def _is_short(x: Ts, letters: str, damped: bool | None) -> bool:
    named = 2 + 2 * (letters[1] in "AM") + x.period * (letters[2] in "AM") + bool(damped)
    return x.n_observed <= named + 4


def _fit_short(
    x: Ts, letters: str, damped: bool | None, given: Smoothing, power: float | None, biasadj: bool
) -> EtsModel:
    """R's fallback. R adds a trend to a seasonal model that has none; only `match_r` does."""
    trend, season = letters[1], letters[2].replace("Z", "N")
    if season != "N" and len(x) < 2 * x.period:
        raise bad_call(
            f"{len(x)} observations are too few for the model {letters!r} at frequency "
            f"{x.frequency}.",
            'use a non-seasonal model such as "ZZN"; an earlier fit can be applied as it stands '
            "with `use_initial_values=True`.",
        )
    if damped and given.get("phi") is None:
        warn("There are too few observations to estimate damping, so the trend is not damped.")
    if matches_r("forecast.short_ets") and trend == "N" and letters[2] != "N":
        trend = "Z"
    if trend == "Z" and season != "N":
        trend = "A"
    trends = "NA"[: len(x)] if trend == "Z" else trend
    fits = [fit_simply(x, kind, season, given, power, biasadj) for kind in trends]
    return min(fits, key=lambda fit: fit.sigma2)


def _refit(
    x: Ts, earlier: EtsModel, spec: Ets, power: float | None, biasadj: bool, keep_states: bool
) -> EtsModel:
    error, trend, season, damped = earlier.components
    if season != "N" and x.period != earlier.m:
        raise bad_call(f"The model's period is {earlier.m}, but the frequency is {x.frequency}.")
    z, old = on_model_scale(x, power), earlier.engine
    if error == "M" and np.nanmin(z.values) <= 0:
        raise bad_call("Multiplicative errors need strictly positive data.")

    if keep_states:
        parameters = old.states_at(later_start(earlier.x, x))[0]
        engine = apply_parameters(z.panel(), old.spec, old.fixed, earlier.number, parameters)
        size, observed = len(earlier.par) + 1, engine.extents().observed[0]
        # Too few new observations cannot give a variance, so the model keeps its own.
        sigma2 = engine.sigma2 * observed / (observed - size) if observed > size else old.sigma2
        engine = replace(engine, sigma2=sigma2)
        return replace(earlier, engine=engine, x=x, lambda_=power, biasadj=biasadj, size=size)

    period, letters = _period_and_letters(x, error + trend + season)
    if _is_short(x, letters, damped):
        return _fit_short(x, letters, damped, earlier.smoothing, power, biasadj)
    names = dict(zip(("error", "trend", "season"), NAMES[earlier.number], strict=True))
    plan = replace(spec, **names).plan(period).holding_parameters()  # type: ignore[arg-type]
    plan = replace(plan, starts=old.parameters[:, :LEVEL])
    return EtsModel.of(_estimated(z, plan), x, period, power, biasadj)
