import os
import shutil
from pathlib import Path
from traceback import extract_tb

import pytest
from hypothesis import settings

from infoatoms.optional import is_installed
from infoatoms.privacy import turn_off_telemetry

turn_off_telemetry()
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"

# Files among the core's tests that import what the core leaves out.
NEEDS = {"information/test_devices.py": "torch", "active_inference/test_environments.py": "gymnasium"}
collect_ignore = [file for file, module in NEEDS.items() if not is_installed(module)]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """With the core alone, a test stops where it draws. Needing a missing package elsewhere is a failure."""
    try:
        return (yield)
    except ModuleNotFoundError as error:
        test_lines = [each.line for each in extract_tb(error.__traceback__) if each.name.startswith("test_")]
        if error.name == "matplotlib" and any("plot" in line for line in test_lines):
            pytest.skip("needs matplotlib")
        raise


@pytest.fixture(scope="session")
def reference():
    """The folder of outside ground truth, which is not part of the project."""
    if not REFERENCE.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no reference data at {REFERENCE}")
    return REFERENCE


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Puts an empty MLflow database in a folder. It is a copy, since creating one takes seconds."""
    from infoatoms.tracking.database import local_store_uri

    first = tmp_path_factory.mktemp("store")
    local_store_uri(first)
    return lambda folder: shutil.copytree(first / "mlruns", folder / "mlruns")


@pytest.fixture(scope="session", autouse=True)
def private_tool_state(tmp_path_factory):
    """Keeps the tests away from the developer's own servers, and from Prefect's and DVC's shared folders."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL"):
            patch.delenv(name, raising=False)
        for name in ("PREFECT_HOME", "DVC_SITE_CACHE_DIR"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name.lower())))
        yield
