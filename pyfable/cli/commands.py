"""The commands and their options. `pyfable.cli.jobs` has what they do."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from pyfable.cli import jobs, options
from pyfable.cli.options import DEFAULT_MEASURES

_forecast_options = options.together(
    click.option(
        "--h",
        "--horizon",
        type=options.length,
        metavar="LENGTH",
        help="How far ahead: 12, or '2 years'. By default, two seasonal cycles.",
    ),
    options.list_option(
        "--level", "PERCENTS", "The prediction intervals; by default 80,95.", options.percentage
    ),
    click.option("--new-data", type=options.INPUT, help="Future regressors, in place of --h."),
    options.list_option(
        "--quantile",
        "SHARES",
        "More columns, such as 0.95 for stock.",
        click.FloatRange(0, 1, True, True),
    ),
    click.option(
        "--total", metavar="PERIOD", help="Sum the forecasts by quarter, year or the like."
    ),
    click.option("--cumulative", is_flag=True, help="Sum the forecasts up to each period."),
    click.option(
        "--ends",
        type=click.Choice(["same", "own"]),
        default="same",
        show_default=True,
        help="A series that stops early is discontinued, or is forecast from its own end.",
    ),
    click.option("--plot", type=options.OUTPUT, help="A .png, .pdf or .svg of the first series."),
    click.option("--report", type=options.OUTPUT, help="An .html page on the run, to review it."),
    click.option("--review", type=options.OUTPUT, help="A file for the series that need a look."),
    click.option("--save", type=options.OUTPUT, help="A file for the fitted models."),
    options.output_options,
)


@click.command()
@options.together(
    options.model_option, options.hierarchy_options, _forecast_options, options.table_options
)
def forecast(**given: Any) -> None:
    """Forecast every series in a CSV, Excel or Parquet FILE.

    The default model is AUTO. Without --output, the forecasts go to standard output as CSV.

    \b
    pyfable forecast sales.csv --index month --key store --value units --h 12 -o forecasts.csv
    """
    jobs.forecast(**given)


@click.command()
@click.argument("saved", type=options.INPUT)
@click.argument("file", type=options.INPUT)
@_forecast_options
@options.list_option("--index", "COLUMN", "The time column, or its parts, if not as saved.")
@options.spelling_options
def update(**given: Any) -> None:
    """Add the new observations in FILE to SAVED models, and forecast.

    Only new series, and those that have outgrown their models, are fitted. SAVED comes from
    `pyfable forecast --save`, and changes only if --save names it.
    """
    jobs.update(**given)


def _length_option(*flags: str, help: str) -> Callable[[options.Command], options.Command]:
    return click.option(*flags, type=options.length, metavar="LENGTH", help=help)


@click.command()
@options.model_option
@options.hierarchy_options
@_length_option("--h", "--horizon", help="How far ahead; by default, one seasonal cycle.")
@click.option("--origins", type=click.IntRange(1), metavar="N", help="How many; by default, 5.")
@_length_option("--step", help="The distance between origins; by default, 1.")
@_length_option("--init", help="The least training data; origins run on from there.")
@_length_option("--window", help="Train on only this much of the latest data.")
@options.list_option("--by", "COLUMNS", "A row for each value of these keys, h or .origin.")
@options.list_option(
    "--measure", "NAMES", f"Such as WAPE,bias. By default {','.join(DEFAULT_MEASURES)}."
)
@click.option("--weights", type=click.Choice(["volume"]), help="Let large series count for more.")
@options.output_options
@options.table_options
def evaluate(**given: Any) -> None:
    """Compare models on the past of a FILE, from rolling origins.

    By default, AUTO is compared with the naive and seasonal naive forecasts.

    \b
    pyfable evaluate sales.csv --index month --key store --value units --h 6 -m ETS -m ARIMA
    """
    jobs.evaluate(**given)


@click.command()
@options.model_option
@click.option("--h", "--horizon", type=options.length, metavar="LENGTH", help="How far ahead.")
@click.option(
    "--sample",
    type=click.IntRange(0),
    metavar="N",
    help="Check N series drawn at random; by default 500, and 0 for all.",
)
@click.option("--seed", type=click.IntRange(0), metavar="N", help="For the sample.")
@click.option(
    "--tolerance",
    type=click.FloatRange(0, 1, max_open=True),
    metavar="SHARE",
    help="The relative difference that still agrees; by default 1e-6, and 1e-3 for ARIMA.",
)
@click.option(
    "--output", "-o", type=options.OUTPUT, help="A file with a row for each series and model."
)
@click.option("--quiet", "-q", is_flag=True, help="No progress.")
@options.table_options
def verify(**given: Any) -> None:
    """Fit a FILE here and in R, and account for each difference.

    The default model is ETS. A model can also be a function of R's forecast, smooth or tsutils,
    such as forecast::auto.arima, smooth::es or tsutils::theta. The exit code is 3 if any series
    differs by no listed departure.

    \b
    pyfable verify sales.csv --index month --key store --value units -m ETS -m smooth::es
    """
    jobs.verify(**given)


@click.command()
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    default="pyfable-demo.png",
    show_default=True,
    help="Where to save the plot.",
)
def demo(**given: Any) -> None:
    """Forecast 304 tourism series, print their accuracy and save a plot."""
    jobs.demo(**given)


@click.command("compile")
@click.argument("names", nargs=-1)
@options.running_options
def compile_ahead(**given: Any) -> None:
    """Compile now, so that no first forecast has to wait.

    NAMES are models, such as ETS or AUTO, and the topics features, hierarchies, bagging and
    classic. By default, everything is compiled. The code is kept beside the package, or in
    NUMBA_CACHE_DIR.

    \b
    pyfable compile AUTO ARIMA hierarchies
    """
    jobs.compile_ahead(**given)
