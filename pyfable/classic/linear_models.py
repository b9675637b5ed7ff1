"""Linear regression for one series."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from pyfable.classic.boxcox import BoxCox, InvBoxCox, Lambda, resolve_lambda
from pyfable.classic.containers import Named, Printout, Record, format_call, name_of
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, levels_of
from pyfable.classic.linear_summary import LinearSummary, format_estimates
from pyfable.classic.model_frame import (
    Computed,
    callers_variables,
    column_of,
    for_classic,
    time_column,
    variables_in,
)
from pyfable.classic.series import Ts, as_ts
from pyfable.core.arrays import Floats
from pyfable.core.context import Context, Horizon, Rows
from pyfable.core.errors import OK, bad_call, one_of, require_columns
from pyfable.core.expressions import to_polars
from pyfable.core.formula import Call, Name, Node, names_in, parse
from pyfable.core.interval import Interval
from pyfable.models.design import Terms
from pyfable.models.design.terms import inputs_of
from pyfable.models.tslm.fit import TslmFit
from pyfable.models.tslm.spec import Tslm

_ROW = ".row"
_MADE = ("trend", "season")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LinearModel(Record):
    """The result of `tslm`. With `lambda_`, the residuals are on the Box-Cox scale."""

    coefficients: Named
    residuals: Ts
    fitted_values: Ts
    x: Ts
    rank: int
    df_residual: int
    call: str
    series: str
    lambda_: float | None
    biasadj: bool
    method: str = "Linear regression model"
    engine: TslmFit = field(repr=False)
    variables: Mapping[str, Any] = field(repr=False)
    rows_before: int = field(repr=False)  # that `subset` cut from the start
    rows_after: int = field(repr=False)

    @property
    def fitted(self) -> Ts:
        return self.fitted_values

    @property
    def design(self) -> Floats:
        """The rows of the design matrix that were used. R equivalent: ``model.matrix``."""
        return self.engine.design.matrix().values.T[~np.isnan(self.residuals.values)]

    def __repr__(self) -> str:
        return f"\nCall:\n{self.call}\n\n{format_estimates(self.coefficients)}\n"

    def summary(self) -> LinearSummary:
        return LinearSummary.of(self.engine, self.call)

    def forecast(
        self,
        newdata: Any = None,
        h: int | None = None,
        level: Levels = (80, 95),
        fan: bool = False,
        biasadj: bool | None = None,
    ) -> Forecast:
        """Forecast a step for each row of `newdata`, or `h` (10) steps if no predictor needs it.

        `newdata` is a dict, a frame or a multiple series; or plain values, if the model has one
        predictor. Intervals use Student's t. R equivalent: ``forecast::forecast.lm``.
        """
        if isinstance(newdata, int) and not self._predictors():
            raise bad_call(
                "The first argument of a regression's forecast is `newdata`.", "write `h=`."
            )
        given = self._named(newdata)
        rows = max((len(v) if hasattr(v, "__len__") else 1 for v in given.values()), default=None)
        steps = horizon_of(next(n for n in (h, rows, 10) if n is not None), self.x)
        # Like R, take the rows of newdata in order, whatever times they have.
        times, terms = self.x.after(np.zeros(steps)), self.engine.design.terms
        columns = []
        for leaf in _leaves(terms):
            if isinstance(leaf, Computed):
                ahead = leaf.value(self.variables, steps)
                if self.rows_after:
                    whole = np.concatenate([leaf.value(self.variables, None).values, ahead.values])
                    ahead = times.like(whole[-steps - self.rows_after :][:steps], ahead.names)
                columns.append(column_of(leaf.name, ahead, times))
            elif leaf.name in _MADE and leaf.name not in self.variables:
                columns.append(time_column(leaf.name, times, self.rows_before + len(self.x)))
            else:
                columns.append(self._future_column(leaf.name, given, times))
        future = _context(columns, steps, self.rows_before + len(self.x))
        distribution = self.engine.forecast(Horizon(steps, future))

        levels = levels_of(level, fan)
        result = Forecast.from_distribution(
            distribution,
            self.x,
            levels,
            lambda_=self.lambda_,
            method=self.method,
            model=self,
            fitted=self.fitted,
            residuals=self.residuals,
            series=self.series,
        )
        if self.lambda_ is not None and (self.biasadj if biasadj is None else biasadj):
            # R reads the variance off the widest interval, as if that were normal.
            upper = 0.5 + levels[-1] / 200
            mean = distribution.mean()[0]
            deviation = (distribution.quantile(upper)[0] - mean) / NormalDist().inv_cdf(upper)
            result.mean[:] = InvBoxCox(mean, self.lambda_, True, deviation**2)
        return result

    def _predictors(self) -> list[str]:
        leaves = _leaves(self.engine.design.terms)
        return [x.name for x in leaves if x.name in self.variables and not isinstance(x, Computed)]

    def _named(self, newdata: Any) -> dict[str, Any]:
        if newdata is None:
            return {}
        if given := variables_in(newdata, timed=False):
            return given
        if len(self._predictors()) != 1:
            raise bad_call(
                "`newdata` needs a name for each column.", "pass a dict, as in `{'price': [9, 8]}`."
            )
        return {self._predictors()[0]: newdata}

    def _future_column(self, name: str, given: Mapping[str, Any], times: Ts) -> pl.Series:
        past = self.engine.design.rows.frame[name]
        if name not in given and past.dtype == pl.Struct and set(past.struct.fields) <= set(given):
            value: Any = pl.DataFrame({at: np.asarray(given[at]) for at in past.struct.fields})
        elif name not in given and self.engine.design.terms.longest_lag:
            return past.clear(len(times))
        elif name not in given:
            raise bad_call(
                f"The forecast needs future values of {name!r}.",
                f"pass them as `newdata={{{name!r}: [...]}}`.",
            )
        else:
            value = given[name]
        if isinstance(value, Ts):
            value = times.like(value.values, value.names)
        elif np.ndim(value) == 0:
            value = [value] * len(times)
        column = column_of(name, value, times)
        if past.dtype != pl.Struct:
            return column
        # A matrix's columns are matched by name if they have the same names, else by position.
        matrix = column.struct.unnest() if column.dtype == pl.Struct else column.to_frame()
        fields = past.struct.fields
        if matrix.width != len(fields):
            raise bad_call(
                f"{name!r} needs {len(fields)} columns in `newdata`, not {matrix.width}."
            )
        if set(matrix.columns) != set(fields):
            matrix.columns = fields
        return matrix[fields].to_struct(name)


def _leaves(terms: Terms) -> list[Name]:
    found = (leaf for node in terms.variables for leaf, _ in inputs_of(node))
    return list(dict.fromkeys(leaf for leaf in found if isinstance(leaf, Name)))


def _context(columns: list[pl.Series], length: int, before: int) -> Context:
    frame = pl.DataFrame([pl.Series(_ROW, np.arange(1, length + 1) + before), *columns])
    return Context(1, Interval("unit"), _ROW, Rows(frame, np.array([0, length])))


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
    columns = [
        column_of(leaf.name, leaf.value(variables, None), y)
        if isinstance(leaf, Computed)
        else time_column(leaf.name, y, 0)
        if leaf.name in _MADE and leaf.name not in variables
        else column_of(leaf.name, _variable(leaf.name, variables), y)
        for leaf in _leaves(model.terms)
    ]
    start, stop, used = _chosen_rows(subset, len(y))
    x = y.like(np.where(used, y.values, np.nan))[start:stop]
    power = resolve_lambda(lambda_, x)
    z = x if power is None else BoxCox(x, power)
    if np.any(~np.isfinite(z.values) & ~np.isnan(x.values)):
        raise bad_call(
            f"The response `{left}` has a value that is infinite, or is once transformed."
        )
    fit = model.fit(z.panel(), _context([c[start:stop] for c in columns], len(x), start))
    if fit.status[0] != OK:
        raise bad_call(f"The regression cannot be fitted: {fit.reasons[fit.status[0]]}.")

    residuals = x.like(fit.innovations())
    fitted = z - residuals
    if one_of("biasadj", biasadj, (True, False)) and power is None:
        raise bad_call("`biasadj` only applies with `lambda_`.")
    if power is not None:
        fitted = InvBoxCox(fitted, power, biasadj, np.nanvar(residuals.values, ddof=1))
    names = fit.design.names
    given = {"data": data, "subset": subset, "lambda_": lambda_, "biasadj": biasadj or None}
    echoed = {
        name: name_of(value, name) if name in ("data", "subset") else value
        for name, value in given.items()
        if value is not None
    }
    return LinearModel(
        coefficients=Named(
            (names[at], fit.coefficients[0, at]) for at in np.flatnonzero(fit.included)
        ),
        residuals=residuals,
        fitted_values=fitted,
        x=x,
        rank=int(np.sum(~np.isnan(fit.coefficients))),
        df_residual=int(fit.freedom[0]),
        call=format_call("tslm", {"formula": Printout(tree), **echoed}),
        series=str(left),
        lambda_=power,
        biasadj=biasadj,
        engine=fit,
        variables=variables,
        rows_before=start,
        rows_after=len(y) - stop,
    )


def _variables(data: Any, variables: dict[str, Any], left: Node, right: Node) -> dict[str, Any]:
    responses = set(names_in(left))
    if data is not None and not variables:
        if len(responses) != 1:
            raise bad_call("`data` needs a name for each column.", "pass a dict of series.")
        variables = dict.fromkeys(responses, as_ts(data))
    # A variable called trend or season in the caller's scope must not change the model.
    return callers_variables((responses | set(names_in(right))) - set(_MADE)) | variables


def _variable(name: str, variables: Mapping[str, Any]) -> Any:
    if not variables:
        raise bad_call(f"There is no variable {name!r}.", "pass the series in `data`.")
    require_columns([name], variables)
    return variables[name]


def _response(left: Node, variables: Mapping[str, Any]) -> Ts:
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


def CV(obj: LinearModel) -> Named:
    """The leave-one-out error, AIC, AICc, BIC and adjusted R² of a regression.

    R equivalent: ``forecast::CV``.

    >>> round(CV(tslm("Consumption ~ Income + Savings", pf.datasets.us_change()))["CV"], 3)
    0.114
    """
    if not isinstance(obj, LinearModel):
        raise bad_call(f"`CV()` takes the result of `tslm()`, not a {type(obj).__name__}.")
    measures = obj.engine.glance()
    names = {"CV": "CV", "AIC": "AIC", "AICc": "AICc", "BIC": "BIC", "AdjR2": "adj_r_squared"}
    return Named({name: measures[source][0] for name, source in names.items()})
