"""Verbs over windows of each series: copying them out, and backtesting models on them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyfable.core.arrays import Ints, offsets_from, ranges
from pyfable.core.errors import bad_call, require_columns, warn, whole_number
from pyfable.core.formula.syntax import Name
from pyfable.tidy.mable.modelling import context_of, response_panel
from pyfable.tidy.table import describe_series
from pyfable.tidy.tsibble.gaps import require_no_gaps
from pyfable.tidy.tsibble.time_verbs import refuse_too_many_rows, steps_in

if TYPE_CHECKING:
    from pyfable.models.definition import Definition
    from pyfable.tidy.fable.backtest import Backtest
    from pyfable.tidy.tsibble.tsibble import Tsibble

Length = int | str


def stretch_tsibble(data: Tsibble, step: Length = 1, init: Length = 1, id: str = ".id") -> Tsibble:
    """Each series' first `init` rows, then its first ``init + step``, and so on, numbered by `id`.

    This copies the data for every window; `cross_validate` does not.
    R equivalent: ``tsibble::stretch_tsibble``.

    >>> data = pf.tsibble({"t": [1, 2, 3], "y": [5, 6, 7]}, index="t")
    >>> stretch_tsibble(data, init=2).to_polars().rows()
    [(1, 5, 1), (2, 6, 1), (1, 5, 2), (2, 6, 2), (3, 7, 2)]
    """
    step, init = _rows(data, step, "step"), _rows(data, init, "init")
    series, number = _windows(data, (np.diff(data.offsets) - init) // step + 1, f"`init` ({init})")
    return _copied(data, number, data.offsets[series], init + number * step, id)


def slide_tsibble(data: Tsibble, size: Length = 1, step: Length = 1, id: str = ".id") -> Tsibble:
    """Windows of `size` rows, starting `step` apart in each series, numbered by `id`.

    A negative `size` starts from the end. R equivalent: ``tsibble::slide_tsibble``.

    >>> data = pf.tsibble({"t": [1, 2, 3], "y": [5, 6, 7]}, index="t")
    >>> slide_tsibble(data, size=2).to_polars().rows()
    [(1, 5, 1), (2, 6, 1), (2, 6, 2), (3, 7, 2)]
    """
    backwards = isinstance(size, int) and size < 0
    size = _rows(data, -size if isinstance(size, int) and backwards else size, "size")
    step = _rows(data, step, "step")
    series, number = _windows(data, (np.diff(data.offsets) - size) // step + 1, f"`size` ({size})")
    starts = data.offsets[series] + number * step
    if backwards:
        starts = data.offsets[series + 1] - size - number * step
    return _copied(data, number, starts, np.full(series.size, size), id)


def tile_tsibble(data: Tsibble, size: Length = 1, id: str = ".id") -> Tsibble:
    """Each series cut into runs of `size` rows, numbered by `id`. The last may be shorter.

    R equivalent: ``tsibble::tile_tsibble``.

    >>> data = pf.tsibble({"t": [1, 2, 3], "y": [5, 6, 7]}, index="t")
    >>> tile_tsibble(data, size=2).to_polars().rows()
    [(1, 5, 1), (2, 6, 1), (3, 7, 2)]
    """
    size = _rows(data, size, "size")
    series, number = _windows(data, -(-np.diff(data.offsets) // size), "one")
    starts = data.offsets[series] + number * size
    return _copied(data, number, starts, np.minimum(data.offsets[series + 1] - starts, size), id)


def _rows(data: Tsibble, length: Length, name: str) -> int:
    return whole_number(name, steps_in(length, data.interval, name), most=2**40)


def _windows(data: Tsibble, counts: Ints, least: str) -> tuple[Ints, Ints]:
    """Each window's series and its number there, from zero, in order of that number."""
    short = np.flatnonzero(counts < 1)
    if short.size == data.n_keys:
        raise bad_call(f"No series has as many rows as {least}.")
    if short.size:
        warn(
            f"{short.size:,} of {data.n_keys:,} series have fewer rows than {least}, and were left "
            f"out (first: {describe_series(data.key_data(), short[0])})."
        )
    counts = np.maximum(counts, 0)
    number = ranges(np.zeros_like(counts), counts)
    order = np.argsort(number, kind="stable")
    return np.repeat(np.arange(data.n_keys), counts)[order], number[order]


