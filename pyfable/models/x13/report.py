"""The program's model, laid out as the R package seasonal summarises it."""

import numpy as np
import polars as pl

from pyfable.core.panel import Panel
from pyfable.core.rformat import format_number, format_numbers, format_table
from pyfable.models.base import SERIES
from pyfable.models.x13.program import Summary
from pyfable.stats.correlation import portmanteau

LJUNG_BOX_LAGS = 24


def coefficient_table(summaries: list[Summary]) -> pl.DataFrame:
    """Each series' estimates with their z tests. A fixed coefficient has no test."""
    from scipy.special import ndtr

    rows = [(i, *row) for i, summary in enumerate(summaries) for row in summary.coefficients]
    schema = {SERIES: pl.Int64, "term": pl.String, "estimate": pl.Float64, "std.error": pl.Float64}
    table = pl.DataFrame(rows, schema, orient="row")
    table = table.with_columns(pl.col("std.error").replace(0, np.nan))
    z = (table["estimate"] / table["std.error"]).to_numpy()
    return table.with_columns(pl.Series("statistic", z), pl.Series("p.value", 2 * ndtr(-np.abs(z))))


def stars(p_value: float) -> str:
    return next(
        (s for s, p in (("***", 0.001), ("**", 0.01), ("*", 0.05), (".", 0.1)) if p_value < p), ""
    )


def describe(summary: Summary, method: str) -> str:
    from scipy.stats import shapiro

    table = coefficient_table([summary])
    lines = ["", "No Coefficients"]
    if table.height:
        columns = [
            ("Estimate", [f"{x:.7f}" for x in table["estimate"]]),
            ("Std. Error", [f"{x:.7f}" for x in table["std.error"]]),
            ("z value", [f"{x:.3f}" for x in table["statistic"]]),
            ("Pr(>|z|)", [format_numbers([x], 3)[0] for x in table["p.value"]]),
            ("", [stars(p).ljust(3) for p in table["p.value"]]),
        ]
        lines = ["", "Coefficients:", format_table(columns, table["term"].to_list())]

    def test(name: str, statistic: float, p_value: float) -> str:
        return f"{name}: {format_number(statistic, 4)} {stars(p_value)}".rstrip()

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
        normality = test("Shapiro (normality)", *shapiro(summary.residuals))
        lines.append(f"{test('Box-Ljung (no autocorr.)', q, p_value)}   {normality}")
    return "\n".join(lines)
