"""Alternative futures for a model's predictors."""

from collections.abc import Mapping
from typing import Any

from pyfable.core.errors import bad_call


def scenarios(**tables: Any) -> dict[str, Any]:
    """Name several tables of future predictors, for ``forecast(new_data=)``.

    The forecast gains the key ``.scenario``. R equivalent: ``fabletools::scenarios``.

    >>> data = pf.datasets.us_change()
    >>> ahead = pf.new_data(data, 1)
    >>> both = scenarios(up=ahead.with_columns(Income=1), down=ahead.with_columns(Income=-1))
    >>> data.model(pf.TSLM("Consumption ~ Income")).forecast(new_data=both)[".scenario"].to_list()
    ['up', 'down']
    """
    if not tables:
        raise bad_call("`scenarios()` needs named tables.", "write `scenarios(up=a, down=b)`.")
    for name, table in tables.items():
        if not (isinstance(table, Mapping) or hasattr(table, "columns")):
            raise bad_call(
                f"The scenario {name!r} must be a table, not {type(table).__name__}.",
                "start from `pf.new_data(data, n)` and add the predictors with `.with_columns()`.",
            )
    return tables
