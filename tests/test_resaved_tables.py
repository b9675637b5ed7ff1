"""However a table is saved, it reads as the same tsibble or is refused."""

import csv
import io
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings, strategies as st

import pyfable as pf

pytestmark = pytest.mark.filterwarnings("ignore::pyfable.core.errors.PyfableWarning")

EXAMPLES = 150
KEYS = ["007", "7", "1.0", "NA", "Zürich", "東京", "North, upper", "St Ives", "2020", "Total"]
DAYS = [
    "%Y-%m-%d",
    "%Y%m%d",
    "%d.%m.%Y",
    "%d/%m/%y",
    "%m/%d/%Y",
    "%m/%d/%y",
    "%d-%b-%y",
    "%B %d, %Y",
    "%Y/%m/%d",
]
SPELLINGS = {
    "year": ["%Y", "%Y-{next}"],
    "quarter": ["%Y Q{q}", "Q{q}-%y", "%Y-Q{q}", "Q{q} %Y", "%Y-%m-%d"],
    "month": ["%Y-%m", "%Y%m", "%YM%m", "%m/%Y", "%b %Y", "%b-%y", "%y-%b", "{r}", *DAYS],
    "week": ["%G W%V", "%G-W%V", *DAYS],
    "day": DAYS,
    "hour": ["%Y-%m-%dT%H:%M:%S", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d-%b-%y %H:%M"],
}


@dataclass
class Table:
    unit: str
    times: list[datetime]
    series: dict[str, list[float | None]]

    def held(self, time):
        return {"year": time.year, "hour": time}.get(self.unit, time.date())

    def rows(self):
        return [
            (self.held(time), key, value)
            for key, values in sorted(self.series.items())
            for time, value in zip(self.times, values, strict=True)
        ]


@dataclass
class Form:
    kind: str
    shape: str
    spelling: str
    case: str
    separator: str
    decimal: str
    thousands: str
    negative: str
    unknown: str
    title: list[list[str]]
    empty_row: int | None
    total: bool
    newest_first: bool
    line_end: str
    encoding: str


def some_table(rng):
    unit, count = rng.choice(list(SPELLINGS)), rng.randint(3, 15)
    first = datetime(1975, 1, 1) + timedelta(days=rng.randrange(15_000))
    if months := {"year": 12, "quarter": 3, "month": 1}.get(unit):
        start = (first.year * 12 + first.month - 1) // months
        counts = [(start + n) * months for n in range(count)]
        times = [datetime(n // 12, n % 12 + 1, 1) for n in counts]
    else:
        first -= timedelta(days=first.weekday() * (unit == "week"), hours=4 * (unit == "hour"))
        times = [first + timedelta(**{f"{unit}s": n}) for n in range(count)]
    scale, most = rng.choice([1, 1, 10, 100, 1000]), 10 ** rng.randint(2, 7)

    def value():
        return None if rng.random() < 0.1 else rng.randint(-most // 10, most) / scale

    keys = rng.sample(KEYS, rng.randint(1, 3))
    return Table(unit, times, {key: [value() for _ in times] for key in keys})


def some_form(rng, unit):
    def among(*choices):
        return rng.choice(choices)

    return Form(
        kind=among("text", "text", "text", "text", "workbook", "parquet"),
        shape=among("long", "long", "series across", "periods across"),
        spelling=among(*SPELLINGS[unit]),
        case=among("format", "upper", "lower"),
        separator=among(*",;\t|"),
        decimal=among(*".,"),
        thousands=among("", "other mark", "other mark", " ", "'"),
        negative=among("-{}", "({})", "{}-"),
        unknown=among("", "NA", "#N/A", ".."),
        title=among([], [["Sales, by store"], []], [["Sales"], ["Exported", "2024-05-17"], []]),
        empty_row=among(None, None, 1, 2, 4),
        total=among(False, False, True),
        newest_first=among(False, False, True),
        line_end=among("\n", "\r\n", "\r"),
        encoding=among("utf-8", "utf-8-sig", "utf-16"),
    )


def spelt_time(time, form):
    spelling = form.spelling.format(
        q=(time.month + 2) // 3,
        next=f"{(time.year + 1) % 100:02}",
        r=f"{time.year + (time.month - 1) / 12:.3f}",
    )
    return getattr(time.strftime(spelling), form.case)()


def spelt_number(value, form):
    if value is None:
        return form.unknown
    if form.kind == "workbook":
        return value
    mark = form.thousands.replace("other mark", ".,".replace(form.decimal, ""))
    digits = f"{abs(value):,.3f}".rstrip("0").rstrip(".")
    digits = digits.translate({ord(","): mark, ord("."): form.decimal})
    return form.negative.format(digits) if value < 0 else digits


def cells_of(table, form):
    step = -1 if form.newest_first else 1
    times = [spelt_time(time, form) for time in table.times][::step]
    series = {key: values[::step] for key, values in table.series.items()}
    if form.shape == "long":
        header = [getattr(name, form.case)() for name in ("When", "Store", "Units")]
        body = [([t, k], [y]) for k in series for t, y in zip(times, series[k], strict=True)]
    elif form.shape == "series across":
        header = ["When", *series]
        body = [([t], ys) for t, *ys in zip(times, *series.values(), strict=True)]
    else:
        header, body = ["Store", *times], [([key], ys) for key, ys in series.items()]
    if form.total:
        columns = zip(*(values for _, values in body), strict=True)
        label = ["Total", ""][: len(body[0][0])]
        body.append((label, [sum(filter(None, column)) for column in columns]))
    rows = [header, *([*labels, *(spelt_number(y, form) for y in ys)] for labels, ys in body)]
    if form.empty_row:
        rows.insert(form.empty_row, [""] * len(header))
    return form.title + rows


def saved_and_read(table, form, path):
    if form.kind == "parquet":
        rows = [
            (spelt_time(t, form), k, y)
            for k, ys in table.series.items()
            for t, y in zip(table.times, ys, strict=True)
        ]
        schema = {"when": pl.String, "store": pl.String, "units": pl.Float64}
        pl.DataFrame(rows, schema, orient="row").write_parquet(path)
    elif form.kind == "workbook":
        with xlsxwriter.Workbook(path, {"in_memory": True}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(cells_of(table, form)):
                sheet.write_row(number, 0, row)
    else:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=form.separator, lineterminator=form.line_end)
        writer.writerows(cells_of(table, form))
        path.write_bytes(text.getvalue().encode(form.encoding))
    # By convention commas between cells mean decimal points, so this pair needs naming.
    decimal = "," if form.kind == "text" and form.separator == form.decimal == "," else None
    if form.shape == "series across" and form.kind != "parquet":
        data = pf.read_tsibble(path, "when", wide=True, decimal=decimal)
        return data.to_polars().select("when", "series", "value").rows()
    data = pf.read_tsibble(path, "when", "store", value="units", decimal=decimal)
    return data.to_polars().select("when", "store", "units").rows()


def test_a_resaved_table_is_the_same_or_refused(tmp_path):
    outcomes = Counter()

    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.randoms(use_true_random=True))  # drawn one by one, the choices hardly vary
    def check(rng):
        table = some_table(rng)
        form = some_form(rng, table.unit)
        try:
            rows = saved_and_read(table, form, tmp_path / "sales")
        except ValueError:
            outcomes["refused"] += 1
        else:
            assert rows == table.rows(), form
            outcomes["read"] += 1

    check()
    assert outcomes["read"] > 2 * outcomes["refused"]
