"""An operator as a function: each call is checked, inferred, tiled and launched."""

from __future__ import annotations

import sys
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from jumar import locks
from jumar.chips import MAX_BLOCKS, Chip
from jumar.cpp.project import messages
from jumar.cpp.project.calls import Call
from jumar.cpp.project.definition import Definition, Form
from jumar.cpp.project.host import Host, with_log
from jumar.cpp.project.memory import Memory, system_workspace_bytes
from jumar.cpp.project.messages import Answer
from jumar.cpp.project.variants import Variant, Variants
from jumar.errors import KernelError, bad_argument
from jumar.sim.run import observers

_INVALID_KEY = (1 << 64) - 1


class Operator:
    """Call it with the inputs in the order of the OpDef, and the attributes by name."""

    def __init__(self, definition: Definition, host: Host, variants: Variants, chip: Chip) -> None:
        self.name, self._definition, self._host, self._chip = definition.name, definition, host, chip
        self._variants, self._compiled = variants, dict[tuple[tuple[Form, ...], int], Variant]()
        self._compiling = locks.fork_safe(threading.Lock())

    def __repr__(self) -> str:
        definition = self._definition
        inputs = [each.name + "=None" * each.is_optional for each in definition.inputs]
        named = [each.name + f"={each.default!r}" * (each.default is not None) for each in definition.attributes]
        parameters = ", ".join([*inputs, *["*"] * bool(named), *named])
        return f"<operator {self.name}({parameters}) -> ({', '.join(each.name for each in definition.outputs)})>"

    def register(self, name: str) -> None:
        """Make this `torch.ops.namespace.name`, for tensors on `npu`. There, attributes may follow the inputs."""
        from jumar.cpp.project import pytorch

        pytorch.register(self, self._definition, name)

    def __call__(
        self,
        /,
        *inputs: Any,
        outputs: Sequence[Any] | None = None,
        formats: Mapping[str, str] | None = None,
        **attributes: Any,
    ) -> Any:
        """`outputs` gives the tensors to fill, in place of inferring them. `formats` names those that are not ND."""
        call = Call(self._definition, inputs, attributes, outputs, formats)
        groups = [call.attributes[index] for index in self._definition.groups]
        answer = self._tile(call, groups)
        if call.fresh:
            call.make_outputs(answer.outputs)
        # As on the card, there is no launch for outputs that hold nothing.
        if not answer.outputs or any(0 not in shape for _, shape in answer.outputs):
            self._require_sane(answer)
            self._launch(call, answer, groups)
        return call.results()

    def _tile(self, call: Call, groups: list[str]) -> Answer:
        sizes = _sizes_of(groups) if groups else {}
        question = messages.question(self._definition, call.infers, call.described(), call.attributes, sizes)
        data, log = self._host.exchange(self.name, question)
        answer = messages.answer(data)
        if answer.failed:
            raise with_log(f"the {answer.failed} of {self.name} failed" + ", and logged nothing" * (not log), log)
        if answer.key == _INVALID_KEY:
            raise with_log(f"the tiling function of {self.name} made no valid tiling key", log)
        if log:
            sys.stdout.write(log)
        return answer

    def _require_sane(self, answer: Answer) -> None:
        chip = self._chip
        if not 1 <= answer.blocks <= MAX_BLOCKS:
            problem = f"chose {answer.blocks} blocks; give SetBlockDim a number from 1 to {MAX_BLOCKS}"
        elif answer.tiling_bytes > len(answer.tiling):
            problem = f"gave {answer.tiling_bytes} bytes of tiling data, but there is room for {len(answer.tiling)}"
        elif answer.workspace_bytes > chip.gm_bytes:
            problem = f"asks for {answer.workspace_bytes} bytes of workspace, and the {chip.name} has {chip.gm_bytes}"
        else:
            return
        raise bad_argument(RuntimeError(f"the tiling function of {self.name} {problem}"))

    def _launch(self, call: Call, answer: Answer, groups: list[str]) -> None:
        variant = self._compiled.get((call.forms, answer.key)) or self._compile(call.forms, answer.key)
        variant.check_tiling(answer.tiling_name, answer.tiling_bytes)
        memory, reserved = Memory(), system_workspace_bytes(self._chip)
        try:
            arguments: list[Any] = []
            for index, operand in enumerate(self._definition.operands):
                own, first_values = call.tensors[index], operand.initial_values
                for each in own if first_values else ():
                    each[...] = first_values[call.column % len(first_values)]
                is_written = index not in call.fresh or bool(first_values)
                if not own:
                    arguments.append(None)
                elif operand.is_list:
                    arguments.append(memory.tensor_list(operand.name, own, is_written))
                else:
                    arguments.append(memory.tensor(operand.name, own[0], is_written))
            arguments.append(memory.workspace(answer.workspace_bytes, reserved))
            arguments.append(memory.tiling(answer.tiling, variant.tiling_bytes))
            variant.launch(answer.blocks, arguments, groups)
        except KernelError as error:
            if "workspace" in error.message.lower() and error.kind == "out-of-bounds":
                error.add_note(
                    f"  note: the first {reserved} bytes of a workspace are the system's, so the tiling function must "
                    f"add GetLibApiWorkSpaceSize() to what the kernel uses; it asked for {answer.workspace_bytes}"
                )
            raise
        finally:
            memory.release()

    def _compile(self, forms: tuple[Form, ...], key: int) -> Variant:
        with self._compiling:
            if (forms, key) not in self._compiled:
                try:
                    self._compiled[forms, key] = self._variants.compile(forms, key)
                except KernelError as error:
                    for observer in observers.active:
                        observer.refused(error.finding)
                    raise error.with_traceback(None) from None
            return self._compiled[forms, key]


def _sizes_of(groups: Sequence[str]) -> dict[str, int]:
    from jumar.hccl.ranks import this_member

    return {name: this_member().endpoint(name).size for name in groups}
