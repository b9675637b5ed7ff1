"""``pyfable demo``."""

import time
from pathlib import Path

import click
import matplotlib
import polars as pl

import pyfable as pf
from pyfable.cli.jobs.outputs import print_table


def demo(plot: Path) -> None:
    matplotlib.use("Agg")
    tourism = pf.datasets.tourism()
    click.echo(f"{tourism}\n")

    started = time.perf_counter()
    fit = tourism.filter_index(end="2015 Q4").model(ets=pf.ETS("Trips"), snaive=pf.SNAIVE("Trips"))
    forecasts = fit.forecast(h="2 years")
    click.echo(f"{fit}\n\nFitted and forecast in {time.perf_counter() - started:.1f} s.\n")

    accuracy = forecasts.accuracy(tourism, by=".model", measures=["RMSE", "MAE", "MASE", "RMSSE"])
    click.echo("Accuracy on 2016 and 2017, over all series:")
    print_table(accuracy)

    shown = forecasts.filter(pl.col(".model") == "ets", Region="Snowy Mountains")
    try:
        shown.autoplot(tourism).savefig(plot, dpi=120)
    except (OSError, ValueError) as error:
        raise click.ClickException(f"Cannot save the plot to {plot}: {error}") from None
    click.echo(f"\nSaved a plot to {plot}")
