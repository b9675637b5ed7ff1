"""Files as people save them."""

from datetime import UTC, date, datetime

import polars as pl
import pytest
import xlsxwriter

import pyfable as pf

pytestmark = pytest.mark.filterwarnings("error::pyfable.core.errors.PyfableWarning")

JAN, FEB, MAR = (date(2012, month, 1) for month in (1, 2, 3))
SALES = [(JAN, "007", 1250.5), (FEB, "007", 980.0), (JAN, "Zürich", -12.25), (FEB, "Zürich", 0.0)]
PLAIN = """month,store,units
2012-01,007,1250.5
2012-02,007,980
2012-01,Zürich,-12.25
2012-02,Zürich,0
"""
GERMAN = PLAIN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, *args, **options):
        path = tmp_path / "sales [1].csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return pf.read_tsibble(path, *args, **options)

    return read


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        path = tmp_path / "sales.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "mmm-yy"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 1, row)
        return path

    return workbook


def rows(data):
    return data.to_polars().rows()


def column_of(values, header="t;y"):
    return "\n".join([header, *(f"{value};1" for value in values)])


def numbers_of(values):
    return "\n".join(["t;y", *(f"{n};{value}" for n, value in enumerate(values))])


SAVINGS = {
    "plain": PLAIN,
    "semicolons and decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1250", "1.250"),
    "thousands spaces": GERMAN.replace("1250", "1\xa0250"),
    "thousands commas": PLAIN.replace("1250.5", '"1,250.5"'),
    "tabs": PLAIN.replace(",", "\t"),
    "aligned with spaces": PLAIN.replace(",", "   "),
    "spaces after commas": PLAIN.replace(",", ", ").replace("007", '"007"'),
    "title": "Sales, by store\n\nExported,2024-05-01\n\n" + PLAIN,
    "separator line": "sep=;\n" + GERMAN,
    "empty rows": "\n" + PLAIN.replace("980\n", "980\n\n,,\n  \n") + ",,\n\n",
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "Unicode text": PLAIN.replace(",", "\t").encode("utf-16"),
    "old Mac line ends": PLAIN.replace("\n", "\r"),
    "decomposed accents": PLAIN.replace("ü", "u\u0308", 1),
}


@pytest.mark.parametrize("form", SAVINGS)
@pytest.mark.parametrize("index", ["month", None])
def test_ways_of_saving_one_table(read, form, index):
    data = read(SAVINGS[form], index, "store")
    assert (data.columns, rows(data)) == (["month", "store", "units"], SALES)
    assert str(data.interval) == "1M"


def test_names_match_whatever_their_case(read):
    data = read(
        PLAIN.replace("month,store,units", "MONTH ,Store,Units"), "month", "store", value="units"
    )
    assert (data.columns, rows(data)) == (["month", "store", "units"], SALES)


def test_a_named_encoding(read):
    text = PLAIN.replace("Zürich", "Łódź").encode("cp1250")
    assert read(text, "month", "store", encoding="cp1250")["store"][-1] == "Łódź"


