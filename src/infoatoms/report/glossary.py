"""The terms that a report explains, each where it first appears."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

# A study's own `terms` are laid over these. What follows a term in brackets is shown, but not looked for.
TERMS = {
    "main method": "The analysis that a study puts first. In a replication, it is the authors' own.",
    "with controls": "The same test with each doubtful choice of analysis changed. All must pass.",
    "by construction": "The analysis or the task fixes the outcome, whatever was learned.",
    "synergy": "Information about a target that several sources carry only together.",
    "redundancy": "Information about a target that each of several sources carries alone.",
    "unique information": "Information about a target that one source carries and the others do not.",
    "seed": "One independent repeat of an experiment, with its own random numbers.",
    "I_min": "Williams and Beer's measure of redundancy, from which synergy and unique information follow.",
    "MMI": "Minimum mutual information: a simpler measure, which takes the least informative source's.",
    "BROJA": "Bertschinger et al.'s measure, from the least joint information that the sources could have.",
    "CCS": "Ince's measure of redundancy, the common change in surprisal.",
    "I_sx": "Makkeh et al.'s measure of redundancy, from shared exclusions.",
    "gaussian": "MMI of real values under a Gaussian copula, without bins.",
    "order": "How many units are taken at once: 2 is the mean over pairs, and full is the whole layer.",
    "bit": "The unit of information: the answer to one even yes-or-no question.",
    "nat": "A unit of information, 1.44 bits.",
    "binning": "How real values are cut into a few classes before they are counted.",
    "unbinned": "No bins: every distinct value is a class of its own.",
    "uniform": "Bins of equal width, fitted to the values.",
    "quantile": "Bins that hold equal shares of the values.",
    "untrained": "Before any training. As a control, the effect at that point is subtracted.",
    "plug-in": "Computed straight from the counts, which overstates information in a small sample.",
    "bias-corrected": "Less what shuffled data give by chance.",
    "checkpoint": "A saved moment of training.",
    "dropout": "The share of units that are silenced at random at each step of training.",
    "lesion": "Damage done on purpose to part of a model.",
    "rank correlation": "Spearman's: 1 if two quantities rise together throughout, and -1 if one falls.",
    "SEM": "The standard error of the mean.",
}
Glossary = Mapping[str, tuple[str, str]]  # by the word to look for: the term as shown, and its meaning


def glossary(own_terms: Iterable[Mapping[str, str]] = ()) -> Glossary:
    return {
        term.partition(" (")[0].lower(): (term, meaning)
        for terms in (TERMS, *own_terms)
        for term, meaning in terms.items()
    }


class Explainer:
    """Follows a page from the top, and knows which terms its reader has met."""

    def __init__(self) -> None:
        self._met: set[tuple[str, str]] = set()
        self._used: set[tuple[str, str]] = set()

    def new_in(self, texts: Iterable[str], known: Glossary, in_view: bool = True) -> list[tuple[str, str]]:
        """The terms to explain after these texts. Those of a folded passage may be explained again."""
        text, places = " ".join(texts).lower(), {}
        for word, entry in known.items():
            if entry not in self._met and (found := re.search(rf"(?<![\w-]){re.escape(word)}s?\b", text)):
                places[entry] = found.start()
        self._used.update(places)
        if in_view:
            self._met.update(places)
        return sorted(places, key=places.__getitem__)

    def all_used(self) -> list[tuple[str, str]]:
        return sorted(self._used, key=lambda entry: (entry[0].lower(), entry[1]))
