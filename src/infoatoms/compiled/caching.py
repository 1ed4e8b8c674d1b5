"""Kernels whose cache notices a change in any file that they are compiled from."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit


def cached(*folders: Path, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`njit(cache=True, **options)`, for kernels that call compiled code in this package and in `folders`.

    numba watches only a kernel's own file, so the other files' digest goes into the cache's name.
    """
    sources = [path for folder in (Path(__file__).parent, *folders) for path in sorted(folder.glob("*.py"))]
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:8]

    def decorate(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{digest}"
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # numba can write neither beside the source nor in the user's home
            return njit(**options)(function)

    return decorate
