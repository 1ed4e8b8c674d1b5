import signal
import subprocess
from contextlib import suppress

import psutil
import pytest

from tests.support import environment


@pytest.fixture
def start(tmp_path):
    """Starts a command in the background. Whatever is left of it is killed when the test ends."""
    started = []

    def start_command(folder, *command, **variables):
        log = tmp_path / f"background-{len(started)}.log"
        with log.open("w") as output:
            process = psutil.Popen(
                [str(part) for part in command],
                cwd=folder,
                env=environment(**variables),
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                # A test suite that itself runs in the background would pass on its deafness to Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        process.log = log
        started.append(process)
        return process

    yield start_command
    for process in started:
        with suppress(psutil.NoSuchProcess):
            for member in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        print(process.args, process.log.read_text()[-3000:])
