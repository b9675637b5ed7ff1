"""The classical decomposition by moving averages."""

from collections.abc import Mapping

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.context import Context
from pyfable.core.errors import bad_call, one_of
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import record
from pyfable.core.status import NO_DATA, NOT_ESTIMABLE, OK, REASONS, TOO_SHORT
from pyfable.models.classical.kernels import decompose_classically, figure_around
from pyfable.models.decomposition import Decomposition, DecompositionFit
from pyfable.models.definition import Definition, Family, Formula, Special
from pyfable.models.registry import register
from pyfable.numerics.extents import extents_of

SECONDS_PER_TERM = 1e-9


@register
def classical_decomposition(
    formula: Formula = None, type: str | None = None, *, period: float | str | None = None
) -> Definition:
    """Split series into a centred moving average, a fixed seasonal pattern and the rest.

    Parameters
    ----------
    formula
        A column, or a formula such as ``"log(y) ~ season(12)"``.
    type
        "additive" (the default) or "multiplicative".
    period
        Observations per cycle, or text such as "1 week". By default, the index's period.

    Notes
    -----
    R equivalent: ``feasts::classical_decomposition``. The trend and the random part are null
    within half a cycle of either end, or of a null.

    Examples
    --------
    >>> fit = pf.datasets.air_passengers().model(classical_decomposition(type="multiplicative"))
    >>> fit.components()["seasonal"].head(3).round(3).to_list()
    [0.91, 0.884, 1.007]
    """
    return _FAMILY.define(formula, type=type, period=period)


@record("classical")
class Classical(Decomposition):
    type: str = "additive"
    period: float | str | None = None

    label = "DECOMPOSITION"

    def __post_init__(self) -> None:
        one_of("type", self.type, ("additive", "multiplicative"))

    def fit(self, y: Panel, context: Context) -> "ClassicalFit":
        period = context.seasonal_period(self.period)
        if period < 2 or period % 1:
            raise bad_call(
                f"A classical decomposition needs a whole period of 2 or more, not {period:g}.",
                "give one with `period=`, or use `STL`, which takes any.",
            )
        observed = extents_of(y).observed
        multiplicative = self.type == "multiplicative"
        status = np.select([observed == 0, observed < 2 * period], [NO_DATA, TOO_SHORT], OK)
        out = np.full((4, y.values.size), np.nan)
        width = int(min(period, y.values.size))

        def decompose_chunk(start: int, stop: int) -> None:
            offsets = y.offsets[start : stop + 1]
            decompose_classically(y.values, offsets, width, multiplicative, status[start:stop], out)

        run_in_chunks(
            decompose_chunk, y.lengths.astype(float) * (width * SECONDS_PER_TERM), "Decomposing"
        )
        names = ("trend", "seasonal", "random", "season_adjust")
        equation = (" * " if multiplicative else " + ").join(names[:3])
        parts = tuple(map(y.with_values, out))
        flags = np.full(len(y), multiplicative)
        return ClassicalFit(y, status, self, "Classical", equation, names, parts, flags)


def seasonal_figure_of(y: Floats, trend: Floats, period: int, type: str) -> Floats:
    """One series' cycle of effects around a trend of the caller's choice."""
    return figure_around(np.array(y), np.array(trend), period, type == "multiplicative")


@record("classical.fit")
class ClassicalFit(DecompositionFit):
    @property
    def reasons(self) -> Mapping[int, str]:
        return REASONS | {
            TOO_SHORT: "a classical decomposition needs two full cycles of observations",
            NOT_ESTIMABLE: "some season has no value beside a complete moving average; use STL",
        }


_FAMILY = Family("classical_decomposition", Classical, {"season": Special({"period": "period"})})
