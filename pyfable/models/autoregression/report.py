"""The coefficients and the report of an autoregression, as fable lays them out."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyfable.core.printing.rformat import format_number, format_numbers, format_table
from pyfable.core.status import OK
from pyfable.models.arima.report import coefficient_lines, two_decimals
from pyfable.models.coefficients import t_tests

if TYPE_CHECKING:
    from pyfable.models.autoregression.fit import AutoregressionFit


def lag_terms(order: int, responses: tuple[str, ...], as_var: bool) -> list[str]:
    """
    >>> lag_terms(2, ("y",), False), lag_terms(1, ("a", "b"), True)
    (['ar1', 'ar2'], ['lag(a,1)', 'lag(b,1)'])
    """
    lags = range(1, order + 1)
    return [f"lag({name},{lag})" if as_var else f"ar{lag}" for lag in lags for name in responses]


def coefficients(fit: AutoregressionFit) -> pl.DataFrame:
    """Each series' own equation. VAR lists the lags first."""
    width, first_lag = fit.coefficients.shape[1], fit.first_lag
    own = fit.coefficients[np.arange(len(fit.y)), :, fit.position]
    present = ~np.isnan(own) & (fit.status == OK)[:, None]
    names = ["constant"]
    if fit.design is not None:
        present[:, 1:first_lag] &= fit.design.present
        names += fit.design.names
    names += lag_terms((width - first_lag) // len(fit.names), fit.names, fit.as_var)
    listed = np.roll(np.arange(width), -first_lag * fit.as_var)
    series, place = np.nonzero(present[:, listed])
    column = listed[place]
    errors = np.sqrt(fit.variances[series, column] * fit.innovation_variance()[series])
    terms = pl.Series(names).gather(column)
    return t_tests(series, terms, own[series, column], errors, fit.freedom[series])


def report(fit: AutoregressionFit) -> str:
    """For a fit of one series."""
    table = coefficients(fit)
    summary = {name: x[0] for name, x in fit.glance().items()}
    lines = []
    if table.height:
        errors = table["std.error"].to_numpy() if fit.as_var else None
        title = f" for {fit.names[fit.position[0]]}" if fit.as_var else ""
        block = coefficient_lines(table["term"].to_list(), table["estimate"].to_numpy(), errors)
        lines += ["", f"Coefficients{title}:", block]
    if fit.as_var:
        cells = map(format_numbers, fit.covariance[0].round(4))
        lines += ["", "Residual covariance matrix:"]
        lines += [format_table(zip(fit.names, cells, strict=True), fit.names)]
        lines += ["", f"log likelihood = {two_decimals(summary['log_lik'])}"]
    else:
        lines += ["", f"sigma^2 estimated as {format_number(summary['sigma2'], 4)}"]
    criteria = (f"{name} = {two_decimals(summary[name])}" for name in ("AIC", "AICc", "BIC"))
    return "\n".join([*lines, "\t".join(criteria)])
