"""The tables and figures of Sajid et al. (2020), under their numbers in the paper."""

from collections.abc import Iterator

from infoatoms.experiment.results import StudyResults
from infoatoms.report.exhibits import Exhibit

from . import diagram, groups, lesions, neurons, tables


def exhibits(results: StudyResults) -> Iterator[Exhibit]:
    yield diagram.model_diagram()
    yield tables.published_table(results)
    yield tables.default_table(results)
    yield groups.learning(results)
    yield neurons.counts(results)
    yield groups.structure_learning(results)
    yield neurons.belief_updating(results)
    yield groups.lesion_effects(results)
    yield lesions.performance(results)
    yield tables.superadditivity(results)
    yield neurons.mismatch(results)
    if results.has_table("doses"):
        yield lesions.dose_response(results)
