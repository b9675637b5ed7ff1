"""Least squares on a design, for every series of a panel, with or without choosing the terms."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.errors import bad_call, listing
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import record
from pyfable.core.status import REASONS, TOO_SHORT
from pyfable.models.design import Design, Terms
from pyfable.models.tslm.kernels.regression import BAD_PREDICTOR, SUMS, Batch, fit_regressions
from pyfable.models.tslm.kernels.selection import Menu, select_terms

CRITERIA = ("aic", "aicc", "bic", "cv", "adj_r_squared")
SEARCHES = ("best_subset", "stepwise", "backward", "forward")
MAX_SUBSET_TERMS = 20
SECONDS_PER_CELL = 5e-9
SECONDS_PER_PRODUCT = 1e-9


class LeastSquares(NamedTuple):
    """NaN marks the coefficient of a column that is left out or collinear."""

    status: Ints
    coefficients: Floats
    variances: Floats  # the diagonal of (X'X)⁻¹
    sums: Floats  # see kernels.regression


@record("tslm.selection")
class Selection:
    search: str
    criterion: str
    keep: frozenset[int]  # positions among the terms

    def forced(self, terms: Terms) -> Bools:
        """The terms to keep, and those that they are interactions of."""
        kept = [set(terms.products[at]) for at in self.keep]
        return np.array([any(k.issuperset(term) for k in kept) for term in terms.products], bool)

    def candidates(self, terms: Terms) -> int:
        """About how many models a series tries."""
        free = int(np.sum(~self.forced(terms)))
        if self.search != "best_subset":
            return free**2 + 1
        if free > MAX_SUBSET_TERMS:
            raise bad_call(
                f"A best-subset search of {free} terms would fit 2^{free} models; the limit is "
                f"{MAX_SUBSET_TERMS} terms.",
                'use `selection="stepwise"`, or fix some terms with `keep=`.',
            )
        return 1 << free


def batch_of(y: Panel, design: Design, included: Bools, start: int, stop: int) -> Batch:
    """What the kernels need for a range of series."""
    offsets = y.offsets[start : stop + 1]
    x, starts = design.between(start, stop).matrix()
    order = np.argsort(starts, kind="stable")
    return Batch(y.values, offsets, x, starts, np.ascontiguousarray(included[start:stop]), order)


def seconds_for(y: Panel, design: Design, models: int = 1) -> Floats:
    """Rough costs, which also keep each chunk's matrices small."""
    _, place, sharing = np.unique(design.twins, return_inverse=True, return_counts=True)
    own = (SECONDS_PER_CELL + design.width * SECONDS_PER_PRODUCT) / sharing[place]
    return y.lengths * (design.width + 1) * (own + 2 * SECONDS_PER_PRODUCT * models)


def regress(y: Panel, design: Design, included: Bools, held: Floats | None = None) -> LeastSquares:
    """Regress each series on its `included` columns, or measure the fit of `held` coefficients."""
    coefficients, variances = np.full((2, *included.shape), np.nan)
    status = np.empty(len(y), np.int64)
    sums = np.full((len(y), SUMS), np.nan)
    if held is not None:
        coefficients[:] = held

    def fit_chunk(start: int, stop: int) -> None:
        own = slice(start, stop)
        outputs = coefficients[own], variances[own], sums[own], status[own]
        fit_regressions(batch_of(y, design, included, start, stop), held is not None, *outputs)

    run_in_chunks(fit_chunk, seconds_for(y, design), "TSLM")
    coefficients[status != 0] = np.nan
    return LeastSquares(status, coefficients, variances, sums)


def select(y: Panel, design: Design, selection: Selection) -> Bools:
    """The columns of each series' best terms."""

    # The intercept is a first term, which is always kept.
    terms, assign = design.terms, np.array(design.assign, np.int64) + 1
    sets = [set(term) for term in terms.products]
    margins = [(i, j) for i, big in enumerate(sets, 1) for j, s in enumerate(sets, 1) if s < big]
    menu = Menu(
        np.searchsorted(assign, np.arange(len(sets) + 2)),
        np.append(True, selection.forced(terms)),
        np.array(margins, np.int64).reshape(-1, 2),
        SEARCHES.index(selection.search),
        CRITERIA.index(selection.criterion),
    )
    choices = np.ones((len(y), len(sets) + 1), np.bool_)

    def search_chunk(start: int, stop: int) -> None:
        select_terms(batch_of(y, design, design.present, start, stop), menu, choices[start:stop])

    run_in_chunks(search_chunk, seconds_for(y, design, selection.candidates(terms)), "Selecting")
    return choices[:, assign] & design.present


def reasons_for(design: Design) -> Mapping[int, str]:
    reasons = REASONS | {
        TOO_SHORT: "too few observations: a regression needs a complete row for each coefficient"
    }
    labels = design.terms.labels
    for column, term in enumerate(design.assign):
        if term >= 0:
            name = f"the predictor `{labels[term]}`"
            code = BAD_PREDICTOR + 2 * column
            reasons[code] = f"{name} has an infinite, undefined or extreme (beyond 1e±140) value"
            reasons[code + 1] = f"{name} is missing wherever the rest is observed"
    return reasons


def positions_of(wanted: Terms, terms: Terms) -> frozenset[int]:
    """Where some terms stand among a formula's."""

    def as_sets(some: Terms) -> list[frozenset[object]]:
        return [frozenset(some.variables[v] for v in term) for term in some.products]

    known = as_sets(terms)
    for label, term in zip(wanted.labels, as_sets(wanted), strict=True):
        if term not in known:
            raise bad_call(
                f"`keep` names `{label}`, which is not a term of the formula.",
                f"the terms are {listing(terms.labels)}.",
            )
    return frozenset(map(known.index, as_sets(wanted)))
