"""What rounding does to the models and forecasts of a mable, a fable or a backtest."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyfable.compose.rounding import ROUNDING, movements
from pyfable.core.arrays import Ints
from pyfable.models.arima.nudging import TRIALS, nudging
from pyfable.models.contract import Fit
from pyfable.tidy.review.words import significant

if TYPE_CHECKING:
    from pyfable.tidy.analysis.departures import Answers

OF_COEFFICIENTS = "R's coefficients may differ by about "
_SERIES_OF_A_PRINTOUT = 3
# A nudged fit is only an example of what R's might be.
_HEDGES = {
    "differ by up to": "may differ by about",
    "R chooses": "R may choose",
    "R fails": "R may fail",
    "R lacks": "R may lack",
}


def found_in(
    fit: Fit, series: Ints, forecasts_of: Callable[[Ints], "Answers"] | None, is_brief: bool
) -> Iterator[tuple[str, Ints, pl.Series]]:
    """The name, some of the fit's `series`, and the effect on each.

    First come those whose coefficients move, then those of them whose forecasts do. That takes
    whole searches, so a printout, which `is_brief`, tries only the few that move most.
    """
    moved = movements(fit)
    if not (loose := series[moved > 0]).size:
        return
    yield ROUNDING, loose, OF_COEFFICIENTS + significant(pl.Series(100 * moved[moved > 0]), 2) + "%"
    if forecasts_of is None:
        return
    if is_brief:
        loose = np.sort(loose[np.argsort(-moved[moved > 0], kind="stable")[:_SERIES_OF_A_PRINTOUT]])
    ours, is_still = forecasts_of(loose), np.ones(loose.size, np.bool_)
    for trial in TRIALS:
        with nudging(trial):
            changed, effects = ours.differences(forecasts_of(loose))
        changed &= is_still
        yield ROUNDING, loose[changed], effects.filter(changed).str.replace_many(_HEDGES)
        is_still &= ~changed
        if not is_still.any():
            return
