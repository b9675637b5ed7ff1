"""Linear regression for one series."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from pyfable.classic.arguments import checks_switches
from pyfable.classic.boxcox import BoxCox, InvBoxCox, Lambda, resolve_lambda
from pyfable.classic.calls import format_call, name_of
from pyfable.classic.containers import Named, Printout
from pyfable.classic.fitted_models import fitted_or_raise
from pyfable.classic.forecasting.regression.model import LinearModel
from pyfable.classic.forecasting.regression.variables import (
    MADE_FROM_TIME,
    Computed,
    callers_variables,
    column_of,
    context_of,
    for_classic,
    leaves_of,
    time_column,
    variables_in,
)
from pyfable.classic.series import Ts, as_ts
from pyfable.core.errors import bad_call, require_columns
from pyfable.core.formula.expressions import constant, to_polars
from pyfable.core.formula.syntax import Call, Name, Node, bind_arguments, names_in, parse
from pyfable.models.design import Terms
from pyfable.models.tslm.spec import Tslm


@checks_switches
def tslm(
    formula: str,
    data: Any = None,
    subset: ArrayLike | None = None,
    lambda_: Lambda = None,
    biasadj: bool = False,
) -> LinearModel:
    """Regress a series on predictors, which can include ``trend`` and ``season``.

    Parameters
    ----------
    formula
        An R formula, such as ``"y ~ trend + fourier(y, K = 2) + log(price)"``.
    data
        The variables: a dict, a multiple series, a frame or a tsibble; or the response alone.
        Names that it lacks are looked up among the caller's variables, as in R.
    subset
        A truth value for each time: whether to use it.
    lambda_, biasadj
        A Box-Cox parameter, or "auto"; and whether to turn its medians into means.

    Notes
    -----
    R equivalent: ``forecast::tslm``. As there, a transformation on the formula's left is not
    undone in forecasts; `lambda_` is.

    Examples
    --------
    >>> from pyfable.classic import as_ts, forecast
    >>> y = as_ts(pf.datasets.air_passengers())
    >>> forecast(tslm("y ~ trend + season", y, lambda_=0), h=1)
             Point Forecast    Lo 80    Hi 80    Lo 95    Hi 95
    Jan 1961       486.2666 448.6997 526.9788 429.7786 550.1791
    """
    tree = parse(formula) if isinstance(formula, str) else None
    if not (isinstance(tree, Call) and tree.function == "~" and len(tree.args) == 2):
        raise bad_call('`tslm` takes a formula with two sides, such as "y ~ trend + season".')
    left, right = tree.args
    columns_given = variables_in(data)
    variables = _variables(data, columns_given, left, right)
    others = [name for name in columns_given if name not in names_in(left)]
    model = Tslm(Terms.of([for_classic(right, others)]), approx_normal=False)
    y = _response(left, variables)
    columns = [_column(leaf, variables, y) for leaf in leaves_of(model.terms)]
    start, stop, used = _chosen_rows(subset, len(y))
    x = y.like(np.where(used, y.values, np.nan))[start:stop]
    power = resolve_lambda(lambda_, x)
    z = x if power is None else BoxCox(x, power)
    if np.any(~np.isfinite(z.values) & ~np.isnan(x.values)):
        raise bad_call(
            f"The response `{left}` has a value that is infinite, or is once transformed."
        )
    fit = model.fit(z.panel(), context_of([c[start:stop] for c in columns], len(x), start))
    fitted_or_raise(fit, "The regression cannot be fitted")

    residuals = x.like(fit.innovations())
    fitted = z - residuals
    if biasadj and power is None:
        raise bad_call("`biasadj` only applies with `lambda_`.")
    if power is not None:
        fitted = InvBoxCox(fitted, power, biasadj, np.nanvar(residuals.values, ddof=1))
    names = fit.design.names
    return LinearModel(
        coefficients=Named(
            (names[at], fit.coefficients[0, at]) for at in np.flatnonzero(fit.included)
        ),
        residuals=residuals,
        fitted_values=fitted,
        x=x,
        rank=int(np.sum(~np.isnan(fit.coefficients))),
        df_residual=int(fit.freedom[0]),
        call=_call_text(tree, data=data, subset=subset, lambda_=lambda_, biasadj=biasadj or None),
        series=str(left),
        lambda_=power,
        biasadj=biasadj,
        engine=fit,
        variables=variables,
        rows_before=start,
        rows_after=len(y) - stop,
    )


def _call_text(formula: Node, **given: Any) -> str:
    echoed = {
        name: name_of(value, name) if name in ("data", "subset") else value
        for name, value in given.items()
        if value is not None
    }
    return format_call("tslm", {"formula": Printout(formula), **echoed})


def _column(leaf: Name | Computed, variables: dict[str, Any], y: Ts) -> pl.Series:
    if isinstance(leaf, Computed):
        return column_of(leaf.name, leaf.value(variables, None), y)
    if leaf.name in MADE_FROM_TIME and leaf.name not in variables:
        return time_column(leaf.name, y, 0)
    return column_of(leaf.name, _variable(leaf.name, variables), y)


def _variables(data: Any, variables: dict[str, Any], left: Node, right: Node) -> dict[str, Any]:
    responses = set(names_in(left))
    if data is not None and not variables:
        if len(responses) != 1:
            raise bad_call("`data` needs a name for each column.", "pass a dict of series.")
        variables = dict.fromkeys(responses, as_ts(data))
    # A variable called trend or season in the caller's scope must not change the model.
    return callers_variables((responses | set(names_in(right))) - set(MADE_FROM_TIME)) | variables


def _variable(name: str, variables: Mapping[str, Any]) -> Any:
    if not variables:
        raise bad_call(f"There is no variable {name!r}.", "pass the series in `data`.")
    require_columns([name], variables)
    return variables[name]


def _response(left: Node, variables: Mapping[str, Any]) -> Ts:
    if isinstance(left, Call) and left.function == "BoxCox":
        given = bind_arguments(left, ("x", "lambda"))
        if len(given) < 2:
            raise bad_call(f"`{left}` needs a series and a lambda.")
        return BoxCox(_response(given["x"], variables), constant(given["lambda"]))
    series = {name: as_ts(_variable(name, variables)) for name in names_in(left)}
    if not series:
        raise bad_call(f"The response `{left}` names no variable.")
    first = next(iter(series.values()))
    frame = pl.DataFrame([column_of(name, one, first) for name, one in series.items()])
    values = frame.fill_nan(None).select(to_polars(left).cast(pl.Float64).fill_nan(np.inf))
    return first.like(values.to_series().to_numpy())


def _chosen_rows(subset: ArrayLike | None, length: int) -> tuple[int, int, np.ndarray]:
    used = np.ones(length, np.bool_) if subset is None else np.asarray(subset)
    if used.dtype != np.bool_ or used.shape != (length,) or not used.any():
        raise bad_call(f"`subset` must be {length:,} truth values, one for each time, some True.")
    return int(used.argmax()), length - int(used[::-1].argmax()), used
