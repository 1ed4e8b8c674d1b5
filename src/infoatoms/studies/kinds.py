"""The kinds of study that params.yaml can name."""

import pkgutil

from infoatoms.studies.base import Study

KINDS = {
    "gates": "infoatoms.studies.gates.settings:GateStudy",
    "agents": "infoatoms.studies.agents.settings:AgentStudy",
    "word-repetition": "infoatoms.studies.word_repetition.settings:WordRepetitionStudy",
    "transfer": "infoatoms.studies.beyond.transfer.settings:TransferStudy",
    "initial-synergy": "infoatoms.studies.beyond.initial_synergy:InitialSynergyStudy",
    "recurrent": "infoatoms.studies.beyond.recurrent.settings:RecurrentStudy",
    "orders": "infoatoms.studies.beyond.orders.settings:OrderStudy",
    "two-papers": "infoatoms.studies.beyond.two_papers.settings:TwoPapersStudy",
}


def study_class(kind: str) -> type[Study]:
    return pkgutil.resolve_name(KINDS[kind])


def lineage(kind: str) -> list[str]:
    """The kinds that this one extends, the most general first, and then itself.

    >>> lineage("transfer")
    ['agents', 'transfer']
    """
    kinds = {location: name for name, location in KINDS.items()}
    locations = (f"{each.__module__}:{each.__name__}" for each in reversed(study_class(kind).__mro__))
    return [kinds[location] for location in locations if location in kinds]
