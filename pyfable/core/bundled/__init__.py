"""The files of the bundled data sets, which `pyfable.datasets` and `classic.data` share."""

import difflib
import json
from functools import cache
from importlib.resources import files
from typing import Any

import polars as pl

LICENCES = {
    "tsibble": "GPL-3",
    "tsibbledata": "GPL-3",
    "fpp3": "GPL-3",
    "fpp2": "GPL-3",
    "forecast": "GPL-3",
    "fma": "GPL-3",
    "expsmooth": "GPL (>= 2)",
    "datasets": "GPL-2 | GPL-3",
    "pyfable": "GPL-3",
}
TIDY_PACKAGES = ("tsibble", "tsibbledata", "fpp3", "pyfable")


def content(*path: str) -> bytes:
    # By way of the top package, because importing `pyfable.datasets` would load the tidy face.
    return files("pyfable").joinpath("/".join(("datasets", *path))).read_bytes()


@cache
def entries() -> pl.DataFrame:
    """Every data set. Of two with one name on one face, the first is the default."""
    tidy, name = pl.col("package").is_in(TIDY_PACKAGES), pl.col("name")
    return pl.read_csv(content("catalogue.csv")).with_columns(
        licence=pl.col("package").replace_strict(LICENCES),
        call=pl.when(tidy)
        .then(pl.format("pf.datasets.{}()", name))
        .when(pl.struct(name, tidy).is_first_distinct())
        .then(pl.format('classic.data("{}")', name))
        .otherwise(pl.format('classic.data("{}", package="{}")', name, "package")),
    )


def read(package: str, name: str) -> tuple[pl.DataFrame, dict[str, Any]]:
    """A data set's table, and the facts that make it a tsibble or a series."""
    stored = content(package, f"{name}.parquet")
    return pl.read_parquet(stored), json.loads(pl.read_parquet_metadata(stored)["pyfable"])


def hint_for(name: str) -> str:
    """What to write in place of a name that was not found where it was looked for."""
    calls: dict[str, list[str]] = {}
    for known, call in entries().select("name", "call").rows():
        calls.setdefault(known.casefold(), []).append(f"`{call}`")
    folded = name.casefold()
    near = [folded] if folded in calls else difflib.get_close_matches(folded, calls, n=2)
    guesses = " or ".join(call for known in near for call in calls[known])
    guess = f"did you mean {guesses}? " if guesses else ""
    return f"{guess}`pf.datasets.catalogue()` lists every data set."
