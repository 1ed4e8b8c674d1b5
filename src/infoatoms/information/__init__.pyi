from .binning import Binning as Binning
from .binning import discretize as discretize
from .binning import fit_binning as fit_binning
from .decomposition import decompose as decompose
from .decomposition import decompose_measures as decompose_measures
from .results import QUANTITIES as QUANTITIES
from .results import Decomposition as Decomposition
