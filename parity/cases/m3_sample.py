"""Automatic ETS on a sample of M3. `parity.m3_ets` runs them all."""

import json
from pathlib import Path

import numpy as np

from parity.case import Case
from parity.competitions import Series
from parity.m3_ets import R_CODE, answers

SAMPLE = json.loads((Path(__file__).parents[1] / "m3_sample.json").read_text())["series"]


def python(y, m, h):
    return answers([Series("one", "", m, np.array(y, float), np.empty(h))])[0]


CASES = [
    Case(one["name"], lambda one=one: {name: one[name] for name in "ymh"}, R_CODE, python)
    for one in SAMPLE
]
