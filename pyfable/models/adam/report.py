"""A fit's labels, coefficients, components and report."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyfable.core.printing.rformat import format_named
from pyfable.core.status import OK
from pyfable.models.adam.options import OCCURRENCE_TYPES, AdamOptions
from pyfable.models.contract import SERIES, Components
from pyfable.models.es.layout import coefficients_at, gamma_at, states_at
from pyfable.models.ets.forms import HAS, NAMES, SEASONAL
from pyfable.models.ets.layout import LEVEL, LEVELS, PHI, SEASONALS, SEASONS, SLOPE, SLOPES

if TYPE_CHECKING:
    from pyfable.models.adam.fit import AdamFit

LAW_NAMES = (
    "",
    "Normal",
    "Laplace",
    "S",
    "Generalised Normal",
    "Log-Normal",
    "Inverse Gaussian",
    "Gamma",
)


def family_of(options: AdamOptions) -> str:
    return options.family + "X" * bool(options.regressors)


def periods_text(options: AdamOptions, form: int, separator: str = ",") -> str:
    several = len(options.periods) > 1 and SEASONAL[form]
    return f"[{separator.join(map(str, options.periods))}]" if several else ""


def labels(fit: AdamFit, as_smooth: bool = False) -> pl.Series:
    """Such as ``iADAM(M,N,N)[O]``, which smooth calls ``iETS(MNN)[O]``."""
    options = fit.options
    family = "ETS" + "X" * bool(options.regressors) if as_smooth else family_of(options)
    plain = [
        f"{family}({('' if as_smooth else ',').join(name)})"
        + periods_text(options, form, ", " if as_smooth else ",")
        for form, name in enumerate(NAMES)
    ]
    if fit.occurrence is None:
        return pl.Series(plain).gather(fit.form)
    kinds = [f"i{label}[{kind[0].upper()}]" for kind in OCCURRENCE_TYPES for label in plain]
    kind = np.where(fit.y.sums(fit.y.values == 0) > 0, fit.occurrence.kind + 1, 0)
    return pl.Series([*plain, *kinds]).gather(kind * len(plain) + fit.form)


def coefficients(fit: AdamFit) -> pl.DataFrame:
    """As for ETS, the states are those of the step before the data, and seasons count back."""
    options, method = fit.options, fit.method
    terms, seasons = options.terms(), range(method.seasons)
    has = np.repeat(SEASONAL[fit.form, None], len(terms), axis=1)
    has[:, :SEASONS], has[:, coefficients_at(method) :] = HAS[fit.form], True
    terms[LEVEL], terms[SLOPE] = "l[0]", "b[0]"
    order = [0, 1, *(gamma_at(method, k) for k in seasons), PHI, LEVEL, SLOPE]
    for k in seasons:
        last = states_at(method, k + 1) - 1
        for back in range(options.periods[k]):
            terms[last - back] = f"s{k + 1 if method.seasons > 1 else ''}[{-back}]"
            order.append(last - back)
    order += range(coefficients_at(method), len(terms))
    if options.distribution == "dgnorm":
        terms[-1] = "shape"
    series, place = np.nonzero(has[:, order])
    term = np.array(order)[place]
    return pl.DataFrame(
        {
            SERIES: series,
            "term": pl.Series(terms).gather(term),
            "estimate": fit.parameters[series, term],
        }
    )


def report(fit: AdamFit) -> str:
    """For a fit of one series. Seasonal states are left to `tidy`."""
    table = coefficients(fit).filter(~pl.col("term").str.contains(r"^s\d*\[-?\d+\]$"))
    summary = {name: values[0] for name, values in fit.glance().items()}
    lines = [f"  Distribution: {LAW_NAMES[fit.law[0]]}"]
    if fit.occurrence is not None:
        kind = OCCURRENCE_TYPES[fit.occurrence.kind[0]]
        chance = fit.chances(1)[0, 0]
        lines.append(f"  Occurrence: {kind}; the next period's probability is {chance:.3f}")
    estimates = format_named(dict(table.select("term", "estimate").iter_rows()))
    criteria = format_named({name: summary[name] for name in ("sigma2", "AIC", "AICc", "BIC")})
    return "\n".join([*lines, "", estimates, "", criteria])


def components(fit: AdamFit) -> Components:
    """The states over time, the regressors' effect x'b and the probability of demand."""
    periods, fitted = fit.options.periods, fit.status == OK
    history, columns = fit.history(SEASONALS + len(periods)), {}
    seasons = [f"season_{period}" for period in periods] if len(periods) > 1 else ["season"]
    parts = [("level", LEVELS, fitted), ("slope", SLOPES, HAS[fit.form, SLOPE])]
    parts += [(name, SEASONALS + k, SEASONAL[fit.form]) for k, name in enumerate(seasons)]
    for name, row, has in parts:
        if name == "level" or has[fitted].any():
            columns[name] = np.where(fit.y.spread(has), history[row], np.nan)
    if fit.options.regressors:
        columns["regression"] = fit.regression(fit.x)
    if fit.occurrence is not None:
        columns["probability"] = fit.occurrence.probabilities()[0]
    columns["remainder"] = fit.innovations()
    return Components(columns, np.zeros(len(fit.y), np.int64), family_of(fit.options))
