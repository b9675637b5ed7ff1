"""``pyfable forecast`` and ``pyfable update``."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click
import numpy as np
import polars as pl

import pyfable as pf
from pyfable.cli.conduct import SOME_FAILED, reporter
from pyfable.cli.jobs.hierarchies import hierarchy_of, reconciled, with_aggregates
from pyfable.cli.jobs.inputs import Gaps, columns_of, left_out, load, load_update
from pyfable.cli.jobs.life_cycle import (
    ended_early,
    failures_of,
    with_zero_forecasts,
    without_idle_ends,
)
from pyfable.cli.jobs.outputs import drafts, write_forecasts, write_table
from pyfable.cli.jobs.plans import read_plan, still_ahead
from pyfable.io.report.page import write_page
from pyfable.models.contract import Update
from pyfable.tidy.cycle.columns import regressors_of, responses_of
from pyfable.tidy.cycle.merging import matching_rows
from pyfable.tidy.cycle.totals import with_totals_of
from pyfable.tidy.cycle.updating import Carried, carry
from pyfable.tidy.mable.column import response_panel

if TYPE_CHECKING:
    from pyfable.tidy.fable.fable import Fable
    from pyfable.tidy.mable.mable import Mable
    from pyfable.tidy.tsibble.tsibble import Tsibble


class Run(NamedTuple):
    """The options that say what to forecast, and how to put it."""

    h: int | str | None
    new_data: Path | None
    level: list[float]
    quantile: list[float]
    total: str | None
    cumulative: bool
    ends: str
    filler: float | None  # what stands in a period without a row, if anything may

    @classmethod
    def taken_from(cls, given: dict[str, Any]) -> Run:
        """Removes these options from `given`."""
        fillers = {"zero": 0, "missing": np.nan}
        filler = 0 if given["duplicates"] == "sum" else fillers.get(given["gaps"])
        own = {name: given.pop(name) for name in cls._fields if name != "filler"}
        return cls(**own, filler=filler)


def forecast(threads: int | None, quiet: bool, **given: Any) -> None:
    tell = reporter(quiet, threads)
    outputs, run = _take_outputs(given), Run.taken_from(given)
    hierarchy, method = hierarchy_of(given)
    with drafts([given["file"], run.new_data], **outputs) as files:
        read, models = load(**given)
        notes = [f"Read {_described(read)}.{left_out(read)}"]
        tell(notes[0])
        responses, regressors = columns_of(models, read)
        future = read_plan(run.new_data, run.h, read, given, responses, regressors)
        data = _alive(read, run, responses)
        if hierarchy:
            data = with_aggregates(data, hierarchy, responses)
        ended = ended_early(data) if run.ends == "same" else None
        fit = data.model(**models)
        if method:
            fit = reconciled(fit, method)
        if ended is not None:
            fit = fit.with_ended(ended)
        summary, complete = _write_forecasts(fit, run, future, notes, files)
    _finish(tell, summary, outputs, complete)


def update(saved: Path, file: Path, threads: int | None, quiet: bool, **given: Any) -> None:
    tell = reporter(quiet, threads)
    outputs, run = _take_outputs(given), Run.taken_from(given)
    protected = [file, run.new_data, None if outputs["save"] == saved else saved]
    with drafts(protected, **outputs) as files:
        before = pf.load(saved)
        old = before.data
        responses, regressors = responses_of(before), regressors_of(before)
        reading = {name: value for name, value in given.items() if name not in ("gaps", "force")}
        reading["index"] = given["index"] or [old.index]
        reading["time_zone"] = given["time_zone"] or old.interval.time_zone
        gaps = Gaps(given["gaps"], given["force"], responses, regressors)
        read, data = load_update(file, before, gaps, **reading)
        future = read_plan(run.new_data, run.h, old, reading, responses, regressors)
        data = with_totals_of(before, _alive(data, run, responses))
        ended = ended_early(data) if run.ends == "same" else None
        carried = carry(before, data, Update.EXTEND)
        notes = [" ".join(_changes(before, carried)) + left_out(read)]
        tell(notes[0])
        fit = carried.mable if ended is None else carried.mable.with_ended(ended)
        summary, complete = _write_forecasts(fit.warn_of_failures(), run, future, notes, files)
    _finish(tell, summary, outputs, complete)


def _alive(data: Tsibble, run: Run, responses: list[str]) -> Tsibble:
    """Without the periods that were filled in after a series had stopped."""
    if run.ends == "own" or run.filler is None:
        return data
    return without_idle_ends(data, responses[0], run.filler)


def _changes(before: Mable, carried: Carried) -> Iterator[str]:
    old, new = before.data, carried.mable.data
    places = matching_rows(new.to_polars(), old.to_polars(), old)
    was, now = (response_panel(data, before.response_expression).values for data in (old, new))
    revised = (places >= 0) & (now != was[places]) & ~np.isnan(now)
    yield f"Added {np.sum(places < 0):,} new rows to {new.n_keys:,} series."
    if revised.any():
        yield f"Took in {revised.sum():,} revised values."
    if carried.is_new.any():
        yield f"Fitted {carried.is_new.sum():,} new series."
    if carried.is_refitted.any():
        yield f"Fitted {carried.is_refitted.sum():,} series afresh, for their new data."


def _take_outputs(given: dict[str, Any]) -> dict[str, Path | None]:
    return {
        name: given.pop(name) for name in ("output", "failures", "plot", "save", "report", "review")
    }


def _described(data: Tsibble) -> str:
    first, last = data.ends()
    span = f"{data.interval.label(first.min())} to {data.interval.label(last.max())}"
    return f"{data.n_keys:,} series, {span} [{data.interval}], in {len(data):,} rows"


def _write_forecasts(
    fit: Mable, run: Run, plan: Tsibble | None, notes: list[str], files: dict[str, Path]
) -> tuple[str, bool]:
    """A summary, and whether every live series has its forecasts."""
    if fit.failures().height == fit.data.n_keys * len(fit.models):
        raise click.ClickException("No series could be fitted, so nothing was written.")
    forecasts = by_period = fit.forecast(run.h, None if plan is None else still_ahead(plan, fit))
    if run.total:
        forecasts = forecasts.total(run.total)
    if run.cumulative:
        forecasts = forecasts.cumulative()
    table = _table_of(forecasts, fit, run)
    if "plot" in files:
        _save_plot(forecasts, fit.data, run.level, files["plot"])
    if "save" in files:
        fit.save(files["save"])
    if "failures" in files:
        write_table(failures_of(fit), files["failures"])
    write_forecasts(table, by_period, files.get("output"))
    lacking = table[".mean"].null_count()
    summary = _summary_of(fit, table.height - lacking, lacking)
    if "review" in files:
        write_table(fit.review(by_period), files["review"])
    if "report" in files:
        write_page(files["report"], fit, by_period, run.level, [*notes, summary])
    return summary, not lacking


def _table_of(forecasts: Fable, fit: Mable, run: Run) -> pl.DataFrame:
    table = forecasts.hilo(run.level)
    if run.quantile:
        table = table.hstack(forecasts.quantile(run.quantile).drop(forecasts.columns))
    return with_zero_forecasts(table, fit) if run.filler == 0 else table


def _save_plot(forecasts: Fable, data: Tsibble, levels: list[float], path: Path) -> None:
    import matplotlib  # which is slow to import, and most runs draw nothing

    matplotlib.use("Agg")
    forecasts.autoplot(data, level=levels or (80, 95)).savefig(path, dpi=120)


def _summary_of(fit: Mable, made: int, lacking: int) -> str:
    summary = f"Made {made:,} forecasts with {', '.join(fit.models)}"
    summary += f"; {lacking:,} more are empty." if lacking else "."
    if fit.ended is not None:
        summary += f" {fit.ended.sum():,} series are discontinued."
    return summary


def _finish(
    tell: Callable[[str], None], summary: str, outputs: dict[str, Path | None], complete: bool
) -> None:
    written = ", ".join(str(path) for path in outputs.values() if path)
    tell(f"{summary} Wrote {written}." if written else summary)
    if not complete:
        raise click.exceptions.Exit(SOME_FAILED)
