"""The table of estimates for a model whose series all have the same terms."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats
from pyfable.models.base import SERIES


def estimates_table(terms: Mapping[str, Floats]) -> pl.DataFrame:
    """From each term's estimates, one per series."""
    estimates = np.column_stack(list(terms.values()))
    series, term = np.divmod(np.arange(estimates.size), len(terms))
    names = pl.Series(list(terms)).gather(term)
    return pl.DataFrame({SERIES: series, "term": names, "estimate": estimates.ravel()})
