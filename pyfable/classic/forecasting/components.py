"""The parts of a decomposition by `stl`, `mstl` or `decompose`."""

from typing import Any

from pyfable.classic.forecasting.multiple_stl import Mstl
from pyfable.classic.forecasting.tbats.model import TbatsModel
from pyfable.classic.series import Ts
from pyfable.classic.stats.decompositions import Decomposed
from pyfable.classic.stats.loess import StlFit
from pyfable.core.errors import bad_call


def _parts(object: Any, verb: str) -> tuple[Ts, Ts | None, Ts]:
    """The trend, the season (a column for each, if there are several) and the remainder."""
    if isinstance(object, Decomposed):
        return object.trend, object.seasonal, object.random
    if isinstance(object, StlFit):
        table = object.time_series
        return table["trend"], table["seasonal"], table["remainder"]
    if isinstance(object, Mstl):
        count = object.shape[1] - 3
        seasons = None if count == 0 else object[:, 2] if count == 1 else object[:, 2:-1]
        return object["Trend"], seasons, object["Remainder"]
    raise bad_call(
        f"`{verb}()` does not apply to a {type(object).__name__}.",
        "give it the result of `stl`, `mstl` or `decompose`.",
    )


def seasadj(object: Any) -> Ts:
    """A decomposed series without its season. R equivalent: ``forecast::seasadj``.

    >>> from pyfable.classic import stl
    >>> seasadj(stl(pf.datasets.air_passengers(), "periodic")).values[:3].round(1)
    array([137.5, 153.2, 135. ])
    """
    if isinstance(object, TbatsModel):
        return object.seasadj()
    if isinstance(object, Decomposed):
        additive = object.type == "additive"
        return object.x - object.seasonal if additive else object.x / object.seasonal
    trend, _, rest = _parts(object, "seasadj")
    return trend + rest


def trendcycle(object: Any) -> Ts:
    """A decomposition's trend. R equivalent: ``forecast::trendcycle``."""
    return _parts(object, "trendcycle")[0]


def seasonal(object: Any) -> Ts:
    """A decomposition's season, or seasons. R equivalent: ``forecast::seasonal``."""
    if isinstance(object, TbatsModel):
        return object.seasonal()
    season = _parts(object, "seasonal")[1]
    if season is None:
        raise bad_call("This decomposition has no seasonal component.")
    return season


def remainder(object: Any) -> Ts:
    """A decomposition's irregular part. R equivalent: ``forecast::remainder``."""
    return _parts(object, "remainder")[2]
