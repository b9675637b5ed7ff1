"""How kernels are compiled and cached.

None uses fastmath, which would remove NaN checks. Division follows NumPy and never raises.
"""

import functools
import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any, TypeVar

from numba import njit
from numba.core import config
from numba.core.caching import FunctionCache
from numba.core.codegen import get_host_cpu_features
from numba.extending import register_jitable

from pyfable.numerics.compiler import KernelCompiler, RoutineCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parents[1]
# What users know a folder's kernels as, where that is not its name in capitals.
_SUBJECTS = {
    "autoregression": "AR and VAR",
    "bagging": "bagging",
    "classical": "classical decomposition",
    "features": "features",
    "hierarchy": "reconciliation",
    "intermittent": "TSB, ADIDA and IMAPA",
    "kernels": "statistical tests",
    "matched": "non-negative distributions",
    "wild": "the search for outliers",
}


def target_features() -> str:
    """The processor features that numba compiles for, and keys its cache on."""
    return get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    compiled = njit(nogil=True, pipeline_class=KernelCompiler, **_OPTIONS)(function)
    try:
        compiled._cache = _KernelCache(function)
    except RuntimeError:  # numba found no folder that it can write to
        _announce_no_cache()
    return compiled


def routine(function: Function) -> Function:
    """Compile a function that only kernels call. Calling it from Python would crash."""
    return njit(pipeline_class=RoutineCompiler, no_cpython_wrapper=True, **_OPTIONS)(function)


def hot(function: Function) -> Function:
    """Compile a routine for an inner loop. It cannot allocate, so it counts no references."""
    return njit(pipeline_class=RoutineCompiler, no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(
        function
    )


def inlined(function: Function) -> Function:
    """Compile a small `hot` routine into its callers."""
    return njit(
        pipeline_class=RoutineCompiler,
        no_cpython_wrapper=True,
        _nrt=False,
        forceinline=True,
        **_OPTIONS,
    )(function)


def view(function: Function) -> Function:
    """Paste a function that returns part of an array into its callers, which may be `hot`."""
    return njit(inline="always", **_OPTIONS)(function)


def compilable(function: Function) -> Function:
    """Leave a function as it is for Python, and let kernels call it too."""
    return register_jitable(_nrt=False, forceinline=True, error_model="numpy")(function)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """numba's cache watches a function's own file. This one also watches all that it imports."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._module = function.__module__
        self._cache_file._source_stamp = _fingerprint(Path(function.__code__.co_filename))

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            cached = super().load_overload(signature, context)
        except Exception:  # a damaged file can fail to unpickle in many ways
            cached = None
            with suppress(OSError):
                self.flush()
        # Two processes that save at once can leave one's code under the other's signature.
        if cached is not None and cached.signature.args != tuple(signature):
            cached = None
        if cached is None:
            _announce_compilation(_subject_of(self._module))
        return cached

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:  # a full disk, or a damaged index that cannot be replaced
            _announce_no_cache()


@functools.cache
def _fingerprint(file: Path) -> bytes:
    """A digest of a module and of all the package's modules that it imports."""
    digest = hashlib.sha256(file.read_bytes())
    # The compiled module, which Python has cached, lists each name that it imports from or takes.
    code = SourceFileLoader(file.stem, str(file)).get_code(file.stem)
    assert code is not None
    for name in code.co_names:
        package, *parts = name.split(".")
        if package == "pyfable" and parts:
            path = _PACKAGE.joinpath(*parts)
            submodules = [path / f"{other}.py" for other in code.co_names] if path.is_dir() else []
            for imported in (path.with_suffix(".py"), *submodules):
                if imported != file and imported.is_file():
                    digest.update(_fingerprint(imported))
    return digest.digest()


def _subject_of(module: str) -> str | None:
    """None for the small kernels that all models share."""
    parts = module.split(".")
    if len(parts) < 3 or parts[0] != "pyfable" or parts[1] == "numerics":
        return None
    return _SUBJECTS.get(parts[2], parts[2].upper())


@functools.cache
def _announce_compilation(subject: str | None) -> None:
    if subject is not None:
        print(f"pyfable: compiling {subject}, only this once.", file=sys.stderr)


def is_cache_kept() -> bool:
    """Whether all that this process has compiled could be saved."""
    return _announce_no_cache.cache_info().currsize == 0


@functools.cache
def _announce_no_cache() -> None:
    print(
        "pyfable: compiled code cannot be kept here, so every run compiles anew. "
        "Set NUMBA_CACHE_DIR to a folder that can be written.",
        file=sys.stderr,
    )
