from .errors import InfoatomsError as InfoatomsError
from .errors import InputError as InputError
from .information import analyze as analyze
from .information import decompose as decompose
from .information import discretize as discretize
from .information import lattice as lattice
from .networks import record as record
from .recordings import Recording as Recording

__version__: str
