"""Small data sets for examples. Each function returns a tsibble and credits its source."""

from importlib.resources import files

import polars as pl

from pyfable.tidy.tsibble.tsibble import Tsibble, tsibble

__all__ = [
    "a10",
    "air_passengers",
    "bj_sales",
    "tourism",
    "us_change",
    "workshop_medium_noise",
    "workshop_sales",
]


def _load(file: str, index: str, key: tuple[str, ...] = ()) -> Tsibble:
    content = files(__name__).joinpath(file).read_bytes()
    read = pl.read_parquet if file.endswith(".parquet") else pl.read_csv
    return tsibble(read(content), index, key)


def air_passengers() -> Tsibble:
    """International airline ``Passengers`` (thousands) by ``Month``, 1949 to 1960.

    From Box and Jenkins, Time Series Analysis (1976), series G; R's ``AirPassengers``.
    """
    return _load("air_passengers.csv", "Month")


def bj_sales() -> Tsibble:
    """``Sales`` and a leading indicator, ``Lead``, at 150 points of ``Time``.

    From Box and Jenkins, Time Series Analysis (1976), series M; R's ``BJsales``.
    """
    return _load("bj_sales.csv", "Time")


def a10() -> Tsibble:
    """The ``Cost`` of antidiabetic drugs in Australia ($ millions) by ``Month``, 1991 to 2008.

    From Medicare Australia: group A10 of ``PBS`` in the R package tsibbledata (GPL-3).
    """
    return _load("a10.csv", "Month")


def tourism() -> Tsibble:
    """Australian overnight ``Trips`` (thousands) by ``Quarter``, 1998 to 2017.

    It has 304 series, keyed by ``Region``, ``State`` and ``Purpose``. From Tourism Research
    Australia; ``tourism`` in the R package tsibble (GPL-3).
    """
    return _load("tourism.parquet", "Quarter", ("Region", "State", "Purpose"))


def us_change() -> Tsibble:
    """Percentage changes in US ``Consumption``, ``Income``, ``Production`` and ``Savings``, and
    changes in ``Unemployment``, by ``Quarter``, 1970 to 2019.

    From the Federal Reserve Bank of St Louis; ``us_change`` in the R package fpp3 (GPL-3).
    """
    return _load("us_change.csv", "Quarter")


def workshop_sales() -> Tsibble:
    """Sixty months of sales, as ``month`` and ``value``.

    Rebuilt from the figures printed in a workshop handout on exponential smoothing in R.
    """
    return _load("workshop_sales.csv", "month")


def workshop_medium_noise() -> Tsibble:
    """Forty-eight months of a level with noise, as ``month`` and ``value``.

    Rebuilt from the figures printed in a workshop handout on exponential smoothing in R.
    """
    return _load("workshop_medium_noise.csv", "month")
