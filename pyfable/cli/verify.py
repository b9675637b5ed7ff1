"""``pyfable verify``."""

from pathlib import Path
from typing import Any

import click

from pyfable.cli import options
from pyfable.cli.conduct import SOME_FAILED, reporter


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
def verify(models: tuple[str, ...], output: Path | None, quiet: bool, **given: Any) -> None:
    """Fit a FILE here and in R, and account for each difference.

    The default model is ETS. A model can also be a function of R's forecast, smooth or tsutils,
    such as forecast::auto.arima, smooth::es or tsutils::theta. The exit code is 3 if any series
    differs by no listed departure.

    \b
    pyfable verify sales.csv --index month --key store --value units -m ETS -m smooth::es
    """
    from pyfable.cli.inputs import load
    from pyfable.cli.outputs import drafts, write_table
    from pyfable.verify.compare import verify_named
    from pyfable.verify.questions import name_of

    tell = reporter(quiet, None)
    plan = {name: given.pop(name) for name in ("h", "sample", "seed", "tolerance")}
    plan = {name: value for name, value in plan.items() if value is not None}
    if plan.get("sample") == 0:
        plan["sample"] = None
    functions = [text for text in models if "::" in text and "(" not in text]
    try:
        classic = {name_of(text): text for text in functions}
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--model") from None
    tidy = [text for text in models if text not in functions]

    with drafts([given["file"]], output=output) as files:
        data, definitions = load(models=tidy or ["ETS"], **given)
        chosen = (definitions if tidy or not classic else {}) | classic
        tell(f"Checking {', '.join(chosen)} against R.")
        result = verify_named(data, chosen, value=given["value"], **plan)
        if output:
            write_table(result.to_polars(), files.get("output"))
    click.echo(result, err=str(output) == "-")
    if result.unexplained().height:
        raise click.exceptions.Exit(SOME_FAILED)
