from .lesions import silenced as silenced
from .recorder import record as record
from .rollouts import record_episodes as record_episodes
