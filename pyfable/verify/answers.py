"""A question that pyfable and R can both answer, and how far apart two answers are."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import Any

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats
from pyfable.tidy.tsibble.tsibble import Tsibble
from pyfable.verify import bridge

PACKAGES = {
    "fable": ("tsibble", "fabletools", "fable", "feasts"),
    "forecast": ("forecast",),
    "smooth": ("greybox", "smooth"),
    "stats": ("forecast",),
    "tseries": ("tseries",),
    "tsutils": ("forecast", "tsutils"),
}
# These have no formula for their forecasts, so both sides simulate, with different draws.
# Their fitted values are compared instead.
_SIMULATED = re.compile(r"ETS\((.,Md?,.|A,\w+,M)\)|NNAR")
_STYLE = re.compile(r"\x1b\[[0-9;]*m")


@dataclass(frozen=True, eq=False)
class Answer:
    """What one side makes of one series."""

    label: str | None = None
    numbers: Mapping[str, Floats] = field(default_factory=dict)
    failure: str | None = None

    @classmethod
    def of(cls, label: str | None = None, failure: str | None = None, **parts: Any) -> "Answer":
        if failure is not None:
            return cls(failure=" ".join(_STYLE.sub("", failure).split()))
        simulated = _SIMULATED.search(label or "") is not None
        numbers = {
            name: np.ravel(np.array(part, float))
            for name, part in parts.items()
            if (name == "fitted") == simulated
        }
        return cls(label, numbers)

    def distance(self, other: "Answer") -> float:
        """The largest gap between the numbers, relative to the largest of them."""
        if self.failure is not None or other.failure is not None:
            return 0.0 if None not in (self.failure, other.failure) else np.inf
        shapes = [{name: x.shape for name, x in one.numbers.items()} for one in (self, other)]
        if shapes[0] != shapes[1]:
            return np.inf
        # A trend and a seasonal factor are not on one scale; a mean and its bounds are.
        groups = [list(self.numbers)] if "mean" in self.numbers else [[n] for n in self.numbers]
        return max(
            _relative_gap(*(np.concatenate([x.numbers[n] for n in names]) for x in (self, other)))
            for names in groups
        )

    def agrees(self, other: "Answer", tolerance: float) -> bool:
        return self.label == other.label and self.distance(other) <= tolerance

    def changed(self, **numbers: Floats) -> "Answer":
        return replace(self, numbers={**self.numbers, **numbers})


def _relative_gap(ours: Floats, theirs: Floats) -> float:
    finite = np.isfinite(ours) & np.isfinite(theirs)
    if not np.array_equal(ours[~finite], theirs[~finite], equal_nan=True):
        return np.inf
    ours, theirs = ours[finite], theirs[finite]
    largest = np.abs([ours, theirs]).max(initial=0)
    return float(np.abs(ours / largest - theirs / largest).max()) if largest else 0.0


class Question(ABC):
    package: str  # R's
    name: str  # of the function, in R
    period: float
    # The model's settings, and its response as written, for telling which departures can apply.
    options: Mapping[str, Any]
    response: str
    # Whether the model takes the index's default period, and R has another default.
    period_is_not_rs: bool = False

    @abstractmethod
    def ours(self, data: Tsibble) -> list[Answer]: ...

    @abstractmethod
    def rows_for_r(self, data: Tsibble) -> pl.DataFrame:
        """The columns that R needs, under names of ours."""

    @abstractmethod
    def for_r(self) -> dict[str, Any]:
        """The rest of what ask.R reads."""

    @abstractmethod
    def values(self, data: Tsibble) -> Floats:
        """The response, in every row."""

    def theirs(self, data: Tsibble, spare_roots: bool = False, nudge: int = 0) -> list[Answer]:
        rows, offsets = self.rows_for_r(data), data.offsets
        batch = [{"rows": rows[offsets[i] : offsets[i + 1]]} for i in range(data.n_keys)]
        common = {"package": self.package, "name": self.name, "period": self.period}
        common |= {"spare_roots": spare_roots, "nudge": nudge, "simulated": _SIMULATED.pattern}
        inputs = {"question": common | self.for_r(), "batch": batch}
        code = files("pyfable.verify").joinpath("ask.R").read_text("utf-8")
        return [Answer.of(**one) for one in bridge.run_r(code, inputs, PACKAGES[self.package])]
