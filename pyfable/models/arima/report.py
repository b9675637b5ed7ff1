"""A fit's labels, coefficients and report, in fable's layouts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints
from pyfable.core.printing.rformat import format_number, format_numbers, format_table
from pyfable.models.arima.task import arma_terms
from pyfable.models.coefficients import t_tests
from pyfable.models.design import Design

if TYPE_CHECKING:
    from pyfable.models.arima.fit import ArimaFit


def order_text(p: int, q: int, P: int, Q: int, d: int, D: int, period: int) -> str:
    """
    >>> order_text(0, 1, 0, 1, 1, 1, 12)
    'ARIMA(0,1,1)(0,1,1)[12]'
    """
    return f"ARIMA({p},{d},{q})" + (f"({P},{D},{Q})[{period}]" if P + D + Q else "")


def labels(fit: ArimaFit) -> pl.Series:
    kinds = np.column_stack([fit.orders, fit.has_constant])
    codes = np.ravel_multi_index(tuple(kinds.T), kinds.max(axis=0, initial=0) + 1)
    _, examples, kind = np.unique(codes, return_index=True, return_inverse=True)
    texts = []
    for p, q, P, Q, d, D, period, constant in kinds[examples].tolist():
        text = order_text(p, q, P, Q, d, D, period)
        if fit.x.names:
            text = f"LM w/ {text} errors"
        elif constant:
            text += " w/ " + ("mean", "drift", "poly")[min(d + D, 2)]
        texts.append(text)
    return pl.Series(texts, dtype=pl.String).gather(kind)


def _terms(fit: ArimaFit, series: Ints, places: Ints) -> pl.Series:
    arma, regressors = arma_terms(fit.search.widths), fit.x.names
    terms = pl.Series([*arma, *regressors, "intercept" if regressors else "constant"]).gather(
        places
    )
    if isinstance(fit.source, Design):
        # A knot's name depends on where its series starts.
        rows = np.flatnonzero((places >= len(arma)) & (places < len(arma) + len(regressors)))
        terms.scatter(rows, fit.source.term_names(series[rows], places[rows] - len(arma)))
    return terms


def _estimates(fit: ArimaFit) -> tuple[Floats, Floats]:
    """Coefficients and standard errors, which are NaN where the curvature is not a minimum's."""
    estimates, variances = fit.coefficients.copy(), fit.covariance
    errors = np.sqrt(np.where((variances >= 0) & (variances < np.inf), variances, np.nan))
    if not fit.x.names:
        # fable reports the constant of the difference equation, not the mean.
        ar, _, seasonal_ar, _, _ = np.split(estimates, np.cumsum(fit.search.widths), axis=1)
        share = (1 - np.nansum(ar, axis=1)) * (1 - np.nansum(seasonal_ar, axis=1))
        estimates[:, -1] *= share
        errors[:, -1] *= share
    estimates[:, sum(fit.search.widths) : -1][fit.left_out] = np.nan
    return estimates, errors


def coefficients(fit: ArimaFit) -> pl.DataFrame:

    estimates, errors = _estimates(fit)
    present = ~np.isnan(estimates)
    series, term = np.nonzero(present)
    terms = _terms(fit, series, term)
    freedom = fit.observations[series].astype(np.float64)
    return t_tests(series, terms, estimates[present], errors[present], freedom)


def coefficient_lines(terms: Sequence[str], estimates: Floats, errors: Floats | None) -> str:
    """Estimates over their standard errors, to four decimals."""
    rows = np.array([estimates] if errors is None else [estimates, errors]).round(4)
    cells = ([cell.replace("NA", "NaN") for cell in format_numbers(pair)] for pair in rows.T)
    return format_table(zip(terms, cells, strict=True), ["", "s.e."][: len(rows)], gap=2)


def criteria_line(aic: float, aicc: float, bic: float) -> str:
    return f"AIC={two_decimals(aic)}   AICc={two_decimals(aicc)}   BIC={two_decimals(bic)}"


def two_decimals(value: float) -> str:
    return format_number(round(float(value), 2))


def report(fit: ArimaFit) -> str:
    """For a fit of one series."""
    (estimates,), (errors,) = _estimates(fit)
    present = ~np.isnan(estimates)
    terms = _terms(fit, *np.nonzero(present[None])).to_list()
    summary = {name: values[0] for name, values in fit.glance().items()}
    table = coefficient_lines(terms, estimates[present], errors[present])
    return (
        (f"\nCoefficients:\n{table}\n" if terms else "")
        + f"\nsigma^2 estimated as {format_number(summary['sigma2'], 4)}:  "
        + f"log likelihood={two_decimals(summary['log_lik'])}\n"
        + criteria_line(summary["AIC"], summary["AICc"], summary["BIC"])
    )


def trace_lines(fit: ArimaFit, series: int, trace: Floats) -> list[str]:
    """The models that a search tried and their scores, as fable prints them."""
    d, D, period = fit.d[series], fit.D[series], fit.search.period
    lines, was_approximate = ["Model specification\t\tSelection metric"], False
    for *choice, approximate, score in trace[~np.isnan(trace[:, 0])].tolist():
        p, q, P, Q, constant = map(int, choice)
        if was_approximate and not approximate:
            lines.append("\n--- Re-estimating best models without approximation ---\n")
        model = f"ARIMA({p},{d},{q})({P},{D},{Q})[{period}]{'+c' if constant else '  '}"
        lines.append(f"{model}\t{score:f}".replace("inf", "Inf"))
        was_approximate = approximate
    return lines