@pytest.mark.parametrize(
    ("written", "times"),
    [
        ("Jan-12|Feb-12|Mar-12", [JAN, FEB, MAR]),
        ("12-Jan|12-Feb", [JAN, FEB]),
        ("Dez 12|Mär 12", [MAR, date(2012, 12, 1)]),
        ("Dec-99|Jan-00", [date(1999, 12, 1), date(2000, 1, 1)]),
        ("Dec-49|Jan-50", [date(1949, 12, 1), date(1950, 1, 1)]),
        ("2012-02|2012-03", [FEB, MAR]),
        ("2012M01|2012M02", [JAN, FEB]),
        ("201201|201202", [JAN, FEB]),
        ("2012.000|2012.083|2012.167", [JAN, FEB, MAR]),
        ("2012.01|2012.02", [JAN, FEB]),
        ("2020 Q1|2020 Q2", [date(2020, 1, 1), date(2020, 4, 1)]),
        ("Q1-20|Q2-20", [date(2020, 1, 1), date(2020, 4, 1)]),
        ("2020 W53|2021 W01", [date(2020, 12, 28), date(2021, 1, 4)]),
        ("2010|2011", [2010, 2011]),
        ("2009-10|2010-11", [2009, 2010]),
        ("20120101|20120201", [JAN, FEB]),
        ("01/02/2012|13/02/2012", [FEB, date(2012, 2, 13)]),
        ("2/1/2012|2/13/2012", [FEB, date(2012, 2, 13)]),
        ("01.02.12|13.02.12", [FEB, date(2012, 2, 13)]),
        ("01-Jan-12|01-Feb-12", [JAN, FEB]),
        ("Sunday, January 1st, 2012|Feb 1, 12", [JAN, FEB]),
        ("2012-01-01 00:00:00|2012-02-01 00:00:00", [JAN, FEB]),
        ("2012-01-01T00:00+01:00|2012-07-01T00:00+02:00", [JAN, date(2012, 7, 1)]),
        (
            "1/13/2012 12:30 AM|1/13/2012 1:30 PM",
            [datetime(2012, 1, 13, 0, 30), datetime(2012, 1, 13, 13, 30)],
        ),
        (
            "2012-01-01T01:00:00+01:00|2012-01-01T01:00:00-05:30",
            [datetime(2012, 1, 1, tzinfo=UTC), datetime(2012, 1, 1, 6, 30, tzinfo=UTC)],
        ),
    ],
)
def test_spellings_of_time(read, written, times):
    assert read(column_of(written.split("|")), "t")["t"].to_list() == times


def test_two_digit_years_stay_in_one_run(read):
    years = range(1925, 1961)
    text = column_of(f"{month}-{year % 100}" for year in years for month in ("Jan", "Jul"))
    assert read(text, "t")["t"].dt.year().unique().to_list() == list(years)


@pytest.mark.parametrize(
    ("written", "message", "option", "first"),
    [
        (
            "01/02/2012|01/03/2012",
            "line 2.*'01/02/2012'.*day and month",
            {"date_order": "dmy"},
            FEB,
        ),
        ("02/01/2012|03/01/2012", "line 2.*'02/01/2012'", {"date_order": "mdy"}, FEB),
        ("2012-01-01|13/01/2012", "line 3.*swapped", {"date_order": "dmy"}, JAN),
        ("Jan-12|Jan-13|Jan-14", "line 2.*'Jan-12'", {"date_order": "my"}, JAN),
        ("01/12|02/12", "line 3.*'02/12'|line 2", {"date_order": "my"}, JAN),
        ("40909|40940", "line 2.*'40909'.*2012-01-01", {"date_format": "excel"}, JAN),
        ("40909|40910", "line 2.*'40909'", {"date_format": "integer"}, 40909),
    ],
)
def test_ambiguous_times_name_the_option_that_settles_them(read, written, message, option, first):
    text = column_of(written.split("|"))
    with pytest.raises(ValueError, match=message) as error:
        read(text, "t")
    assert '`{}="{}"`'.format(*next(iter(option.items()))) in str(error.value)
    assert read(text, "t", **option)["t"][0] == first


def test_a_format_and_numbered_weeks(read):
    assert read(column_of(["12_032"]), "t", date_format="%y_%j")["t"][0] == FEB
    weeks = column_of([201201, 201202], "week;y")
    assert read(weeks)["week"].to_list() == [date(2012, 1, 2), date(2012, 1, 9)]


