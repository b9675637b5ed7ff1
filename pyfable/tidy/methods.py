"""The modules that the tables' methods come from, each imported when a method is first used.

Those modules import the tables, so the tables cannot import them. And models and plots need numba
and matplotlib, which are slow to import and of no use to the frame verbs.
"""

import importlib
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pyfable.core.arguments import takes_prefixes

__all__ = [
    "aggregation",
    "backtest_departures",
    "converters",
    "correlations",
    "cross_validation",
    "departing",
    "features",
    "frame_verbs",
    "gaps",
    "impulses",
    "modelling",
    "outlying",
    "paths",
    "plotting",
    "reconciling",
    "reporting",
    "reshaping",
    "reviewing",
    "saved",
    "streaming",
    "sums",
    "time_verbs",
    "updating",
    "windows",
]


class LazyMethod:
    def __init__(self, module: str, name: str) -> None:
        self._module, self._name = module, name

    @cached_property
    def function(self) -> Callable[..., Any]:
        return takes_prefixes(getattr(importlib.import_module(self._module), self._name))

    def __get__(self, instance: Any, owner: type) -> Any:
        return self.function.__get__(instance, owner)


class _LazyModule:
    """Stands for a module in a class body, as in ``model = modelling.model``."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> LazyMethod:
        if name.startswith("_"):
            raise AttributeError(name)
        return LazyMethod(self._module, name)


if TYPE_CHECKING:
    from pyfable.classic import converters
    from pyfable.io import saved
    from pyfable.io.report import page as reporting
    from pyfable.tidy import plots as plotting
    from pyfable.tidy.analysis import (
        backtest_departures,
        correlations,
        departures as departing,
        features,
        outliers as outlying,
    )
    from pyfable.tidy.cycle import streaming, updating
    from pyfable.tidy.fable import cross_validation, paths, sums
    from pyfable.tidy.mable import impulses, modelling, reconciling
    from pyfable.tidy.review import listing as reviewing
    from pyfable.tidy.tsibble import aggregation, frame_verbs, gaps, reshaping, time_verbs, windows
else:
    converters = _LazyModule("pyfable.classic.converters")
    saved = _LazyModule("pyfable.io.saved")
    reporting = _LazyModule("pyfable.io.report.page")
    reviewing = _LazyModule("pyfable.tidy.review.listing")
    plotting = _LazyModule("pyfable.tidy.plots")
    correlations = _LazyModule("pyfable.tidy.analysis.correlations")
    backtest_departures = _LazyModule("pyfable.tidy.analysis.backtest_departures")
    departing = _LazyModule("pyfable.tidy.analysis.departures")
    streaming = _LazyModule("pyfable.tidy.cycle.streaming")
    updating = _LazyModule("pyfable.tidy.cycle.updating")
    sums = _LazyModule("pyfable.tidy.fable.sums")
    features = _LazyModule("pyfable.tidy.analysis.features")
    cross_validation = _LazyModule("pyfable.tidy.fable.cross_validation")
    outlying = _LazyModule("pyfable.tidy.analysis.outliers")
    paths = _LazyModule("pyfable.tidy.fable.paths")
    impulses = _LazyModule("pyfable.tidy.mable.impulses")
    modelling = _LazyModule("pyfable.tidy.mable.modelling")
    reconciling = _LazyModule("pyfable.tidy.mable.reconciling")
    aggregation = _LazyModule("pyfable.tidy.tsibble.aggregation")
    frame_verbs = _LazyModule("pyfable.tidy.tsibble.frame_verbs")
    gaps = _LazyModule("pyfable.tidy.tsibble.gaps")
    reshaping = _LazyModule("pyfable.tidy.tsibble.reshaping")
    time_verbs = _LazyModule("pyfable.tidy.tsibble.time_verbs")
    windows = _LazyModule("pyfable.tidy.tsibble.windows")
