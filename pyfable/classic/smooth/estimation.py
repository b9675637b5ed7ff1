"""The functions `es` and `adam`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pyfable.classic.arguments import match_arg
from pyfable.classic.calls import records_call
from pyfable.classic.forecasting.arima.regressors import training_regressors
from pyfable.classic.series import Series, as_ts
from pyfable.classic.smooth.arguments import refuse_others, split_sample
from pyfable.classic.smooth.exponential import Es, EsCombined
from pyfable.classic.smooth.fitting import Split, fit_ets
from pyfable.classic.smooth.occurrence import Oes
from pyfable.core.errors import bad_call, require_columns, warn
from pyfable.core.formula.syntax import Call, Name, parse, terms
from pyfable.core.options import matches_r
from pyfable.models.adam.options import OCCURRENCES
from pyfable.models.arima.task import Regressors
from pyfable.models.es.layout import DISTRIBUTIONS
from pyfable.models.es.options import Initial, Persistence, starting_states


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
    xreg: Any = None,
    regressors: str = "use",
    initialX: Sequence[float] | None = None,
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
        One or more seasonal periods; by default, the frequency.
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
    xreg
        Regressors, with a row for each value of `y`, and then any for the future. Their effect x'b
        is added, or under a multiplicative error multiplies as exp(x'b).
    regressors, initialX
        Only "use" is supported; and fixed coefficients.

    Notes
    -----
    R equivalent: ``smooth::es``. As in R, a model that the data cannot support is reduced, with a
    warning.

    Examples
    --------
    >>> fit = es(pf.datasets.air_passengers(), h=12, holdout=True)
    >>> fit.model, round(fit.accuracy["MASE"], 3)
    ('ETS(MAM)', 0.754)
    """
    refuse_others("es", options)
    _refuse_unless("regressors", regressors, "use", "Selected and time-varying regressors")
    if initialX is not None:
        if xreg is None:
            raise bad_call("`initialX` holds the coefficients of `xreg`, which is not given.")
        initial = starting_states(initial, None) | {"xreg": initialX}
    supplied = {
        "persistence": persistence,
        "phi": phi,
        "initial": initial,
        "initial_season": initialSeason,
    }
    settings = {"ic": ic, "loss": loss, "bounds": bounds}
    return fit_ets("es", _split(y, xreg, h, holdout), model, lags, supplied, settings, silent)


@records_call
def adam(
    data: "Series | Mapping[str, Any]",
    model: str | Sequence[str] | Es = "ZXZ",
    lags: int | Sequence[int] | None = None,
    orders: Any = None,
    constant: bool = False,
    formula: str | None = None,
    regressors: str = "use",
    occurrence: str | Oes = "none",
    distribution: str = "default",
    loss: str = "likelihood",
    outliers: str = "ignore",
    level: float = 0.99,
    h: int = 0,
    holdout: bool = False,
    persistence: Persistence = None,
    phi: float | None = None,
    initial: Initial = "backcasting",
    arma: Any = None,
    ic: str = "AICc",
    bounds: str = "usual",
    silent: bool | str = True,
    ets: str = "conventional",
    shape: float | None = None,
    **options: Any,
) -> Es | EsCombined:
    """Exponential smoothing with regressors, several seasons, skewed errors or intermittent demand.

    Parameters
    ----------
    data
        A series; or several columns, of which the first is the response and the rest regressors.
    lags
        Up to four seasonal periods; by default, the frequency.
    formula
        Picks the columns, as in "sales ~ price + promo".
    occurrence
        For intermittent demand, a type of `oes` model or "auto"; or a model from `oes`.
    distribution, shape
        "dnorm", "dlaplace", "ds", "dgnorm", "dlnorm", "dinvgauss" or "dgamma". By default, normal
        for an additive error and gamma for a multiplicative one. "dgnorm" estimates its `shape`,
        unless that is given.
    model, loss, h, holdout, persistence, phi, initial, ic, bounds, silent
        As for `es`, with a gamma and a list of states for each season. `initial` can also hold the
        regressors' coefficients, as "xreg".
    orders, constant, arma, regressors, outliers, level, ets
        Only R's defaults are supported.

    Notes
    -----
    R equivalent: ``smooth::adam``, without ARIMA terms.

    Examples
    --------
    >>> fit = adam(pf.datasets.air_passengers(), h=12, holdout=True)
    >>> fit.model, fit.distribution
    ('ETS(MAM)', 'dgamma')
    """
    refuse_others("adam", options)
    given = orders.values() if isinstance(orders, Mapping) else [orders]
    if arma is not None or any(np.any(order) for order in given):
        raise bad_call("ARIMA terms (`orders`, `arma`) are not supported.", "use `Arima()`.")
    _refuse_unless("constant", constant, False, "Constants and drifts")
    _refuse_unless("regressors", regressors, "use", "Selected and time-varying regressors")
    _refuse_unless("outliers", outliers, "ignore", "Dummies for outliers")
    _refuse_unless("ets", ets, "conventional", "Other forms of the equations")
    if not isinstance(occurrence, Oes):
        occurrence = match_arg("occurrence", occurrence, OCCURRENCES)
    distribution = match_arg("distribution", distribution, DISTRIBUTIONS)
    supplied = {"persistence": persistence, "phi": phi, "initial": initial, "initial_season": None}
    settings: dict[str, Any] = {"ic": ic, "loss": loss, "bounds": bounds, "occurrence": occurrence}
    settings |= {"distribution": distribution, "shape": shape}
    sample = _split(*_columns(data, formula), h, holdout)
    return fit_ets("adam", sample, model, lags, supplied, settings, silent)


