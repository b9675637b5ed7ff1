"""A parity case, and what it means for two answers to agree."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

FABLE = ("dplyr", "tsibble", "fabletools", "fable", "feasts")


@dataclass(frozen=True)
class Case:
    """One question, put to R and to pyfable.

    `inputs()` gives the variables of the `r` code, which are also the arguments of `python`.
    Both sides answer with numbers, text, arrays, or mappings of those.
    """

    name: str
    inputs: Callable[[], Mapping[str, Any]]
    r: str
    python: Callable[..., Any]
    packages: tuple[str, ...] = FABLE
    # Relative to each number; numbers under a thousandth of their vector's largest count as that.
    tolerance: float = 1e-6
    match_r: bool | tuple[str, ...] = False
    # Why the two are known to differ. The case then fails if they agree.
    known_miss: str | None = None

    def fingerprint(self, inputs):
        """Changes with the R code or its inputs, so that a stale recording is noticed."""
        text = repr([self.r.split(), _rounded(inputs)])
        return hashlib.sha256(text.encode()).hexdigest()[:12]


def reproducing(departure, case):
    """The case with one departure switched to R's way, and the others left as they are."""
    return replace(case, match_r=(departure,))


def _rounded(value):
    if isinstance(value, pl.DataFrame):
        value = value.to_dict()
    if isinstance(value, Mapping):
        return {name: _rounded(item) for name, item in value.items()}
    items = value.to_list() if isinstance(value, pl.Series) else np.ravel(value).tolist()
    return [f"{item:.6g}" if isinstance(item, float) else str(item) for item in items]


def assert_agrees(ours, theirs, tolerance, where="answer"):
    """Every part of R's answer must be in ours. Missing values must be in the same places."""
    if isinstance(theirs, dict):
        assert theirs, f"R's {where} is empty"
        for name, part in theirs.items():
            assert_agrees(ours[name], part, tolerance, f"{where}[{name!r}]")
        return
    expected = np.ravel(np.array(theirs, dtype=object))
    if isinstance(ours, pl.Series):
        ours = ours.to_list()
    if any(isinstance(item, str) for item in expected):
        assert np.ravel(np.array(ours, dtype=object)).tolist() == expected.tolist(), where
        return
    actual, expected = np.ravel(np.asarray(ours, dtype=float)), expected.astype(float)
    assert actual.size == expected.size, f"{where}: {actual.size} values, R has {expected.size}"
    largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(
        actual, expected, rtol=tolerance, atol=tolerance * largest / 1000, err_msg=where
    )
