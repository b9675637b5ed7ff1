"""Files that invite a wrong guess give the right values or a refusal that names the cause."""

from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest
import xlsxwriter

import pyfable as pf
from pyfable.core.wording import as_command

pytestmark = pytest.mark.filterwarnings("error::pyfable.core.errors.PyfableWarning")


@pytest.fixture
def read(tmp_path):
    def read(lines, *args, saved_as="utf-8", **options):
        path = tmp_path / "table.csv"
        path.write_bytes("\n".join(lines).encode(saved_as))
        return pf.read_tsibble(path, *args, **options)

    return read


def timed(times, name="t"):
    return [f"{name};y", *(f"{time};{n}" for n, time in enumerate(times))]


def valued(values, separator=";"):
    return [f"t{separator}y", *(f"{2001 + n}{separator}{y}" for n, y in enumerate(values))]


@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
def test_a_time_zone_settles_the_repeated_hour(read, step):
    lines = timed([f"2021-11-07 {hour}:00" for hour in (0, 1, 1, 2)][::step])
    with pytest.raises(ValueError, match="time_zone"):
        read(lines)
    data = read(lines, time_zone="America/New_York")
    assert data["y"].to_list() == [0, 1, 2, 3][::step]
    assert data["t"].dt.convert_time_zone("UTC").dt.hour().to_list() == [4, 5, 6, 7]


def test_a_time_zone_converts_times_with_offsets(read):
    times = read(timed(["2021-06-01T10:00Z", "2021-06-01T11:00Z"]), time_zone="Asia/Tokyo")["t"]
    assert (times[0], times[0].hour) == (datetime(2021, 6, 1, 10, tzinfo=UTC), 19)


@pytest.mark.parametrize(
    ("zone", "message"), [("America/New_York", "skipped.*02:00"), ("Eastern", "no time zone")]
)
def test_a_time_zone_that_cannot_be(read, zone, message):
    with pytest.raises(ValueError, match=message):
        read(timed(["2021-03-14 01:00", "2021-03-14 02:00"]), time_zone=zone)


def test_quarters_under_a_financial_year_are_refused(read):
    times = [f"{year}-{month:02}" for year in (2016, 2017) for month in (7, 10, 1, 4)]
    with pytest.raises(ValueError, match=r"line 4.*'2016-01'.*financial year"):
        read(timed(times))
    assert len(read(timed(sorted(times)))) == 8


def test_financial_years_across_are_all_read(read):
    data = read(["farm,2010-11,2011-12,2012-13,2013-14", "Hill,1,2,3,4"], key="farm")
    assert data["time"].to_list() == [2010, 2011, 2012, 2013]


def test_years_across_may_run_backwards(read):
    data = read(["Yields", "farm,2013,2012,2011", "Hill,3,2,1"])
    assert data.to_polars().rows() == [("Hill", 2011, 1), ("Hill", 2012, 2), ("Hill", 2013, 3)]


def test_months_that_could_be_days(read):
    lines = timed(["Mar-14", "Mar-15", "Mar-16"])
    with pytest.raises(ValueError, match="a day without its year"):
        read(lines)
    assert read(lines, date_order="my")["t"][0] == date(2014, 3, 1)


def test_months_that_could_be_quarters(read):
    lines = timed(["2018-2", "2018-3", "2018-4", "2019-1"])
    with pytest.raises(ValueError, match="a month or a quarter"):
        read(lines)
    assert read(lines, interval="quarter")["t"][0] == date(2018, 4, 1)
    assert read(lines, interval="month")["t"][0] == date(2018, 2, 1)


def test_a_lone_quarter_is_a_quarter(read):
    assert str(read(timed(["2018 Q3"]), "t").interval) == "1Q"
    with pytest.raises(ValueError, match="is a quarter, but the interval"):
        read(timed(["2018 Q3"]), "t", interval="month")


def test_a_marked_period_is_not_dropped(read):
    with pytest.raises(ValueError, match="a period with a mark"):
        read(["farm,2011,2012,2013,2014*", "Hill,1,2,3,4"], key="farm")


@pytest.mark.parametrize("label", ["Total", ""])
def test_a_total_is_left_out_only_if_it_sums(read, label):
    with pytest.warns(pf.PyfableWarning, match="line 5: left out"):
        assert len(read([*valued([3, 4, 8]), f"{label};15"], "t")) == 3
    with pytest.raises(ValueError, match="line 5"):
        read([*valued([3, 4, 8]), f"{label};16"], "t")


def test_a_series_named_total_is_kept_unless_it_sums(read):
    lines = ["brand,2011,2012,2013", "Esso,1,2,3", "Shell,4,5,6"]
    assert read([*lines, "Total,7,7,7"]).n_keys == 3
    assert read([*lines, "Total,0,7,7"]).n_keys == 3
    with pytest.warns(pf.PyfableWarning, match="left out"):
        assert read([*lines, "Total,5,7,9"]).n_keys == 2


def test_points_that_could_group_thousands(read):
    lines = valued(["874", "1.126", "931"], ",")
    with pytest.raises(ValueError, match=r"(?s)line 3.*'1\.126'.*decimal="):
        read(lines, "t")
    assert read(lines, "t", decimal=",")["y"][1] == 1126
    assert read(valued(["2", "1.126", "3"], ","), "t")["y"][1] == 1.126


@pytest.mark.parametrize("written", ["5 575,307", "5'575,307", "5 575.307"])
def test_one_kind_of_mark_groups_a_number(read, written):
    assert read(valued([written]), "t")["y"][0] == 5575.307


