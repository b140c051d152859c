"""Python runs this as it starts, in every child of a process that called `jumar.activate()`.

The child may be any Python, with or without Jumar, so this file uses nothing recent.
"""

import os
import sys


def _activate():  # type: () -> None
    if os.environ.get("JUMAR_ACTIVE") != "1" or sys.hexversion < 0x030B0000:
        return
    try:
        from jumar.activation import activate_child
    except ImportError:
        return
    activate_child()


def _run_the_users_own():  # type: () -> None
    """This file hides any other of its name, so it steps aside and imports that one."""
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
try:
    _activate()
finally:
    _run_the_users_own()
