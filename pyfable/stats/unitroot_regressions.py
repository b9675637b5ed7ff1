"""The unit-root tests that only the classic face offers. Each takes one complete series."""

import numpy as np

from pyfable.core.arrays import Floats

# Fuller's (1976) quantiles, with a row for each level and a column for each sample size.
FULLER_LEVELS = (0.01, 0.025, 0.05, 0.1, 0.9, 0.95, 0.975, 0.99)
_SIZES = (25, 50, 100, 250, 500, 100_000)
# Of the t-ratio, in a regression with a trend.
FULLER_TAU = -np.array(
    [
        [4.38, 4.15, 4.04, 3.99, 3.98, 3.96],
        [3.95, 3.80, 3.73, 3.69, 3.68, 3.66],
        [3.60, 3.50, 3.45, 3.43, 3.42, 3.41],
        [3.24, 3.18, 3.15, 3.13, 3.13, 3.12],
        [1.14, 1.19, 1.22, 1.23, 1.24, 1.25],
        [0.80, 0.87, 0.90, 0.92, 0.93, 0.94],
        [0.50, 0.58, 0.62, 0.64, 0.65, 0.66],
        [0.15, 0.24, 0.28, 0.31, 0.32, 0.33],
    ]
)
# Of n (rho - 1), likewise.
FULLER_RHO = -np.array(
    [
        [22.5, 25.7, 27.4, 28.4, 28.9, 29.5],
        [19.9, 22.4, 23.6, 24.4, 24.8, 25.1],
        [17.9, 19.8, 20.7, 21.3, 21.5, 21.8],
        [15.6, 16.8, 17.5, 18.0, 18.1, 18.3],
        [3.66, 3.71, 3.74, 3.75, 3.76, 3.77],
        [2.51, 2.60, 2.62, 2.64, 2.65, 2.66],
        [1.53, 1.66, 1.73, 1.78, 1.78, 1.79],
        [0.43, 0.65, 0.75, 0.82, 0.84, 0.87],
    ]
)
# Of the t-ratio at 1%, 5% and 10% only: without and with a trend.
_CRITICAL = (
    -np.array(
        [
            [3.75, 3.58, 3.51, 3.46, 3.44, 3.43],
            [3.00, 2.93, 2.89, 2.88, 2.87, 2.86],
            [2.63, 2.60, 2.58, 2.57, 2.57, 2.57],
        ]
    ),
    FULLER_TAU[[0, 2, 3]],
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


def dickey_fuller_ratio(x: Floats, lags: int, trend: bool) -> float:
    """The t-ratio of the level, when each change is regressed on it and on `lags` earlier ones."""
    x = _standardised(x)
    changes = np.diff(x)
    times = np.arange(lags, changes.size)
    fixed = [np.ones(times.size), *([times.astype(np.float64)] if trend else [])]
    earlier = [changes[times - lag] for lag in range(1, lags + 1)]
    return _regress(changes[times], [*fixed, *earlier, x[times]])[1]


def dickey_fuller(x: Floats, trend: bool) -> tuple[float, Floats]:
    """The augmented Dickey-Fuller statistic with one lag, and its critical values."""
    column = np.searchsorted(_SIZES[:-1], x.size - 1, side="right")
    return dickey_fuller_ratio(x, 1, trend), _CRITICAL[trend][:, column]


def fuller_probability(statistic: float, table: Floats, n: int) -> float:
    """The chance of a lower statistic given a unit root, interpolated within [0.01, 0.99]."""
    quantiles = [np.interp(n, _SIZES, row) for row in table]
    return float(np.interp(statistic, quantiles, FULLER_LEVELS))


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
