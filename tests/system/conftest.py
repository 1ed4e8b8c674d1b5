import os
import signal
import subprocess
import threading
from contextlib import suppress

import psutil
import pytest

from tests.support import environment


def copy_screen(terminal, log):
    with suppress(OSError), os.fdopen(terminal, "rb", 0) as screen, log.open("ab", 0) as copy:
        while shown := screen.read(4096):
            copy.write(shown)


@pytest.fixture
def start(tmp_path):
    """Starts a command in the background. Whatever is left of it is killed when the test ends."""
    started = []

    def start_command(folder, *command, in_terminal=False, **variables):
        log = tmp_path / f"background-{len(started)}.log"
        log.touch()
        if in_terminal:
            terminal, device = os.openpty()
            threading.Thread(target=copy_screen, args=(terminal, log), daemon=True).start()
        with os.fdopen(device, "wb") if in_terminal else log.open("wb") as output:
            process = psutil.Popen(
                [str(part) for part in command],
                cwd=folder,
                env=environment(**variables),
                stdin=output if in_terminal else None,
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
        print(process.args, process.log.read_text(errors="replace")[-3000:])