def _copied(data: Tsibble, number: Ints, starts: Ints, lengths: Ints, id: str) -> Tsibble:
    from pyfable.tidy.tsibble.tsibble import Tsibble

    if not isinstance(id, str) or id in data.columns:
        raise bad_call(f"`id` must be the name of a new column, not {id!r}.")
    refuse_too_many_rows(
        lengths.sum(), "These windows", "use `.cross_validate()`, which does not copy the data."
    )
    numbers = pl.Series(id, np.repeat(number + 1, lengths))
    frame = data.to_polars()[ranges(starts, lengths)].with_columns(numbers)
    return Tsibble(frame, data.index, (id, *data.key), data.interval, offsets_from(lengths))


def cross_validate(
    data: Tsibble,
    /,
    *definitions: Definition,
    h: Length | None = None,
    origins: int | None = None,
    step: Length = 1,
    init: Length | None = None,
    window: Length | None = None,
    simulate: bool = False,
    bootstrap: bool = False,
    times: int = 5000,
    seed: int = 0,
    **named: Definition,
) -> Backtest:
    """Fit the models afresh at rolling origins in every series, and forecast from each.

    Lengths are numbers of periods, or text such as "2 years". Regressors take their actual future
    values, so the errors leave out those of forecasting them.

    Parameters
    ----------
    h
        The horizon; by default, one seasonal cycle.
    origins
        How many, counted back from `h` before each series' last observation. By default 5,
        unless `init` is given.
    step
        The distance between origins.
    init
        The least training data. Without `origins`, origins run from here to the end of each series,
        as with `stretch_tsibble`, and the last few have fewer than `h` values to be tested on.
    window
        Train on at most this much of the latest data. By default, the window expands.
    simulate, bootstrap, times, seed
        As for `Mable.forecast`.

    Notes
    -----
    R equivalent: ``stretch_tsibble() |> model() |> forecast()``, without the copies of the data.

    Examples
    --------
    >>> tested = cross_validate(pf.datasets.a10(), ets=pf.ETS(), snaive=pf.SNAIVE(), h=2)
    >>> tested.accuracy(by="h", measures="MASE").select("h", ".model", ".n").rows()
    [(1, 'ets', 5), (1, 'snaive', 5), (2, 'ets', 5), (2, 'snaive', 5)]
    """
    # Models need numba, which is slow to import and of no use to the frame verbs.
    from pyfable.compose.backtest.origins import Origins
    from pyfable.compose.backtest.trials import Draws, run_trials
    from pyfable.compose.best import Best
    from pyfable.compose.parts import composite
    from pyfable.models.transform.response import split_response
    from pyfable.tidy.fable.backtest import OWN_COLUMNS, Backtest

    plan = Origins(h, origins, step, init, window)
    times, seed = whole_number("times", times), whole_number("seed", seed, least=0)
    names, models = (*map(str, definitions), *named), (*definitions, *named.values())
    together = composite("cross_validate()", Best, models, names=names, plan=plan, measure="RMSE")
    if len(set(names)) < len(names):
        raise bad_call("The same model is given twice.", "name them, as in `a=..., b=...`.")
    if taken := [name for name in OWN_COLUMNS if name in (*data.key, data.index)]:
        raise bad_call(
            f"A backtest has a column {taken[0]!r}, but a key or the index has that name.",
            "change it with `.rename()`.",
        )
    if not len(data):
        raise bad_call("The tsibble has no rows to backtest on.", "check any filter before it.")
    left, rivals = together.resolve(data.columns)
    assert isinstance(rivals, Best)
    response = split_response(left or Name(data.only_measured("cross_validate()")))[0]
    require_columns(rivals.regressors, data.columns)
    require_no_gaps(data, "A backtest")

    y, context = response_panel(data, response), context_of(data, rivals.regressors)
    windows = plan.place(y, context)
    if not len(windows):
        raise bad_call(
            f"No series is long enough for one origin; the longest has {y.lengths.max():,} rows.",
            f"lower `h` ({windows.steps:,})" + (" or `init`." if init else "."),
        )
    draws = Draws(bool(simulate), bool(bootstrap), times, seed)
    trials = run_trials(rivals.parts, y, context, windows, draws)
    return Backtest(data, response, rivals, trials).warn_of_failures()
