"""Runs studies: on worker processes, as Prefect flows, or as DVC stages. No science lives here."""

import os

from infoatoms.privacy import turn_off_telemetry

turn_off_telemetry()
# Prefect's temporary server takes about as long to start as its default limit of 20 s.
os.environ.setdefault("PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS", "180")
