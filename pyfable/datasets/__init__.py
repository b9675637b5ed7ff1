"""The tsibbles of the R packages tsibble, tsibbledata and fpp3, and a few small examples.

Each function reads its file when called. `catalogue` lists them, and `classic.data`'s too.
"""

from typing import TYPE_CHECKING

import polars as pl

from pyfable.core import bundled
from pyfable.tidy.tsibble.tsibble import Tsibble, tsibble

__all__ = [
    "PBS",
    "a10",
    "air_passengers",
    "ansett",
    "aus_accommodation",
    "aus_airpassengers",
    "aus_arrivals",
    "aus_births",
    "aus_fertility",
    "aus_inbound",
    "aus_livestock",
    "aus_migration",
    "aus_mortality",
    "aus_outbound",
    "aus_production",
    "aus_retail",
    "aus_tobacco",
    "aus_vehicle_sales",
    "bank_calls",
    "bj_sales",
    "boston_marathon",
    "canadian_gas",
    "catalogue",
    "gafa_stock",
    "global_economy",
    "guinea_rice",
    "hh_budget",
    "insurance",
    "melb_walkers",
    "nsw_offences",
    "ny_childcare",
    "nyc_bikes",
    "olympic_running",
    "otexts_views",
    "pedestrian",
    "pelt",
    "prices",
    "souvenirs",
    "tourism",
    "us_change",
    "us_employment",
    "us_gasoline",
    "vic_elec",
    "workshop_medium_noise",
    "workshop_sales",
]


def catalogue() -> pl.DataFrame:
    """Every bundled data set's ``name``, R ``package``, ``title``, ``source`` and ``licence``, and
    the ``call`` that loads it.

    R equivalent: ``data()``.

    >>> catalogue().filter(name="insurance").select("package", "call").rows()
    [('fpp3', 'pf.datasets.insurance()'), ('fpp2', 'classic.data("insurance")')]
    """
    return bundled.entries().clone()


if not TYPE_CHECKING:  # so that type checkers still catch a misspelt name

    def __getattr__(name: str) -> object:
        hint = "" if name.startswith("_") else f"\n\nHint: {bundled.hint_for(name)}"
        raise AttributeError(f"`pf.datasets` has no tsibble {name!r}.{hint}")


def _load(file: str, index: str, key: tuple[str, ...] = ()) -> Tsibble:
    read = pl.read_parquet if file.endswith(".parquet") else pl.read_csv
    return tsibble(read(bundled.content(file)), index, key)


def _from_r(package: str, name: str) -> Tsibble:
    frame, declaration = bundled.read(package, name)
    return tsibble(frame, **declaration)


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


def pedestrian() -> Tsibble:
    """Hourly counts of walkers at four sensors in Melbourne.

    Source: Melbourne Open Data Portal. From the R package tsibble (GPL-3).
    """
    return _from_r("tsibble", "pedestrian")


def PBS() -> Tsibble:
    """Monthly prescriptions and their cost in Australia, by drug group.

    Source: Medicare Australia. From the R package tsibbledata (GPL-3).
    """
    return _from_r("tsibbledata", "PBS")


def ansett() -> Tsibble:
    """Weekly Ansett passengers, by route and class.

    Source: Ansett Airlines. From the R package tsibbledata (GPL-3).
    """
    return _from_r("tsibbledata", "ansett")


def aus_livestock() -> Tsibble:
    """Animals slaughtered each month in Australia, by state.

    Source: Australian Bureau of Statistics. From the R package tsibbledata (GPL-3).
    """
    return _from_r("tsibbledata", "aus_livestock")


def aus_production() -> Tsibble:
    """Australia's quarterly beer, tobacco, bricks, cement, electricity and gas.

    Source: Australian Bureau of Statistics. From the R package tsibbledata (GPL-3).
    """
    return _from_r("tsibbledata", "aus_production")


def aus_retail() -> Tsibble:
    """Monthly retail turnover in Australia, by state and industry.

    Source: Australian Bureau of Statistics. From the R package tsibbledata (GPL-3).
    """
    return _from_r("tsibbledata", "aus_retail")


def gafa_stock() -> Tsibble:
    """Google, Amazon, Facebook and Apple shares, by trading day.

    Source: Yahoo Finance. From the R package tsibbledata (GPL-3).
    """
    return _from_r("tsibbledata", "gafa_stock")


def global_economy() -> Tsibble:
    """Yearly GDP, prices, trade and population, by country.

    Source: World Bank. From the R package tsibbledata (GPL-3).
    """
    return _from_r("tsibbledata", "global_economy")


def hh_budget() -> Tsibble:
    """Yearly household finances in four countries.

    Source: OECD. From the R package tsibbledata (GPL-3).
    """
    return _from_r("tsibbledata", "hh_budget")


