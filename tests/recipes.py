"""Small series for tests, and shorthand for putting them in tsibbles."""

from datetime import date

import numpy as np
import polars as pl
import pytest

import pyfable as pf


def noise(n):
    t = np.arange(1, n + 1)
    return ((37 * t * t) % 101 - 50) / 10


def level_series():
    return 50 + noise(30)


def quarterly_series():
    return 100 + noise(32) + np.tile([20, -10, -25, 15], 8)


def wave(period, n):
    return 200 + 40 * np.sin(2 * np.pi * np.arange(1, n + 1) / period) + noise(n)


def replaced(values, position, value):
    """With the value at a position, counted from one, replaced."""
    changed = np.array(values, float)
    changed[position - 1] = value
    return changed


def frame_of(values, every=None, start=date(2001, 1, 1)):
    """Columns t and y. `every` is a polars duration such as "1mo"; without it, t counts from 1."""
    count = pl.int_range(len(values))
    time = count + 1 if every is None else pl.lit(start).dt.offset_by(_multiples(count, every))
    return pl.select(t=time, y=pl.Series(np.array(values, float), nan_to_null=True))


def _multiples(count, every):
    unit = every.lstrip("0123456789")
    return pl.format("{}" + unit, count * int(every.removesuffix(unit)))


def series(values, every=None):
    return pf.tsibble(frame_of(values, every), index="t")


def keyed(by_key, every=None):
    """A tsibble with key k from a dict of series."""
    frames = [
        frame_of(values, every).with_columns(k=pl.lit(key, pl.String))
        for key, values in by_key.items()
    ]
    return pf.tsibble(pl.concat(frames), index="t", key="k", interval=every)


def bounds(data, model, h):
    """The means and the 95% bounds of a forecast."""
    table = data.model(model).forecast(h=h).hilo(95)
    return tuple(table[name].to_numpy() for name in (".mean", "95%_lower", "95%_upper"))


def label(data, model):
    return data.model(m=model).to_polars()["m"].item()


def refusal(data, model):
    with pytest.warns(pf.PyfableWarning, match="fits failed"):
        fit = data.model(model)
    assert fit.forecast(h=1)[".mean"].is_null().all()
    return fit.failures()["reason"].item()
