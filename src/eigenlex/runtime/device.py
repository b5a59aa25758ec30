"""Arrays on the processor or on a GPU. CuPy mirrors NumPy, so code takes either."""

import functools
import sys
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.runtime.extras import install_command, require
from eigenlex.runtime.resources import current


def device_module() -> Any:
    """Return NumPy, or CuPy if the device is `cuda`. A GPU that is absent is an error."""
    if current().device == "cpu":
        return np
    purpose = "--device=cuda (with CUDA 12, take the extra 'cuda12' instead)"
    cupy = require("cupy", "cuda13", purpose)
    try:
        cupy.cuda.Device().synchronize()
    except RuntimeError as error:
        raise EigenlexError(
            f"--device=cuda needs an NVIDIA GPU, and none answers ({error})."
            " Check the driver with nvidia-smi, or leave --device out."
        ) from None
    _require_toolkit(cupy)
    return cupy


@functools.cache
def _require_toolkit(cupy: Any) -> None:
    """CuPy loads its compiler and cuBLAS only when they are first used, so use them now."""
    try:
        ones = cupy.ones((2, 2), np.float32)
        float((ones @ ones + ones).sum())
    except (ImportError, OSError, RuntimeError) as error:
        raise EigenlexError(
            f"--device=cuda found a GPU, but not the CUDA toolkit's libraries ({error}). The extras"
            f" 'cuda12' and 'cuda13' bring them: {install_command('cuda13')}"
        ) from error


def module_of(array: Array) -> Any:
    """Return the module that an array belongs to."""
    return np if isinstance(array, np.ndarray) else sys.modules["cupy"]


def to_host(array: Any) -> Array:
    """Return an array in the processor's memory, copying it only from a GPU."""
    return array if isinstance(array, np.ndarray) else np.asarray(array.get())


def free_bytes(xp: Any) -> int:
    """Return the memory that new arrays of a module may take."""
    if xp is np:
        return current().budget
    xp.get_default_memory_pool().free_all_blocks()
    return int(xp.cuda.Device().mem_info[0])
