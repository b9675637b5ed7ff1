"""The file of `--new-data`: the future's periods and regressors."""

import shlex
from pathlib import Path
from typing import Any

import click
import numpy as np
import polars as pl

from pyfable.core.errors import bad_call, listing, warn
from pyfable.core.formula.syntax import Name
from pyfable.core.keys import describe_series
from pyfable.io.reading.reader import read_tsibble
from pyfable.tidy.cycle.totals import with_totals_of
from pyfable.tidy.mable.future import aligned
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


def read_plan(
    path: Path | None,
    h: int | str | None,
    data: Tsibble,
    given: dict[str, Any],
    responses: list[str],
    regressors: list[str],
) -> Tsibble | None:
    """The file, read as the data were. It must be given if the models have regressors."""
    needed = [name for name in regressors if name in data.measured_vars and name not in responses]
    if path is None:
        if needed:
            raise click.UsageError("The model has regressors; give their future with --new-data.")
        return None
    if h is not None:
        raise click.UsageError("Give either --h or --new-data, whose times set the horizon.")
    spelling = {name: value for name, value in given.items() if name in _SHARED_SPELLING}
    plan = read_tsibble(path, key=data.key, **spelling)
    planned = [name for name in plan.measured_vars if plan[name].dtype != pl.String]
    if unused := [name for name in planned if name not in (*regressors, *responses)]:
        problem = f"No model uses {listing(unused)} of {path.name}."
        formula = f"AUTO({Name(responses[0])} ~ {' + '.join(str(Name(name)) for name in unused)})"
        if not needed:
            raise bad_call(
                problem, f"forecast with `--model {shlex.quote(formula)}`, or give `--h`."
            )
        warn(problem)
    return plan


def still_ahead(plan: Tsibble, fit: Mable) -> Tsibble:
    """A plan may serve for several runs, so its periods that have passed are left out."""
    data = fit.data
    plan = aligned(data, plan, "plan")
    own = plan.places_in(data, "plan")
    ends = data.ends()[1]
    last = np.where(own < 0, ends.max(), ends[own]).repeat(plan.lengths)
    plan = plan.filter(pl.Series(data.interval.ordinals(plan[data.index]) > last))
    if not len(plan):
        raise bad_call("The plan has no period after the data.", "extend the file of `--new-data`.")
    plan = with_totals_of(fit, plan)
    is_unplanned = data.places_in(plan, "plan") < 0
    if (lacking := np.flatnonzero(is_unplanned & (fit.ended is None or ~fit.ended))).size:
        first = describe_series(data.key_data(), lacking[0])
        warn(f"The plan lacks {lacking.size:,} series (first: {first}), which get no forecasts.")
    return plan
