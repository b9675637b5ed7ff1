"""A regression's tests, measures and report."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import scipy

from pyfable.core.arrays import Floats, Ints
from pyfable.core.printing.coefficient_table import format_coefficients, format_p_values
from pyfable.core.printing.rformat import format_named, format_number
from pyfable.models.tslm.kernels.regression import (
    COUNT,
    CROSS_VALIDATION,
    EXACT_FIT,
    EXPLAINED,
    EXPLAINED_ABOUT_MEAN,
    RANK,
    RESIDUAL,
)
from pyfable.numerics.criteria import information_criteria

if TYPE_CHECKING:
    from pyfable.models.tslm.fit import TslmFit


def tests(fit: TslmFit, series: Ints, columns: Ints) -> dict[str, Floats]:
    """Each coefficient's t test, under broom's names."""

    estimates = fit.coefficients[series, columns]
    errors = np.sqrt(fit.variances[series, columns]) * np.sqrt(fit.sigma2[series])
    with np.errstate(all="ignore"):
        statistics = estimates / errors
    return {
        "estimate": estimates,
        "std.error": errors,
        "statistic": statistics,
        "p.value": 2 * scipy.special.stdtr(fit.freedom[series], -np.abs(statistics)),
    }


def measures(fit: TslmFit) -> dict[str, Floats]:
    """fable's ``glance()``. Without an intercept, R² is measured about zero, as in R."""

    n, rank, squares = (fit.sums[:, at] for at in (COUNT, RANK, RESIDUAL))
    squares = np.where(n == rank, 0, squares)  # with no row to spare, they are rounding error
    intercept = fit.design.terms.intercept is not False
    tested = np.where(rank > intercept, rank - intercept, np.nan)
    explained = fit.sums[:, EXPLAINED_ABOUT_MEAN if intercept else EXPLAINED]
    # A constant series leaves nothing but rounding error to explain.
    explained = np.where(
        explained + squares > EXACT_FIT * fit.sums[:, EXPLAINED], explained, np.nan
    )
    with np.errstate(all="ignore"):
        r_squared = np.where(np.isnan(tested), 0, explained / (explained + squares))
        adjusted = 1 - (1 - r_squared) * (n - intercept) / np.where(n > rank, n - rank, np.nan)
        statistic = explained / tested / fit.sigma2
        past_pole = fit.matches_r("regression.aicc")
        criteria = information_criteria(n * np.log(squares / n), rank + 1, n, past_pole)
        if not past_pole:  # even an exact fit, whose AIC is minus infinity
            criteria["AICc"] = np.where(n > rank + 2, criteria["AICc"], np.inf)
        log_lik = -n / 2 * (np.log(2 * np.pi * squares / n) + 1)
    return {
        "r_squared": r_squared,
        "adj_r_squared": np.where(np.isnan(tested), 0, adjusted),
        "sigma2": fit.sigma2,
        "statistic": statistic,
        "p_value": scipy.special.fdtrc(tested, fit.freedom, statistic),
        "df": _whole(rank),
        "log_lik": log_lik,
        **criteria,
        "CV": fit.sums[:, CROSS_VALIDATION],
        "deviance": squares,
        "df.residual": _whole(fit.freedom),
        "rank": _whole(rank),
    }


def _whole(counts: Floats) -> np.ndarray:
    return np.nan_to_num(counts).astype(np.int64)


def coefficient_table(fit: TslmFit) -> tuple[list[str], Floats]:
    """For a fit of one series: the terms, and a row of `tests` for each."""
    columns, names = np.flatnonzero(fit.included[0]), fit.design.names
    table = np.column_stack(list(tests(fit, np.zeros_like(columns), columns).values()))
    return [names[at] for at in columns], table


def quartiles(residuals: Floats, digits: int) -> str:
    """They are first rounded to `digits` digits of the largest, as by R's ``zapsmall``."""
    values = np.nanquantile(residuals, [0, 0.25, 0.5, 0.75, 1])
    largest = np.abs(values).max()
    decimals = max(int(np.floor(digits - np.log10(largest) + 0.5)), 0) if largest else digits
    rounded = [round(value, decimals) for value in values.tolist()]
    return format_named(dict(zip(("Min", "1Q", "Median", "3Q", "Max"), rounded, strict=True)), 4)


def report(fit: TslmFit) -> str:
    """For a fit of one series."""
    summary = {name: values[0] for name, values in measures(fit).items()}
    freedom = summary["df.residual"]
    lines = [
        "\nResiduals:",
        *([quartiles(fit.innovations(), 7)] if freedom > 5 else []),
        "\nCoefficients:",
        format_coefficients(*coefficient_table(fit)),
        f"\n{error_line(fit)}",
    ]
    if not np.isnan(summary["statistic"]):
        lines += [
            f"Multiple R-squared: {summary['r_squared']:5.4g},\t"
            f"Adjusted R-squared: {summary['adj_r_squared']:5.4g}",
            f"F-statistic: {summary['statistic']:5.4g} on {slopes(fit)} and {freedom} DF, "
            f"p-value: {format_p_values([summary['p_value']])[0]}",
        ]
    return "\n".join(lines)


def slopes(fit: TslmFit) -> int:
    return int(fit.sums[0, RANK]) - (-1 in fit.design.assign)


def error_line(fit: TslmFit) -> str:
    sigma = format_number(float(f"{np.sqrt(fit.sigma2[0]):.4g}"))
    return f"Residual standard error: {sigma} on {fit.freedom[0]:.0f} degrees of freedom"
