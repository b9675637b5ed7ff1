"""A tsibble of correlations, indexed by lag."""

from __future__ import annotations

from collections.abc import Mapping

import polars as pl

from pyfable.core.time.interval import Interval
from pyfable.tidy.methods import plotting
from pyfable.tidy.table import Shown, heading
from pyfable.tidy.tsibble.tsibble import Tsibble

LAG = "lag"
OBSERVATIONS = ".n"


class Correlogram(Tsibble):
    """What `ACF`, `PACF` and `CCF` return. R equivalent: feasts' ``tbl_cf``.

    Attributes
    ----------
    spacing
        The interval of the data. The index, ``lag``, counts these.
    type
        "correlation", "covariance" or "partial".
    num_obs
        The keys, and in ``.n`` the observations behind each series' correlations.
    """

    def __init__(
        self,
        frame: pl.DataFrame,
        key: tuple[str, ...],
        spacing: Interval,
        type: str,
        num_obs: pl.DataFrame,
    ) -> None:
        super().__init__(frame, LAG, key, Interval("unit"))
        self.spacing, self.type, self.num_obs = spacing, type, num_obs

    autoplot = plotting.plot_correlations  # type: ignore[assignment]

    def _heading(self) -> list[str]:
        return heading("tsibble", self, self.spacing, self.key, self.n_keys)

    def _preview(self) -> Mapping[str, Shown]:
        shown, step = dict(super()._preview()), self.spacing.step
        unit = str(self.spacing).removeprefix(str(step))
        lags = [f"{int(cell) * step}{unit}" for cell in shown[self.index][1]]
        return shown | {self.index: ("lag", lags, True)}
