"""What `verify` returns."""

from collections.abc import Mapping

import polars as pl

from pyfable.core.keys import describe_series
from pyfable.tidy.table import MODEL

AGREES, DEPARTS, DIFFERS = VERDICTS = ("agrees", "departure", "differs")
SHOWN = 10


class Verification:
    """pyfable against R, for each series and model. Printing it gives a summary."""

    def __init__(
        self, table: pl.DataFrame, key: tuple[str, ...], total: int, versions: Mapping[str, str]
    ) -> None:
        self._table, self.key, self.versions = table, key, dict(versions)
        # These columns have a leading dot if a key has their name.
        self._verdict, self._departure, self._detail = (
            ("." if name in key else "") + name for name in ("verdict", "departure", "detail")
        )
        self.total = total  # the series in the data, of which a sample may have been checked

    def to_polars(self) -> pl.DataFrame:
        """The keys, ``.model``, ``verdict``, ``departure``, ``difference``, each side's model
        under ``pyfable`` and ``R``, and ``detail``."""
        return self._table.clone()

    def unexplained(self) -> pl.DataFrame:
        """The rows that differ by no listed departure."""
        return self._table.filter(pl.col(self._verdict) == DIFFERS)

    def summary(self) -> pl.DataFrame:
        """For each model, the number of series with each verdict."""
        counts = ((pl.col(self._verdict) == verdict).sum().alias(verdict) for verdict in VERDICTS)
        return self._table.group_by(MODEL, maintain_order=True).agg(*counts, series=pl.len())

    def __repr__(self) -> str:
        summary = self.summary()
        checked = summary["series"][0]
        sample = f"a random {checked:,} of " if checked < self.total else ""
        against = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        lines = [f"pyfable against R ({against}) on {sample}{self.total:,} series"]
        for model, agree, depart, differ, _ in summary.iter_rows():
            rows = self._table.filter(pl.col(MODEL) == model)
            failing = rows.filter(pl.col(self._verdict) == AGREES)[self._detail].count()
            both_fail = f" ({failing:,} by failing on both sides)" if failing else ""
            lines.append(
                f"{model}: {agree:,} agree{both_fail}, {depart:,} differ by a listed departure, "
                f"{differ:,} differ otherwise"
            )
            named = rows[self._departure].drop_nulls()
            counts = (
                named.alias("departure")
                .value_counts()
                .sort("count", "departure", descending=[True, False])
            )
            lines += [f"{count:>8,}  {name}" for name, count in counts.iter_rows()]
        odd = self.unexplained()
        if odd.height:
            lines.append(
                "Unexplained" + (f" (the first {SHOWN})" if odd.height > SHOWN else "") + ":"
            )
        for at, row in enumerate(odd.head(SHOWN).iter_rows(named=True)):
            series = f", {describe_series(odd.select(self.key), at)}" if self.key else ""
            lines.append(f"  {row[MODEL]}{series}: {row[self._detail]}")
        return "\n".join(lines)
