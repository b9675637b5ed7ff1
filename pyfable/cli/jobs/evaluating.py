"""``pyfable evaluate``."""

from pathlib import Path
from typing import Any

import click

from pyfable.cli.conduct import SOME_FAILED, reporter
from pyfable.cli.jobs.hierarchies import hierarchy_of, reconciliation, with_aggregates
from pyfable.cli.jobs.inputs import columns_of, left_out, load
from pyfable.cli.jobs.outputs import drafts, print_table, write_table
from pyfable.cli.options import DEFAULT_MEASURES
from pyfable.stats.accuracy import chosen_measures
from pyfable.tidy.fable.accuracy import Weights, grouping
from pyfable.tidy.fable.cross_validation import cross_validate

DEFAULT_MODELS = ("AUTO", "SNAIVE", "NAIVE")


def evaluate(
    by: list[str],
    measure: list[str],
    weights: Weights,
    output: Path | None,
    failures: Path | None,
    threads: int | None,
    quiet: bool,
    **given: Any,
) -> None:
    tell = reporter(quiet, threads)
    plan = {name: given.pop(name) for name in ("h", "origins", "step", "init", "window")}
    chosen = given.pop("models")
    measures = measure or list(DEFAULT_MEASURES)
    hierarchy, method = hierarchy_of(given)
    chosen_measures(measures)  # checked now, so that a typo does not cost a whole backtest
    with drafts([given["file"]], output=output, failures=failures) as files:
        data, models = load(models=chosen or DEFAULT_MODELS, **given)
        if not chosen and data.interval.period == 1:
            del models["SNAIVE"]
        if taken := set(models) & {*plan, "simulate", "bootstrap", "times", "seed"}:
            raise click.UsageError(f"A model cannot be named {taken.pop()!r}.")
        if hierarchy:
            data = with_aggregates(data, hierarchy, columns_of(models, data)[0])
        grouping(by, [*data.key, ".model", ".origin", "h", data.index])
        tell(f"Testing {', '.join(models)} on {data.n_keys:,} series.{left_out(data)}")
        arguments: dict[str, Any] = {k: v for k, v in plan.items() if v is not None} | models
        if method:
            arguments |= {f"{name}, {method}": reconciliation(method, name) for name in models}
        tested = cross_validate(data, **arguments)
        table = tested.accuracy(measures=measures, by=by, weights=weights).drop(".type")
        failed = tested.failures()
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
