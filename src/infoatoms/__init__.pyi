from .errors import InfoatomsError as InfoatomsError
from .errors import InputError as InputError
from .information import analyze as analyze
from .information import decompose as decompose
from .information import discretize as discretize
from .information import lattice as lattice
from .networks import lesion_curves as lesion_curves
from .networks import profile_layers as profile_layers
from .networks import record as record
from .networks import record_episodes as record_episodes
from .networks import silenced as silenced
from .recordings import Recording as Recording
from .report.plots import plot_analysis as plot_analysis
from .report.plots import plot_lattice as plot_lattice
from .report.plots import plot_lesions as plot_lesions
from .report.plots import plot_pairs as plot_pairs
from .report.plots import plot_profile as plot_profile
from .report.plots import plot_training as plot_training
from .tracking.monitor import Monitor as Monitor
from .tracking.monitor_callback import MonitorCallback as MonitorCallback

__version__: str
