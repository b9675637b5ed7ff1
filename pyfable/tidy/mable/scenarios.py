"""Alternative futures for a model's predictors."""

from collections.abc import Mapping
from typing import Any

from pyfable.core.errors import bad_call

SCENARIO = ".scenario"


class Scenarios(dict[str, Any]):
    """Tables by name, and the key that is to hold those names."""

    names_to = SCENARIO


def scenarios(*, names_to: str = SCENARIO, **tables: Any) -> Scenarios:
    """Name several tables of future predictors, for ``forecast(new_data=)``.

    The forecast gains the key `names_to`. R equivalent: ``fabletools::scenarios``.

    >>> data = pf.datasets.us_change()
    >>> ahead = pf.new_data(data, 1)
    >>> both = scenarios(up=ahead.with_columns(Income=1), down=ahead.with_columns(Income=-1))
    >>> data.model(pf.TSLM("Consumption ~ Income")).forecast(new_data=both)[".scenario"].to_list()
    ['up', 'down']
    """
    if not isinstance(names_to, str):
        raise bad_call(f"`names_to` must be a column's name, not {type(names_to).__name__}.")
    if not tables:
        raise bad_call("`scenarios()` needs named tables.", "write `scenarios(up=a, down=b)`.")
    for name, table in tables.items():
        if not (isinstance(table, Mapping) or hasattr(table, "columns")):
            raise bad_call(
                f"The scenario {name!r} must be a table, not {type(table).__name__}.",
                "start from `pf.new_data(data, n)` and add the predictors with `.with_columns()`.",
            )
    named = Scenarios(tables)
    named.names_to = names_to
    return named
