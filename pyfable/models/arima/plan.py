"""What a caller asks of the search, what it answers, and the ways in which it can fail."""

from typing import Any, NamedTuple

import numpy as np

from pyfable.core.arrays import within
from pyfable.core.options import matches_r
from pyfable.core.state import record
from pyfable.core.status import FIRST_MODEL_STATUS
from pyfable.numerics.optim.bfgs import RELATIVE_TOLERANCE

MAX_ORDER = 200
MAX_DIFFERENCES = 5
MAX_PERIOD = 700
# The filter's memory grows with the square of the highest lag, differences included.
MAX_LAG = 2200
MAX_REGRESSORS = 1000

METHODS = ("CSS-ML", "ML", "CSS")
CSS_ML, ML, CSS = range(3)
CRITERIA = ("aicc", "aic", "bic")
AICC, AIC, BIC = range(3)
# Move at the first improvement; move to the best neighbour; try everything.
WALKS = ("greedy", "steepest", "exhaustive")
GREEDY, STEEPEST, EXHAUSTIVE = range(3)
APPROXIMATIONS = (False, True, None)
NEVER, ALWAYS, IF_COSTLY = range(3)

NO_STABLE_MODEL = FIRST_MODEL_STATUS
NOT_STATIONARY = FIRST_MODEL_STATUS + 1
ORDERS_TOO_HIGH = FIRST_MODEL_STATUS + 2
# This plus a regressor's position says that differencing or the others leave nothing of it.
COLLINEAR = FIRST_MODEL_STATUS + 8


# A series' differences, its highest p, q, P and Q, and the rows of its candidates.
SCOPE = np.dtype(
    [("d", "i8"), ("D", "i8"), ("highest", "i8", 4), ("first_row", "i8"), ("end_row", "i8")]
)
# What the search found for a series. Its choice is p, q, P, Q and the constant.
OUTCOME = np.dtype(
    [
        ("choice", "i8", 5),
        ("status", "i8"),
        ("observations", "i8"),
        ("estimated", "i8"),
        ("conditional", "?"),
        ("centred", "?"),
        ("converged", "?"),
        ("stopped_early", "?"),
    ],
    align=True,
)


class Plan(NamedTuple):
    """A `Search` as the kernels read it, with codes for its words."""

    period: int
    widths: tuple[int, int, int, int]
    start: tuple[int, int, int, int]
    like_forecast: bool
    walk: int
    most_models: int
    criterion: int
    method: int
    approximation: int
    transform: bool
    least_conditioned: int
    iterations: int
    tolerance: float
    trace: bool
    # R's slips.
    counts_nulls: bool
    aicc_past_pole: bool
    fixed_curvature_step: bool
    keeps_high_level: bool
    stops_at_nulls: bool
    drops_singular: bool


@record("arima.search")
class Search:
    """How to choose and estimate a model."""

    period: int
    # Coefficients of every model share a layout: this many ar, ma, sar and sma, then the
    # regressors, then the constant.
    widths: tuple[int, int, int, int]
    # The p, q, P and Q to start from.
    start: tuple[int, int, int, int] = (2, 2, 1, 1)
    # The forecast package's conventions rather than fable's: its moves, its distrust of negative
    # variances, and its drift, which rises every period even under a seasonal difference.
    like_forecast: bool = False
    walk: str = "greedy"
    most_models: int = 94
    criterion: str = "aicc"
    method: str = "CSS-ML"
    # Whether to rank models by conditional sums of squares; if None, only for costly series.
    approximation: bool | None = None
    transform: bool = True
    least_conditioned: int = 0
    iterations: int = 100
    tolerance: float = RELATIVE_TOLERANCE

    def is_consistent(self) -> bool:
        return (
            within(self.period, 1, 2**31)
            and within([*self.widths, *self.start], 0, MAX_ORDER)
            and within(self.least_conditioned, 0, MAX_LAG)
            and within([self.most_models, self.iterations], 1, 2**31)
            and self.walk in WALKS
            and self.criterion in CRITERIA
            and self.method in METHODS
        )

    def plan(self, trace: bool) -> Plan:
        codes: dict[str, Any] = {
            "walk": WALKS.index(self.walk),
            "criterion": CRITERIA.index(self.criterion),
            "method": METHODS.index(self.method),
            "approximation": APPROXIMATIONS.index(self.approximation),
        }
        return Plan(
            **vars(self) | codes,
            trace=trace,
            counts_nulls=not self.like_forecast and matches_r("arima.null_count"),
            aicc_past_pole=matches_r("arima.aicc"),
            fixed_curvature_step=matches_r("arima.standard_errors"),
            keeps_high_level=matches_r("arima.high_level"),
            stops_at_nulls=matches_r("arima.css_nulls"),
            drops_singular=matches_r("arima.units"),
        )
