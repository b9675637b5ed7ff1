"""STL as a model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pyfable.core.context import Context
from pyfable.core.errors import bad_call, warn, whole_number
from pyfable.core.formula.expressions import constant
from pyfable.core.formula.syntax import Call, Name, Node, bind_arguments
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.state import record
from pyfable.core.status import NO_DATA, OK
from pyfable.models.decomposition import Decomposition, DecompositionFit
from pyfable.models.definition import Definition, Family, Formula, Special
from pyfable.models.registry import register
from pyfable.numerics.extents import extents_of
from pyfable.stats.stl.decompose import MAX_ITERATIONS, Season, Smoother, Stl

Period = float | str | None
_SMOOTHER = ("window", "degree", "jump")


@register
def STL(
    formula: Formula = None,
    *,
    period: Period | Sequence[Period] = None,
    season_window: int | str | Sequence[int | str | None] | None = None,
    season_degree: int | Sequence[int] | None = None,
    season_jump: int | Sequence[int] | None = None,
    trend_window: float | None = None,
    trend_degree: int | None = None,
    trend_jump: int | None = None,
    lowpass_window: float | None = None,
    lowpass_degree: int | None = None,
    lowpass_jump: int | None = None,
    robust: bool | None = None,
    inner: int | None = None,
    outer: int | None = None,
    iterations: int | None = None,
) -> Definition:
    """Split series into a trend, one or more seasons and a remainder, by loess.

    Parameters
    ----------
    formula
        A column, or a formula such as ``'log(y) ~ trend(window=7) + season(window="periodic")'``.
        It can hold ``trend(window, degree, jump)``, ``lowpass(window, degree, jump)``, and any
        number of ``season(period, window, degree, jump)``.
    period
        One or several, as numbers or text such as "1 week". By default, every calendar cycle
        that a series covers twice. With none, the trend is Friedman's super smoother.
    season_window, season_degree, season_jump
        The seasonal smoother: one value, or one for each period. The window counts cycles, and is
        11, 15, 19, ... by default; "periodic" keeps the season fixed.
    trend_window, trend_degree, trend_jump, lowpass_window, lowpass_degree, lowpass_jump
        The other two smoothers. Windows count observations, a degree is 0 or 1, and a smoother
        is computed at every `jump`-th point and interpolated between.
    robust
        Weigh outliers down, so that they stay in the remainder.
    inner, outer
        Passes for each set of robustness weights, and the number of times that those change.
    iterations
        Rounds over the seasons, when there are several; by default, 2.

    Notes
    -----
    R equivalent: ``feasts::STL``. R refuses nulls; here the trend and seasons run through them.

    Examples
    --------
    >>> fit = pf.datasets.a10().model(STL("log(Cost)", season_window="periodic", robust=True))
    >>> fit.components().columns[-4:]
    ['trend', 'season_year', 'remainder', 'season_adjust']
    """
    return _FAMILY.define(**locals())


@record("stl")
class StlModel(Decomposition):
    # A period of None stands for all the calendar's.
    seasons: tuple[tuple[Period, Smoother], ...]
    engine: Stl

    label = "STL"

    def fit(self, y: Panel, context: Context) -> DecompositionFit:
        named = self.named_seasons(context)
        # feasts ignores `iterations`.
        rounds = 2 if matches_r("decomposition.stl_iterations") else self.engine.rounds
        status = np.where(extents_of(y).observed == 0, NO_DATA, OK)
        parts = replace(self.engine, seasons=tuple(named.values()), rounds=rounds).decompose(y)
        self._warn_of_unused_settings(named, parts.has_season[status == OK])

        kept = [(k, name) for k, name in enumerate(named) if parts.has_season[:, k].any()]
        equation = " + ".join(["trend", *(str(Name(name)) for _, name in kept), "remainder"])
        kept.sort(key=lambda season: named[season[1]].period)
        names = ("trend", *(name for _, name in kept), "remainder", "season_adjust")
        columns = (
            parts.trend,
            *(parts.seasons[k] for k, _ in kept),
            parts.remainder,
            parts.adjusted,
        )
        panels = tuple(map(y.with_values, columns))
        additive = np.zeros(len(y), np.bool_)
        return DecompositionFit(y, status, self, "STL", equation, names, panels, additive)

    def named_seasons(self, context: Context) -> dict[str, Season]:
        named: dict[str, Season] = {}
        for given, smoother in self.seasons:
            if given is None and context.interval and context.interval.common_periods():
                periods = context.interval.common_periods()
            else:
                length = context.seasonal_period(given)
                periods = {given if isinstance(given, str) else f"{length:.15g}": length}
                if length != 1 and length < 2:
                    raise bad_call(f"STL needs a period of 2 or more, not {length:g}.")
            for name, length in periods.items():
                if any(season.period == length for season in named.values()):
                    raise bad_call(f"STL is given the period {length:g} twice.")
                if length >= 2:
                    named[f"season_{name}"] = Season(length, smoother)
        return named

    def _warn_of_unused_settings(self, named: dict[str, Season], present: np.ndarray) -> None:
        if all(period is not None for period, _ in self.seasons) and not present.all():
            lacking = [name for k, name in enumerate(named) if not present[:, k].all()]
            warn(
                f"STL left out {' and '.join(lacking)} for {np.sum(~present.all(axis=1)):,} of "
                f"{len(present):,} series: a season needs two full cycles."
            )
        tuned = self.engine != Stl() or any(smoother != Smoother() for _, smoother in self.seasons)
        if tuned and (plain := np.sum(~present.any(axis=1))):
            warn(
                f"{plain:,} of {len(present):,} series have no season, so STL's windows and "
                "robustness do not apply: their trend is Friedman's super smoother."
            )


def _build(
    predictors: tuple[Node, ...] = (),
    robust: bool = False,
    inner: int | None = None,
    outer: int | None = None,
    iterations: int = 2,
    **keywords: Any,
) -> StlModel:
    def smoother(prefix: str, source: dict[str, Any]) -> Smoother:
        return Smoother.checked(prefix, *(source.get(prefix + name) for name in _SMOOTHER))

    seasons = [
        (one.get("period"), smoother("season_", one))
        for term in predictors or (Call("season"),)
        for one in _each_season(term, keywords)
    ]
    rounds = whole_number("iterations", iterations, 1, MAX_ITERATIONS)
    trend, low_pass = smoother("trend_", keywords), smoother("lowpass_", keywords)
    return StlModel(tuple(seasons), Stl((), trend, low_pass, robust, inner, outer, rounds))


def _each_season(term: Node, keywords: dict[str, Any]) -> list[dict[str, Any]]:
    """The settings of each season that a ``season()`` term and the keywords describe together."""
    if not (isinstance(term, Call) and term.function == "season"):
        raise bad_call(
            f"STL cannot use the term `{term}`: it takes no regressors.",
            "the right side of its formula can hold trend(), season() and lowpass().",
        )
    given = {name: value for name, value in keywords.items() if name.startswith(("period", "sea"))}
    for name, node in bind_arguments(term, ("period", *_SMOOTHER)).items():
        keyword = name if name == "period" else f"season_{name}"
        if keyword in given:
            raise bad_call(f"`{keyword}` is given both as a keyword and in `{term}`.")
        given[keyword] = constant(node)
    lists = {k: list(v) for k, v in given.items() if isinstance(v, list | tuple | np.ndarray)}
    count = len(lists.get("period", [None]))
    for name, values in lists.items():
        if len(values) != count or not count:
            raise bad_call(
                f"`{name}` has {len(values)} values; it needs one, or one for each period.",
                "name the periods too, as in `period=(24, 168), season_window=(11, 15)`.",
            )
    return [given | {name: values[k] for name, values in lists.items()} for k in range(count)]


_FAMILY = Family(
    "STL",
    _build,
    {
        part: Special({name: f"{part}_{name}" for name in _SMOOTHER})
        for part in ("trend", "lowpass")
    },
    takes_predictors=True,  # season() may come several times, so `_build` reads it
)
