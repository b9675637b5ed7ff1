"""The forecast package's ``dshw``."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pyfable.classic.boxcox import InvBoxCox, Lambda, on_model_scale, resolve_lambda
from pyfable.classic.calls import records_call
from pyfable.classic.containers import Record
from pyfable.classic.fitted_models import require_result_of
from pyfable.classic.forecasts import Forecast, horizon_of
from pyfable.classic.multiseasonal import Msts, msts, periods_of
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, finite_number, whole_number
from pyfable.models.dshw.smoothing import PARAMETERS, DoubleSeasonal


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DshwModel(Record):
    """The errors, parameters and first states. `s10` is the long season, and `s20` the short."""

    mape: float
    mse: float
    alpha: float
    beta: float
    gamma: float
    omega: float
    phi: float
    lambda_: float | None
    l0: float
    b0: float
    s10: Floats
    s20: Floats

    @classmethod
    def of(cls, fit: DoubleSeasonal, y: Floats, period: int, lambda_: float | None) -> Self:
        """`y` is on the model's scale, and `period` is the longer one."""
        return cls(
            mape=float(np.mean(np.abs(fit.residuals) / y) * 100),
            mse=float(np.mean(fit.residuals**2)),
            **dict(zip(PARAMETERS, fit.parameters.tolist(), strict=True)),
            lambda_=lambda_,
            l0=float(fit.first_trend[0]),
            b0=float(fit.first_trend[1]),
            s10=fit.long[:period],
            s20=fit.short,
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DshwForecast(Forecast):
    period1: int
    period2: int


@records_call
def dshw(
    y: Series,
    period1: int | None = None,
    period2: int | None = None,
    h: int | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    gamma: float | None = None,
    omega: float | None = None,
    phi: float | None = None,
    lambda_: Lambda = None,
    biasadj: bool = False,
    armethod: bool = True,
    model: DshwForecast | None = None,
) -> DshwForecast:
    """Point forecasts by Taylor's (2003) Holt-Winters with two multiplicative seasons.

    Parameters
    ----------
    y
        A positive, complete series that covers the longer period twice.
    period1, period2
        Whole periods, one a multiple of the other. An `msts` with two periods supplies them.
    h
        Steps to forecast: by default, two of the longer cycles.
    alpha, beta, gamma, omega, phi
        The smoothing of the level, the slope, the short season and the long one, and the errors'
        autocorrelation. Those left out minimise the mean squared error.
    lambda_, biasadj
        A Box-Cox transformation, and whether to give means rather than medians.
    armethod
        Whether to adjust for the errors' autocorrelation.
    model
        An earlier result, whose periods, parameters and transformation are applied to `y`.

    Notes
    -----
    R equivalent: ``forecast::dshw``.

    Examples
    --------
    >>> dshw(pf.datasets.air_passengers(), 4, 12, h=3).mean.values.round()
    array([450., 425., 479.])
    """
    x = as_observed(y)
    given = [alpha, beta, gamma, omega, phi if armethod else 0]
    if model is not None:
        require_result_of("dshw", model, DshwForecast)
        period1, period2, lambda_ = model.period1, model.period2, model.model.lambda_
        given = [model.model[name] for name in PARAMETERS[:-1]] + [model.model.phi * armethod]
    elif isinstance(x, Msts) and len(periods_of(x)) == 2:
        period1, period2 = map(int, periods_of(x))
    short, long = _periods(period1, period2)
    if not isinstance(x, Msts):
        x = msts(x.values, (short, long), start=x.first if x.frequency == long else 1)
    _check_series(x, long)
    power = resolve_lambda(lambda_, x)
    z = on_model_scale(x, power).values
    if z.min() <= 0:
        raise bad_call(
            f"With `lambda_={power:g}`, values up to 1 do not stay positive, as `dshw` needs.",
            "rescale the series, or leave `lambda_` out.",
        )

    fit = DoubleSeasonal.of(z, short, long, _fixed_parameters(given))
    mean = fit.forecast(horizon_of(2 * long if h is None else h, x))
    errors = fit.residuals
    if not np.isfinite(mean).all():
        raise bad_call("`dshw` has no finite fit to this series: its level passes through zero.")
    fitted = z - errors
    if power is not None:
        mean, fitted = InvBoxCox(mean, power, biasadj, errors.var(ddof=1)), InvBoxCox(fitted, power)
    return DshwForecast(
        mean=x.after(mean),
        x=x,
        method="DSHW",
        fitted=x.like(fitted),
        residuals=x.like(errors),
        model=DshwModel.of(fit, z, long, power),
        lambda_=power,
        period1=short,
        period2=long,
    )


def _fixed_parameters(given: list[float | None]) -> Floats:
    """NaN for those that are to be estimated."""
    fixed = [
        np.nan if value is None else finite_number(name, value, -1 if name == "phi" else 0, 1)
        for name, value in zip(PARAMETERS, given, strict=True)
    ]
    return np.array(fixed)


def _periods(period1: int | None, period2: int | None) -> tuple[int, int]:
    if period1 is None or period2 is None:
        raise bad_call(
            "`dshw` needs two seasonal periods.",
            "give `period1` and `period2`, or a series made by `msts(y, [48, 336])`.",
        )
    short, long = sorted((whole_number("period1", period1, 2), whole_number("period2", period2, 2)))
    if short == long or long % short:
        raise bad_call(
            f"One period must be a multiple of the other, unlike {short} and {long}.",
            "use `tbats`, whose periods need not be nested.",
        )
    return short, long


def _check_series(x: Ts, period: int) -> None:
    if x.n_observed < len(x):
        raise bad_call("`dshw` cannot take missing values.", "fill them with `na_interp()`.")
    if x.values.min() <= 0:
        raise bad_call("`dshw` needs strictly positive data.", "use `tbats`, which is additive.")
    if len(x) < 2 * period:
        raise bad_call(f"`dshw` needs two cycles, {2 * period:,} observations, and has {len(x):,}.")
