from .errors import InfoatomsError as InfoatomsError
from .errors import InputError as InputError
from .information import analyze as analyze
from .information import decompose as decompose
from .information import discretize as discretize
from .information import lattice as lattice
from .networks import record as record
from .networks import record_episodes as record_episodes
from .networks import silenced as silenced
from .recordings import Recording as Recording

__version__: str
