"""The unit-root tests that only the classic face offers. Each takes one complete series."""

import numpy as np

from pyfable.core.arrays import Floats

# Fuller's (1976) critical values at 1%, 5% and 10%: without and with a trend, by sample size.
_SIZES = (25, 50, 100, 250, 500)
_FULLER = (
    -np.array(
        [
            [
                [375, 358, 351, 346, 344, 343],
                [300, 293, 289, 288, 287, 286],
                [263, 260, 258, 257, 257, 257],
            ],
            [
                [438, 415, 404, 399, 398, 396],
                [360, 350, 345, 343, 342, 341],
                [324, 318, 315, 313, 313, 312],
            ],
        ]
    )
    / 100
)
_OCSB_LAGS = 3


def _regress(response: Floats, predictors: list[Floats]) -> tuple[Floats, float, float]:
    """Coefficients, the last one's t-ratio, and the residuals' sum of squares; NaN if singular."""
    count = len(predictors)
    if response.size > count:
        design = np.column_stack([*predictors, response])
        r = np.linalg.qr(design).R
        if np.all(np.abs(r.diagonal()) > 1e-7 * np.linalg.norm(design, axis=0)):
            ratio = r[-2, -1] * np.sign(r[-2, -2]) / abs(r[-1, -1]) * np.sqrt(response.size - count)
            return np.linalg.solve(r[:-1, :-1], r[:-1, -1]), ratio, r[-1, -1] ** 2
    return np.full(count, np.nan), np.nan, np.nan


def _standardised(x: Floats) -> Floats:
    return (x - x[0]) / (np.ptp(x) or 1) if x.size else x


def dickey_fuller(x: Floats, trend: bool) -> tuple[float, Floats]:
    """The augmented Dickey-Fuller statistic with one lag, and its critical values."""
    x = _standardised(x)
    changes = np.diff(x)
    times = np.arange(changes[1:].size, dtype=np.float64)
    ratio = _regress(changes[1:], [times**0, *([times] if trend else []), changes[:-1], x[1:-1]])[1]
    return ratio, _FULLER[int(trend), :, np.searchsorted(_SIZES, changes.size, side="right")]


def ocsb(x: Floats, period: int) -> tuple[float, float]:
    """Osborn, Chui, Smith and Birchenhall's (1988) statistic, and its critical value at 5%.

    As in ``forecast::nsdiffs``, the regression has one lag fewer than the best of 1 to 3 by AIC.
    """
    x = _standardised(x)

    def fit(lags: int, skipped: int) -> tuple[float, float]:
        times = np.arange(period + 1 + skipped, x.size)

        def change(over: int, back: int) -> Floats:
            return x[times - back] - x[times - back - over]

        now, *past = (change(period, k) - change(period, k + 1) for k in range(lags + 1))
        weights = np.append(1, -_regress(now, past)[0] if lags else [])
        seasonal = weights @ np.array([change(period, 1 + k) for k in range(lags + 1)])
        ordinary = weights @ np.array([change(1, period + k) for k in range(lags + 1)])
        _, ratio, squares = _regress(now, [*past, seasonal, ordinary])
        return ratio, times.size * np.log(squares) + 2 * lags

    criteria = [fit(lags, _OCSB_LAGS)[1] for lags in range(1, _OCSB_LAGS + 1)]
    lags = int(np.argmin(np.nan_to_num(criteria, nan=np.inf)))
    distance = np.log(period) - 0.7656451
    critical = -0.2937411 * np.exp(-0.2850853 * distance - 0.05983644 * distance**2) - 1.652202
    return fit(lags, lags)[0], critical
