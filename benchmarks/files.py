"""Reading files beside polars' own reader, and the commands from start to finish."""

import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

import pyfable as pf
from benchmarks.harness import best_seconds, report, simulated_months

SERIES, MONTHS = 100_000, 60


def command(*arguments):
    line = [sys.executable, "-m", "pyfable", *map(str, arguments)]
    return lambda: subprocess.run(line, check=True, capture_output=True)


def main(folder):
    table = simulated_months(SERIES, MONTHS).with_columns(pl.col("y").round(2))
    large, small, german = (folder / f"{name}.csv" for name in ("large", "small", "german"))
    table.write_csv(large)
    table.head(10 * MONTHS).write_csv(small)
    table.write_csv(german, separator=";", decimal_comma=True, date_format="%b-%y")

    print(f"| {table.height:,} rows | read_tsibble | read_csv, then tsibble | ratio | target |")
    polars = best_seconds(
        lambda: pf.tsibble(pl.read_csv(large, try_parse_dates=True), "time", "id"), 2
    )
    for name, path in (("Plain CSV", large), ("Semicolons, decimal commas, Jan-00", german)):
        ours = best_seconds(lambda path=path: pf.read_tsibble(path, "time", "id"), 2, False)
        report(name, ours, polars, unit="s")

    print(f"\n| Command | 10 series | {SERIES:,} series |")
    print(f"| --help | {best_seconds(command('--help')):.2f} s | |")
    options = ("--key", "id", "--h", 12, "--model", "SNAIVE", "-o", folder / "out.csv")
    for name in ("forecast", "evaluate"):
        few = best_seconds(command(name, small, *options), 1)
        many = best_seconds(command(name, large, *options), 1, False)
        print(f"| {name} with SNAIVE | {few:.2f} s | {many:.2f} s |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
