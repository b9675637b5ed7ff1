"""Finding the departures from R that changed a result.

Most are found by experiment: the result is made again with each one reproduced in turn. The few
that `match_r` does not reproduce are recognised from the fit.
"""

import contextlib
import io
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from pyfable.compose.joined import JoinedFit
from pyfable.core.arrays import Bools, Floats, places_within
from pyfable.core.departures import MatchR, reproducible
from pyfable.core.options import matches_r, settings, using
from pyfable.core.status import INFINITE_VALUE, OK, OUTSIDE_TRANSFORMATION
from pyfable.models.contract import Fit
from pyfable.models.croston.model import CrostonFit
from pyfable.models.ets.fit import EtsFit
from pyfable.models.ets.forms import HAS, SEASONAL
from pyfable.models.ets.layout import ALPHA, GAMMA, SLOPE
from pyfable.models.theta import ThetaFit
from pyfable.models.transform.prepared import PreparedFit
from pyfable.models.transform.steps import BoxCox
from pyfable.numerics.extents import extents_of

# Numbers count as changed when they move by this share of their size.
TOLERANCE = 2e-5


class Watched(frozenset[str]):
    """Every departure that can be reproduced. It notes those that the code asks about."""

    def __new__(cls, names: Iterable[str] | None = None) -> "Watched":
        return super().__new__(cls, reproducible() if names is None else names)

    def __init__(self, names: Iterable[str] | None = None) -> None:
        self._asked: set[object] = set()

    def __contains__(self, name: object) -> bool:
        self._asked.add(name)
        return super().__contains__(name)

    def consulted(self, besides: MatchR = False) -> list[str]:
        return [
            name for name in reproducible() if name in self._asked and not matches_r(name, besides)
        ]


def adding(name: str, match_r: MatchR) -> MatchR:
    return match_r is True or frozenset([name, *(match_r or ())])


@contextlib.contextmanager
def experiment(match_r: MatchR) -> Iterator[None]:
    """Work under this option, in silence: the user has had the warnings and traces once."""
    quiet = replace(settings(), match_r=match_r, progress=False)
    with using(quiet), warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        yield


@np.errstate(all="ignore")
def relative_changes(ours: Floats, theirs: Floats) -> Floats:
    """Each row's largest difference over its largest size; infinite if one lacks a value."""
    same = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
    apart = np.where(same, 0, np.nan_to_num(np.abs(ours - theirs), nan=np.inf, posinf=np.inf))
    sizes = np.max(np.abs(ours), axis=-1, where=np.isfinite(ours), initial=0)
    largest = apart.max(axis=-1, initial=0)
    return np.where(largest > 0, largest / sizes, 0)


def unreproduced(fit: Fit) -> Iterator[tuple[str, Bools, str]]:
    """Each such departure's name, the series that it may have changed, and how."""
    y, fitted = fit.y, fit.status == OK
    if isinstance(fit, JoinedFit):
        for part, places in fit.owners():
            for name, own, effect in unreproduced(part):
                yield name, np.isin(np.arange(len(y)), places[own]), effect
    elif isinstance(fit, PreparedFit):
        refused = np.isin(fit.status, (INFINITE_VALUE, OUTSIDE_TRANSFORMATION))
        yield "tidy.infinite_values", refused, "R gives infinite or meaningless forecasts"
        ends_with_null = extents_of(y).stop < y.offsets[1:]
        yield "tidy.trailing_nulls", fitted & ends_with_null, "R's forecasts are NA, or too sure"
        yield "tidy.box_cox_bounds", fitted & _swaps_bounds(fit), "R's bounds are swapped or NA"
        yield from unreproduced(fit.inner)
    elif isinstance(fit, EtsFit):
        trendless = fitted & SEASONAL[fit.form] & ~HAS[fit.form, SLOPE]
        is_still = 4 * fit.parameters[:, ALPHA] + fit.parameters[:, GAMMA] < 0.002
        yield "ets.unit_root", trendless & is_still, "R's search may end at another model"
        is_perfect = (
            y.means((y.values - fit.fitted()) ** 2) <= (1e-12 * extents_of(y).magnitude) ** 2
        )
        yield "ets.perfect_fit", fitted & is_perfect, "R may discard a model that fits perfectly"
    elif isinstance(fit, ThetaFit | CrostonFit):
        nulls = np.isnan(y.values)
        if isinstance(fit, ThetaFit):
            nulls &= y.spread(fit.seasons.present) | (places_within(y.lengths) < 10)
        else:
            few = y.sums(y.values > 0) < 2
            yield "methods.croston_few_demands", fitted & few, "R refuses the series"
        yield "methods.nulls", fitted & (y.sums(nulls) > 0), "R refuses the series, or goes astray"


def _swaps_bounds(fit: PreparedFit) -> Bools:
    swaps = np.full(len(fit.y), not fit.transformation.increasing)
    for step in fit.transformation.steps:
        if isinstance(step, BoxCox):
            swaps |= np.asarray(step.power) < 0
    return swaps
