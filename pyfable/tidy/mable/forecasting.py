"""Forecasts and sample paths from a mable."""

from __future__ import annotations

import secrets
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, offsets_from, ranges
from pyfable.core.context import Horizon
from pyfable.core.distributions.base import WILD_SPREAD, Distribution, Gathered
from pyfable.core.errors import bad_call, warn, whole_number
from pyfable.core.keys import describe_series
from pyfable.core.wording import where_discontinued_are
from pyfable.numerics.extents import extents_of
from pyfable.tidy.fable.fable import Asked, Fable
from pyfable.tidy.mable.column import ModelColumn
from pyfable.tidy.mable.future import Request, future_of, request
from pyfable.tidy.mable.scenarios import SCENARIO
from pyfable.tidy.stacking import numbers, per_model, stack
from pyfable.tidy.table import MEAN, MODEL
from pyfable.tidy.tsibble.time_verbs import refuse_too_many_rows
from pyfable.tidy.tsibble.tsibble import Tsibble

if TYPE_CHECKING:
    from pyfable.tidy.mable.mable import Mable


def forecast(
    mable: Mable,
    h: int | str | None = None,
    new_data: Any = None,
    *,
    simulate: bool = False,
    bootstrap: bool = False,
    times: int = 5000,
    seed: int = 0,
) -> Fable:
    """Forecast every series with every model.

    Parameters
    ----------
    h
        A number of periods, or a length of time such as "2 years". By default, two seasonal cycles.
    new_data
        In place of `h`, a table of the times to forecast, with any regressors. Without the keys,
        it serves every series. A dict of such tables gives scenarios, named in ``.scenario``.
    simulate, bootstrap
        Use `times` sample paths, with normal or with resampled innovations. Models that have no
        formula for their distribution simulate anyway.
    seed
        Simulated forecasts repeat exactly until it changes.

    Examples
    --------
    >>> pf.datasets.air_passengers().model(ets=pf.ETS()).forecast(h=2)
    # A fable: 2 x 3 [1M]
    # Key: .model [1]
      .model     Month   Passengers      .mean
      <str>      <mth>       <dist>  <float64>
      ets     1961 Jan  N(442, 299)      441.8
      ets     1961 Feb  N(434, 442)      434.1
    # Differs from R by ets.damped_moments; pf.options(match_r=True) gives R's numbers.
    """
    settings: dict[str, Any] = {
        "simulate": simulate,
        "bootstrap": bootstrap,
        "times": times,
        "seed": seed,
    }
    if _is_scenarios(h) and new_data is None:
        h, new_data = None, h
    if _is_scenarios(new_data) and h is None:
        return _together(
            {name: forecast(mable, None, rows, **settings) for name, rows in new_data.items()},
            getattr(new_data, "names_to", SCENARIO),
        )

    data = mable.data
    asked, horizon = _horizon(mable, h, new_data, times, bootstrap, seed)
    series, size = asked.series, data.n_keys * asked.steps
    hint = "forecast fewer series or models at a time."
    refuse_too_many_rows(size * len(mable.models), len(data.key) + 2, "This horizon", hint)
    parts, tables, problems = [], {}, []
    for position, (name, column) in enumerate(mable.models.items()):
        part = column.fit.joint_forecast(horizon, simulated=simulate or bootstrap)
        mean = asked.pick(part.mean())
        problems += _unusable_forecasts(mable, name, column, asked, mean, part)
        cells = pl.Series("(cell)", position * size + asked.cells)
        tables[name] = per_model(series, asked.times, numbers(MEAN, mean), cells)
        parts.append(part)
    if problems:
        warn("\n".join(["Some forecasts need a look:", *problems]))
    frame = stack(data.key_data(), tables)
    distribution = Gathered(tuple(parts), frame.drop_in_place("(cell)").to_numpy())
    rows = Tsibble(frame, data.index, (*data.key, MODEL), data.interval)
    return Fable(rows, distribution, mable, asked_for=Asked(h, new_data, settings))


def _horizon(
    mable: Mable, h: Any, new_data: Any, times: int, bootstrap: bool, seed: int
) -> tuple[Request, Horizon]:
    regressors = dict.fromkeys(name for c in mable.models.values() for name in c.model.regressors)
    asked = request(mable.data, h, new_data, tuple(regressors))
    if mable.ended is not None:
        asked = _without_discontinued(asked, mable)
    times, seed = whole_number("times", times), whole_number("seed", seed, least=0)
    others = partial(future_of, new_data)
    horizon = Horizon(asked.steps, asked.future, times, bool(bootstrap), seed, asked.wanted, others)
    return asked, horizon


