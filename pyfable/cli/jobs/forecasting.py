"""``pyfable forecast`` and ``pyfable update``."""

from __future__ import annotations

import shlex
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
from pyfable.core.errors import bad_call, listing, warn
from pyfable.core.formula.syntax import Name, names_in
from pyfable.core.keys import describe_series
from pyfable.io.reading.reader import read_tsibble
from pyfable.io.report.page import write_page
from pyfable.models.contract import Update
from pyfable.tidy.cycle.merging import matching_rows
from pyfable.tidy.cycle.totals import with_totals_of
from pyfable.tidy.cycle.updating import Carried, carry
from pyfable.tidy.keys import find_series
from pyfable.tidy.mable.column import response_panel
from pyfable.tidy.mable.future import aligned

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


def _run(given: dict[str, Any]) -> Run:
    filler = (
        0 if given["duplicates"] == "sum" else {"zero": 0, "missing": np.nan}.get(given["gaps"])
    )
    return Run(**{name: given.pop(name) for name in Run._fields[:-1]}, filler=filler)


def forecast(threads: int | None, quiet: bool, **given: Any) -> None:
    tell, outputs, run = reporter(quiet, threads), _outputs(given), _run(given)
    hierarchy, method = hierarchy_of(given)
    with drafts([given["file"], run.new_data], **outputs) as files:
        read, models = load(**given)
        notes = [f"Read {_described(read)}.{left_out(read)}"]
        tell(notes[0])
        responses, regressors = columns_of(models, read)
        future = _future(run, read, given, responses, regressors)
        data = _alive(read, run, responses)
        if hierarchy:
            data = with_aggregates(data, hierarchy, responses)
        ended = ended_early(data) if run.ends == "same" else None
        fit = data.model(**models)
        if method:
            fit = reconciled(fit, method)
        fit = fit if ended is None else fit.with_ended(ended)
        summary, complete = _write_forecasts(fit, run, future, notes, files)
    _finish(tell, summary, outputs, complete)


def update(saved: Path, file: Path, threads: int | None, quiet: bool, **given: Any) -> None:
    tell, outputs, run = reporter(quiet, threads), _outputs(given), _run(given)
    protected = [file, run.new_data, None if outputs["save"] == saved else saved]
    with drafts(protected, **outputs) as files:
        before = pf.load(saved)
        old, reading = before.data, {k: v for k, v in given.items() if k not in ("gaps", "force")}
        responses = list(names_in(before.response_expression))
        regressors = [name for one in before.models.values() for name in one.model.regressors]
        reading["index"] = given["index"] or [old.index]
        reading["time_zone"] = given["time_zone"] or old.interval.time_zone
        gaps = Gaps(given["gaps"], given["force"], responses, regressors)
        read, data = load_update(file, before, gaps, **reading)
        future = _future(run, old, reading, responses, regressors)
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


def _outputs(given: dict[str, Any]) -> dict[str, Path | None]:
    return {
        name: given.pop(name) for name in ("output", "failures", "plot", "save", "report", "review")
    }


def _described(data: Tsibble) -> str:
    first, last = data.ends()
    span = f"{data.interval.label(first.min())} to {data.interval.label(last.max())}"
    return f"{data.n_keys:,} series, {span} [{data.interval}], in {len(data):,} rows"


def _future(
    run: Run, data: Tsibble, given: dict[str, Any], responses: list[str], regressors: list[str]
) -> Tsibble | None:
    needed = [name for name in regressors if name in data.measured_vars and name not in responses]
    if run.new_data is None:
        if needed:
            raise click.UsageError("The model has regressors; give their future with --new-data.")
        return None
    if run.h is not None:
        raise click.UsageError("Give either --h or --new-data, whose times set the horizon.")
    spelling = {name: value for name, value in given.items() if name in _SHARED_SPELLING}
    plan = read_tsibble(run.new_data, key=data.key, **spelling)
    planned = [name for name in plan.measured_vars if plan[name].dtype != pl.String]
    if unused := [name for name in planned if name not in (*regressors, *responses)]:
        problem = f"No model uses {listing(unused)} of {run.new_data.name}."
        formula = f"AUTO({Name(responses[0])} ~ {' + '.join(str(Name(name)) for name in unused)})"
        if not needed:
            raise bad_call(
                problem, f"forecast with `--model {shlex.quote(formula)}`, or give `--h`."
            )
        warn(problem)
    return plan


def _still_ahead(plan: Tsibble, fit: Mable) -> Tsibble:
    """A plan may serve for several runs, so its periods that have passed are left out."""
    data = fit.data
    plan = aligned(data, plan, "plan")
    own = find_series(plan.key_data(), plan.n_keys, data.key_data(), "plan")
    last = np.where(own < 0, data.ends()[1].max(), data.ends()[1][own]).repeat(
        np.diff(plan.offsets)
    )
    plan = plan.filter(pl.Series(data.interval.ordinals(plan[data.index]) > last))
    if not len(plan):
        raise bad_call("The plan has no period after the data.", "extend the file of `--new-data`.")
    plan = with_totals_of(fit, plan)
    is_unplanned = find_series(data.key_data(), data.n_keys, plan.key_data(), "plan") < 0
    if (lacking := np.flatnonzero(is_unplanned & (fit.ended is None or ~fit.ended))).size:
        first = describe_series(data.key_data(), lacking[0])
        warn(f"The plan lacks {lacking.size:,} series (first: {first}), which get no forecasts.")
    return plan


def _write_forecasts(
    fit: Mable, run: Run, plan: Tsibble | None, notes: list[str], files: dict[str, Path]
) -> tuple[str, bool]:
    """A summary, and whether every live series has its forecasts."""
    if fit.failures().height == fit.data.n_keys * len(fit.models):
        raise click.ClickException("No series could be fitted, so nothing was written.")
    forecasts = by_period = fit.forecast(run.h, None if plan is None else _still_ahead(plan, fit))
    if run.total:
        forecasts = forecasts.total(run.total)
    if run.cumulative:
        forecasts = forecasts.cumulative()
    table = forecasts.hilo(run.level)
    if run.quantile:
        table = table.hstack(forecasts.quantile(run.quantile).drop(forecasts.columns))
    if run.filler == 0:
        table = with_zero_forecasts(table, fit)
    if "plot" in files:
        import matplotlib

        matplotlib.use("Agg")
        figure = forecasts.autoplot(fit.data, level=run.level or (80, 95))
        figure.savefig(files["plot"], dpi=120)
    if "save" in files:
        fit.save(files["save"])
    if "failures" in files:
        write_table(failures_of(fit), files["failures"])
    write_forecasts(table, by_period, files.get("output"))
    lacking = table[".mean"].null_count()
    summary = f"Made {table.height - lacking:,} forecasts with {', '.join(fit.models)}"
    summary += f"; {lacking:,} more are empty." if lacking else "."
    if fit.ended is not None:
        summary += f" {fit.ended.sum():,} series are discontinued."
    if "review" in files:
        write_table(fit.review(by_period), files["review"])
    if "report" in files:
        write_page(files["report"], fit, by_period, run.level, [*notes, summary])
    return summary, not lacking


def _finish(
    tell: Callable[[str], None], summary: str, outputs: dict[str, Path | None], complete: bool
) -> None:
    written = ", ".join(str(path) for path in outputs.values() if path)
    tell(f"{summary} Wrote {written}." if written else summary)
    if not complete:
        raise click.exceptions.Exit(SOME_FAILED)
