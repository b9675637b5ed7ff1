"""Placing clock readings in a time zone."""

import zoneinfo

import polars as pl

from pyfable.core.errors import bad_call


def localise(clock: pl.Series, time_zone: str | None) -> pl.Series:
    """Place clock readings in a zone. One that daylight saving skips moves an hour on."""
    if time_zone is None:
        return clock

    def placed(readings: pl.Series) -> pl.Series:
        return readings.dt.replace_time_zone(time_zone, ambiguous="earliest", non_existent="null")

    exact = placed(clock)
    if exact.has_nulls():
        skipped = exact.is_null().arg_true()
        exact.scatter(skipped, placed(clock.gather(skipped).dt.offset_by("1h")))
    return exact


def localise_series(times: pl.Series, keys: pl.DataFrame, time_zone: str) -> pl.Series:
    """Times of keyed series, oldest or newest first. The order settles a repeated hour."""
    if time_zone not in zoneinfo.available_timezones():
        raise bad_call(f"There is no time zone {time_zone!r}.", 'name one such as "Europe/Berlin".')
    if not isinstance(times.dtype, pl.Datetime) or times.is_empty():
        return times
    if times.dtype.time_zone:
        return times.dt.convert_time_zone(time_zone)
    unsure = times.dt.replace_time_zone(time_zone, ambiguous="null", non_existent="null").is_null()
    at = unsure.arg_true() if times[0] <= times[-1] else unsure.arg_true().reverse()
    is_later = _follow_the_change(pl.DataFrame([*keys, times])[at])
    which = pl.repeat("earliest", len(times), eager=True).scatter(at.filter(is_later), "latest")
    placed = times.dt.replace_time_zone(time_zone, ambiguous=which, non_existent="null")
    if placed.has_nulls():
        raise bad_call(
            f"Clocks in {time_zone} skipped the time {times.filter(placed.is_null())[0]}.",
            "check the zone; times that ignore daylight saving need none.",
        )
    return placed


def _follow_the_change(rows: pl.DataFrame) -> pl.Series:
    """Which rows of a repeated hour, oldest first, come after the clock steps back or repeats."""
    *key, time = map(pl.col, rows.columns)
    night = [*key, time.dt.date()]
    went_back = (time < time.shift()).fill_null(False).cum_max()
    is_later = pl.when(went_back.any()).then(went_back).otherwise(~time.is_first_distinct())
    return rows.select(is_later.over(night)).to_series()
