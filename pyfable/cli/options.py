"""Options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

INPUT = click.Path(exists=True, path_type=Path)
OUTPUT = click.Path(dir_okay=False, readable=False, path_type=Path)


def together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def list_option(flag: str, metavar: str, help: str, item: Any = str) -> Callable[[Any], Any]:
    """An option that may be repeated, or given several values between commas."""

    def split(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[Any]:
        convert = click.types.convert_type(item).convert
        # Commas within brackets belong to the value, as in a measure's arguments.
        parts = (part.strip() for text in given for part in re.split(r",(?![^()]*\))", text))
        return [convert(part, option, context) for part in parts if part]

    return click.option(flag, metavar=metavar, multiple=True, callback=split, help=help)


def length(text: str) -> int | str:
    """A number of periods, or a length of time such as "2 years"."""
    if text.strip().lstrip("+-").isdecimal():
        if int(text) < 1:
            raise ValueError("it must be at least 1.")
        return int(text)
    return text


def percentage(text: str) -> float:
    if not 1 <= float(text.removesuffix("%")) < 100:
        raise ValueError(f"{text} is not a percentage from 1 up to 100, such as 95.")
    return float(text.removesuffix("%"))


def _separator(text: str) -> str:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)


spelling_options = together(
    click.option(
        "--gaps",
        type=click.Choice(["stop", "zero", "missing"]),
        default="stop",
        show_default=True,
        help="What a period without a row means: a mistake, zero, or an unknown value.",
    ),
    click.option("--force", is_flag=True, help="Fill gaps even around a time that looks mistyped."),
    click.option("--time-zone", metavar="ZONE", help="Of clock times, such as Europe/Berlin."),
    click.option(
        "--duplicates",
        type=click.Choice(["error", "sum"]),
        default="error",
        show_default=True,
        help="What to do with rows of one series and time.",
    ),
    click.option("--every", metavar="PERIOD", help="Group a log's times by day, week, month, ..."),
    click.option("--wide", is_flag=True, help="Each column of values is a series."),
    click.option("--start", metavar="TIME", help="The first time, for values without times."),
    click.option("--date-order", metavar="ORDER", help="dmy, mdy, ymd, my or ym."),
    click.option("--date-format", metavar="FORMAT", help="A strftime format, excel or integer."),
    click.option("--decimal", metavar="MARK", help="The decimal mark: a point or a comma."),
    click.option("--missing", metavar="TEXT", multiple=True, help="Text for an unknown value."),
    click.option("--fill-down", is_flag=True, help="Empty keys and times repeat the cell above."),
    click.option("--header", metavar="LINE", type=int, help="The header's line; 0 for none."),
    list_option("--skip", "LINES", "Lines to leave out.", int),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--separator", metavar="CHAR", type=_separator, help="Such as ';' or tab."),
    click.option("--encoding", metavar="NAME", help="Such as cp1250."),
)

table_options = together(
    click.argument("file", type=INPUT),
    list_option("--index", "COLUMN", "The time column, or its parts: year,month."),
    list_option("--key", "COLUMNS", "The columns that tell the series apart."),
    click.option("--value", metavar="COLUMN", help="The column to forecast."),
    click.option("--interval", metavar="LENGTH", help="Such as month or 'business day'."),
    spelling_options,
)

model_option = click.option(
    "--model",
    "-m",
    "models",
    metavar="MODEL",
    multiple=True,
    help="A name such as ETS, or an R call such as 'ETS(log(units) ~ trend(\"A\"))'. Repeat it "
    "for several.",
)

hierarchy_options = together(
    click.option("--hierarchy", metavar="KEYS", help="Add totals, as in 'region / store * item'."),
    click.option(
        "--reconcile",
        type=click.Choice(
            ["wls_var", "mint_shrink", "wls_struct", "ols", "bottom_up", "top_down", "none"]
        ),
        help="How to make a hierarchy's forecasts add up; by default, wls_var.",
    ),
)

running_options = together(
    click.option(
        "--threads", type=click.IntRange(1, 4096), metavar="N", help="By default, one per core."
    ),
    click.option("--quiet", "-q", is_flag=True, help="Only warnings and errors."),
)

output_options = together(
    click.option("--output", "-o", type=OUTPUT, help="A .csv, .tsv, .xlsx or .parquet file."),
    click.option("--failures", type=OUTPUT, help="A file for the series that failed, and why."),
    running_options,
)


DEFAULT_MEASURES = ("ME", "RMSE", "MAE", "MAPE", "MASE", "RMSSE")
