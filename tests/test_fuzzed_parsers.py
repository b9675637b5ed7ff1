"""Whatever text the parsers are given, they return a result or raise ValueError."""

import random
from contextlib import suppress

import polars as pl
import pytest

from pyfable.core.formula.syntax import names_in, parse
from pyfable.core.time.text import read_span
from pyfable.io.reading.cells import Column
from pyfable.io.reading.numbers import read_numbers
from pyfable.io.reading.times import ORDERS, is_time, read_times, unit_spelt

ROUNDS = 500
ODD = [*"\0\n\t\xa0²٣２İß−é*^$\\'\"", "", "9" * 25, "9" * 400]
TIMES = [
    "2020",
    "2019-20",
    "2020 Q1",
    "Q4-99",
    "2020 W53",
    "9999 W52",
    "9999-12-31",
    "0001-01-01",
    "202003",
    "20201",
    "2020M03",
    "03/12",
    "Mar-20",
    "12-Okt",
    "2020.167",
    "45292.5",
    "31.03.2020",
    "3/31/20",
    "March 31st, 2020",
    "2020-03-31T14:30:59.5+01:00",
    "1/13/2012 2:30 PM",
    "2020-01-01 24:00Z",
    "20200331",
    "-7",
]
TIME_PIECES = [*"0123456789-/.:,+ TZQWM", "00", "13", "0000", "9999", "Jan", "pm", "UTC", *ODD]
NUMBERS = [
    "1,234.5",
    "1.234,5",
    "1 234",
    "1'234",
    "(12)",
    "12-",
    "$12",
    "12%",
    "1.2E+03",
    "NA",
    "007",
    "true",
    "inf",
    ".5",
    "1.250",
]
NUMBER_PIECES = [*"0123456789.,' ()-+eE%$€#", "000", "e999", "nan", *ODD]
FORMULAS = [
    "log(y + 1) ~ trend('A', alpha = .2) + season(period = 12L)",
    "`net sales` ~ pdq(0:2, 1, c(1, 2)) + -x^2 ** 3",
    "~ !a %in% b | stats::lag(x, NULL) >= 1e3 & NA",
]
FORMULA_PIECES = [*"()~+-*/^:=,<>!&|`%. xL01", "f(", "e999", "::", "TRUE", "(" * 150, *ODD]


def mutated(rng, text, pieces):
    for _ in range(rng.choice([0, 1, 1, 2, 4])):
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 1, 1, 2, 4]) :]
    return text


def column(rng, samples, pieces):
    """Cells alike enough to be read together, trimmed and null where blank as a file's are."""
    sample = rng.choice(samples)
    cells = [mutated(rng, sample, pieces).strip() or None for _ in range(rng.randint(1, 3))]
    return Column(pl.Series("x", cells, pl.String), "line {}".format)


def one_time(rng):
    text = mutated(rng, rng.choice(TIMES), TIME_PIECES)
    with suppress(ValueError):
        span = read_span(text)
        assert span.start <= span.end
    assert is_time(text) or unit_spelt(text) is None


def column_of_times(rng):
    cells = column(rng, TIMES, TIME_PIECES)
    order = rng.choice([None, None, None, *ORDERS])
    spelling = mutated(rng, "%d.%m.%Y", ["%", "%z", "%s", "%f", "%H", "%j", *ODD])
    date_format = rng.choice([None] * 7 + ["excel", "integer", spelling])
    unit = rng.choice([None, None, "quarter", "week", "month"])
    with suppress(ValueError):
        times = read_times(cells, order, date_format, unit)
        assert times.count() == len(times.to_list()) == len(cells.values)


def column_of_numbers(rng):
    cells = column(rng, NUMBERS, NUMBER_PIECES)
    with suppress(ValueError):
        (numbers,) = read_numbers(
            [cells],
            named=rng.random() < 0.5,
            decimal=rng.choice([None, None, ".", ","]),
            separator=rng.choice([None, ",", ";"]),
            missing=rng.choice([[], ["-"]]),
        )
        has_digits = cells.values.str.contains("[0-9]")
        assert not (has_digits & numbers.is_null()).any()


def formula(rng):
    try:
        tree = parse(mutated(rng, rng.choice(FORMULAS), FORMULA_PIECES))
    except ValueError:
        return
    assert list(names_in(parse(str(tree)))) == list(names_in(tree))


@pytest.mark.filterwarnings("ignore:.*(flags|chrono)")
@pytest.mark.parametrize("attempt", [one_time, column_of_times, column_of_numbers, formula])
def test_only_results_or_value_errors(attempt):
    for seed in range(ROUNDS):
        attempt(random.Random(seed))
