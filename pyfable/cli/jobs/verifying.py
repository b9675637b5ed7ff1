"""``pyfable verify``."""

from pathlib import Path
from typing import Any

import click

from pyfable.cli.conduct import SOME_FAILED, reporter
from pyfable.cli.jobs.inputs import load
from pyfable.cli.jobs.outputs import drafts, write_table
from pyfable.verify.compare import name_of, verify_named


def verify(models: tuple[str, ...], output: Path | None, quiet: bool, **given: Any) -> None:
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
