import os
from pathlib import Path

import pytest
from hypothesis import settings

from infoatoms.privacy import turn_off_telemetry

turn_off_telemetry()
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"


@pytest.fixture(scope="session")
def reference():
    """The folder of outside ground truth, which is not part of the project."""
    if not REFERENCE.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no reference data at {REFERENCE}")
    return REFERENCE
