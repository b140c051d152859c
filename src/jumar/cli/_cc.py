"""`jumar-cc`"""

from __future__ import annotations

import sys

from jumar import __version__
from jumar.errors import CompileError
from jumar.output import say

_HELP = """\
Usage: jumar-cc [OPTIONS] FILE...

  Compile and link Ascend C and C++, for Jumar's simulator. It takes bisheng's usual options.

Options:
  --npu-arch=dav-2201   The chips to compile for.
  --enable-simt         The kernels are pure SIMT, and are launched with threads.
  -c                    Compile to an object, and do not link.
  -dc                   As -c, and kernels may call the functions of other such files.
  -o FILE               The output.
  -shared               Make a shared library.
  -x asc                The files that follow are Ascend C, whatever their names.
  -D, -U, -I, -L, -l, -O, -std, -MD, -MF, -MT, -Wl
                        As for any C++ compiler."""


def main() -> int:
    arguments = sys.argv[1:]
    if {"-h", "--help", "--version"}.intersection(arguments):
        print(f"jumar-cc, version {__version__}" if "--version" in arguments else _HELP)
        return 0
    from jumar.cpp.host.building import driver

    try:
        driver.run(arguments)
    except (driver.UsageError, ValueError) as error:
        say(f"jumar-cc: {error}")
        return 2
    except (CompileError, ModuleNotFoundError, OSError) as error:
        say(error if isinstance(error, CompileError) else f"jumar-cc: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
