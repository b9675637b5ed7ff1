"""What a caller asks of the search, and the ways in which it can fail."""

from typing import NamedTuple

from pyfable.core.errors import FIRST_MODEL_STATUS
from pyfable.numerics.optim.bfgs import RELATIVE_TOLERANCE

METHODS = ("CSS-ML", "ML", "CSS")
CSS_ML, ML, CSS = range(3)
CRITERIA = ("aicc", "aic", "bic")
AICC, AIC, BIC = range(3)
# Move at the first improvement; move to the best neighbour; try everything.
GREEDY, STEEPEST, EXHAUSTIVE = range(3)
NEVER, ALWAYS, IF_COSTLY = range(3)

NO_STABLE_MODEL = FIRST_MODEL_STATUS
NOT_STATIONARY = FIRST_MODEL_STATUS + 1
ORDERS_TOO_HIGH = FIRST_MODEL_STATUS + 2
# This plus a regressor's position says that differencing or the others leave nothing of it.
COLLINEAR = FIRST_MODEL_STATUS + 8


class Plan(NamedTuple):
    period: int
    # Coefficients of every model share a layout: this many ar, ma, sar and sma, then the
    # regressors, then the constant.
    widths: tuple[int, int, int, int]
    # The p, q, P and Q to start from.
    start: tuple[int, int, int, int] = (2, 2, 1, 1)
    # The forecast package's conventions rather than fable's: its moves, its distrust of negative
    # variances, and its drift, which rises every period even under a seasonal difference.
    like_forecast: bool = False
    walk: int = GREEDY
    most_models: int = 94
    criterion: int = AICC
    method: int = CSS_ML
    # Whether to rank models by conditional sums of squares.
    approximation: int = IF_COSTLY
    transform: bool = True
    least_conditioned: int = 0
    iterations: int = 100
    tolerance: float = RELATIVE_TOLERANCE
    trace: bool = False
    match_r: bool = False
