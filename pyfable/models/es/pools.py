"""The 30 models, and which of them a `model=` argument asks to try."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from pyfable.core.arrays import Bools, Ints
from pyfable.core.errors import bad_call
from pyfable.core.state import record
from pyfable.models.ets.forms import ERRORS, NAMES, SEASON_TYPES, TRENDS

NUMBER = {"".join(name): number for number, name in enumerate(NAMES)}
# In smooth's order of trial, which settles ties.
MODELS = tuple(e + t + s for e, s, t in product(ERRORS, SEASON_TYPES, TRENDS))

_NAMED_POOLS = {
    "F": MODELS,
    "P": tuple(name for name in MODELS if not {"A", "M"} <= set(name)),
    # Those whose forecast variance is finite.
    "S": tuple(n for n in MODELS if "M" not in n or (n[0] == "M" and (n[1], n[-1]) != ("M", "A"))),
}
_CODE = re.compile(r"([AMZXYCFPS])([AM]d|[NAMZXYCFPS])([NAMZXYCFPS])")
_HINT = (
    'give error, trend and season, as in "MAdM". Each is A (additive), M (multiplicative) or '
    "N (none); or Z, X or Y to select among all, the additive or the multiplicative; "
    "or C to combine."
)

Branch = tuple[Ints, tuple[str, ...]]
# Says for which series the second model has a lower criterion than the first.
Improves = Callable[[Ints, str, str], Bools]


def trend_of(name: str) -> str:
    return name[1:-1]


@record("es.pool")
class Pool:
    """Models to try. Unless `exhaustive`, a few probes decide which of them are worth fitting."""

    code: str
    models: tuple[str, ...]
    exhaustive: bool = False
    combines: bool = False
    listed: bool = False

    @property
    def is_one_model(self) -> bool:
        return self.code in NUMBER

    def without(self, unwanted: Callable[[str], bool]) -> "Pool":
        return replace(self, models=tuple(name for name in self.models if not unwanted(name)))

    def additive(self) -> "Pool":
        """What is left for data that are not all positive. A component named M is never dropped."""
        if "M" in self.code:
            return replace(self, models=())
        if self.code in ("FFF", "PPP"):
            return parse_pool("XXX")
        pool = parse_pool(self.code.replace("Y", "X")) if "Y" in self.code else self
        return pool.without(lambda name: "M" in name)

    def for_few(self, count: int, period: int) -> "Pool":
        """What is left when the largest model has about as many parameters as there are values."""
        both = 6 + period if self.exhaustive and not self.combines else max(6 + period, 2 * period)

        def too_large(name: str) -> bool:
            trended = name[1] != "N"
            return trended and count <= (5 if name[-1] == "N" else both) + (len(name) == 4)

        return replace(self.without(too_large), exhaustive=True)

    def probes(self) -> tuple[str, ...]:
        """Every model that `branches` may ask about."""
        if self.exhaustive:
            return ()
        _, trends, seasons = self._choices()
        return tuple(self._probe(trend, season) for trend in trends[:2] for season in seasons)

    def branches(self, series: Ints, improves: Improves) -> Iterator[Branch]:
        """Groups of series, each with the models to choose from, in the order tried.

        Seasons are tried in turn for as long as each improves on the last. One probe with that
        season then decides whether there is a trend.
        """
        if self.exhaustive or not self.models:
            yield series, self.models
            return
        errors, trends, seasons = self._choices()
        tried: tuple[str, ...] = (self._probe(trends[0], seasons[0]),)
        for season, rival in zip(seasons, (*seasons[1:], None), strict=True):
            leader, settled = self._probe(trends[0], season), series
            if rival is not None:
                tried += (self._probe(trends[0], rival),)
                better = improves(series, leader, tried[-1])
                settled, series = series[~better], series[better]
            outcomes = [(settled, tried, trends)]
            if len(trends) > 1:
                probed = (*tried, self._probe(trends[1], season))
                better = improves(settled, leader, probed[-1])
                outcomes = [
                    (settled[~better], probed, trends[:1]),
                    (settled[better], probed, trends[1:]),
                ]
            for group, first, kept in outcomes:
                if group.size:
                    rest = (error + trend + season for error in errors for trend in kept)
                    yield group, tuple(dict.fromkeys((*first, *rest)))
            if not series.size:
                return

    def crossed_as_in_r(self) -> "Pool":
        """R pairs errors with the other components by recycling, which can miss half the pool."""
        errors, trends, seasons = self._choices()
        others = [trend + season for trend in trends for season in seasons] * len(errors)
        names = (errors[i % len(errors)] + other for i, other in enumerate(others))
        return replace(self, models=tuple(dict.fromkeys(names)))

    def _choices(self) -> tuple[tuple[str, ...], ...]:
        parts = zip(*((name[0], trend_of(name), name[-1]) for name in self.models), strict=True)
        return tuple(tuple(dict.fromkeys(part)) for part in parts)

    def _probe(self, trend: str, season: str) -> str:
        """Additive error is preferred, but an undamped multiplicative season takes its own."""
        order = "MA" if season == "M" and len(trend) == 1 else "AM"
        return next(name for e in order if (name := e + trend + season) in self.models)


def parse_pool(model: str | Sequence[str]) -> Pool:
    """
    >>> parse_pool("XXN").models
    ('ANN', 'AAN', 'AAdN')
    """
    if not isinstance(model, str):
        return _listed_pool(model)
    match = _CODE.fullmatch(model)
    if match is None:
        raise bad_call(f"{model!r} is not an exponential smoothing model.", _HINT)
    named = {letter for letter in model if letter in _NAMED_POOLS}

    def allows(letter: str, component: str) -> bool:
        if letter in "XY":
            return component[0] in ("NA" if letter == "X" else "NM")
        # Within a named pool, a trend includes its damped form.
        return letter in "ZCFPS" or letter in (component, component[0] if named else None)

    models = tuple(
        name
        for name in MODELS
        if all(name in _NAMED_POOLS[letter] for letter in named)
        and all(map(allows, match.groups(), (name[0], trend_of(name), name[-1])))
    )
    if not models:
        raise bad_call(f"No model fits the description {model!r}.", _HINT)
    combines = "C" in model
    return Pool(model, models, combines or bool(named) or len(models) == 1, combines)


def _listed_pool(listed: Sequence[str]) -> Pool:
    names = list(listed) if isinstance(listed, list | tuple | np.ndarray) else []
    if not names or not all(isinstance(name, str) for name in names):
        raise bad_call(
            f"`model` must be a model's letters or a list of them, not {listed!r}.", _HINT
        )
    if len(names) == 1:
        return parse_pool(names[0])
    combiners = [name for name in names if "C" in name and _CODE.fullmatch(name)]
    models = tuple(dict.fromkeys(str(name) for name in names if name not in combiners))
    if not models or not set(models) <= set(MODELS):
        raise bad_call(
            f"A pool lists single models, and {names!r} does not.",
            'write it like ["ANN", "MAdM"], and add "CCC" to combine them.',
        )
    seasonal = any(name[-1] != "N" for name in names)
    code = ("CCC" if seasonal else "CCN") if combiners else "ZZZ"
    return Pool(code, models, exhaustive=True, combines=bool(combiners), listed=True)
