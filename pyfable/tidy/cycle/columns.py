"""The columns of a mable's data that its models use."""

from typing import TYPE_CHECKING

from pyfable.core.formula.syntax import names_in

if TYPE_CHECKING:
    from pyfable.tidy.mable.mable import Mable


def responses_of(mable: "Mable") -> list[str]:
    return list(names_in(mable.response_expression))


def regressors_of(mable: "Mable") -> list[str]:
    return [name for column in mable.models.values() for name in column.model.regressors]
