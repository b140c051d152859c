"""`jumar debug`"""

from jumar.cli._options import program_command
from jumar.cli._program import Program


@program_command
def command(program: Program) -> int:
    """Run a program under the debugger.

    It stops before PROGRAM starts, at a prompt with pdb's commands, such as `break FILE:LINE` and `continue`. They
    apply to the lines of kernels. A fault or a deadlock opens the prompt too, and so does Ctrl-C.
    """
    from jumar.debugger.session import Session

    with Session(program.target).running():
        return program.run()
