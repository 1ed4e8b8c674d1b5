"""How the kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit

# Kernels allocate nothing, so their arrays need no reference counts.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

# A part is called only from compiled code, and is cached inside the kernels that use it.
part = njit(no_cpython_wrapper=True, **_OPTIONS)
small_part = njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)


def kernel_calling(*folders: Path) -> Callable[[Callable[..., Any]], Any]:
    """A decorator for kernels that call compiled code in this package and in `folders`.

    numba's cache watches only a kernel's own file, so the other files' digest goes into the cache's name.
    """
    sources = [path for folder in (Path(__file__).parent, *folders) for path in sorted(folder.glob("*.py"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]

    def decorate(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{digest}"
        return njit(cache=True, **_OPTIONS)(function)

    return decorate


kernel = kernel_calling()
