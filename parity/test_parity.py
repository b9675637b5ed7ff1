import importlib
import pkgutil

import pytest

import pyfable as pf
from parity import cases
from parity.case import assert_agrees

TOPICS = {
    module.name: importlib.import_module(f"{cases.__name__}.{module.name}").CASES
    for module in pkgutil.iter_modules(cases.__path__)
}


def marks_of(case):
    miss = pytest.mark.xfail(reason=case.known_miss, raises=AssertionError, strict=True)
    return [miss] if case.known_miss else []


@pytest.mark.parametrize(
    ("topic", "case"),
    [
        pytest.param(topic, case, id=f"{topic}:{case.name}", marks=marks_of(case))
        for topic, listed in TOPICS.items()
        for case in listed
    ],
)
def test_agrees_with_r(topic, case, answers):
    inputs = case.inputs()
    expected = answers.of(topic, case, inputs)
    with pf.options(match_r=case.match_r):
        assert_agrees(case.python(**inputs), expected, case.tolerance)


def test_case_names_are_unique():
    for listed in TOPICS.values():
        assert len({case.name for case in listed}) == len(listed)
