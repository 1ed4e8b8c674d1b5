"""Runs studies: on worker processes, as Prefect flows, or as DVC stages. No science lives here."""

import os
import sys

from infoatoms.optional import require_whole_product
from infoatoms.privacy import turn_off_telemetry

require_whole_product(__name__, "mlflow", "prefect", "loky", "psutil")
turn_off_telemetry()
# Prefect's temporary server takes about as long to start as its default limit of 20 s.
os.environ.setdefault("PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS", "180")
# Without a named server the flows start that one, which only some of Prefect's own profiles allow.
os.environ.setdefault("PREFECT_SERVER_EPHEMERAL_ENABLED", "true")
if context := sys.modules.get("prefect.context"):  # the user imported Prefect first, so it has its settings
    context.refresh_global_settings_context()
