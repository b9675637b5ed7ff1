"""Refusing a series whose trend is plain, in a model that has no straight line to follow it."""

import numpy as np

from pyfable.core.arrays import Floats, Ints, places_within
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.status import FIRST_MODEL_STATUS, OK
from pyfable.stats.series import standardised

MISSED_TREND = FIRST_MODEL_STATUS + 16
# Past this multiple of a line's error, 95% intervals hold about half of M3's outcomes, or fewer.
ERROR_RATIO = 3
# Fewer values line up by chance.
LEAST_OBSERVATIONS = 6
_ROUNDING = 1e-12


def reason(model: str, remedy: str = "use ETS or ARIMA") -> str:
    return f"the series has a trend that {model} cannot follow; {remedy}"


@np.errstate(all="ignore")
def refusing_missed_trends(y: Panel, status: Ints, error_variance: Floats | float) -> Ints:
    """The statuses, with a failure where a line beats both the model and the series' mean."""
    z, count = standardised(y).values, y.counts(y.values)
    time = np.where(np.isnan(z), np.nan, places_within(y.lengths))
    correlation = y.sums(z * standardised(y.with_values(time)).values) / (count - 1)
    # Both are shares of the series' variance.
    of_line = np.maximum(1 - correlation**2, _ROUNDING) * (count - 1) / (count - 2)
    of_model = np.minimum(error_variance / y.variances(y.values), 1)
    missed = (status == OK) & (count >= LEAST_OBSERVATIONS) & (of_model > ERROR_RATIO**2 * of_line)
    if missed.any() and matches_r("methods.missed_trend"):
        return status
    return np.where(missed, MISSED_TREND, status)