def test_japanese_text_needs_its_encoding(read):
    lines = ["t,city,y", "2001,名古屋,1", "2001,札幌,2"]
    with pytest.raises(ValueError, match=r"(?s)neither UTF-8.*encoding="):
        read(lines, "t", "city", saved_as="shift_jis")
    data = read(lines, "t", "city", saved_as="shift_jis", encoding="shift_jis")
    assert set(data["city"]) == {"名古屋", "札幌"}


def test_western_windows_text_is_read_aloud(read):
    with pytest.warns(pf.PyfableWarning, match="Windows-1252"):
        data = read(["t,city,y", "2001,Besançon,€4"], "t", "city", saved_as="cp1252")
    assert data.to_polars().rows() == [(2001, "Besançon", 4)]


def test_a_partitioned_folder_keeps_codes_and_ignores_hidden_files(tmp_path):
    for folder in ("shop=0420", "shop=420", "_temporary/shop=9"):
        (tmp_path / folder).mkdir(parents=True)
        pl.DataFrame({"t": [1, 2], "y": [5, 6]}).write_parquet(tmp_path / folder / "0.parquet")
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "shop=420" / ".0.parquet.crc").write_bytes(b"check")
    assert pf.read_tsibble(tmp_path, "t", "shop").key_data()["shop"].to_list() == ["0420", "420"]


def write_workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate([("t", "y"), *rows]):
                sheet.write_row(number, 0, row)
    return path


def test_a_workbook_s_times_lose_their_drift(tmp_path):
    hours = [datetime(2021, 5, 3, hour) for hour in range(5, 10)]
    rows = [(hour - timedelta(milliseconds=3 * n), n) for n, hour in enumerate(hours)]
    assert pf.read_tsibble(write_workbook(tmp_path / "a.xlsx", Log=rows))["t"].to_list() == hours


def test_the_hint_names_the_longest_sheet(tmp_path):
    rows = [(year, 5) for year in range(2001, 2009)]
    with pytest.raises(ValueError, match='sheet="Full"'):
        pf.read_tsibble(write_workbook(tmp_path / "a.xlsx", Summary=rows[:2], Full=rows))


def test_the_hint_lists_every_spelling_of_unknown(read):
    lines = valued([1, "-", 2, "n.a.", 3, "x", 4])
    with pytest.raises(ValueError, match=r'missing=\["-", "n.a.", "x"\]'):
        read(lines, "t")
    assert read(lines, "t", missing=["-", "n.a.", "x"])["y"].null_count() == 3


def test_a_number_with_a_unit_is_not_offered_as_unknown(read):
    with pytest.raises(ValueError, match="'4 k' is not a number") as error:
        read(valued([1, 2, "4 k"]), "t")
    assert "missing" not in str(error.value)


def test_flags_and_a_legend_in_the_style_of_eurostat(read):
    lines = ["Extracted on 12/03/2024", "", "geo\t2020 \t2021 \t2022 "]
    lines += [
        "AT\t4.5 \t: \t5.1 p",
        "BE\t5.2 (e)\t5.0 \t: c",
        "",
        "Special value",
        ":\tnot available",
    ]
    with pytest.warns(pf.PyfableWarning) as caught:
        data = read(lines)
    assert data["value"].to_list() == [4.5, None, 5.1, 5.2, 5.0, None]
    notes, flags = (str(warning.message) for warning in caught)
    assert "'Special value'" in notes
    assert "line 5, column '2020': '5.2 (e)'" in flags


def test_details_below_the_header_in_the_style_of_insee(read):
    lines = ["Libellé;Indice", "idBank;0017", "Mise à jour;15/03/2024 08:45", "Période;"]
    lines += ["2023-T4;119.2", "2023-T3;118.1", "2023-T2;117.6", "2023-T1;116.9"]
    with pytest.raises(ValueError, match=r"skip=\[2, 3, 4\]"):
        read(lines)
    with as_command(["--skip"]), pytest.raises(ValueError, match="--skip 2 --skip 3 --skip 4"):
        read(lines)
    assert read(lines, skip=[2, 3, 4]).to_polars().row(-1) == (date(2023, 10, 1), 119.2)


def test_two_header_lines_in_the_style_of_destatis(read):
    lines = ["Preise;;;", ";;Index;Rate", ";;2020=100;in (%)"]
    lines += ["2022;Dezember;113,2;-0,4", "2023;Januar;114,3;+1,0", "2023;Februar;...;..."]
    lines += ["__________", "Stand: 14.03.2023"]
    with pytest.raises(ValueError, match="`header=2` with `skip=3`"):
        read(lines)
    with pytest.warns(pf.PyfableWarning, match="left out"):
        data = read(lines, ["column_1", "column_2"], header=2, skip=3)
    assert data["Index"].to_list() == [113.2, 114.3, None]


def test_dated_details_above_the_header_in_the_style_of_abs(read):
    lines = [",Turnover", "Unit,$ Millions", "Series Start,Jan-2020", "Series End,May-2020"]
    lines += ["No. Obs,5", "Series ID,A33T"]
    lines += [f"{month}-2020,30.5" for month in ("Jan", "Feb", "Mar", "Apr", "May")]
    assert read(lines)["A33T"].to_list() == [30.5] * 5


def test_a_non_breaking_space_does_not_split_a_series(read):
    lines = ["month,store,units", "2024-01,New York,1", "2024-02,New\xa0York,2"]
    data = read(lines, "month", "store")
    assert data.key_data().rows() == [("New York",)]
