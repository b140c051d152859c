"""A command on a real terminal, to type at."""

import contextlib
import fcntl
import os
import pty
import select
import subprocess
import sys
import termios
import time
from pathlib import Path

PROMPT = "(jumar) "
CTRL_C, CTRL_D = "\x03", "\x04"


class Terminal:
    def __init__(self, folder, *arguments):
        self._ours, theirs = pty.openpty()
        self.process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            env={**os.environ, "TERM": "dumb"},
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)

    def read(self, until=PROMPT):
        """What the terminal shows, up to this text or the end of the program."""
        shown, deadline = b"", time.monotonic() + 200
        while not shown.endswith(until.encode()):
            assert select.select([self._ours], [], [], max(deadline - time.monotonic(), 0))[0], shown.decode()
            chunk = b""
            with contextlib.suppress(OSError):  # Linux ends a terminal's output with an error
                chunk = os.read(self._ours, 1)
            if not chunk:
                break
            shown += chunk
        return shown.decode().replace("\r\n", "\n").removesuffix(until)

    def wait_until_reading(self):
        """readline misses a signal that comes between its prompt and its wait for a key."""
        while "(sleeping)" not in Path(f"/proc/{self.process.pid}/status").read_text():
            time.sleep(0.01)

    def wait_until_working(self):
        """An echo comes before the prompt has acted on the line. A fifth of a second of CPU time comes after."""

        def ticks():
            return int(Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()[11])

        enough = ticks() + os.sysconf("SC_CLK_TCK") // 5
        while ticks() < enough:
            time.sleep(0.01)

    def press(self, keys, until=PROMPT):
        os.write(self._ours, keys.encode())
        return self.read(until)

    def type(self, line, until=PROMPT):
        """The answer, without the echo."""
        return self.press(line + "\n", until).partition("\n")[2].rstrip("\n")
