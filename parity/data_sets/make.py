"""Rebuild the bundled data sets from R's packages, then check each against R's summary of it.

    python -m parity.data_sets.make

It needs the rdata extra, and `Rscript` with conda-forge's r-fpp3, r-fpp2, r-fma, r-expsmooth and
r-jsonlite. Titles and credits are not generated: they are in pyfable/datasets/catalogue.csv.
"""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import pyfable as pf
from pyfable import classic
from pyfable.core import bundled

FOLDER = Path(pf.__file__).parent / "datasets"
PACKAGES = [package for package in bundled.LICENCES if package != "pyfable"]
# These have files of their own, which are checked but not rewritten.
KEPT = ("tourism", "us_change")


def stored_form(data):
    """The table to store, and the facts that `pf.datasets` or `classic.data` rebuilds it from."""
    if isinstance(data, pl.DataFrame):
        return data, {}
    series = classic.as_ts(data, multiple=True)
    # One column for all the series: parquet spends more on a column than on a short series.
    return pl.DataFrame({"value": series.values.ravel(order="F")}), {
        "start": series.first,
        "frequency": series.frequency,
        "names": series.names,
        "seasonal_periods": getattr(series, "seasonal_periods", ()),
    }


def stored_tsibble(data, interval):
    spacing = {"regular": False} if interval == "!" else {"interval": interval}
    return data.to_polars(), {"index": data.index, "key": data.key, **spacing}


def numbers(column):
    """One number for each cell, as in make.R."""
    if column.dtype == pl.String:
        column = column.str.len_chars()
    cells = column.to_physical().cast(pl.Float64).to_numpy()
    if column.dtype in (pl.Datetime, pl.Duration):
        return cells / 1e6
    return cells + 1 if column.dtype == pl.Enum else cells


def summarise(data):
    if isinstance(data, classic.Ts):
        cells = data.values.reshape(len(data), -1)
        facts = {
            "names": data.names,
            "tsp": [data.first, data.last, data.frequency],
            "periods": list(getattr(data, "seasonal_periods", ())),
        }
    else:
        frame = data.to_polars() if isinstance(data, pf.Tsibble) else data
        frame = frame.drop("rowname", strict=False)
        cells = np.column_stack([numbers(column) for column in frame])
        levels = {c.name: c.dtype.categories.to_list() for c in frame if c.dtype == pl.Enum}
        facts = {"names": frame.columns, "levels": levels}
    if isinstance(data, pf.Tsibble):
        times = frame[data.index]
        facts |= {
            "index": data.index,
            "key": list(data.key),
            "series": len(data.offsets) - 1,
            "interval": str(data.interval),
            "zone": getattr(times.dtype, "time_zone", None) or "",
            "span": [numbers(times).min(), numbers(times).max()],
        }
    missing = np.isnan(cells).sum(axis=0).tolist()
    return facts | {"rows": len(cells), "sums": np.nansum(cells, axis=0), "missing": missing}


def differences(data, expected):
    found = summarise(data)
    for fact, value in expected.items():
        if fact in ("sums", "span", "tsp", "periods"):
            # R stores some series' last time to a few decimals only.
            slack = [0, 1e-5, 0] if fact == "tsp" else 0
            same = np.allclose(found[fact], value, rtol=1e-11, atol=slack)
        else:
            same = found[fact] == value
        if not same:
            yield f"{fact} is {found[fact]}, but R has {value}"


def rebuild(saved, package, name, summary):
    data = pf.read_rds(saved / package / f"{name}.rds")
    is_tidy = isinstance(data, pf.Tsibble)
    table, facts = stored_tsibble(data, summary["interval"]) if is_tidy else stored_form(data)
    (FOLDER / package).mkdir(exist_ok=True)
    table.write_parquet(
        FOLDER / package / f"{name}.parquet",
        compression_level=19,
        statistics=False,
        metadata={"pyfable": json.dumps(facts)},
    )


def main():
    problems = []
    with tempfile.TemporaryDirectory() as saved:
        script = Path(__file__).with_suffix(".R")
        subprocess.run(["Rscript", script, saved, *PACKAGES], check=True)
        summaries = json.loads(Path(saved, "summaries.json").read_text(encoding="utf-8"))
        in_r = {(package, name) for package in summaries for name in summaries[package]}
        listed = bundled.entries().filter(pl.col("package") != "pyfable")
        if unmatched := in_r ^ set(listed.select("package", "name").rows()):
            raise SystemExit(f"R and catalogue.csv differ on {sorted(unmatched)}.")
        for package, name in sorted(in_r):
            summary = summaries[package][name]
            if name not in KEPT:
                rebuild(Path(saved), package, name, summary)
            is_tidy = package in bundled.TIDY_PACKAGES
            data = getattr(pf.datasets, name)() if is_tidy else classic.data(name, package)
            problems += [f"{package}::{name}: {line}" for line in differences(data, summary)]
    print(f"{len(in_r)} data sets, {len(problems)} differences from R.", *problems, sep="\n")
    raise SystemExit(bool(problems))


if __name__ == "__main__":
    main()
