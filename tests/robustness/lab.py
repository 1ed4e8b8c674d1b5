"""A folder whose sweep takes seconds."""

from infoatoms.experiment.checking import merged
from tests.support import tiny, write_params

# Input bits are copied into the first layer only as far as the binning tells its states apart.
CLAIM = {
    "where": {"study": "tiny", "checkpoint": "final", "quantity": "mutual_information", "target": "layer1"},
    "expect": "above",
    "baseline": 0.5,
}
SWEEP = {
    "analyses": {"bins": [8], "range": [[0, 1], [50, 60]], "measure": ["imin", "mmi"]},
    "groups": {"small": {"studies": ["tiny"], "seeds": 6, "architectures": {"width": [6, 8]}}},
    "adversary": {"trials": 1, "fresh_seeds": 8},
}


def write_lab(folder, **changes):
    sections = merged({"claims": {"contrasts": {"informative": CLAIM}}, "sweep": SWEEP}, changes)
    return write_params(folder, {"tiny": tiny()}, **sections)
