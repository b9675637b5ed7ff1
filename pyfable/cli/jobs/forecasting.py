"""``pyfable forecast`` and ``pyfable update``."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import pyfable as pf
from pyfable.cli.conduct import SOME_FAILED, reporter
from pyfable.cli.jobs.inputs import Gaps, left_out, load, load_update, revised
from pyfable.cli.jobs.outputs import drafts, write_table
from pyfable.core.formula.syntax import names_in
from pyfable.io.reading.reader import read_tsibble
from pyfable.tidy.mable.streaming import run_over

if TYPE_CHECKING:
    from pyfable.tidy.mable.mable import Mable
    from pyfable.tidy.tsibble.tsibble import Tsibble

# What a file of future regressors has in common with the data.
_SHARED_SPELLING = (
    "index",
    "interval",
    "date_order",
    "date_format",
    "decimal",
    "encoding",
    "time_zone",
)


def forecast(
    h: int | str | None,
    level: list[float],
    new_data: Path | None,
    threads: int | None,
    quiet: bool,
    **given: Any,
) -> None:

    tell, outputs = reporter(quiet, threads), _outputs(given)
    with drafts([given["file"], new_data], **outputs) as files:
        data, models = load(**given)
        tell(f"Read {_described(data)}.")
        future = _future(new_data, h, data, given)
        if future is None and any(m.resolve(data.columns)[1].regressors for m in models.values()):
            raise click.UsageError("The model has regressors; give their future with --new-data.")
        summary, complete = _write_forecasts(data.model(**models), h, future, level, files)
    _finish(tell, summary + left_out(data), outputs, complete)


def update(
    saved: Path,
    file: Path,
    h: int | str | None,
    level: list[float],
    new_data: Path | None,
    threads: int | None,
    quiet: bool,
    gaps: str,
    force: bool,
    **given: Any,
) -> None:

    tell, outputs = reporter(quiet, threads), _outputs(given)
    with drafts([file, new_data, None if outputs["save"] == saved else saved], **outputs) as files:
        fit = pf.load(saved)
        old = fit.data
        responses = list(names_in(fit.response_expression))
        regressors = [name for column in fit.models.values() for name in column.model.regressors]
        given["index"] = given["index"] or [old.index]
        given["time_zone"] = given["time_zone"] or old.interval.time_zone
        data, rows = load_update(file, old, Gaps(gaps, force, responses, regressors), **given)
        tell(f"Adding {rows.height:,} new rows to {old.n_keys:,} series.")
        history, revisions = revised(old, data)
        if revisions:
            tell(f"Taking in {revisions:,} revised values.")
            fit = run_over(fit, history)
        fit = fit.stream(rows)
        future = _future(new_data, h, fit.data, given)
        summary, complete = _write_forecasts(fit, h, future, level, files)
    _finish(tell, summary + left_out(data), outputs, complete)


def _outputs(given: dict[str, Any]) -> dict[str, Path | None]:
    return {name: given.pop(name) for name in ("output", "failures", "plot", "save")}


def _described(data: Tsibble) -> str:
    first, last = data.ends()
    span = f"{data.interval.label(first.min())} to {data.interval.label(last.max())}"
    return f"{data.n_keys:,} series, {span} [{data.interval}], in {len(data):,} rows"


def _future(path: Path | None, h: Any, data: Tsibble, given: dict[str, Any]) -> Tsibble | None:

    if path is None:
        return None
    if h is not None:
        raise click.UsageError("Give either --h or --new-data, whose times set the horizon.")
    spelling = {name: value for name, value in given.items() if name in _SHARED_SPELLING}
    return read_tsibble(path, key=data.key, **spelling)


def _write_forecasts(
    fit: Mable, h: Any, future: Tsibble | None, levels: list[float], files: dict[str, Path]
) -> tuple[str, bool]:
    """A summary, and whether every series has its forecasts."""

    failures = fit.failures()
    if failures.height == fit.data.n_keys * len(fit.models):
        raise click.ClickException("No series could be fitted, so nothing was written.")
    forecasts = fit.forecast(h, future)
    table = forecasts.hilo(levels)
    if "plot" in files:
        import matplotlib

        matplotlib.use("Agg")
        forecasts.autoplot(fit.data, level=levels or (80, 95)).savefig(files["plot"], dpi=120)
    if "save" in files:
        fit.save(files["save"])
    if "failures" in files:
        write_table(failures, files["failures"])
    write_table(table, files.get("output"))
    lacking = table[".mean"].null_count()
    summary = f"Made {table.height - lacking:,} forecasts with {', '.join(fit.models)}"
    return summary + (f"; {lacking:,} more are empty." if lacking else "."), not lacking


def _finish(
    tell: Callable[[str], None], summary: str, outputs: dict[str, Path | None], complete: bool
) -> None:
    written = ", ".join(str(path) for path in outputs.values() if path)
    tell(f"{summary} Wrote {written}." if written else summary)
    if not complete:
        raise click.exceptions.Exit(SOME_FAILED)
