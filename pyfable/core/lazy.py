"""Namespaces that import a module only when one of its names is first used."""

import ast
import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


def lazy_namespace(package: str) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """A package's ``__getattr__``, ``__dir__`` and ``__all__``, from the imports of its stub."""
    namespace = sys.modules[package]
    stub = ast.parse(Path(namespace.__path__[0], "__init__.pyi").read_text("utf-8"))
    imports = (node for node in stub.body if isinstance(node, ast.ImportFrom))
    # `from . import name` has no module: it exports a subpackage.
    homes = {alias.name: node.module for node in imports for alias in node.names}

    def get_attribute(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = importlib.import_module(homes[name] or f"{package}.{name}")
        value = getattr(module, name) if homes[name] else module
        setattr(namespace, name, value)
        return value

    return get_attribute, lambda: sorted(homes), sorted(homes)
