"""The kinds of study that params.yaml can name."""

import pkgutil

from infoatoms.studies.base import Study

KINDS = {
    "gates": "infoatoms.studies.gates.settings:GateStudy",
    "agents": "infoatoms.studies.agents.settings:AgentStudy",
    "word-repetition": "infoatoms.studies.word_repetition.settings:WordRepetitionStudy",
}


def study_class(kind: str) -> type[Study]:
    return pkgutil.resolve_name(KINDS[kind])
