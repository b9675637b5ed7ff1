"""``pyfable evaluate``."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from pyfable.cli import options
from pyfable.cli.conduct import SOME_FAILED, reporter

DEFAULT_MODELS = ("AUTO", "SNAIVE", "NAIVE")
DEFAULT_MEASURES = ("ME", "RMSE", "MAE", "MAPE", "MASE", "RMSSE")


def _length_option(*flags: str, help: str) -> Callable[[options.Command], options.Command]:
    return click.option(*flags, type=options.length, metavar="LENGTH", help=help)


@click.command()
@options.model_option
@_length_option("--h", "--horizon", help="How far ahead; by default, one seasonal cycle.")
@click.option("--origins", type=click.IntRange(1), metavar="N", help="How many; by default, 5.")
@_length_option("--step", help="The distance between origins; by default, 1.")
@_length_option("--init", help="The least training data; origins run on from there.")
@_length_option("--window", help="Train on only this much of the latest data.")
@options.list_option("--by", "COLUMNS", "A row for each value of these keys, h or .origin.")
@options.list_option("--measure", "NAMES", f"By default {','.join(DEFAULT_MEASURES)}.")
@options.output_options
@options.table_options
def evaluate(
    by: list[str],
    measure: list[str],
    output: Path | None,
    failures: Path | None,
    threads: int | None,
    quiet: bool,
    **given: Any,
) -> None:
    """Compare models on the past of a FILE, from rolling origins.

    By default, AUTO is compared with the naive and seasonal naive forecasts.

    \b
    pyfable evaluate sales.csv --index month --key store --value units --h 6 -m ETS -m ARIMA
    """
    from pyfable.cli.inputs import load
    from pyfable.cli.outputs import drafts, print_table, write_table
    from pyfable.stats.accuracy import chosen_measures
    from pyfable.tidy.fable.accuracy import grouping
    from pyfable.tidy.tsibble.windows import cross_validate

    tell = reporter(quiet, threads)
    plan = {name: given.pop(name) for name in ("h", "origins", "step", "init", "window")}
    chosen, measures = given.pop("models"), measure or list(DEFAULT_MEASURES)
    chosen_measures(measures)  # a slip should not cost a whole backtest
    with drafts([given["file"]], output=output, failures=failures) as files:
        data, models = load(models=chosen or DEFAULT_MODELS, **given)
        if not chosen and data.interval.period == 1:
            del models["SNAIVE"]
        if taken := set(models) & {*plan, "simulate", "bootstrap", "times", "seed"}:
            raise click.UsageError(f"A model cannot be named {taken.pop()!r}.")
        grouping(by, [*data.key, ".model", ".origin", "h", data.index])
        tell(f"Testing {', '.join(models)} on {data.n_keys:,} series.")
        arguments: dict[str, Any] = {k: v for k, v in plan.items() if v is not None} | models
        tested = cross_validate(data, **arguments)
        table, failed = tested.accuracy(measures=measures, by=by).drop(".type"), tested.failures()
        if not table[".n"].sum():
            raise click.ClickException("No forecast could be tested, so nothing was written.")
        if "failures" in files:
            write_table(failed, files["failures"])
        if output:
            write_table(table, files.get("output"))
        else:
            print_table(table)
    if output:
        tell(f"Wrote {output}.")
    if failed.height:
        raise click.exceptions.Exit(SOME_FAILED)
