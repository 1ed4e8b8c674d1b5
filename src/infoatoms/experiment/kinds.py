"""From the `kind` of a study in params.yaml to its class."""

import pkgutil

from infoatoms.experiment.base import Study

# By name, so that the framework imports no study until a lab asks for it.
KINDS: dict[str, str] = pkgutil.resolve_name("infoatoms.studies:KINDS")


def study_class(kind: str) -> type[Study]:
    return pkgutil.resolve_name(KINDS[kind])


def lineage(kind: str) -> list[str]:
    """The kinds that this one extends, the most general first, and then itself."""
    kinds = {location: name for name, location in KINDS.items()}
    locations = (f"{each.__module__}:{each.__name__}" for each in reversed(study_class(kind).__mro__))
    return [*dict.fromkeys([*(kinds[location] for location in locations if location in kinds), kind])]
