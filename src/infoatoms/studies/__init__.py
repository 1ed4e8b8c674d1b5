"""A folder for each kind of study, with its settings, steps, claims and figures."""

from infoatoms.optional import require_whole_product

require_whole_product(__name__, "ruamel.yaml", "pydantic", "matplotlib", "torch")

# The kinds that params.yaml can name, in the order in which their claims are reported.
KINDS = {
    "torch": "infoatoms.studies.torch_model.settings:TorchStudy",
    "recordings": "infoatoms.studies.recorded_elsewhere.settings:RecordingsStudy",
    "gates": "infoatoms.studies.gates.settings:GateStudy",
    "agents": "infoatoms.studies.agents.settings:AgentStudy",
    "word-repetition": "infoatoms.studies.word_repetition.settings:WordRepetitionStudy",
    "recurrent": "infoatoms.studies.recurrent.settings:RecurrentStudy",
    "orders": "infoatoms.studies.orders.settings:OrderStudy",
    "two-papers": "infoatoms.studies.lesions_and_beliefs.settings:LesionsAndBeliefsStudy",
    "transfer": "infoatoms.studies.transfer.settings:TransferStudy",
    "initial-synergy": "infoatoms.studies.initial_synergy.settings:InitialSynergyStudy",
}
