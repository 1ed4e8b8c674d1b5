"""Turns off the usage reports of MLflow, Prefect and DVC, unless the user has set these variables."""

import os

QUIET_ENVIRONMENT = {
    "DO_NOT_TRACK": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "DVC_NO_ANALYTICS": "1",
}


def turn_off_telemetry() -> None:
    """Call before those libraries are first imported; child processes inherit the result."""
    for name, value in QUIET_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
