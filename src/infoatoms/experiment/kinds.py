"""From the `kind` of a study in params.yaml to its class."""

import pkgutil
import traceback

from infoatoms.errors import InputError
from infoatoms.experiment.base import Study

# By name, so that the framework imports no study until a lab asks for it.
KINDS: dict[str, str] = pkgutil.resolve_name("infoatoms.studies:KINDS")


def study_class(kind: str) -> type[Study]:
    """That of a registered kind, or the one that `package.module:Class` names."""
    try:
        found = pkgutil.resolve_name(KINDS.get(kind, kind))
    except Exception as error:  # the user's module may raise anything
        raise InputError(f"The kind {kind} cannot be loaded:\n{traceback.format_exc()}") from error
    if not (isinstance(found, type) and issubclass(found, Study)):
        raise InputError(f"The kind {kind} is no subclass of infoatoms.experiment.Study.")
    return found


def lineage(kind: str) -> list[str]:
    """The kinds that this one extends, the most general first, and then itself."""
    kinds = {location: name for name, location in KINDS.items()}
    locations = (f"{each.__module__}:{each.__name__}" for each in reversed(study_class(kind).__mro__))
    return [*dict.fromkeys([*(kinds[location] for location in locations if location in kinds), kind])]
