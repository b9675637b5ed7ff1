"""Bootstrapped series, and the models that average over them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyfable.classic import generics
from pyfable.classic.boxcox import on_model_scale
from pyfable.classic.calls import records_call
from pyfable.classic.fitted_models import FittedModel
from pyfable.classic.forecasting.ets.model import EtsModel
from pyfable.classic.forecasting.ets.selection import ets
from pyfable.classic.forecasts import Forecast, horizon_of
from pyfable.classic.random_stream import sample
from pyfable.classic.series import MOST_VALUES, Series, Ts, as_observed
from pyfable.compose.bagging.bootstrap import Resampler
from pyfable.core.errors import bad_call, whole_number


def bld_mbb_bootstrap(x: Series, num: int, block_size: int | None = None) -> list[Ts]:
    """The series itself, then ``num - 1`` versions with its remainder resampled in blocks.

    The remainder is that of STL, or of a local trend, after a Box-Cox transformation. A block is
    by default two cycles, or up to eight periods without seasons. `set_seed` fixes the draws.

    R equivalent: ``forecast::bld.mbb.bootstrap``.

    >>> versions = bld_mbb_bootstrap(pf.datasets.air_passengers(), 3)
    >>> len(versions), versions[2].start
    (3, (1949, 1))
    """
    y = on_model_scale(as_observed(x))
    n, observed = len(y), y.n_observed
    num = whole_number("num", num, most=MOST_VALUES // n)
    if block_size is not None:
        block_size = whole_number("block_size", block_size, most=observed)
    resampler = Resampler.by_loess(y.panel(), y.frequency, block_size)
    pool = resampler.pool.values
    size = int(resampler.block_sizes[0])
    versions = [y]
    for _ in range(num - 1):
        starts = sample(pool.size - size + 1, n // size + 2, replace=True) - 1
        positions = np.add.outer(starts, np.arange(size)).ravel()[sample(size, 1)[0] - 1 :]
        versions.append(y.like(resampler.with_remainders(pool[positions[:n]])))
    return versions


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BaggedForecast(Forecast):
    """`forecasts_boot` has each model's point forecasts. The bounds are their range."""

    median: Ts
    forecasts_boot: Ts


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BaggedModel(FittedModel):
    """The result of `baggedModel`: one of `models` for each of `bootstrapped_series`."""

    bootstrapped_series: Sequence[Ts]
    models: Sequence[Any]
    modelargs: Mapping[str, Any]
    method: str = "baggedModel"

    @property
    def fitted(self) -> Ts:
        return self.x.like(np.mean([generics.fitted(model) for model in self.models], axis=0))

    @property
    def residuals(self) -> Ts:
        return self.x - self.fitted

    def forecast(self, h: int | None = None, **options: Any) -> BaggedForecast:
        """Average the point forecasts. `options` go to each model's ``forecast``."""
        if "level" in options or "fan" in options:
            raise bad_call(
                "A bagged forecast's bounds are the range of its point forecasts, at no level.",
                "for prediction intervals, use `pf.bagged_model`.",
            )
        steps, x = horizon_of(h, self.x), self.x
        if isinstance(self.models[0], EtsModel):
            options.setdefault("PI", False)
        points = np.column_stack(
            [generics.forecast(model, h=steps, **options).mean.values for model in self.models]
        )
        return BaggedForecast(
            mean=x.after(points.mean(axis=1)),
            median=x.after(np.median(points, axis=1)),
            lower=x.after(points.min(axis=1)),
            upper=x.after(points.max(axis=1)),
            level=[100],
            forecasts_boot=x.after(points),
            x=x,
            method=self.method,
            model=self,
            series=self.series,
            fitted=self.fitted,
            residuals=self.residuals,
        )

    def __repr__(self) -> str:
        return f"Series: {self.series} \nModel:  {self.method} \nCall:   {self.call}"


@records_call
def baggedModel(
    y: Series,
    bootstrapped_series: Sequence[Series] | None = None,
    fn: Callable[..., Any] = ets,
    **options: Any,
) -> BaggedModel:
    """Fit ``fn(series, **options)`` to each of `bootstrapped_series`: by default, 100 of `y`.

    R equivalent: ``forecast::baggedModel``.
    """
    x = as_observed(y)
    if not callable(fn):
        raise bad_call(f"`fn` must be a function such as `ets` or `auto_arima`, not {fn!r}.")
    given = bld_mbb_bootstrap(x, 100) if bootstrapped_series is None else bootstrapped_series
    versions = [as_observed(one) for one in given] if isinstance(given, Sequence) else []
    if {len(one) for one in versions} != {len(x)}:
        raise bad_call(
            f"`bootstrapped_series` must be a list of series, each of {len(x)} values like `y`.",
            "make it with `bld_mbb_bootstrap(y, 100)`.",
        )
    versions = [x.like(one.values) for one in versions]
    models = [fn(one, **options) for one in versions]
    return BaggedModel(x=x, bootstrapped_series=versions, models=models, modelargs=options)


@records_call
def baggedETS(
    y: Series, bootstrapped_series: Sequence[Series] | None = None, **options: Any
) -> BaggedModel:
    """`baggedModel` with `ets`. R equivalent: ``forecast::baggedETS``.

    >>> y = pf.datasets.air_passengers()
    >>> baggedETS(y, bld_mbb_bootstrap(y, 5)).forecast(h=3).forecasts_boot.shape
    (3, 5)
    """
    return baggedModel(y, bootstrapped_series, ets, **options)
