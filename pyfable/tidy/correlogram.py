"""A tsibble of correlations, indexed by lag."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import polars as pl

from pyfable.core.interval import Interval
from pyfable.plot import style
from pyfable.plot.correlations import draw_correlations, white_noise_bound
from pyfable.tidy.keys import find_series
from pyfable.tidy.plotting import _canvas, _label_panels, first_series, series_labels
from pyfable.tidy.table import Shown, heading
from pyfable.tidy.tsibble import Tsibble

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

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

    def autoplot(  # type: ignore[override]
        self, *, level: float | None = 95, ax: Axes | None = None, max_series: int = 9
    ) -> Figure:
        """A panel of spikes for each series, with the bounds that white noise keeps to.

        >>> figure = pf.datasets.a10().ACF(lag_max=48).autoplot()
        """
        shown, note = first_series(self, max_series)
        keys, name = shown.key_data(), self.measured_vars[0]
        places = find_series(keys, shown.n_keys, self.num_obs.drop(OBSERVATIONS), "correlations")
        level = None if self.type == "covariance" else level
        bounds = [white_noise_bound(n, level) for n in self.num_obs[OBSERVATIONS].gather(places)]
        figure, grid = _canvas(ax, shown.n_keys)
        lags, values = shown.panel(self.index), shown.panel(name)
        for i, axes in enumerate(grid):
            if i:
                axes.sharey(grid[0])
            draw_correlations(axes, lags[i], values[i], bounds[i], self.spacing.period)
        if ax is None:
            _label_panels(figure, grid, series_labels(keys), f"lag [{self.spacing}]", name)
            style.title(figure, None, note)
        return figure

    def _heading(self) -> list[str]:
        spacing = Interval(self.spacing.unit, self.spacing.step)  # a lag has no time zone
        return heading("tsibble", self, spacing, self.key, self.n_keys)

    def _preview(self) -> Mapping[str, Shown]:
        shown, step = dict(super()._preview()), self.spacing.step
        unit = str(self.spacing).removeprefix(str(step))
        lags = [f"{int(cell) * step}{unit}" for cell in shown[self.index][1]]
        return shown | {self.index: ("lag", lags, True)}
