"""What every study gets: settings, stored units, the measure step, claims and sweeps."""

import lazy_loader

from infoatoms.optional import require_whole_product

require_whole_product(__name__, "ruamel.yaml", "pydantic", "filelock", "sklearn")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
