"""From a command's options to its data and its models."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
import polars as pl

from pyfable.cli.jobs.model_text import read_models
from pyfable.core.arrays import Ints
from pyfable.core.errors import bad_call, listing, warn
from pyfable.core.formula.syntax import names_in
from pyfable.io.reading.reader import read_tsibble
from pyfable.models.definition import Definition
from pyfable.tidy.cycle.merging import merged
from pyfable.tidy.mable.future import aligned
from pyfable.tidy.mable.mable import Mable
from pyfable.tidy.tsibble.gaps import require_same_interval
from pyfable.tidy.tsibble.logs import with_zeros
from pyfable.tidy.tsibble.tsibble import Tsibble


class Gaps(NamedTuple):
    """`--gaps` and `--force`, with the columns that they bear on."""

    meaning: str
    force: bool
    responses: Sequence[str]
    regressors: Sequence[str]
    # The periods that a summed log covers, in which a series without rows sold nothing.
    logged: Ints | None = None


def load(
    file: Path, models: Sequence[str], value: str | None, gaps: str, force: bool, **reading: Any
) -> tuple[Tsibble, dict[str, Definition]]:
    """The data, with only the columns that the models use, and the models by name."""
    if reading["wide"] and value:
        raise click.UsageError("--wide makes every column a series, so it takes no --value.")
    try:
        definitions = read_models(models or ["AUTO"], value)
        resolved = [definition.resolve() for definition in definitions.values()]
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--model") from None
    responses = [*dict.fromkeys(n for left, _ in resolved if left for n in names_in(left))]
    if value and value not in responses:
        raise click.UsageError(f"--value is {value!r}, but the model is of {listing(responses)}.")
    labels = (*reading["index"], *reading["key"])
    regressors = [name for _, model in resolved for name in model.regressors if name not in labels]
    used = [*responses, *regressors] if responses and not reading["wide"] else None
    _refuse_summed_regressors(reading, [name for name in regressors if name not in responses])
    data = read_tsibble(file, value=used, **reading)
    if not responses:
        responses = [_only_value(data, regressors)]
    meaning = Gaps(gaps, force, responses, regressors)
    _warn_of_empty_cells(data, meaning)
    return _filled(data, meaning), definitions


def load_update(file: Path, fit: Mable, gaps: Gaps, **reading: Any) -> tuple[Tsibble, Tsibble]:
    """The file, read as the saved data were; and the saved data with its rows among them."""
    old = fit.data
    used = [name for name in (*gaps.responses, *gaps.regressors) if name in old.measured_vars]
    _refuse_summed_regressors(reading, [name for name in used if name not in gaps.responses])
    is_log = reading["duplicates"] == "sum" and old.interval.dtype.is_temporal()
    if is_log:
        reading["every"] = reading["every"] or str(old.interval)
    key, value = (old.key[:-1], None) if reading["wide"] else (old.key, used)
    new = read_tsibble(file, key=key, value=value, **reading)
    is_dated = all(one.interval.dtype.is_temporal() for one in (old, new)) and len(new) > new.n_keys
    if is_dated and new.interval.period_of("1 year") > old.interval.period_of("1 year"):
        raise bad_call(
            f"The models' interval is {old.interval}, and the file's is {new.interval}.",
            "if it is a log of transactions, add `--duplicates sum`.",
        )
    require_same_interval(old, new, "the new file")
    rows = aligned(old, new, "new file")
    _warn_of_empty_cells(rows, gaps)
    if is_log:
        gaps = gaps._replace(
            logged=np.union1d(*(old.interval.ordinals(one[old.index]) for one in (old, new)))
        )
        _refuse_partial_periods(fit, rows, gaps.responses[0])
    absence = 0 if is_log or gaps.meaning == "zero" else None
    return new, _filled(merged(fit, rows, absence), gaps)


def _refuse_partial_periods(fit: Mable, log: Tsibble, response: str) -> None:
    """A log's totals replace the saved ones, so a few late entries would wipe out their period."""
    old = fit.data
    places = old.places_in(log, "saved data")
    saved = old.filter(pl.Series(np.repeat(places >= 0, old.lengths)))
    totals = [
        pl.DataFrame({"period": old.interval.ordinals(one[old.index]), name: one[response]})
        .group_by("period")
        .sum()
        for name, one in (("saved", saved), ("log", log))
    ]
    both = totals[0].join(totals[1], "period").sort("period")
    if (partial := both.filter(pl.col("log").abs() < pl.col("saved").abs() / 2)).height:
        period, was, now = partial.row(0)
        raise bad_call(
            f"The log adds up to {now:,.10g} in {old.interval.label(period)}, for which "
            f"{was:,.10g} was saved, so it seems to hold only a part of that period.",
            "export whole periods: their totals replace the saved ones.",
        )


def _refuse_summed_regressors(reading: Mapping[str, Any], regressors: Sequence[str]) -> None:
    if reading["duplicates"] == "sum" and regressors:
        raise bad_call(
            f"`--duplicates sum` would add up {listing(dict.fromkeys(regressors))} too, which "
            "suits no price or flag.",
            "give the file one row for each series and period, or use a model without regressors.",
        )


def left_out(data: Tsibble) -> str:
    """For a command's summary: a sentence on a log's incomplete last period, if it had one."""
    period = data.incomplete_period
    return f" Left out {period}, which is incomplete." if period else ""


def columns_of(models: Mapping[str, Definition], data: Tsibble) -> tuple[list[str], list[str]]:
    """The columns that the models forecast, and their regressors."""
    resolved = [model.resolve(data.columns) for model in models.values()]
    regressors = [name for _, model in resolved for name in model.regressors]
    responses = [name for left, _ in resolved if left for name in names_in(left)]
    return responses or [_only_value(data, regressors)], regressors


def _only_value(data: Tsibble, regressors: Collection[str]) -> str:
    measured = [name for name in data.measured_vars if name not in regressors]
    numeric = [name for name in measured if data[name].dtype.is_numeric()]
    if len(numeric) != 1:
        raise bad_call(
            f"The file has {len(numeric)} columns of numbers.",
            f"choose one of {listing(numeric or measured)} with `--value`, or pass `--wide` to "
            "forecast each as a series.",
        )
    return numeric[0]


def _warn_of_empty_cells(data: Tsibble, gaps: Gaps) -> None:
    responses = [name for name in gaps.responses if name in data.measured_vars]
    if empty := sum(data[name].null_count() for name in responses):
        warn(f"{empty:,} of {len(data):,} values are empty, and count as unknown rather than zero.")


def _filled(data: Tsibble, gaps: Gaps) -> Tsibble:
    """The data with a row in every period that `--gaps` or a log gives a meaning to."""
    responses = [name for name in gaps.responses if name in data.measured_vars]
    if gaps.logged is not None:
        data = with_zeros(data, gaps.logged)
    if gaps.meaning == "stop":
        return data
    zeros: dict[str, Any] = dict.fromkeys(responses, 0) if gaps.meaning == "zero" else {}
    filled = data.fill_gaps(full="end", force=gaps.force, **zeros)
    unknown = [
        name for name in gaps.regressors if name in data.measured_vars and name not in responses
    ]
    if zeros and unknown and len(filled) > len(data):
        raise bad_call(
            f"{len(filled) - len(data):,} periods have no row. As zeros they would have no "
            f"{listing(unknown)}, so the model would leave them out and forecast too high.",
            "add those rows to the file with their regressors, or use a model without any.",
        )
    return filled