@pytest.mark.parametrize(
    ("text", "index", "times"),
    [
        ("Year,Month,y\n2012,1,5\n2012,2,6", ["Year", "Month"], [JAN, FEB]),
        ("Year,Month,y\n2012,January,5\n2012,Feb,6", None, [JAN, FEB]),
        ("year,month,y\n2012,1,5\n2012,2,6", "month", [JAN, FEB]),
        ("year,quarter,y\n2012,1,5\n2012,2,6", None, [JAN, date(2012, 4, 1)]),
        ("a,b,y\n2012,Q1,5\n2012,Q2,6", ["a", "b"], [JAN, date(2012, 4, 1)]),
        ("year,month,day,y\n2012,1,1,5\n2012,1,2,6", None, [JAN, date(2012, 1, 2)]),
        (
            "d,h,y\n2012-01-01,9:00,5\n2012-01-01,10:00,6",
            ["d", "h"],
            [datetime(2012, 1, 1, 9), datetime(2012, 1, 1, 10)],
        ),
    ],
)
def test_times_in_parts(read, text, index, times):
    assert rows(read(text, index)) == list(zip(times, [5, 6], strict=True))


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("1,234.5|1,234", [1234.5, 1234]),
        ("1.234,5|1.234", [1234.5, 1234]),
        ("1.234.567|1.234", [1234567, 1234]),
        ("0,125|1,234", [0.125, 1.234]),
        ("1'234.5|12,34,567", [1234.5, 1234567]),
        ("(12.5)|3-|−4|+5|1.5E+03", [-12.5, -3, -4, 5, 1500]),
        ("$1,200.00|-$3|($4)|5 €|12.5%", [1200, -3, -4, 5, 0.125]),
        ("1|NA||#N/A|NaN|２", [1, None, None, None, None, 2]),
    ],
)
def test_spellings_of_numbers(read, written, values):
    assert read(numbers_of(written.split("|")), "t")["y"].to_list() == values


@pytest.mark.parametrize("mark", ".,")
def test_a_lone_mark_before_three_digits_needs_settling(read, mark):
    text, other = numbers_of([980, f"1{mark}234"]), ".,".replace(mark, "")
    with pytest.raises(ValueError, match=rf"(?s)line 3, column 'y': '1{mark}234'.*decimal="):
        read(text, "t")
    assert read(text, "t", decimal=mark)["y"][1] == 1.234
    assert read(text, "t", decimal=other)["y"][1] == 1234


def test_the_rest_of_the_file_settles_the_decimal_mark(read):
    assert rows(read("t;y;price\n1;1.234;2,5\n2;980;3", "t"))[0] == (1, 1234, 2.5)
    assert rows(read('t,y,rate\n1,"1,234",1.125\n2,980,1.250', "t"))[0] == (1, 1234, 1.125)
    with pytest.raises(ValueError, match="decimal="):
        read("t,y\n1,1.250\n2,980", "t")


def test_further_missing_values(read):
    data = read(numbers_of([1, "-", -999]), "t", missing=["-", "-999"])
    assert data["y"].to_list() == [1, None, None]


