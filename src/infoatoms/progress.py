"""A progress bar for work that turns out to take a while."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")

_SECONDS_UNSHOWN = 2
_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} to go"
# The bar, the share of it that the running step fills, and where that step ends.
_running: ContextVar[tuple[Any, float, float] | None] = ContextVar("progress", default=None)


@contextmanager
def progress(title: str) -> Iterator[None]:
    """Show how far the `steps` inside have come: in a terminal or notebook, and never in a pipe."""
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not is_watched or _running.get() is not None:
        yield
        return
    from tqdm import tqdm

    with (
        tqdm(
            desc=title, total=1.0, delay=_SECONDS_UNSHOWN, leave=False, bar_format=_FORMAT, smoothing=0
        ) as bar,
        _filling(bar, 1.0),
    ):
        yield


@contextmanager
def step(share: float) -> Iterator[None]:
    """Work that is this share of the step around it. Steps nest, and cost nothing without a bar."""
    if (running := _running.get()) is None:
        yield
        return
    with _filling(running[0], share * running[1]):
        yield


def steps(items: Iterable[Item], count: int) -> Iterator[Item]:
    """The `count` items, the work on each being an equal `step`."""
    for item in items:
        with step(1 / count):
            yield item


@contextmanager
def _filling(bar: Any, share: float) -> Iterator[None]:
    outer = _running.get()
    end = min(bar.n + share, 1.0 if outer is None else outer[2])
    _running.set((bar, share, end))
    try:
        yield
    finally:
        # A loop that an error left is closed later, and must not bring back a bar that has gone.
        if outer is None or _running.get() is not None:
            _running.set(outer)
    bar.update(max(end - bar.n, 0.0))
