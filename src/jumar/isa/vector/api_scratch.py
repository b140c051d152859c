"""The top of UB before the 950, which a few calls overwrite. A kernel with none of them may use it."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Value, i64
from jumar.isa.machine import Machine, Register

API_SCRATCH_BYTES = 8 * 1024
_SITES = Register("API scratch", ir.struct("ApiScratch", borrower=i64, owner=i64))


def _start(m: Machine) -> int:
    return m.chip.memory_bytes["UB"] - API_SCRATCH_BYTES


def _claim(m: Machine, role: str) -> None:
    sites = m.register(_SITES)
    sites.part(role).set(m.core.site)
    message = f"{{:site}} keeps data above UB byte {_start(m)}, which the call on {{:site}} overwrites as its scratch"
    hint = f"keep every buffer of this kernel within the first {_start(m) >> 10} KB"
    clash = (sites.borrower != 0) & (sites.owner != 0)
    here = m.core.site
    with ir.if_(clash):
        m.locate(sites.borrower)
        m.report(True, "out-of-bounds", "error", message, sites.owner, sites.borrower, hint=hint)
        m.locate(here)


def borrow(m: Machine) -> None:
    """The running call uses it."""
    if m.is_checking and not m.chip.is_950:
        m.routine(_claim, "borrower")


def keep_data(m: Machine, end: Value) -> None:
    """The kernel itself reaches UB up to `end`."""
    if not m.chip.is_950:
        with ir.if_(end > _start(m), unlikely=True):
            m.routine(_claim, "owner")
