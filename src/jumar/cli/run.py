"""`jumar run`"""

from jumar.cli._options import program_command
from jumar.cli._program import Program


@program_command
def command(program: Program) -> int:
    """Run a program on the simulator.

    PROGRAM runs unchanged, with the simulated `npu` device and the TileLang back end, and its exit status is the
    command's. Options come before it.
    """
    return program.run()
