"""The functions `ces` and `auto_ces`, and their result."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pyfable.classic.arguments import match_arg
from pyfable.classic.calls import records_call
from pyfable.classic.containers import Named, Printout, format_rounded
from pyfable.classic.fitted_models import fitted_or_raise
from pyfable.classic.series import Series, Ts
from pyfable.classic.smooth.arguments import (
    is_silent,
    refuse_others,
    seasonal_periods,
    split_sample,
)
from pyfable.classic.smooth.results import StateSpace, finished, parameter_table
from pyfable.core.arrays import Floats
from pyfable.core.context import Context, Horizon
from pyfable.core.errors import bad_call
from pyfable.models.ces import spec
from pyfable.models.ces.fit import HAS, HAS_STATE, TERMS, CesFit
from pyfable.models.ces.layout import A0, A1, B0, B1, FULL, PARTIAL, SEASONALITIES
from pyfable.models.es.options import CRITERIA, INITIALS

_STATE_NAMES = (
    ["level", "potential"],
    ["level.s", "potential.s"],
    ["level", "potential", "seasonal"],
    ["level", "potential", "seasonal 1", "seasonal 2"],
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ces(StateSpace):
    """A model from `ces` or `auto_ces`.

    Attributes
    ----------
    seasonality, parameters
        Its type, and the smoothing parameters "a" and "b".
    states
        The states after each observation.
    """

    seasonality: str
    engine: CesFit = field(repr=False)

    @property
    def parameters(self) -> dict[str, complex]:
        point, kind = self.engine.points[0], self.engine.kind[0]
        found = {"a": complex(point[A0], point[A1])}
        if kind in (PARTIAL, FULL):
            found["b"] = float(point[B0]) if kind == PARTIAL else complex(point[B0], point[B1])
        return found

    @property
    def states(self) -> Ts:
        kind = self.engine.kind[0]
        return self.data.like(self.engine.history()[1:][HAS_STATE[kind]].T, _STATE_NAMES[kind])

    @property
    def allowance(self) -> float:
        return float(np.sqrt(self.engine.allowance()[0]))

    def skipped(self) -> int:
        return int(self.engine.skipped[0])

    def path(self, steps: int) -> Floats:
        return self.engine.forecast(Horizon(steps)).mu[0]

    def effects(self, steps: int) -> Floats:
        return self.engine.effects(steps)[0]

    def multistep_errors(self, steps: int) -> Floats:
        """The model is linear, so each is the later one-step errors times their effects."""
        errors = self.residuals.values[self.data.first_observed :]
        windows = np.lib.stride_tricks.sliding_window_view(errors, steps)
        lag = np.arange(steps) - np.arange(steps)[:, None]
        sums = np.nan_to_num(windows) @ np.where(lag >= 0, self.effects(steps)[lag], 0)
        return np.where(np.isnan(windows), np.nan, sums)

    def _parameters_text(self) -> str:
        lines = [
            f"{name}0+i{name}1: {format_rounded(value.real)}{value.imag:+.4f}i"
            if isinstance(value, complex)
            else f"{name}: {format_rounded(value)}"
            for name, value in self.parameters.items()
        ]
        return "\n".join([*lines, ""])

    def summary(self, level: float = 0.95) -> Printout:
        return Printout(repr(self))


@records_call
def ces(
    y: Series,
    seasonality: str = "none",
    lags: int | Sequence[int] | None = None,
    initial: str = "backcasting",
    a: complex | None = None,
    b: complex | None = None,
    loss: str = "likelihood",
    h: int = 0,
    holdout: bool = False,
    bounds: str = "admissible",
    silent: bool | str = True,
    **options: Any,
) -> Ces:
    """Complex exponential smoothing.

    Parameters
    ----------
    y
        The series. Missing values are skipped.
    seasonality
        "none"; "simple", a level for each season; "partial", with an additive season; or "full",
        with a complex one.
    lags
        The seasonal period; by default, the frequency.
    initial, loss
        Only "backcasting" (or "complete") and "likelihood" are supported.
    a, b
        Fixed smoothing parameters. `a` is complex, such as ``1.3 + 1j``. The season's `b` is real
        in the partial model and complex in the full one.
    h, holdout, silent
        As for `es`.
    bounds
        "admissible" or "none".

    Notes
    -----
    R equivalent: ``smooth::ces``, without regressors.

    Examples
    --------
    >>> ces(pf.datasets.air_passengers(), "partial").parameters.keys()
    dict_keys(['a', 'b'])
    """
    model = spec.Ces.of(
        match_arg("seasonality", seasonality, SEASONALITIES),
        a=a,
        b=b,
        bounds=match_arg("bounds", bounds, ("admissible", "none")),
    )
    _refuse_unsupported("ces", initial, loss, options)
    return _fit(model, split_sample(y, h, holdout), lags, silent)


@records_call
def auto_ces(
    y: Series,
    seasonality: str | Sequence[str] = SEASONALITIES,
    lags: int | Sequence[int] | None = None,
    initial: str = "backcasting",
    ic: str = "AICc",
    loss: str = "likelihood",
    h: int = 0,
    holdout: bool = False,
    bounds: str = "admissible",
    silent: bool | str = True,
    **options: Any,
) -> Ces:
    """Fit `ces` with each seasonality that the data allow, and keep the one with the lowest `ic`.

    Notes
    -----
    R equivalent: ``smooth::auto.ces``, without regressors.

    Examples
    --------
    >>> auto_ces(pf.datasets.air_passengers(), h=12, holdout=True).model
    'CES(full)'
    """
    model = spec.Ces.of(
        [match_arg("seasonality", name, SEASONALITIES) for name in np.ravel(seasonality).tolist()],
        ic=match_arg("ic", ic, CRITERIA),
        bounds=match_arg("bounds", bounds, ("admissible", "none")),
    )
    _refuse_unsupported("auto_ces", initial, loss, options)
    return _fit(model, split_sample(y, h, holdout), lags, silent)


def _refuse_unsupported(function: str, initial: Any, loss: Any, others: Mapping[str, Any]) -> None:
    refuse_others(function, others)
    start = match_arg("initial", initial, INITIALS) if isinstance(initial, str) else "provided"
    if start in ("optimal", "two-stage", "provided"):
        raise bad_call(
            f"`{function}()` only backcasts its states: `initial={initial!r}` is not supported."
        )
    if loss != "likelihood":
        raise bad_call(
            f"`{function}()` only maximises the likelihood: `loss={loss!r}` is not supported."
        )


def _fit(
    model: spec.Ces,
    sample: tuple[Ts, Ts | None, int],
    lags: int | Sequence[int] | None,
    silent: bool | str,
) -> Ces:
    began, plot = time.perf_counter(), not is_silent(silent)
    data, test, steps = sample
    period, *others = seasonal_periods(lags, data)
    if others:
        raise bad_call("CES with several seasonal periods is not supported.", "use `adam()`.")
    if period == 1 and "none" not in model.seasonalities:
        raise bad_call("A seasonal model needs a seasonal period.", "give one, as in `lags=4`.")
    fits, criteria = model.candidates(data.panel(), Context(period=period))
    fit = fitted_or_raise(spec.best_of(fits, criteria), "CES cannot be fitted")
    kind, fitted, free = fit.kind[0], fit.fitted(), fit.free[0]
    terms = [*TERMS[:2], "beta"] if kind == PARTIAL else TERMS
    result = Ces(
        model=fit.labels()[0],
        data=data,
        holdout=test,
        fitted=data.like(fitted),
        residuals=data.like(data.values - fitted),
        forecast=data.after(fit.forecast(Horizon(steps)).mu[0]) if steps else None,
        nParam=parameter_table(fit.counted()[0], True, HAS[kind].sum() - free.sum()),
        loss="likelihood",
        ICs=Named(
            (SEASONALITIES[one.kind[0]], value)
            for one, value in zip(fits, criteria[:, 0], strict=True)
            if not np.isnan(value)
        ),
        B=Named((terms[j], fit.points[0, j]) for j in np.flatnonzero(free)),
        initialType="backcasting",
        lossValue=-float(fit.log_likelihood[0]),
        logLik=float(fit.log_likelihood[0]),
        function="ces",
        seasonality=SEASONALITIES[kind],
        engine=fit,
    )
    return finished(result, began, plot)
