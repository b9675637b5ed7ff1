"""Set-up shared by the tests, the parity suite and the examples in docs and docstrings."""

import sys

import matplotlib
import numpy as np
import polars as pl
import pytest
from hypothesis import settings

import pyfable as pf

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--live", action="store_true", help="ask R for the parity cases' answers")
    parser.addoption("--record", action="store_true", help="ask R, and rewrite the recordings")


@pytest.fixture(autouse=True)
def _example_namespace(doctest_namespace):
    doctest_namespace.update(np=np, pl=pl, pf=pf)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
