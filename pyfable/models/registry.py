"""The model functions, such as `ETS`, by name. The command line and the contract tests read it."""

import importlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from pyfable.core.state import KINDS
from pyfable.models.definition import Definition

ModelFunction = Callable[..., Definition]
Function = TypeVar("Function", bound=ModelFunction)

_FUNCTIONS: dict[str, ModelFunction] = {}


def register(function: Function) -> Function:
    """Declare a function that defines a model."""
    _FUNCTIONS[function.__name__] = function
    return function


def model_functions() -> Mapping[str, ModelFunction]:
    """Those of every module that has been imported."""
    return dict(sorted(_FUNCTIONS.items()))


def import_own_models(until_kind: str | None = None) -> None:
    """A model registers its function and its saved kinds when its module is imported.

    Importing them all is slow, so the search for a kind starts with the family that it names.
    """
    root = Path(__file__).parents[2]
    paths = [
        path for layer in ("models", "compose") for path in root.glob(f"pyfable/{layer}/**/*.py")
    ]
    modules = [path.relative_to(root).with_suffix("").parts for path in sorted(paths)]
    family = (until_kind or "").partition(".")[0]
    for parts in sorted(modules, key=lambda parts: family not in parts):
        if until_kind in KINDS:
            return
        if "kernels" not in parts and "__init__" not in parts:
            importlib.import_module(".".join(parts))
