"""Packages that infoatoms-core leaves out. Whatever needs one says in a line how to get it."""

import pkgutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import lazy_loader

from infoatoms.errors import MissingPackageError

# What users add to the core one at a time, by the names under which they are imported.
ADD_ONS = ("gymnasium", "matplotlib", "safetensors", "stable_baselines3", "torch")


def is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ImportError:
        return False


def require(feature: str, add_on: str) -> None:
    """Refuse a feature of the core that needs one of the `ADD_ONS`, if that is missing."""
    if not is_installed(add_on):
        raise _missing_add_on(feature, add_on)


def require_whole_product(feature: str, *modules: str) -> None:
    """Refuse a feature that is not part of the core, if any of the modules that it needs is missing."""
    for module in modules:
        if not is_installed(module):
            # The two packages hold the same files, so removing the core afterwards would break the other.
            raise MissingPackageError(
                f"{feature} needs the whole product ({module} is not installed): "
                "run `pip uninstall infoatoms-core`, then `pip install .` in a clone of infoatoms.",
                name=module,
            )


@contextmanager
def explaining_missing(feature: str) -> Iterator[None]:
    """Turn a failure to import one of the `ADD_ONS` into the advice to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if isinstance(error, MissingPackageError) or module not in ADD_ONS or is_installed(module):
            raise
        raise _missing_add_on(feature, module) from None


def _missing_add_on(feature: str, module: str) -> MissingPackageError:
    package = module.replace("_", "-")
    return MissingPackageError(
        f"{feature} needs {package}, which is not installed: run `pip install {package}`.", name=module
    )


def lazy_names(package: str, file: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`, which load the names in its `__init__.pyi` on first use.

    A name that lacks an add-on is left out of `dir` and `__all__`, so that `help` and `import *` work.
    """
    load, _, names = lazy_loader.attach_stub(package, file)

    def get(name: str) -> Any:
        if name == "__all__":
            return usable_names()
        with explaining_missing(f"{package}.{name}"):
            return load(name)

    def usable_names() -> list[str]:
        is_complete = all(map(is_installed, ADD_ONS))
        return [name for name in names if is_complete or _loads(f"{package}:{name}")]

    return get, usable_names


def _loads(name: str) -> bool:
    try:
        pkgutil.resolve_name(name)
    except MissingPackageError:
        return False
    return True
