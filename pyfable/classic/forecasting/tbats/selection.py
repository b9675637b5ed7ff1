"""The forecast package's ``tbats`` and ``bats``."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.arguments import match_arg
from pyfable.classic.boxcox import on_model_scale
from pyfable.classic.calls import records_call
from pyfable.classic.fitted_models import fitted_or_raise, later_start, require_result_of
from pyfable.classic.forecasting.tbats.model import TbatsModel
from pyfable.classic.multiseasonal import periods_of
from pyfable.classic.series import Series, Ts, as_observed, has_times
from pyfable.core.errors import bad_call, finite_number, listing, warn, whole_number
from pyfable.models.arima.plan import CRITERIA
from pyfable.models.tbats.fit import TbatsFit
from pyfable.models.tbats.layout import LAMBDA, MAX_LAGS
from pyfable.models.tbats.plan import Plan
from pyfable.models.tbats.selection import Choices
from pyfable.numerics.stretches import find_longest_runs


@records_call
def tbats(
    y: Series,
    use_box_cox: bool | None = None,
    use_trend: bool | None = None,
    use_damped_trend: bool | None = None,
    seasonal_periods: ArrayLike | None = None,
    use_arma_errors: bool = True,
    use_parallel: bool | None = None,
    num_cores: int | None = 2,
    bc_lower: float = 0,
    bc_upper: float = 1,
    biasadj: bool = False,
    model: TbatsModel | None = None,
    **options: Any,
) -> TbatsModel:
    """Choose and fit exponential smoothing with trigonometric seasons and ARMA errors.

    Parameters
    ----------
    y
        A series. If values are missing, its longest complete stretch chooses the model.
    use_box_cox, use_trend, use_damped_trend
        None tries both, and keeps the lower AIC. Only positive series are ever transformed.
    seasonal_periods
        They need not be whole. By default, those of an `msts`, or else the frequency.
    use_arma_errors
        Whether to try ARMA errors, with orders that `auto_arima` chooses.
    use_parallel, num_cores
        Accepted so that R's calls run. They change no result.
    bc_lower, bc_upper, biasadj
        The limits of the Box-Cox parameter, and whether to give means rather than medians.
    model
        An earlier result, whose parameters and seed states are applied to `y`.
    **options
        `max_p` and `max_q`, up to 5, and `ic`, as in `auto_arima`.

    Notes
    -----
    R equivalent: ``forecast::tbats``; see De Livera, Hyndman and Snyder (2011). As in R, a model
    without seasons may win, and is then named BATS.

    Examples
    --------
    >>> fit = tbats(pf.datasets.air_passengers())
    >>> fit.label, round(fit.AIC)
    ('TBATS(0, {0,0}, 1, {<12,5>})', 1397)
    """
    choices = _choices(use_box_cox, use_trend, use_damped_trend, use_arma_errors, **options)
    return _fit(y, False, seasonal_periods, choices, (bc_lower, bc_upper), biasadj, model)


@records_call
def bats(
    y: Series,
    use_box_cox: bool | None = None,
    use_trend: bool | None = None,
    use_damped_trend: bool | None = None,
    seasonal_periods: ArrayLike | None = None,
    use_arma_errors: bool = True,
    use_parallel: bool | None = None,
    num_cores: int | None = 2,
    bc_lower: float = 0,
    bc_upper: float = 1,
    biasadj: bool = False,
    model: TbatsModel | None = None,
    **options: Any,
) -> TbatsModel:
    """As `tbats`, but each season has an index for every period of its cycle.

    The periods are rounded down, and can add up to 1,000. R equivalent: ``forecast::bats``.

    >>> bats(pf.datasets.air_passengers()).label
    'BATS(0.001, {0,0}, -, {12})'
    """
    choices = _choices(use_box_cox, use_trend, use_damped_trend, use_arma_errors, **options)
    return _fit(y, True, seasonal_periods, choices, (bc_lower, bc_upper), biasadj, model)


def _choices(
    box_cox: bool | None,
    trend: bool | None,
    damped: bool | None,
    arma_errors: bool,
    /,
    max_p: int = MAX_LAGS,
    max_q: int = MAX_LAGS,
    ic: str = "aicc",
    lambda_: object = None,
    **unknown: Any,
) -> Choices:
    if unknown:
        raise bad_call(
            f"TBATS and BATS have no argument {listing(unknown)} here.",
            "the search for ARMA errors takes `max_p`, `max_q` and `ic`.",
        )
    if lambda_ is not None:
        warn("`lambda_` is ignored: the model estimates its own, from `bc_lower` to `bc_upper`.")
    p, q = (
        whole_number(name, most, 0, MAX_LAGS) if arma_errors else 0
        for name, most in (("max_p", max_p), ("max_q", max_q))
    )
    box_cox, trend, damped = (
        None if one is None else bool(one) for one in (box_cox, trend, damped)
    )
    return Choices(box_cox, trend, damped, None, p, q, match_arg("ic", ic, CRITERIA))


def _fit(
    y: Series,
    indexed: bool,
    given: ArrayLike | None,
    choices: Choices,
    limits: tuple[float, float],
    biasadj: bool,
    earlier: TbatsModel | None,
) -> TbatsModel:
    x = on_model_scale(as_observed(y))
    if earlier is not None:
        require_result_of("bats" if indexed else "tbats", earlier, TbatsModel)
        return _refit(x, earlier)
    periods = _periods(x, given, indexed)
    cycle = int(periods[-1]) if periods and not has_times(y, x) else x.frequency
    lower, upper = map(finite_number, ("bc_lower", "bc_upper"), limits)
    if lower >= upper:
        raise bad_call(f"`bc_lower` must be below `bc_upper`, not {lower:g} and {upper:g}.")
    plan = Plan(periods, indexed, (lower, upper), cycle)
    plan.check()

    first, stop = (int(row[0]) for row in find_longest_runs(x.values, x.panel().offsets))
    if stop - first < len(x):
        warn("Values are missing, so the model is estimated on the longest complete stretch.")
    rows = np.arange(len(x))
    stretch = x.like(np.where((rows >= first) & (rows < stop), x.values, np.nan)).panel()
    found = plan.choose(x[first:stop].panel(), choices, np.ones((1, len(periods)), np.bool_))
    names = [f"season{i + 1}" for i in range(len(periods))] if len(periods) != 1 else ["season"]
    engine = TbatsFit.of(stretch, plan, tuple(names), found, np.ones(1))
    likelihood = fitted_or_raise(engine, "No model could be fitted").deviance()[0]
    if not engine.converged[0]:
        warn("The search for the parameters stopped at its limit, before it converged.")
    if stop < len(x):
        onwards = x.like(np.where(rows >= first, x.values, np.nan)).panel()
        later = engine.applied(onwards, engine.seed_states)
        engine = replace(fitted_or_raise(later, "The model cannot run on"), sigma2=engine.sigma2)
    power = float(engine.parameters[0, LAMBDA])
    lambda_ = None if np.isnan(power) else power
    return TbatsModel(engine=engine, x=x, lambda_=lambda_, biasadj=biasadj, likelihood=likelihood)


def _periods(x: Ts, given: ArrayLike | None, indexed: bool) -> tuple[float, ...]:
    if given is None:
        periods = [period for period in periods_of(x) if period < len(x) or not indexed]
    else:
        listed = np.ravel(given).tolist()
        periods = [finite_number("seasonal_periods", period) for period in listed]
    return tuple(sorted({float(int(m) if indexed else m) for m in periods if m > 1}))


def _refit(x: Ts, earlier: TbatsModel) -> TbatsModel:
    """As in R, the likelihood and the AIC stay those of the data that chose the model."""
    old = earlier.engine
    seeds = old.states_at(later_start(earlier.x.like(old.y.values), x))
    engine = fitted_or_raise(old.applied(x.panel(), seeds), "The model cannot be applied")
    return replace(earlier, engine=engine, x=x)
