"""R's summary of a series."""

import numpy as np

from pyfable.classic.containers import Named, Table
from pyfable.classic.series import Series, as_observed
from pyfable.core.arrays import Floats
from pyfable.core.printing.rformat import format_named

QUARTILES = ("Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.")


class Quartiles(Named):
    def __repr__(self) -> str:
        names, values = format_named(self, digits=4).split("\n", 1)
        if "NA's" in self and "\n" not in values:  # a count has no decimals
            cell = values.split()[-1]
            values = f"{values[: -len(cell) - 1]}{self[-1]:>{len(cell)}.0f} "
        return f"{names}\n{values}"


def quartiles_and_mean(values: Floats) -> Floats:
    """A row for each of `QUARTILES`, and a column for each of the values' own."""
    cuts = np.nanquantile(values, [0, 0.25, 0.5, 0.75, 1], axis=0)
    return np.insert(cuts, 3, np.nanmean(values, axis=0), axis=0)


def summarise_series(data: Series) -> Quartiles | Table:
    """Several series have a column each."""
    x = as_observed(data, multiple=True)
    if x.names:
        columns = [quartiles_and_mean(as_observed(x[name]).values) for name in x.names]
        return Table(np.transpose(columns), QUARTILES, x.names)
    named = dict(zip(QUARTILES, quartiles_and_mean(x.values), strict=True))
    return Quartiles(named | ({"NA's": missing} if (missing := len(x) - x.n_observed) else {}))
