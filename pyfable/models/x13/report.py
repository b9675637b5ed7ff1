"""The program's model, laid out as the R package seasonal summarises it."""

import numpy as np
import polars as pl
import scipy

from pyfable.core.panel import Panel
from pyfable.core.printing.coefficient_table import STARS, format_coefficients
from pyfable.core.printing.rformat import format_number
from pyfable.models.contract import SERIES
from pyfable.models.x13.program import Summary
from pyfable.stats.correlation import portmanteau

LJUNG_BOX_LAGS = 24


def coefficient_table(summaries: list[Summary]) -> pl.DataFrame:
    """Each series' estimates with their z tests. A fixed coefficient has no test."""

    rows = [(i, *row) for i, summary in enumerate(summaries) for row in summary.coefficients]
    schema = {SERIES: pl.Int64, "term": pl.String, "estimate": pl.Float64, "std.error": pl.Float64}
    table = pl.DataFrame(rows, schema, orient="row")
    table = table.with_columns(pl.col("std.error").replace(0, np.nan))
    z = (table["estimate"] / table["std.error"]).to_numpy()
    return table.with_columns(
        pl.Series("statistic", z), pl.Series("p.value", 2 * scipy.special.ndtr(-np.abs(z)))
    )


def describe(summary: Summary, method: str) -> str:

    table = coefficient_table([summary])
    lines = ["", "No Coefficients"]
    if table.height:
        headings = ("Estimate", "Std. Error", "z value", "Pr(>|z|)")
        text = format_coefficients(table["term"].to_list(), table[:, 2:].to_numpy(), headings)
        lines = ["", "Coefficients:", text]

    def test(name: str, statistic: float, p_value: float) -> str:
        stars = next((f" {mark}" for cut, mark in STARS.items() if p_value <= cut), "")
        return f"{name}: {format_number(statistic, 4)}{stars}"

    facts, model = summary.facts, summary.facts.get("arimamdl", "none")
    qs = [float(number) for number in facts.get("qssadj", facts.get("qssori", "nan nan")).split()]
    aicc, bic = (format_number(summary.number(name), 4) for name in ("aicc", "bic"))
    lines += [
        "",
        f"{method} adj.  ARIMA: {model}  Obs.: {facts.get('nobs')}  Transform: {summary.transform}",
        f"AICc: {aicc}, BIC: {bic}  {test('QS (no seasonality in final)', *qs[:2])}",
    ]
    if summary.residuals.size > LJUNG_BOX_LAGS:
        (q,), (p_value,) = portmanteau(Panel.of([summary.residuals]), LJUNG_BOX_LAGS)
        normality = test("Shapiro (normality)", *scipy.stats.shapiro(summary.residuals))
        lines.append(f"{test('Box-Ljung (no autocorr.)', q, p_value)}   {normality}")
    return "\n".join(lines)
