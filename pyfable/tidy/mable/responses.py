"""Several responses, as in ``vars(a, b)``. Each becomes a series, under one more key."""

from collections.abc import Iterable

import polars as pl

from pyfable.core.errors import bad_call
from pyfable.core.formula.syntax import Call, Name, Node
from pyfable.models.contract import Model
from pyfable.tidy.tsibble.ingest import arrange
from pyfable.tidy.tsibble.tsibble import Tsibble

RESPONSE, VALUE = ".response", ".value"


def with_one_response(
    data: Tsibble, response: Node, models: Iterable[Model]
) -> tuple[Tsibble, Node]:
    """The data and the response as they are; or, for ``vars()``, in the long form."""
    is_several = isinstance(response, Call) and response.function == "vars"
    if any(model.has_several_responses != is_several for model in models):
        if is_several:
            raise bad_call(f"`{response}` names several responses, but a model takes only one.")
        raise bad_call(
            f"A model takes several responses, and `{response}` is only one.",
            "name them as in `vars(a, b)`.",
        )
    if not (is_several and isinstance(response, Call)):
        return data, response
    names = [
        arg.name
        for arg in response.args
        if isinstance(arg, Name) and arg.name in data.measured_vars
    ]
    if response.keywords or not 0 < len(set(names)) == len(response.args):
        raise bad_call(f"`{response}` must list different measured columns of the data.")
    frame = _stacked(data.to_polars(), pl.Enum(names))
    frame, offsets, _ = arrange(frame, data.index, (*data.key, RESPONSE), data.interval)
    return Tsibble(frame, data.index, (*data.key, RESPONSE), data.interval, offsets), Name(VALUE)


def in_long_form_of(data: Tsibble, frame: pl.DataFrame) -> pl.DataFrame:
    """Another table, stacked as a mable's data were if it has a column for each response."""
    names = data[RESPONSE].dtype if RESPONSE in data.key else None
    if isinstance(names, pl.Enum) and set(names.categories) <= set(frame.columns):
        return _stacked(frame, names).filter(
            pl.col(RESPONSE).is_in(data[RESPONSE].unique().implode())
        )
    return frame


def _stacked(frame: pl.DataFrame, names: pl.Enum) -> pl.DataFrame:
    on = names.categories.to_list()
    long = frame.unpivot(on, index=frame.drop(on).columns, variable_name=RESPONSE, value_name=VALUE)
    return long.cast({RESPONSE: names})
