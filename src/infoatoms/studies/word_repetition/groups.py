"""The experiment's groups, by name."""

from typing import NamedTuple

LESION_LABELS = {"control": "Control", "B": "B", "A": "A", "AB": "A and B", "intact": "Intact"}


class Group(NamedTuple):
    """A lesion (A: extrinsic, to the likelihood; B: intrinsic, to transitions), with or without "read"."""

    lesion: str
    spurious: str  # "Y" if the spurious word is still connected, else "N"

    @property
    def name(self) -> str:
        return f"{self.lesion}_{self.spurious}"

    @property
    def label(self) -> str:
        return LESION_LABELS[self.lesion]


LEARNERS = Group("control", "Y")
PAPER_GROUPS = tuple(Group(lesion, spurious) for lesion in ("control", "B", "A", "AB") for spurious in "YN")
# The paper lesions a different model from the one that its controls use. These are that model, unlesioned.
GROUPS = (*PAPER_GROUPS, Group("intact", "Y"), Group("intact", "N"))