def test_keys_codes_and_words_stay_text(read):
    data = read('t,k,code,note\n1,NA,007,12" pipe\n1,1.0,012,3" pipe\n1,1,110,ok', "t", "k")
    assert rows(data) == [
        (1, "1", "110", "ok"),
        (1, "1.0", "012", '3" pipe'),
        (1, "NA", "007", '12" pipe'),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace("980", "about 980"), "line 3, column 'units': 'about 980' is not a number"),
        (PLAIN.replace("980", "#DIV/0!"), "line 3.*'#DIV/0!'"),
        (PLAIN.replace("980", '"9,8"'), "line 3.*'9,8'.*decimal mark"),
        (PLAIN.replace("1250.5", "1,250.5"), "line 2: '250.5' lies beyond"),
        (PLAIN.replace("980", "980²"), "line 3.*not a number"),
        ("month,store,y,note\n2012-01,A,1,234,\n2012-02,A,980,\n", "line 2.*more cells"),
        (PLAIN.replace("980", '"980'), "line 3.*quote"),
        (PLAIN + "2012-03,007,1\n" * 300 + "2012-04,007,1,2,3\n", "line 306.*more cells"),
        (PLAIN.replace("2012-02,007", "2012-13,007"), "line 3.*'2012-13' is not a time"),
        (PLAIN.replace("2012-02,007", ",007"), "line 3.*has no time"),
        (PLAIN.replace("2012-02,007", "2012 Q1,007"), "line 3.*is a quarter"),
        (PLAIN.replace("007,1250.5", '"0\n07",1').replace("-12.25", "x"), "line 5.*'x'"),
        (PLAIN + "2012-02,007,5\n", r"(?s)duplicates.*\(line\).* 3 .* 6 "),
        (PLAIN.replace("units", "store"), "two columns are named 'store'"),
        (PLAIN.replace("store", "shop"), "no column 'store'"),
        ("month,store,units\n", "no rows"),
        ("", "is empty"),
        (b"PAR1 and no more", "as Parquet"),
        (b"PK\x03\x04 and no more", "as a workbook"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_faults_are_located(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text, "month", "store")


def test_totals_and_footnotes_are_left_out_aloud(read):
    text = PLAIN.replace("980\n", "980\n,007 Total,2230.5\n") + "Total,,2218.25\n\nSource: tills\n"
    with pytest.warns(pf.PyfableWarning, match="line 4 and 2 more.*'Source: tills'"):
        assert rows(read(text, "month", "store")) == SALES


def test_lines_can_be_chosen(read):
    text = PLAIN.replace("units\n", "units\n,,EUR\n")
    with pytest.raises(ValueError, match=r"(?s)line 2.*skip="):
        read(text, "month", "store")
    assert rows(read(text, "month", "store", skip=2)) == SALES
    assert rows(read("a,b\nc,d\n2012-01,5", header=1, skip=[2])) == [(JAN, 5)]
    assert rows(read("2012-01,5\n2012-02,6")) == [(JAN, 5), (FEB, 6)]


def test_merged_cells(read):
    text = "store,year,month,y\nA,2012,Jan,1\n,,Feb,2\nB,2012,Jan,3\n"
    with pytest.raises(ValueError, match="fill_down"):
        read(text, ["year", "month"], "store")
    data = read(text, ["year", "month"], "store", fill_down=True)
    assert rows(data) == [("A", JAN, 1), ("A", FEB, 2), ("B", JAN, 3)]


def test_a_column_for_each_series(read):
    text = "month;007;Leeds\nJan-12;1,5;3\nFeb-12;2;\n"
    assert rows(read(text, "month")) == [(JAN, 1.5, 3), (FEB, 2, None)]
    data = read(text, "month", wide=True)
    assert (data.key, data.columns) == (("series",), ["series", "month", "value"])
    assert rows(data) == [
        ("007", JAN, 1.5),
        ("007", FEB, 2),
        ("Leeds", JAN, 3),
        ("Leeds", FEB, None),
    ]
    with pytest.raises(ValueError, match="line 2, column 'Leeds': 'x'"):
        read(text.replace(";3", ";x"), "month", wide=True)


@pytest.mark.parametrize("key", ["sku", None])
def test_a_column_for_each_period(read, key):
    text = "Plan\n\nsku,Jan-12,Feb-12,Mar-12,Total\n007,1,2,3,6\nTotal,1,2,3,6\n"
    with pytest.warns(pf.PyfableWarning, match="left out"):
        data = read(text, "month", key, value="units")
    assert data.columns == ["sku", "month", "units"]
    assert rows(data) == [("007", JAN, 1), ("007", FEB, 2), ("007", MAR, 3)]


def test_a_row_for_each_year(read):
    data = read("Year,Q1,Q2,Q3,Q4\n2011,,,1,2\n2012,3,,,\n")
    assert rows(data) == [(date(2011, 7, 1), 1), (date(2011, 10, 1), 2), (JAN, 3)]


@pytest.mark.parametrize(
    "text",
    [
        "1.5\nNA\n3\n",
        "units\n1,5\nNA\n3,0\n",
        "My sales\n\nunits\n1.5\nNA\n3\n\n",
        "1.5 NA 3",
        "1.5,NA,3\n",
    ],
)
def test_bare_values(read, text):
    data = read(text, start="2012 Jan", interval="month")
    assert rows(data) == [(JAN, 1.5), (FEB, None), (MAR, 3)]


@pytest.mark.parametrize(
    ("start", "interval", "second"),
    [
        ("2012 Q1", None, date(2012, 4, 1)),
        (2012, None, 2013),
        (2012, "month", FEB),
        ((2012, 2), "month", MAR),
        (date(2012, 1, 31), "month", date(2012, 2, 29)),
        ("2012-01-06", "business day", date(2012, 1, 9)),
        ("2012-01-01", "30 minutes", datetime(2012, 1, 1, 0, 30)),
    ],
)
def test_starts_and_intervals(read, start, interval, second):
    assert read("5\n6\n", start=start, interval=interval)["time"][1] == second


def test_bare_values_that_leave_doubt(read):
    with pytest.raises(ValueError, match="line 2 is empty"):
        read("5\n\n6\n", start=2012)
    with pytest.raises(ValueError, match="one number or several"):
        read("5,5\n6,5\n", start=2012)
    assert read("5,5\n6,5\n", start=2012, decimal=",")["value"].to_list() == [5.5, 6.5]
    with pytest.raises(ValueError, match="interval="):
        read("5\n6\n", start="2012-01-01")
    with pytest.raises(ValueError, match="start="):
        read("5\n6\n")
    with pytest.raises(ValueError, match="start="):
        read("month,y\n2012-01,5\n2012-02,6\n", start=2015)


def test_several_bare_values_to_a_line(read):
    text = "112 118 132\n129 121\n"
    with pytest.raises(ValueError, match="line 1 has 3 values"):
        read(text, start=2012)
    assert read(text, start=2012, value="y")["y"].to_list() == [112, 118, 132, 129, 121]
    assert read(text, start=2012, wide=True).n_keys == 3


def test_a_skipped_line_need_not_parse(read):
    assert rows(read(PLAIN + 'a,b,"c\n', "month", "store", skip=6)) == SALES


def test_a_workbook(workbook):
    table = [["Sales"], [], ["month", "store", "units"], *SALES]
    path = workbook(Notes=[["From the tills"]], Data=table)
    assert rows(pf.read_tsibble(path, "month", "store")) == SALES


def test_a_workbook_keeps_numbers_exact_and_doubts_text(workbook):
    exact = [1.234, 1e-12, 1 / 3]
    path = workbook(Data=[["t", "y"], *enumerate(exact)])
    assert pf.read_tsibble(path, "t")["y"].to_list() == exact
    path = workbook(Data=[["t", "y"], [1, 2.125], [2, "1.234"]])
    with pytest.raises(ValueError, match=r"row 3, column 'y': '1\.234'"):
        pf.read_tsibble(path, "t")
    assert pf.read_tsibble(path, "t", decimal=",")["y"].to_list() == [2.125, 1234]


def test_a_failed_formula_is_not_a_blank(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "sales.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("B2", ["t", 1, 2, 3])
        sheet.write_column("C2", ["y", 5])
        sheet.write_formula("C4", "=NA()", None, "#N/A")
        sheet.write_formula("C5", "=1/0", None, "#DIV/0!")
    with pytest.raises(ValueError, match="row 5, column 'y': '#DIV/0!'"):
        pf.read_tsibble(tmp_path / "sales.xlsx", "t")
    data = pf.read_tsibble(tmp_path / "sales.xlsx", "t", missing="#DIV/0!")
    assert data["y"].to_list() == [5, None, None]


def test_sheets_with_rival_tables_need_a_choice(workbook):
    path = workbook(North=[["t", "y"], [1, 5], [2, 6]], South=[["t", "y"], [1, 7], [2, 8]])
    with pytest.raises(ValueError, match="sheet="):
        pf.read_tsibble(path, "t")
    assert pf.read_tsibble(path, "t", sheet="South")["y"].to_list() == [7, 8]


def test_parquet_keeps_its_types(tmp_path):
    frame = pl.DataFrame({"month": [201201, 201202], "store": 7, "code": "12", "y": [1.234, None]})
    frame.write_parquet(tmp_path / "one.parquet")
    frame.write_parquet(tmp_path / "parts", partition_by="store")
    for path in ("one.parquet", "parts"):
        data = pf.read_tsibble(tmp_path / path, "month", "store")
        assert rows(data) == [(JAN, 7, "12", 1.234), (FEB, 7, "12", None)]
    with pytest.raises(ValueError, match="does not apply"):
        pf.read_tsibble(tmp_path / "one.parquet", sheet="Data")
