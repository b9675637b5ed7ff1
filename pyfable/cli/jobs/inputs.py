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
from pyfable.core.keys import describe_series
from pyfable.io.reading.reader import read_tsibble
from pyfable.models.definition import Definition
from pyfable.tidy.keys import find_series
from pyfable.tidy.tsibble.gaps import require_same_interval
from pyfable.tidy.tsibble.ingest import arrange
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
    return _prepared(data, Gaps(gaps, force, responses, regressors)), definitions


def load_update(
    file: Path, old: Tsibble, gaps: Gaps, **reading: Any
) -> tuple[Tsibble, pl.DataFrame]:
    """The file, read as the saved data were, and those of its rows that continue them."""
    used = [name for name in (*gaps.responses, *gaps.regressors) if name in old.measured_vars]
    _refuse_summed_regressors(reading, [name for name in used if name not in gaps.responses])
    if reading["duplicates"] == "sum" and old.interval.dtype.is_temporal():
        reading["every"] = reading["every"] or str(old.interval)
    key, value = (old.key[:-1], None) if reading["wide"] else (old.key, used)
    new = read_tsibble(file, key=key, value=value, **reading)
    if reading["duplicates"] == "sum" and reading["every"]:
        gaps = gaps._replace(logged=np.unique(old.interval.ordinals(new[old.index])))
    return new, continuation(old, new, gaps)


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


def _prepared(data: Tsibble, gaps: Gaps) -> Tsibble:
    """The data with gaps dealt with, and a warning of what else would surprise."""
    responses = [name for name in gaps.responses if name in data.measured_vars]
    if empty := sum(data[name].null_count() for name in responses):
        warn(f"{empty:,} of {len(data):,} values are empty, and count as unknown rather than zero.")
    if gaps.logged is not None:
        data = with_zeros(data, gaps.logged)
    if gaps.meaning != "stop":
        zeros: dict[str, Any] = dict.fromkeys(responses, 0) if gaps.meaning == "zero" else {}
        filled = data.fill_gaps(full="end", force=gaps.force, **zeros)
        unknown = [
            name for name in gaps.regressors if name in data.measured_vars and name not in responses
        ]
        if zeros and unknown and len(filled) > len(data):
            raise bad_call(
                f"{len(filled) - len(data):,} periods have no row. As zeros they would have no "
                f"{listing(unknown)}, "
                "so the model would leave them out and forecast too high.",
                "add those rows to the file with their regressors, or use a model without any.",
            )
        return filled
    last = data.ends()[1]
    if (early := (last <= last.max(initial=0) - data.interval.stride).nonzero()[0]).size:
        warn(
            f"{early.size:,} of {data.n_keys:,} series end before "
            f"{data.interval.label(last.max())} (first: "
            f"{describe_series(data.key_data(), early[0])}), so their forecasts start earlier. "
            "Extend them with `--gaps zero` if they sold nothing, or `--gaps missing` if their "
            "figures are late."
        )
    return data


def continuation(old: Tsibble, new: Tsibble, gaps: Gaps) -> pl.DataFrame:
    """The rows that follow each series' last, from a file that may repeat the history too."""
    require_same_interval(old, new, "the new file")
    known = old.to_polars().select(new.columns)
    rows = new.to_polars().with_columns(old.interval.conform(new[old.index]))
    found = find_series(new.key_data(), new.n_keys, old.key_data(), "new rows")
    if (found < 0).any():
        raise bad_call(
            f"{(found < 0).sum():,} series have no saved model (first: "
            f"{describe_series(new.key_data(), int(found.argmin()))}).",
            "fit them with `pyfable forecast`.",
        )
    series, times = found.repeat(np.diff(new.offsets)), old.interval.ordinals(rows[old.index])
    is_past = times <= old.ends()[1][series]
    # Each series' last known row shows where its gaps begin, even if it has no new rows.
    last = known[old.offsets[1:] - 1]
    fresh = rows.filter(~is_past).with_columns(last[n].gather(series[~is_past]) for n in old.key)
    joined = pl.concat([last, fresh], how="vertical_relaxed")
    frame, offsets, _ = arrange(joined, old.index, old.key, old.interval)
    whole = _prepared(old.with_frame(frame, offsets), gaps)
    return whole.to_polars()[np.delete(np.arange(len(whole)), whole.offsets[:-1])]


def revised(old: Tsibble, new: Tsibble) -> tuple[Tsibble, int]:
    """The saved data with the values that the file gives for the same rows, and how many differ."""
    saved, given_rows = (
        pl.DataFrame(
            {name: data[name] for name in old.key}
            | {old.index: old.interval.ordinals(data[data.index])}
        )
        for data in (old, new)
    )
    rows = pl.Series(find_series(saved, len(old), given_rows, "new rows")).replace(-1, None)
    frame, count = old.to_polars(), 0
    for name in new.measured_vars:
        if new[name].dtype.is_numeric() and old[name].dtype.is_numeric():
            given = new[name].gather(rows)
            count += int((given.ne_missing(old[name]) & given.is_not_null()).sum())
            frame = frame.with_columns(pl.coalesce(given, name))
    return old.with_frame(frame, old.offsets), count
