"""Tables of estimates, as `Fit.tidy` gives them."""

from collections.abc import Mapping

import numpy as np
import polars as pl
import scipy

from pyfable.core.arrays import Floats, Ints
from pyfable.models.contract import SERIES


def estimates_table(terms: Mapping[str, Floats]) -> pl.DataFrame:
    """For a model whose series all have the same terms."""
    estimates = np.column_stack(list(terms.values()))
    series, term = np.divmod(np.arange(estimates.size), len(terms))
    names = pl.Series(list(terms)).gather(term)
    return pl.DataFrame({SERIES: series, "term": names, "estimate": estimates.ravel()})


def t_tests(
    series: Ints, term: str | pl.Series, estimate: Floats, std_error: Floats, freedom: Floats
) -> pl.DataFrame:

    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = estimate / std_error
    return pl.DataFrame(
        {
            SERIES: series,
            "term": pl.repeat(term, series.size, eager=True) if isinstance(term, str) else term,
            "estimate": estimate,
            "std.error": std_error,
            "statistic": statistic,
            "p.value": 2 * scipy.special.stdtr(freedom, -np.abs(statistic)),
        }
    )
