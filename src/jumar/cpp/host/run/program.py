"""Runs an executable, and serves it from this process, so that the command's observers see its launches."""

from __future__ import annotations

import os
import signal
import socket
import subprocess
from collections.abc import Sequence
from functools import partial

from jumar.cpp.host.run.processes import OtherProcess
from jumar.cpp.host.run.server import Server, crash_message
from jumar.output import say
from jumar.sim.run import observers

_CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGABRT, signal.SIGTRAP)


def run(executable: str, argv: Sequence[str]) -> int:
    """The exit status: the program's, or 1 if it ignored a kernel that failed."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            environment = os.environ | {"JUMAR_CHANNEL": f"{theirs.fileno()},{os.getpid()}"}
            # Under the debugger, Ctrl-C opens the prompt, and the program must be able to go on afterwards.
            is_debugged = any(observer.is_debugging for observer in observers.active)
            start = partial(signal.signal, signal.SIGINT, signal.SIG_IGN) if is_debugged else None
            child = subprocess.Popen(
                argv, executable=executable, env=environment, pass_fds=[theirs.fileno()], preexec_fn=start
            )
        server = Server(OtherProcess(ours))
        try:
            server.serve()
            status = child.wait()
        finally:
            child.kill()
            child.wait()
    if -status in _CRASHES and not server.has_reported_crash:
        say(crash_message(-status))
    return 128 - status if status < 0 else status or int(server.has_failed)
