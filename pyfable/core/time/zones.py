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
    if not isinstance(times.dtype, pl.Datetime):
        return times
    if times.dtype.time_zone:
        return times.dt.convert_time_zone(time_zone)
    rows = pl.DataFrame([*keys, times]).to_struct()
    is_earlier = rows.is_first_distinct() if times[0] <= times[-1] else rows.is_last_distinct()
    which = is_earlier.replace_strict({True: "earliest", False: "latest"})
    placed = times.dt.replace_time_zone(time_zone, ambiguous=which, non_existent="null")
    if placed.has_nulls():
        raise bad_call(
            f"Clocks in {time_zone} skipped the time {times.filter(placed.is_null())[0]}.",
            "check the zone; times that ignore daylight saving need none.",
        )
    return placed
