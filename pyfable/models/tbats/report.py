"""Labels, coefficients, reports and components of TBATS and BATS models."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints
from pyfable.core.printing.rformat import format_named, format_number
from pyfable.core.runner import run_in_chunks
from pyfable.core.status import OK
from pyfable.models.contract import SERIES, Components
from pyfable.models.tbats.forms import Forms
from pyfable.models.tbats.layout import (
    AR_ORDER,
    BOX_COX,
    LAMBDA,
    LEVEL,
    MA_ORDER,
    MAX_LAGS,
    PHI,
    SLOPE,
    TREND,
)
from pyfable.numerics.extents import extents_of

if TYPE_CHECKING:
    from pyfable.models.tbats.fit import TbatsFit

SECONDS_PER_STATE = 2e-8


def _rounded(values: Floats) -> pl.Series:
    return pl.Series(values.round(3) + 0.0).cast(pl.String).str.strip_suffix(".0")


def labels(forms: Forms, parameters: Floats) -> pl.Series:
    """As R names them: lambda, the errors' orders, phi and the seasons."""
    table, (periods, indexed) = forms.table, forms.seasons
    seasons = [
        pl.when(pl.Series(k > 0)).then(
            pl.lit(f"{period:.0f}")
            if indexed
            else pl.format(f"<{round(period, 2):.15g},{{}}>", pl.Series(k))
        )
        for period, k in zip(periods.tolist(), forms.harmonics.T, strict=True)
    ]
    listed = pl.concat_str(
        seasons or [pl.lit("")], separator="," if indexed else ", ", ignore_nulls=True
    )
    parts = [
        pl.when(pl.Series(forms.is_trigonometric))
        .then(pl.lit("TBATS("))
        .otherwise(pl.lit("BATS(")),
        _rounded(np.nan_to_num(parameters[:, LAMBDA], nan=1)),
        pl.lit(", {") + pl.Series(table[:, AR_ORDER]).cast(pl.String),
        pl.lit(",") + pl.Series(table[:, MA_ORDER]).cast(pl.String) + "}, ",
        pl.when(pl.Series(table[:, TREND] > 0))
        .then(_rounded(parameters[:, PHI]))
        .otherwise(pl.lit("-")),
        pl.when(pl.Series(forms.is_seasonal)).then(", {" + listed + "})").otherwise(pl.lit(", -)")),
    ]
    return pl.select(pl.concat_str(parts)).to_series()


def coefficients(forms: Forms, parameters: Floats, season_names: tuple[str, ...]) -> pl.DataFrame:
    lags = [f"{part}{lag + 1}" for part in ("ar", "ma") for lag in range(MAX_LAGS)]
    gains = [name.replace("season", f"gamma{n}", 1) for n in (1, 2) for name in season_names]
    terms = pl.Series(["lambda", "alpha", "phi", "beta", *lags, *gains])
    order = forms.r_order
    has = forms.free[:, order]
    series, term = np.nonzero(has)
    return pl.DataFrame(
        {SERIES: series, "term": terms.gather(order[term]), "estimate": parameters[:, order][has]}
    )


def report(fit: "TbatsFit") -> str:
    """For a fit of one series."""
    terms = dict(fit.tidy().select("term", "estimate").iter_rows())
    width, summary = max(map(len, terms)), fit.glance()
    unit = [f"  The data are divided by {fit.unit[0]:g} before their transformation.", ""]
    return "\n".join(
        [
            "  Parameters:",
            *(f"    {term:<{width}} = {format_number(value)}" for term, value in terms.items()),
            "",
            *(unit if fit.unit[0] != 1 else ()),
            f"  sigma^2:  {format_number(fit.sigma2[0], 4)}",
            "",
            format_named({name: summary[name][0] for name in ("AIC", "AICc", "BIC")}),
        ]
    )


def components(fit: "TbatsFit") -> Components:
    """As in R, the level and slope follow each observation, and the seasons precede it."""

    def of_chunk(start: int, stop: int) -> Floats:
        return _parts(fit.take(np.arange(start, stop)))

    seconds = SECONDS_PER_STATE * fit.y.lengths * fit.seed_states.shape[1]
    parts = np.hstack(run_in_chunks(of_chunk, seconds))
    forms, always = fit.forms, np.ones(len(fit.y), np.bool_)
    names = ("transformed", "level", "slope", *fit.season_names, "remainder")
    present = (always, always, fit.form[:, TREND] > 0, *(forms.harmonics.T > 0), always)
    columns = {
        name: np.where(fit.y.spread(has), values, np.nan)
        for name, values, has in zip(names, parts, present, strict=True)
        if has[fit.status == OK].any() or has is always
    }
    if not fit.form[fit.status == OK, BOX_COX].any():
        del columns["transformed"]
    return Components(columns, np.zeros(len(fit.y), np.int64), "TBATS")


def _parts(fit: "TbatsFit") -> Floats:
    y, past = fit.y, fit.past(with_history=True)
    after = past.history
    z = past.fitted + past.innovations
    first = extents_of(y).first
    before, started = np.roll(after, 1, axis=0), first < y.offsets[1:]
    before[y.offsets[:-1][started]] = np.nan
    before[first[started]] = fit.seed_states[started]
    seasons = [
        (before * np.repeat(_acting(fit.forms, season, after.shape[1]), y.lengths, axis=0)).sum(
            axis=1
        )
        for season in range(len(fit.season_names))
    ]
    trend = before[:, LEVEL] + y.spread(fit.parameters[:, PHI]) * before[:, SLOPE]
    return np.array([z, after[:, LEVEL], after[:, SLOPE], *seasons, z - trend - sum(seasons)])


def _acting(forms: Forms, season: int, width: int) -> Ints:
    """The states whose sum is a season's part of the next observation."""
    places = forms.places_in(season, width)
    size = forms.season_sizes[:, [season]]
    acting = places == size - 1 if forms.seasons.indexed else places < size // 2
    return (acting & (places >= 0)).astype(np.int64)