def nyc_bikes() -> Tsibble:
    """Journeys of ten hire bicycles in New York.

    Source: Citi Bike NYC. From the R package tsibbledata (GPL-3).
    """
    return _from_r("tsibbledata", "nyc_bikes")


def olympic_running() -> Tsibble:
    """Olympic winning times, by distance and sex.

    Source: olympics.com. From the R package tsibbledata (GPL-3).
    """
    return _from_r("tsibbledata", "olympic_running")


def pelt() -> Tsibble:
    """Hare and lynx pelts traded each year.

    Source: Hudson Bay Company. From the R package tsibbledata (GPL-3).
    """
    return _from_r("tsibbledata", "pelt")


def vic_elec() -> Tsibble:
    """Victoria's electricity demand and temperature, every half hour.

    Source: Australian Energy Market Operator. From the R package tsibbledata (GPL-3).
    """
    return _from_r("tsibbledata", "vic_elec")


def aus_accommodation() -> Tsibble:
    """Quarterly takings and occupancy of Australian lodgings, by state.

    Source: Australian Bureau of Statistics. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "aus_accommodation")


def aus_airpassengers() -> Tsibble:
    """Yearly passengers of Australian airlines.

    Source: World Bank. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "aus_airpassengers")


def aus_arrivals() -> Tsibble:
    """Quarterly arrivals in Australia from four countries.

    Source: Tourism Research Australia. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "aus_arrivals")


def aus_births() -> Tsibble:
    """Monthly births in Australia, by state.

    Source: Australian Bureau of Statistics. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "aus_births")


def aus_fertility() -> Tsibble:
    """Yearly fertility rates in Australia, by age and region.

    Source: Australian Bureau of Statistics. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "aus_fertility")


def aus_inbound() -> Tsibble:
    """Monthly short visits to Australia, by country and purpose.

    Source: Tourism Research Australia. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "aus_inbound")


def aus_migration() -> Tsibble:
    """Quarterly net migration to Australia, by state.

    Source: Australian Bureau of Statistics. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "aus_migration")


def aus_mortality() -> Tsibble:
    """Weekly deaths in Australia, by sex and age.

    Source: Human Mortality Database (STMF). From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "aus_mortality")


def aus_outbound() -> Tsibble:
    """Monthly short trips from Australia, by country and purpose.

    Source: Tourism Research Australia. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "aus_outbound")


def aus_tobacco() -> Tsibble:
    """Quarterly spending on tobacco in Australia, by state.

    Source: Australian Bureau of Statistics. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "aus_tobacco")


def aus_vehicle_sales() -> Tsibble:
    """New vehicles sold each month in Australia, by type.

    Source: Australian Bureau of Statistics. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "aus_vehicle_sales")


def bank_calls() -> Tsibble:
    """Calls to a North American bank, every five minutes.

    Source: Jonathan Weinberg. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "bank_calls")


def boston_marathon() -> Tsibble:
    """The Boston marathon's winners and times, by event.

    Source: Boston Athletic Association. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "boston_marathon")


def canadian_gas() -> Tsibble:
    """Gas produced each month in Canada.

    Source: Hyndman, Koehler, Ord and Snyder (2008). From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "canadian_gas")


def guinea_rice() -> Tsibble:
    """Guinea's yearly rice crop.

    Source: World Bank. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "guinea_rice")


def insurance() -> Tsibble:
    """An insurer's monthly quotes and television advertising.

    Source: Dave Reilly, Automatic Forecasting Systems. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "insurance")


def melb_walkers() -> Tsibble:
    """Daily counts of walkers in Melbourne.

    Source: Melbourne Open Data Portal. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "melb_walkers")


def nsw_offences() -> Tsibble:
    """Crimes each month in New South Wales, by type.

    Source: NSW Bureau of Crime Statistics and Research. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "nsw_offences")


def ny_childcare() -> Tsibble:
    """Monthly employment in child care in New York.

    Source: US Bureau of Labor Statistics. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "ny_childcare")


def otexts_views() -> Tsibble:
    """Daily views of the OTexts site.

    Source: OTexts. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "otexts_views")


def prices() -> Tsibble:
    """Yearly prices of six commodities.

    Source: Makridakis, Wheelwright and Hyndman (1998). From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "prices")


def souvenirs() -> Tsibble:
    """A souvenir shop's monthly sales.

    Source: Makridakis, Wheelwright and Hyndman (1998). From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "souvenirs")


def us_employment() -> Tsibble:
    """People employed each month in the US, by industry.

    Source: US Bureau of Labor Statistics. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "us_employment")


def us_gasoline() -> Tsibble:
    """Weekly supply of petrol in the US.

    Source: US Energy Information Administration. From the R package fpp3 (GPL-3).
    """
    return _from_r("fpp3", "us_gasoline")
