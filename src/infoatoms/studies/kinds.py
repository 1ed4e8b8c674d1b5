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
