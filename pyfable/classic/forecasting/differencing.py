"""How many differences a series needs."""

from pyfable.classic.arguments import match_arg
from pyfable.classic.series import Series, as_observed
from pyfable.core.errors import bad_call, finite_number, whole_number
from pyfable.stats.series import drop_missing
from pyfable.stats.unitroot import forecast_differences, ordinary_test, seasonal_test


def ndiffs(
    x: Series, alpha: float = 0.05, test: str = "kpss", type: str = "level", max_d: int = 2
) -> int:
    """The number of ordinary differences that makes a series stationary.

    Parameters
    ----------
    alpha
        The test's level, from 0.01 to 0.1.
    test
        "kpss", "adf" (augmented Dickey-Fuller) or "pp" (Phillips-Perron).
    type
        Whether the series should be stationary about a "level" or a "trend".

    Notes
    -----
    R equivalent: ``forecast::ndiffs``. Missing values are dropped.

    Examples
    --------
    >>> ndiffs(pf.datasets.air_passengers())
    1
    """
    chosen = ordinary_test(
        match_arg("test", test, ("kpss", "adf", "pp")),
        finite_number("alpha", alpha, 0.01, 0.1),
        trend=match_arg("type", type, ("level", "trend")) == "trend",
    )
    y = drop_missing(as_observed(x).panel())
    return int(forecast_differences(y, chosen, whole_number("max_d", max_d, 0))[0])


def nsdiffs(x: Series, alpha: float = 0.05, *, test: str = "seas", max_D: int = 1) -> int:
    """The number of seasonal differences that makes a series stationary.

    `test` is "seas", which differences while STL's seasonal strength is above 0.64, or "ocsb".
    Neither has a level other than ``alpha=0.05``. R equivalent: ``forecast::nsdiffs``.

    >>> nsdiffs(pf.datasets.air_passengers())
    1
    """
    x = as_observed(x)
    if x.period < 2:
        raise bad_call(
            f"Seasonal differences need a seasonal series, but the frequency is {x.frequency}.",
            x.frequency_hint,
        )
    if alpha != 0.05:
        raise bad_call(f"The seasonal tests have no level but `alpha=0.05`, not {alpha!r}.")
    chosen = seasonal_test(match_arg("test", test, ("seas", "ocsb")), x.frequency)
    return int(
        forecast_differences(x.panel(), chosen, whole_number("max_D", max_D, 0), x.period)[0]
    )
