"""The decorators that compile kernels.

Kernels are serial and release the GIL; `runtime.threads` runs them side by side. Numba's own
threading layers crash after a fork or when two Python threads call in, so they are not used.
"""

import functools
import gc
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler import Compiler

from eigenlex._version import __version__
from eigenlex.errors import warn
from eigenlex.runtime import simd

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nogil": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},
}


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache watches only a kernel's own file. This adds what is compiled in with it."""

    def _index_key(self, *given: Any) -> Any:
        constants, files = [], {__file__, simd.__file__}
        for name, value in self._py_func.__globals__.items():
            if name.isupper() and isinstance(value, int | float):
                constants.append((name, value))
            elif isinstance(value, numba.core.dispatcher.Dispatcher):
                files.add(value.py_func.__code__.co_filename)
        sources = sorted(map(_checksum, files))
        return super()._index_key(*given), __version__, repr((sorted(constants), sources))


@functools.cache
def _checksum(path: str) -> int:
    return zlib.crc32(Path(path).read_bytes())


class _LeanCache(_Cache):
    """Loads machine code without first importing all of Numba's library, and SciPy with it."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class _LeanCompiler(Compiler):  # type: ignore[misc]
    """Optimises once. Numba's first round is there to drop reference counts, and we have none."""

    def compile_extra(self, function: Any) -> Any:
        state: Any = self.state
        state.library = state.targetctx.codegen().create_library(function.__qualname__)
        state.library.enable_object_caching()
        state.library._optimize_functions = lambda _module: None
        was_on = gc.isenabled()
        gc.disable()  # The compiler's many small objects keep waking the collector.
        try:
            return super().compile_extra(function)
        finally:
            if was_on:
                gc.enable()


_njit: Any = numba.njit
_LEAN = {**_OPTIONS, "_nrt": False, "pipeline_class": _LeanCompiler}


def kernel(function: Function) -> Function:
    """Compile on first call, caching on disk where a folder is writable."""
    return cast("Function", _cached(_njit(**_OPTIONS)(function), _Cache))


def lean_kernel(function: Function) -> Function:
    """Compile a kernel of plain loops, which neither makes nor returns an array.

    It compiles and loads in much less time, so every kernel of a default `train` is one.
    """
    return cast("Function", _cached(_njit(**_LEAN)(function), _LeanCache))


def inlined(function: Function) -> Function:
    """Compile plain loops that only kernels call."""
    return cast("Function", _njit(no_cpython_wrapper=True, forceinline=True, **_LEAN)(function))


def _cached(compiled: Any, cache: type[_Cache]) -> Any:
    try:
        compiled._cache = cache(compiled.py_func)
    except RuntimeError:
        _tell_of_no_cache()
    return compiled


@functools.cache
def _tell_of_no_cache() -> None:
    warn(
        "Neither the install nor the home folder can be written, so every run compiles its code"
        " again. Set NUMBA_CACHE_DIR to a folder that you can write."
    )
