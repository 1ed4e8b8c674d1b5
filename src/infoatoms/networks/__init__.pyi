from .curves import LesionCurves as LesionCurves
from .lesion_study import lesion_curves as lesion_curves
from .lesions import silenced as silenced
from .profiles import Profile as Profile
from .profiles import profile_layers as profile_layers
from .recorder import record as record
from .rollouts import record_episodes as record_episodes
