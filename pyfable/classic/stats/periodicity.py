"""The length of a series' dominant cycle."""

import math

import numpy as np

from pyfable.classic.series import Series, as_observed
from pyfable.core.errors import bad_call
from pyfable.core.options import matches_r
from pyfable.stats.series import is_constant, unbroken
from pyfable.stats.spectrum import autoregressive_spectrum

# A peak counts above this, in the squared units of the data or in those of their spread.
LEAST_PEAK = 10


def findfrequency(x: Series) -> int:
    """The period of the strongest cycle, in observations, or 1 if there is none.

    It is at the peak of the autoregressive spectrum of the series less a straight line. Missing
    values are interpolated.

    Notes
    -----
    R equivalent: ``forecast::findfrequency``. There a peak counts only if its density is over 10,
    so a series of small numbers has no cycle. Here, 10 times the variance is enough too.

    Examples
    --------
    >>> findfrequency(pf.datasets.air_passengers())
    12
    """
    y = as_observed(x)
    run = unbroken(y.panel())[0]
    if run.size < 3:
        raise bad_call(f"A cycle needs at least 3 observations, not {run.size}.")
    if is_constant(y.panel())[0]:
        raise bad_call("A constant series has no cycle to find.")
    unit = float(np.nanmax(np.abs(y.values)))
    y, times = y / unit, np.arange(len(y))
    known = ~np.isnan(y.values)
    line = np.polynomial.Polynomial.fit(times[known], y.values[known], 1)
    errors = unbroken((y - line(times)).panel())[0]
    if errors.std() < 1e-13:  # only rounding is left of a straight line
        return 1
    frequencies, density = autoregressive_spectrum(errors)
    peak = int(density.argmax())
    height = math.sqrt(density[peak] / LEAST_PEAK)
    if height * unit <= 1 and (height <= errors.std() or matches_r("forecast.peak_units")):
        return 1
    if peak == 0:
        # A peak at zero is a trend. Look for another beyond the slope that falls away from it.
        rises = np.flatnonzero(np.diff(density) > 0)
        peak = int(rises[0] + density[rises[0] :].argmax()) if rises.size else 0
        if peak in (0, density.size - 1):
            return 1
    return math.floor(1 / frequencies[peak] + 0.5)
