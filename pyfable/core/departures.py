"""The ways in which pyfable departs from R. Each is declared once, in ``departures.toml``."""

import functools
import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from pyfable.core.errors import bad_call

# Whether to reproduce R: everywhere, nowhere, or in the departures that are named.
MatchR = bool | frozenset[str]


@dataclass(frozen=True)
class Departure:
    """A row of the manual's table of differences."""

    section: str
    where: str
    r: str
    pyfable: str
    # How far the option reproduces R, if it does at all.
    match_r: str | None = None
    tests: Sequence[str] = ()


@functools.cache
def departures() -> Mapping[str, Departure]:
    """All of them, by names such as "ets.damped_moments"."""
    text = files("pyfable.core").joinpath("departures.toml").read_text("utf-8")
    return {
        f"{prefix}.{name}": Departure(section["title"], **row)
        for prefix, section in tomllib.loads(text).items()
        for name, row in section.items()
        if name != "title"
    }


def reproducible() -> list[str]:
    """The names of those that `match_r` can switch."""
    return [name for name, departure in departures().items() if departure.match_r]


def checked_match_r(given: Any) -> MatchR:
    if isinstance(given, str):
        given = [given]
    if isinstance(given, list | tuple | set | frozenset):
        known = reproducible()
        unknown = [name for name in given if name not in known]
        if not unknown:
            return frozenset(given)
        given = unknown[0]
    elif given in (True, False):
        return bool(given)
    raise bad_call(
        f"`match_r` must be True, False or a list of departures' names, not {given!r}.",
        'the names, such as "ets.damped_moments", are in docs/differences-from-r.md.',
    )


# A printout looks for departures in at most this many rows of data, since that means fitting again.
ROWS_FOR_A_PRINTOUT = 30_000
# It gives up after about this much work, which slow models need for far fewer rows.
SECONDS_FOR_A_PRINTOUT = 0.5


def notice(names: Collection[str], among: str = "") -> str:
    """The last line of a printout."""
    known = reproducible()
    own = [name for name in names if name not in known]
    how = "pf.options(match_r=True) gives R's numbers"
    if len(own) == len(names):
        how = "match_r does not reproduce this"
    elif own:
        how += f", except for {', '.join(own)}"
    return f"Differs from R{among} by {', '.join(names)}; {how}."