def _refuse_unless(name: str, value: Any, default: str | bool, feature: str) -> None:
    if not (isinstance(value, type(default)) and value == default):
        raise bad_call(f"{feature} are not supported, so `{name}` must be {default!r}.")


def _columns(data: Any, formula: str | None) -> tuple[Series, Any]:
    """The response and the regressors, if any."""
    table = as_ts(data, multiple=True)
    names = list(table.names or ())
    if formula is not None:
        response, *others = _names_in(formula)
        others = [name for name in names if name != response] if others == ["."] else others
        require_columns([response, *others], names)
        names = [response, *others]
    if not names:
        return table, None
    return table[names[0]], {name: table[name].values for name in names[1:]} or None


def _names_in(formula: str) -> list[str]:
    """The response, then the regressors."""
    tree = parse(formula)
    if isinstance(tree, Call) and tree.function == "~" and len(tree.args) == 2:
        parts = [tree.args[0], *terms(tree.args[1])]
        names = [part.name for part in parts if isinstance(part, Name)]
        if len(names) == len(parts):
            return names
    raise bad_call(
        f'`formula` takes plain columns, as in "y ~ a + b", not {formula!r}.',
        "make the columns first, or use `pf.ADAM()`, whose formulas take any term.",
    )


def _split(y: Series, xreg: Any, h: int, holdout: bool) -> Split:
    train, test, steps = split_sample(y, h, holdout)
    rows = len(train) + (0 if test is None else len(test))
    if xreg is None:
        return Split(
            train, test, steps, training_regressors(None, len(train)), np.empty((steps, 0))
        )
    columns = xreg.values() if isinstance(xreg, Mapping) else [xreg]
    given = max((len(column) for column in columns if hasattr(column, "__len__")), default=0)
    whole = training_regressors(xreg, max(given, rows), stem="x")
    values = whole.values[:rows] if matches_r("smooth.future_regressors") else whole.values
    past, future = values[: len(train)], values[len(train) :]
    if len(future) < steps:
        warn(
            "The regressors' future values are not given, so their last row is repeated. "
            "Pass them to `forecast()` as `newdata`."
        )
        future = np.vstack([future, np.tile(values[-1], (steps - len(future), 1))])
    if not np.isfinite(future[:steps]).all():
        raise bad_call("A regressor is missing or infinite in a period that is to be forecast.")
    return Split(
        train, test, steps, Regressors(past, np.array([0, len(past)]), whole.names), future
    )
