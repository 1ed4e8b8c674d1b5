"""The MLflow UI and the Prefect server, on loopback, stopped with everything that they started."""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from infoatoms.errors import InfoatomsError

HOST = "127.0.0.1"
START_SECONDS = 180
STOP_SECONDS = 15


@contextmanager
def running(arguments: Sequence[str], environment: Mapping[str, str]) -> Iterator[subprocess.Popen[bytes]]:
    """Run Python with these arguments, and end it and its descendants when the block ends."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    # Servers start helpers by name, which must be this environment's even if it is not activated.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    # In a session of its own it misses the terminal's Ctrl-C, so that things stop in the order chosen here.
    process = subprocess.Popen(
        [sys.executable, *arguments],
        stdin=subprocess.DEVNULL,
        env={**os.environ, "PATH": path, **environment},
        start_new_session=True,
    )
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            leader = psutil.Process(process.pid)
            family = [leader, *leader.children(recursive=True)]
            process.terminate()
            with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
                process.wait(STOP_SECONDS)
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()


@contextmanager
def server(
    arguments: Sequence[str], port: int, environment: Mapping[str, str]
) -> Iterator[subprocess.Popen[bytes]]:
    """Like `running`, for a program that takes --host and --port. The block starts once it listens."""
    if _is_listening(port):
        raise InfoatomsError(f"Port {port} is in use. Stop what is using it, or choose another with --port.")
    with running([*arguments, "--host", HOST, "--port", str(port)], environment) as process:
        deadline = time.monotonic() + START_SECONDS
        while not _is_listening(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise InfoatomsError(f"The server on port {port} did not start. Its own messages are above.")
            time.sleep(0.2)
        yield process


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextmanager
def mlflow_ui(store_uri: str, port: int) -> Iterator[subprocess.Popen[bytes]]:
    arguments = ["-m", "mlflow", "ui", "--backend-store-uri", store_uri, "--workers", "1"]
    arguments += ["--uvicorn-opts", "--log-level warning"]
    # Background jobs would take nine more processes and 2 GB, for features that are not used here.
    settings = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_ENABLE_AI_GATEWAY": "false"}
    with server(arguments, port, settings) as process:
        yield process


@contextmanager
def deployments(script: Path, port: int) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    """Serve the script's deployments, on PREFECT_API_URL or else on a server of our own."""
    with ExitStack() as stack:
        if not (api := os.environ.get("PREFECT_API_URL")):
            api = f"http://{HOST}:{port}/api"
            # By default any web page open in the user's browser may call the server, and so start runs.
            origins = f"http://{HOST}:{port},http://localhost:{port}"
            settings = {
                "PREFECT_API_URL": api,
                "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": origins,
                # In a terminal Prefect would stop to ask about the user's profile, or switch it unasked.
                "PREFECT_CLI_PROMPT": "false",
            }
            stack.enter_context(server(["-m", "prefect", "server", "start"], port, settings))
        settings = {"PREFECT_API_URL": api, "PREFECT_RUNNER_POLL_FREQUENCY": "2"}
        yield api, stack.enter_context(running([str(script)], settings))