def _without_discontinued(asked: Request, mable: Mable) -> Request:
    assert mable.ended is not None
    cells = asked.cells[~mable.ended[asked.series]]
    if not cells.size:
        raise bad_call(
            "All these series are discontinued, so there is nothing to forecast.",
            'to forecast them from their own ends, use `.stream(..., absent="unchanged")`.',
        )
    ended = np.flatnonzero(mable.ended)
    warn(
        f"{ended.size:,} series are discontinued, and their models are not used (first: "
        f"{describe_series(mable.data.key_data(), ended[0])}). {where_discontinued_are()}"
    )
    wanted = np.zeros((mable.data.n_keys, asked.steps), np.bool_)
    wanted.flat[cells] = True
    return replace(asked, cells=cells, wanted=wanted)


def _unusable_forecasts(
    mable: Mable, name: str, column: ModelColumn, asked: Request, mean: Floats, part: Distribution
) -> list[str]:
    """A line for each way in which fitted series have unusable forecasts."""
    series, fitted = asked.series, column.fit.has_forecast()
    with np.errstate(all="ignore"):
        variance = asked.pick(part.variance())
        ceiling = (WILD_SPREAD * extents_of(column.fit.y).magnitude) ** 2
    problems: dict[str, Bools] = {
        "a mean is missing or infinite": ~np.isfinite(mean),
        "there are too few observations for intervals": np.isfinite(mean) & np.isnan(variance),
        f"the spread is over {WILD_SPREAD:,} times the data's size; look for outliers": (
            np.isfinite(mean) & (variance > np.where(ceiling > 0, ceiling, np.inf)[series])
        ),
    }
    lines = []
    for problem, cells in problems.items():
        affected = np.unique(series[cells]) if cells.any() else series[:0]
        if (affected := affected[fitted[affected]]).size:
            first = (
                f" (first: {describe_series(mable.data.key_data(), affected[0])})"
                if mable.key
                else ""
            )
            lines.append(f"  {name}, {affected.size:,} series{first}: {problem}")
    return lines


def _is_scenarios(new_data: Any) -> bool:
    """A dict of tables, as opposed to a dict of columns."""
    if not isinstance(new_data, Mapping) or not new_data:
        return False
    return all(isinstance(v, Mapping) or hasattr(v, "columns") for v in new_data.values())


def _together(scenarios: Mapping[str, Fable], key: str) -> Fable:
    first = next(iter(scenarios.values()))
    if key in first.columns:
        raise bad_call(f"A column is named {key!r} already.", "see `pf.scenarios(names_to=)`.")
    frame = pl.concat(
        fable.to_polars().select(pl.lit(str(name)).alias(key), pl.all())
        for name, fable in scenarios.items()
    )
    rows = Tsibble(frame, first.index, (key, *first.key), first.interval)
    parts = tuple(fable.distribution for fable in scenarios.values())
    return Fable(
        rows, Gathered(parts, np.arange(frame.height)), first.mable, asked_for=first.asked_for
    )


def generate(
    mable: Mable,
    h: int | str | None = None,
    new_data: Any = None,
    *,
    times: int = 1,
    bootstrap: bool = False,
    bootstrap_block_size: int | None = None,
    seed: int | None = None,
) -> Tsibble:
    """Possible futures: `times` paths for each series and model, numbered by ``.rep``, in ``.sim``.

    The arguments are those of `forecast`, but each call differs unless it has a `seed`.
    For `STL` fits, the paths cover the data's own periods, with the remainder resampled in blocks
    of `bootstrap_block_size`.
    """
    data, seed = mable.data, secrets.randbits(63) if seed is None else seed
    forecasts = any(column.model.model.forecasts for column in mable.models.values())
    if bootstrap_block_size is not None or not forecasts:
        from pyfable.tidy.mable.resampling import bootstrapped_series  # which needs STL

        return bootstrapped_series(mable, h, new_data, times, bootstrap_block_size, seed)
    asked, horizon = _horizon(mable, h, new_data, times, bootstrap, seed)
    times = horizon.times
    refuse_too_many_rows(
        data.n_keys * asked.steps * times * len(mable.models),
        len(data.key) + 4,
        "These paths",
        "lower `times`.",
    )
    # Each series' requested rows, once for each path.
    lengths = np.bincount(asked.series, minlength=data.n_keys)
    rows = ranges(np.repeat(offsets_from(lengths)[:-1], times), np.repeat(lengths, times))
    path = np.repeat(np.tile(np.arange(times), data.n_keys), np.repeat(lengths, times))
    tables = {}
    for name, column in mable.models.items():
        drawn = column.fit.simulated_forecast(horizon).paths()
        values = numbers(".sim", drawn.reshape(-1, times)[asked.cells[rows], path])
        tables[name] = per_model(
            asked.series[rows], pl.Series(".rep", path + 1), asked.times.gather(rows), values
        )
    return Tsibble(
        stack(data.key_data(), tables), data.index, (*data.key, MODEL, ".rep"), data.interval
    )
