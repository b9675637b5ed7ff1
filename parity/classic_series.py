"""Series for the classic face's cases, and a short way to write a case about one."""

import numpy as np

import pyfable as pf
from parity.case import Case
from pyfable.classic import as_ts, confint, ts, vcov


def air():
    return as_ts(pf.datasets.air_passengers())


def sales():
    return as_ts(pf.datasets.bj_sales().select("Sales"))


def made(n, frequency=1, start=1, seed=1, level=100.0, slope=0.8, noise=3.0, missing=()):
    """A series with a trend, a season and a wandering level."""

    def series():
        rng, t = np.random.default_rng(seed), np.arange(n)
        wave = 4 * noise * np.sin(2 * np.pi * t / frequency + 1) * (frequency > 1)
        values = (
            level
            + slope * t
            + wave
            + noise * (rng.normal(size=n) + rng.normal(size=n).cumsum() / 3)
        )
        values[list(missing)] = np.nan
        return ts([float(f"{value:.6g}") for value in values], start, frequency=frequency)

    return series


def about(series, name, r, python, **options):
    """A case in which both sides are given the series as `y`."""

    def inputs():
        y = series()
        return {"values": y.values, "first": y.first, "m": y.frequency}

    return Case(
        name,
        inputs,
        f"y <- ts(values, start = first, frequency = m); {r}",
        lambda values, first, m: python(ts(values, first, frequency=m)),
        packages=("forecast",),
        **options,
    )


def printed(series, name, r, python, **options):
    """A case about a printout, to the character."""
    code = f"capture.output(print({{{r}}}))"
    return about(series, f"{name} prints", code, lambda y: repr(python(y)).split("\n"), **options)


def timed(series, name, r, python, **options):
    """A case about a series' values and times."""

    def answer(y):
        z = python(y)
        return {"values": z.values, "tsp": [z.first, z.last, z.frequency]}

    code = f"z <- {{{r}}}; list(values = c(t(z)), tsp = tsp(z))"
    return about(series, name, code, answer, **options)


def forecasted(series, name, r, python, parts=("mean", "lower", "upper", "fitted"), **options):
    """A case about a forecast's method and numbers. Only the ends of its history are compared."""

    def answer(y):
        fc = python(y)
        history = {part: fc[part].values for part in ("fitted", "residuals")}
        return {part: fc[part] for part in ("method", "mean", "lower", "upper")} | {
            part: np.concatenate([values[:4], values[-4:]]) for part, values in history.items()
        }

    fields = ", ".join(
        f"{part} = c(head(c(fc${part}), 4), tail(c(fc${part}), 4))"
        if part in ("fitted", "residuals")
        else f"{part} = c(t(fc${part}))"
        for part in parts
    )
    return about(
        series, name, f"fc <- {{{r}}}; list(method = fc$method, {fields})", answer, **options
    )


def covariances_and_intervals(fit, term):
    """R's ``c(vcov(fit), confint(fit), confint(fit, term, 0.8))``."""
    tables = vcov(fit), confint(fit), confint(fit, parm=term, level=0.8)
    return np.concatenate([table.values.ravel(order="F") for table in tables])
