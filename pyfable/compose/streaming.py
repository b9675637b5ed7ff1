"""Carrying a fit forward over later observations, with nothing estimated again."""

from dataclasses import fields, replace
from functools import singledispatch
from typing import Any, TypeVar

import numpy as np

from pyfable.compose.custom import CustomFit
from pyfable.core.context import Context
from pyfable.core.errors import OK, bad_call
from pyfable.core.panel import Panel
from pyfable.models.arima.fit import ArimaFit
from pyfable.models.arima.kernels.search import ESTIMATED
from pyfable.models.contract import Fit
from pyfable.models.es.fit import EsFit
from pyfable.models.theta import ThetaFit

AnyFit = TypeVar("AnyFit", bound=Fit)


def extended(fit: AnyFit, y: Panel, context: Context) -> AnyFit:
    """The fit on `y`, in which each series is the one that was fitted, perhaps with more rows."""
    return _continuing(fit, fit.refit(y, context, reestimate=False, reinitialise=False))


def _continuing(old: Any, new: Any) -> Any:
    """Make a refit, which takes its data for strangers, into a continuation of the old fit."""
    if type(old) is tuple and type(new) is tuple and len(old) == len(new):
        return tuple(map(_continuing, old, new))
    if not isinstance(old, Fit) or type(old) is not type(new) or old is new:
        return new
    names = [field.name for field in fields(old)]
    parts = {name: _continuing(getattr(old, name), getattr(new, name)) for name in names}
    new = _with_old_estimates(old, replace(new, **parts))

    idle, kept = old.y.lengths == new.y.lengths, {}
    if old.status.any() and old.reasons != new.reasons:  # the statuses have been numbered afresh
        names.remove("status")
    for name in names if idle.any() else ():
        before, after = getattr(old, name), getattr(new, name)
        if isinstance(before, np.ndarray) and before.shape == after.shape:
            kept[name] = after.copy()
            kept[name][idle] = before[idle]
    return replace(new, **kept)


@singledispatch
def _with_old_estimates(old: Fit, new: Any) -> Fit:
    """Put back whatever a model's refit learns afresh or forgets."""
    return new


@_with_old_estimates.register
def _(old: ThetaFit, new: Any) -> Fit:
    """The seasonal effects."""
    adjusted = old.seasons.removed_from(new.y)
    smoothed = extended(old.smoothed, adjusted, Context())
    status = np.where(old.status == OK, smoothed.status, old.status)
    drift = np.where(status == OK, old.drift, np.nan)
    return replace(old, y=new.y, status=status, smoothed=smoothed, drift=drift)


@_with_old_estimates.register
def _(old: ArimaFit, new: Any) -> Fit:
    """The degrees of freedom that the coefficients took from these same observations."""
    before, after = (np.maximum(new.counted - fit.outcomes[:, ESTIMATED], 1) for fit in (old, new))
    outcomes = new.outcomes.copy()
    outcomes[:, ESTIMATED] = old.outcomes[:, ESTIMATED]
    return replace(new, outcomes=outcomes, sigma2=new.sigma2 * after / before)


@_with_old_estimates.register
def _(old: EsFit, new: Any) -> Fit:
    """Likewise, and the way in which the starting states were found."""
    before, after = (np.maximum(new.observed - fit.estimated.clip(1), 1) for fit in (old, new))
    return replace(new, plan=old.plan, estimated=old.estimated, sigma2=new.sigma2 * after / before)


@_with_old_estimates.register
def _(old: CustomFit, new: Any) -> Fit:
    if not all(hasattr(one, "refit") for one in old.trained[old.status == OK]):
        raise bad_call(
            f"{old.model.name} has no `refit(y)` method, so it cannot keep its parameters.",
            "give it one, or train it again with `.model()`.",
        )
    return new
