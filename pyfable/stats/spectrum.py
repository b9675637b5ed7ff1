"""The spectral density of a series, from the autoregression that suits it."""

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.panel import Panel
from pyfable.stats.correlation import last_lags, pacf

FREQUENCIES = 500


def autoregressive_spectrum(y: Floats) -> tuple[Floats, Floats]:
    """Frequencies in cycles per observation, and the density at each. R: ``stats::spec.ar``.

    The Yule-Walker autoregression with the lowest AIC has the density

        f(w) = sigma2 / |1 - sum_k phi[k] exp(-2 pi i k w)|^2

    The series must be complete, and not constant.
    """
    series, n = Panel.of([y]), y.size
    partials = pacf(series, last_lags(series.lengths)).values[1:]
    unexplained = np.cumprod(np.append(1, 1 - partials**2))
    order = int(np.argmin(n * np.log(unexplained) + 2 * np.arange(unexplained.size)))
    polynomial = np.ones(1)
    for partial in partials[:order]:
        polynomial = np.append(polynomial, 0)
        polynomial = polynomial - partial * polynomial[::-1]
    sigma2 = y.var() * unexplained[order] * n / max(n - order - 1, 1)
    frequencies = np.linspace(0, 0.5, FREQUENCIES)
    # Unlike an FFT, this leaves white noise's spectrum exactly flat, with no peak from rounding.
    response = np.polyval(polynomial[::-1], np.exp(-2j * np.pi * frequencies))
    return frequencies, sigma2 / np.abs(response) ** 2
