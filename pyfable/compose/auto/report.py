"""What AUTO did to one series, and why, in plain words."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from pyfable.compose.auto.kernels.regression import LINEAR
from pyfable.compose.auto.regressors.effects import Effects
from pyfable.compose.auto.rosters import Kind
from pyfable.compose.auto.team import Team, members_of
from pyfable.core.printing.rformat import format_number
from pyfable.models.matched.kernels import COUNT, NON_NEGATIVE

if TYPE_CHECKING:
    from pyfable.compose.auto.fit import AutoFit

_ROSTERS = {
    Kind.TINY: "The series is too short to show a drift or a season, so only smoothing was tried.",
    Kind.BRIEF: "The series has under three cycles, so its last cycle was tried as a forecast too.",
    Kind.SPARSE: "Many periods are zero, so models of intermittent demand were tried.",
    Kind.SPARSE_ADJUSTED: "Many periods are zero, so only smoothing was added to the regressors.",
}
_SUPPORTS = {
    NON_NEGATIVE: "Forecasts cannot be negative, since the data are not, bar any lone returns.",
    COUNT: "The data are counts, so quantiles and paths are whole numbers, and never negative.",
}


def report(fit: "AutoFit") -> str:
    team = fit.blend.fits[fit.blend.owner[0]]
    assert isinstance(team, Team)
    lines = ["", *(textwrap.fill(sentence, 96) for sentence in _sentences(fit, team)), ""]
    lines += _members(team)
    if fit.effects is not None and (fit.model.regressors or fit.effects.coefficients.any()):
        lines += ["", *_effects(fit.effects)]
    return "\n".join(lines)


def _sentences(fit: "AutoFit", team: Team) -> Iterator[str]:
    if start := fit.timeline.starts[0]:
        is_padding = not np.nan_to_num(fit.y.values[:start]).any()
        why = "come before its launch" if is_padding else "say too little about today"
        yield f"The series' first {start:,} periods {why}, and were left out."
    if count := fit.wild_counts[0]:
        values = "1 lone value lies" if count == 1 else f"{count:,} lone values lie"
        yield f"{values} too far out to be believed, and did not count."
    if fit.shifts is not None and fit.shifts.lifts.values.any():
        yield "Its level shifted, so the members saw the earlier values at today's level."
    if fit.periods:
        lengths = " and every ".join(map(format_number, fit.periods))
        yield f"AUTO looked for seasonality that repeats every {lengths} periods."
    if fit.kinds[0] in _ROSTERS:
        yield _ROSTERS[Kind(fit.kinds[0])]
    if np.isfinite(team.losses).any():
        yield (
            "Each member forecast the end of the data from what came before it, and the smaller "
            "its errors there, the more weight it has."
        )
    else:
        yield (
            "The weights are fixed, since a short series cannot spare data to test them on. "
            "The ETS models share theirs by AICc."
        )
    if fit.support[0] in _SUPPORTS:
        yield _SUPPORTS[fit.support[0]]


def _members(team: Team) -> list[str]:
    tested, far = np.isfinite(team.losses).any(), team.far_weights
    rows = [
        (
            "Member",
            "Weight",
            "Held-out loss" * bool(tested),
            "Weight far ahead" * (far is not None),
        )
    ]
    for number in np.flatnonzero(team.used[0]):
        loss = format_number(team.losses[0, number], 4) if tested else ""
        for _, label, share in members_of(team.members[number]).iter_rows():
            later = "" if far is None else f"{share * far[0, number]:.3f}"
            rows.append((label, f"{share * team.weights[0, number]:.3f}", loss, later))
    width = max(len(row[0]) for row in rows)
    return [
        f"  {label:<{width}}  {near:>6}  {loss:>14}  {later:>16}".rstrip()
        for label, near, loss, later in rows
    ]


def _effects(effects: Effects) -> list[str]:
    terms = effects.tidy().select("term", "estimate").rows()
    if not terms:
        return ["No regressor varied, so none is used."]
    how = "add to the series" if effects.scale[0] == LINEAR else "add to the series' logarithm"
    width = max(len(term) for term, _ in terms)
    lines = [f"  {term:<{width}}  {estimate:>10.4g}" for term, estimate in terms]
    return [f"The regressors {how}, which is the scale that fits better:", *lines]
