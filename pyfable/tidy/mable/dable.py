"""The dable: a tsibble of components."""

import polars as pl

from pyfable.core.time.interval import Interval
from pyfable.tidy.methods import plotting
from pyfable.tidy.tsibble.tsibble import Tsibble


class Dable(Tsibble):
    """Made by `Mable.components`. Every tsibble verb works on it."""

    def __init__(
        self,
        frame: pl.DataFrame,
        index: str,
        key: tuple[str, ...],
        interval: Interval,
        response: str,
        method: str,
        equation: str | None,
    ) -> None:
        super().__init__(frame, index, key, interval)
        self.response, self.method, self.equation = response, method, equation

    autoplot = plotting.plot_components

    def _heading(self) -> list[str]:
        return [
            *super()._heading(),
            *([f"{self.response} = {self.equation}"] if self.equation else []),
        ]
