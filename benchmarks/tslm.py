"""TSLM against automatic ETS, from a frame to forecasts: python -m benchmarks.tslm"""

from datetime import date

import numpy as np
import polars as pl

import pyfable as pf
from benchmarks.harness import best_seconds, report

SERIES, ETS_SAMPLE = 100_000, 5_000
MONTHS, STEPS = 72, 12


def sales(count, ragged=False):
    """Monthly series that answer to a price, and the prices of the year after them."""
    rng = np.random.default_rng(1)
    shape, t = (count, MONTHS + STEPS), np.arange(MONTHS + STEPS)
    price = rng.uniform(8, 12, shape)
    level, slope, swing = rng.uniform((100, -0.3, 0), (300, 1, 30), (count, 3)).T[:, :, None]
    y = level + slope * t + swing * np.sin(t * np.pi / 6) - 2 * price + rng.normal(0, 5, shape)
    months = pl.date_range(date(2015, 1, 1), date(2030, 1, 1), "1mo", eager=True)
    frame = pl.DataFrame(
        {
            "item": np.repeat(np.arange(count), t.size),
            "month": months.gather(np.tile(t, count)),
            "y": y.ravel(),
            "price": price.ravel(),
        }
    )
    starts = rng.integers(0, 24 if ragged else 1, (count, 1))
    past = frame.filter(((t >= starts) & (t < MONTHS)).ravel())
    return past, frame.filter(np.tile(t >= MONTHS, count)).drop("y")


def seconds(frame, model, repeats=2, **future):
    def task():
        data = pf.tsibble(frame, index="month", key="item")
        return data.model(model).forecast(**future).hilo(95)

    return best_seconds(task, repeats, warm_up=repeats > 1)


def main():
    print(f"{SERIES:,} monthly series of up to {MONTHS} points, {STEPS} steps with intervals.")
    print(f"ETS is timed on the first {ETS_SAMPLE:,} and scaled.\n")
    print("| Model | TSLM | ETS | Ratio | Target |\n|---|---|---|---|---|")
    for ragged in (False, True):
        past, future = sales(SERIES, ragged)
        seconds(past.filter(pl.col("item") < 20), pf.ETS("y"), h=STEPS)
        sample = past.filter(pl.col("item") < ETS_SAMPLE)
        ets = seconds(sample, pf.ETS("y"), 1, h=STEPS) * SERIES / ETS_SAMPLE
        for right, ahead in (("", {"h": STEPS}), (" + price", {"new_data": future})):
            formula = f"y ~ trend() + season(){right}"
            ours = seconds(past, pf.TSLM(formula), **ahead)
            report(f"`{formula}`{', ragged starts' * ragged}", ours, ets, 10, "s")


if __name__ == "__main__":
    main()
