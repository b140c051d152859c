"""The compiler's options that hand the reserved top of UB to a kernel. A unit has the macro that each sets."""

from __future__ import annotations

from collections.abc import Container

FLAGS = {
    "--cce-disable-asc-reserved-ubuf": "-D__ASC_DISABLE_RESERVED_UBUF__",
    "--cce-disable-vf-stack-reserved-ubuf": "-D__ASC_DISABLE_VF_STACK_RESERVED__",
}


def options_in(flags: Container[str]) -> list[str]:
    return [option for option, flag in FLAGS.items() if flag in flags or f"{flag}=1" in flags]
