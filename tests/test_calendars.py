from datetime import date, datetime, time

import polars as pl
import pytest
from hypothesis import given, strategies as st

import pyfable as pf

DATES = st.dates(date(1800, 1, 1), date(2200, 1, 1))
ZONES = st.sampled_from([None, "UTC", "America/New_York", "Australia/Lord_Howe", "Asia/Kolkata"])


def check_calendar(times, missing, **options):
    """The future follows from the past, and a row that is taken out comes back."""
    known = pf.tsibble({"t": times[:-3]}, "t", **options)
    assert not known.has_gaps()[".gaps"].any()
    assert pf.new_data(known, 3)["t"].to_list() == times[-3:].to_list()
    holey = pf.tsibble(
        {"t": times[:missing].append(times[missing + 1 :]).reverse()}, "t", **options
    )
    assert holey.scan_gaps()["t"].to_list() == [times[missing]]
    assert holey.fill_gaps()["t"].to_list() == times.to_list()


def multiples(start, step, unit, count=30):
    return pl.select(
        pl.lit(start).dt.offset_by(pl.format("{}" + unit, pl.int_range(count) * step))
    ).to_series()


@given(
    DATES,
    st.integers(1, 27),
    st.sampled_from([1, 2, 3, 4, 6, 12, 24]),
    st.booleans(),
    st.integers(1, 20),
)
def test_months(start, day, step, ends, missing):
    times = multiples(start.replace(day=day), step, "mo")
    check_calendar(times.dt.month_end() if ends else times, missing)


@given(DATES, st.sampled_from([1, 2, 7, 14, 28]), st.integers(1, 20))
def test_days(start, step, missing):
    check_calendar(multiples(start, step, "d"), missing)


@given(DATES, st.integers(1, 20))
def test_business_days(start, missing):
    days = multiples(start, 1, "d", 45)
    check_calendar(days.filter(days.dt.weekday() <= 5), missing, interval="business day")


NEAR_A_CLOCK_CHANGE = st.sampled_from(
    [date(2024, 3, 9), date(2024, 11, 2), date(2024, 4, 6), date(2024, 10, 5)]
)


@given(
    NEAR_A_CLOCK_CHANGE,
    ZONES,
    st.sampled_from([1, 30, 60, 120, 360]),
    st.sampled_from(["ms", "us", "ns"]),
    st.integers(1, 20),
)
def test_elapsed_time(day, zone, minutes, unit, missing):
    start = (
        pl.Series([datetime.combine(day, time(20))])
        .dt.cast_time_unit(unit)
        .dt.replace_time_zone(zone)
    )
    check_calendar(multiples(start, minutes, "m"), missing)


@given(NEAR_A_CLOCK_CHANGE, ZONES, st.sampled_from([6, 24, 168]), st.integers(1, 20))
def test_the_local_clock(day, zone, hours, missing):
    times = multiples(datetime.combine(day, time(0)), hours, "h").dt.replace_time_zone(zone)
    check_calendar(times, missing)


@given(st.integers(-(10**9), 10**9), st.integers(1, 1000), st.integers(1, 20))
def test_integers(start, step, missing):
    check_calendar(pl.int_range(30, eager=True) * step + start, missing)


@given(DATES)
def test_labels_read_back(day):
    for to_period, interval in (
        (pf.yearmonth, "month"),
        (pf.yearquarter, "quarter"),
        (pf.yearweek, "week"),
    ):
        data = pf.tsibble({"t": [to_period(day)]}, "t", interval=interval)
        assert to_period(data.interval.labels(data["t"])).to_list() == data["t"].to_list()


@pytest.mark.parametrize(
    ("step", "unit", "printed", "period"),
    [
        (1, "y", "1Y", 1),
        (6, "mo", "6M", 2),
        (3, "mo", "1Q", 4),
        (5, "mo", "5M", 1),
        (1, "w", "1W", 52),
        (1, "d", "1D", 7),
        (1, "h", "1h", 24),
        (30, "m", "30m", 48),
    ],
)
def test_default_periods(step, unit, printed, period):
    interval = pf.tsibble({"t": multiples(datetime(2020, 1, 1), step, unit)}, "t").interval
    assert (str(interval), interval.period) == (printed, period)


def test_series_need_not_be_in_phase():
    days = [date(2024, 1, 1), date(2024, 1, 8), date(2024, 1, 7), date(2024, 1, 14)]
    data = pf.tsibble({"k": list("aabb"), "t": days}, "t", "k")
    assert pf.new_data(data)["t"].to_list() == [date(2024, 1, 15), date(2024, 1, 21)]


def test_a_midnight_that_daylight_saving_skips():
    clock = [datetime(2018, 11, 3), datetime(2018, 11, 4, 1), datetime(2018, 11, 5)]
    data = pf.tsibble({"t": pl.Series(clock).dt.replace_time_zone("America/Sao_Paulo")}, "t")
    assert str(data.interval) == "1D"


def test_a_declared_interval_allows_uneven_days():
    last_weekdays = [date(2024, 1, 31), date(2024, 2, 29), date(2024, 3, 29)]
    data = pf.tsibble({"t": last_weekdays}, "t", interval="month")
    assert data.interval.labels(pf.new_data(data)["t"]).to_list() == ["2024 Apr"]


def test_whole_numbers_can_be_years():
    fit = pf.tsibble({"year": [2001, 2002, 2003], "y": [1, 2, 3]}, "year").model(pf.NAIVE())
    assert fit.forecast(h="2 years")["year"].to_list() == [2004, 2005]


@pytest.mark.parametrize(
    "text",
    ["2020 Mar", "2020-03", "2020/3", "March 2020", "03-2020", "202003", "2020M03", "2020-03-17"],
)
def test_spellings_of_a_month(text):
    assert pf.yearmonth([text, None]).to_list() == [date(2020, 3, 1), None]


def test_periods_from_parts():
    frame = pl.DataFrame({"year": [2020.0, None], "part": [3, 4]})
    built = frame.select(
        m=pf.yearmonth("year", "part"),
        q=pf.yearquarter("year", "part"),
        w=pf.yearweek(2020, pl.col("part")),
    )
    assert built.row(0) == (date(2020, 3, 1), date(2020, 7, 1), date(2020, 1, 13))
    assert built["m"][1] is None
    with pytest.raises(ValueError, match="no month 13"):
        frame.select(pf.yearmonth("year", 13))
