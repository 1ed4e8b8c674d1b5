"""MLflow logging of stored results, and monitors for users' own training loops."""

from infoatoms.privacy import turn_off_telemetry

turn_off_telemetry()
