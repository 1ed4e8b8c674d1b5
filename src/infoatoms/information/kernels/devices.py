"""Which torch device counts pairs and takes covariances during a call, and which jobs are worth sending.

Torch is imported only once there is a device.
"""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import wraps
from inspect import signature
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import numpy as np

from infoatoms.errors import InputError

if TYPE_CHECKING:
    import torch

    from infoatoms.information.kernels.tensors import Backend

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

MOST_SYMBOLS = 32
# A product gives every first member with every second one, so the pairs wanted must be a fair share of those.
_PRODUCTS_PER_PAIR = 32
# With less work than this, the host is done before a GPU has started: pairs times the rows of a class,
# and multiplications in all and for each number that is sent.
_FEWEST_COUNTS, _FEWEST_MULTIPLICATIONS, _MULTIPLICATIONS_PER_NUMBER = 4_000_000, 20_000_000, 32

_running: ContextVar["Backend | None"] = ContextVar("device", default=None)


def on_device(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run a function with the back end that its keyword `device` names, or else that of its GPU tensors.

    The function's first argument is the data.
    """

    @wraps(function)
    def run(*arguments: Any, **options: Any) -> Result:
        device = options.get("device")
        device = _gpu_of((*arguments, *options.values())) if device is None else device
        if device is None:
            return function(*arguments, **options)
        backend = open_backend(device)
        outer = _running.set(backend)
        try:
            call = signature(function).bind(*arguments, **options)
            data = next(iter(call.arguments))
            call.arguments[data] = backend.adopted(call.arguments[data])
            return function(*call.args, **call.kwargs)
        finally:
            _running.reset(outer)

    return run


def open_backend(device: Any) -> "Backend":
    """The back end on a user's device, if that is there to be used."""
    try:
        import torch
    except ImportError as error:
        raise InputError(f"device={device!r} needs PyTorch. Install torch, or leave device out.") from error
    from infoatoms.information.kernels.tensors import Backend

    advice = f"device is 'cuda', one GPU such as 'cuda:1', 'cpu' or None, not {device!r}."
    try:
        chosen = torch.device(device)
    except (RuntimeError, TypeError) as error:
        raise InputError(advice) from error
    if chosen.type == "cpu":
        return Backend(torch.device("cpu"))
    if chosen.type != "cuda":
        raise InputError(advice)
    if not torch.cuda.is_available():
        raise InputError(
            f"device={device!r} needs a CUDA GPU, and torch {torch.__version__} finds none. Leave device out "
            "to use the CPU, or install a CUDA build of torch on a machine with a GPU."
        )
    index = torch.cuda.current_device() if chosen.index is None else chosen.index
    if index >= (count := torch.cuda.device_count()):
        raise InputError(f"device={device!r} is not there: torch finds {count} GPU(s), numbered from 0.")
    return Backend(torch.device("cuda", index))


def backend_for_counts(groups: np.ndarray, radix: int, rows_per_class: float) -> "Backend | None":
    """The back end, if there is one and these are pairs that it counts sooner than the host."""
    backend = _running.get()
    if backend is None or groups.shape[1] != 2 or radix > MOST_SYMBOLS or not len(groups):
        return None
    if backend.is_gpu and len(groups) * rows_per_class < _FEWEST_COUNTS:
        return None
    n_first, n_second = (np.count_nonzero(np.bincount(members)) for members in groups.T)
    return backend if n_first * n_second <= _PRODUCTS_PER_PAIR * len(groups) else None


def inner_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`first @ second.T`, on the device if there is one and the job repays the journey."""
    backend = _running.get()
    if backend is None:
        return first @ second.T
    needed = max(_FEWEST_MULTIPLICATIONS, _MULTIPLICATIONS_PER_NUMBER * (first.size + second.size))
    if backend.is_gpu and first.size * len(second) < needed:
        return first @ second.T
    return backend.inner_products(first, second)


def _gpu_of(values: Iterable[Any]) -> "torch.device | None":
    """Where the first tensor on a GPU is, be it by itself or at the head of a list."""
    heads = (value[0] if isinstance(value, list | tuple) and value else value for value in values)
    return next((head.device for head in heads if getattr(head, "is_cuda", None) is True), None)
