"""The `animalai` client, made to listen on loopback only and never to leave its player running."""

from __future__ import annotations

import atexit
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from typing import Any

import grpc
from animalai import AnimalAIEnvironment
from mlagents_envs import rpc_communicator

GRACE_SECONDS = 3
KILL = int(getattr(signal, "SIGKILL", signal.SIGTERM))
# The client starts the player as the leader of a new process group, where there are such things.
kill_group = getattr(os, "killpg", os.kill)
# Its input closes when this process dies, even by a signal that cannot be caught.
WATCHDOG = f"import os, sys; sys.stdin.read(); os.{kill_group.__name__}(int(sys.argv[1]), {KILL})"


class _DaemonThreads(Executor):
    """Python joins a pool's threads before `atexit`, which hangs while one of them is holding the player."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future:
        future: Future = Future()

        def run() -> None:
            try:
                future.set_result(function(*args, **kwargs))
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return future


class _LoopbackCommunicator(rpc_communicator.RpcCommunicator):
    def create_server(self) -> None:
        """The protocol has no authentication. The system picks the port, so workers never collide."""
        self.server = grpc.server(_DaemonThreads(), options=[("grpc.so_reuseport", 0)])
        self.unity_to_external = rpc_communicator.UnityToExternalServicerImplementation()
        rpc_communicator.add_UnityToExternalProtoServicer_to_server(self.unity_to_external, self.server)
        self.port = self.server.add_insecure_port("127.0.0.1:0")
        self.server.start()
        self.is_open = True

    def poll_for_timeout(self, poll_callback: Callable[[], None] | None = None) -> None:
        # The client would notice a crashed player only after a tenth of its time-out.
        for _ in range(10 * self.timeout_wait):
            if self.unity_to_external.parent_conn.poll(0.1):
                return
            if poll_callback:
                poll_callback()
        raise rpc_communicator.UnityTimeOutException(f"It did not answer in {self.timeout_wait} seconds.")


class Player(AnimalAIEnvironment):
    _process: subprocess.Popen | None = None
    _watchdog: subprocess.Popen | None = None
    _communicator: _LoopbackCommunicator | None = None

    def __init__(self, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except BaseException:
            self._close(0)
            raise

    def close(self, timeout: float = GRACE_SECONDS) -> None:
        self._close(timeout)

    def _get_communicator(self, worker_id: int, base_port: int, timeout_wait: int) -> _LoopbackCommunicator:
        communicator = _LoopbackCommunicator(worker_id, base_port, timeout_wait)
        self._port = communicator.port
        return communicator

    def _send_academy_parameters(self, parameters: Any) -> Any:
        """The first thing that the client does after starting the player."""
        assert self._process is not None
        self._watchdog = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", WATCHDOG, str(self._process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        return super()._send_academy_parameters(parameters)

    def _close(self, timeout: float = GRACE_SECONDS) -> None:
        atexit.unregister(self._close)
        self._loaded = False
        process, watchdog, self._process, self._watchdog = self._process, self._watchdog, None, None
        try:
            if self._communicator:
                self._communicator.close()
            if process:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(timeout)
        finally:
            if process:
                with suppress(OSError):  # already gone
                    kill_group(process.pid, KILL)
                process.wait()
            if watchdog:
                watchdog.kill()
                watchdog.communicate()
