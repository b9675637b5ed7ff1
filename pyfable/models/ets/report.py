"""A fit's coefficients, components and report, in fable's layouts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyfable.core.arrays import offsets_from, ranges
from pyfable.core.printing.rformat import format_named, format_number, format_table
from pyfable.core.status import OK
from pyfable.models.contract import SERIES, Components
from pyfable.models.ets.forms import HAS, LABELS, NAMES, SEASONAL, SMOOTHING
from pyfable.models.ets.layout import FITTED, LEVEL, LEVELS, PHI, SEASONALS, SEASONS, SLOPE, SLOPES

if TYPE_CHECKING:
    from pyfable.models.ets.state_space import StateSpaceFit


def coefficients(fit: StateSpaceFit) -> pl.DataFrame:
    terms = [*SMOOTHING, "l[0]", "b[0]", *(f"s[{-back}]" for back in range(fit.period))]
    values = np.hstack([fit.parameters[:, :SEASONS], fit.parameters[:, : SEASONS - 1 : -1]])
    has = np.hstack([HAS, np.repeat(SEASONAL[:, None], fit.period, axis=1)])[fit.form]
    series, term = np.nonzero(has)
    return pl.DataFrame(
        {SERIES: series, "term": pl.Series(terms).gather(term), "estimate": values[has]}
    )


def report(fit: StateSpaceFit) -> str:
    """For a fit of one series."""
    terms = {term: format_number(value) for _, term, value in coefficients(fit).iter_rows()}
    smoothing = [f"    {name:<5} = {terms.pop(name)} " for name in SMOOTHING if name in terms]
    summary = {name: values[0] for name, values in fit.glance().items()}
    return "\n".join(
        [
            "  Smoothing parameters:",
            *smoothing,
            "",
            "  Initial states:",
            format_table((term, [text]) for term, text in terms.items()),
            "",
            f"  sigma^2:  {format_number(round(summary['sigma2'], 4))}",
            "",
            format_named({name: summary[name] for name in ("AIC", "AICc", "BIC")}),
        ]
    )


def components(fit: StateSpaceFit) -> Components:
    """The states over time. The initial ones stand in the rows before the first observation."""
    y, history = fit.y, fit.history()
    trending, seasonal = HAS[fit.form, SLOPE], SEASONAL[fit.form]
    initial_rows = np.where(seasonal, fit.period, 1)
    leading_nulls = fit.extents().first - y.offsets[:-1]
    before = np.maximum(initial_rows - leading_nulls, 0)
    offsets = offsets_from(y.lengths + before)
    data_rows = ranges(offsets[:-1] + before, y.lengths)
    origin = offsets[:-1] + before + leading_nulls - 1

    level, slope, season, remainder = np.full((4, offsets[-1]), np.nan)
    level[data_rows], level[origin] = history[LEVELS], fit.parameters[:, LEVEL]
    slope[data_rows], slope[origin] = history[SLOPES], fit.parameters[:, SLOPE]
    season[data_rows] = history[SEASONALS]
    remainder[data_rows] = fit.innovations_from(history[FITTED])
    cycle = origin[seasonal, None] + np.arange(1 - fit.period, 1)
    season[cycle] = fit.parameters[seasonal, SEASONS:]

    columns, fitted = {"level": level}, fit.status == OK
    for name, values, has in (("slope", slope, trending), ("season", season, seasonal)):
        if has[fitted].any():
            columns[name] = np.where(np.repeat(has, np.diff(offsets)), values, np.nan)
    columns["remainder"] = remainder
    models = np.unique(fit.form[fitted])
    if models.size != 1:
        return Components(columns, before, "ETS")
    phis = np.unique(fit.parameters[fitted, PHI])
    phi = format_number(phis[0], 3) if phis.size == 1 else "phi"
    model = int(models[0])
    return Components(columns, before, LABELS[model], _equation(*NAMES[model], phi, fit.period))


def _equation(error: str, trend: str, season: str, phi: str, period: int) -> str:
    text = (
        "lag(level, 1)"
        + {
            "N": "",
            "A": " + lag(slope, 1)",
            "Ad": f" + {phi} * lag(slope, 1)",
            "M": " * lag(slope, 1)",
            "Md": f" * lag(slope, 1)^{phi}",
        }[trend]
    )

    def times(factor: str) -> str:
        return f"({text}) * {factor}" if is_sum else f"{text} * {factor}"

    is_sum = trend[0] == "A"
    if season != "N":
        lagged = f"lag(season, {period})"
        text, is_sum = (f"{text} + {lagged}", True) if season == "A" else (times(lagged), False)
    return f"{text} + remainder" if error == "A" else times("(1 + remainder)")
