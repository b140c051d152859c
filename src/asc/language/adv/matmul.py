"""The library's matrix multiplication, C = A @ B + bias."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc._exports import export_siblings
from asc.language.adv.matmul_configs import get_matmul_api_tiling
from asc.language.core.dispatch import call
from asc.language.core.ir_value import CLASSES, GlobalAddress, Object, RuntimeBool, RuntimeInt, describe
from asc.language.core.params import Params
from asc.language.core.tracing import RuntimeLoop, Trace, require_kernel
from jumar import ir
from jumar.library.matmul import batch_iteration, iteration, registration, setters
from jumar.library.matmul.config import MatmulApiStaticTiling, MatmulConfig, MatmulType, Spec
from jumar.library.matmul.enums import MatmulPolicy
from jumar.library.matmul.job import matmul_type, spec_of

if TYPE_CHECKING:
    from asc.language.adv.matmul_tiling import TCubeTiling
    from asc.language.core.tensor import BaseTensor, GlobalTensor, LocalTensor
    from asc.language.fwk.tpipe import TPipe

__all__ = ["Matmul", "register_matmul"]
export_siblings(__name__)


class MatrixOffset(Params, struct=iteration.MATRIX_OFFSET):
    """Where a block lies in C."""


def _require_library(trace: Trace, spec: Spec) -> None:
    if spec.cube_only:
        trace.defines.append("ASCENDC_CUBE_ONLY")
    trace.includes.append("lib/matmul_intf.h")
    trace.preamble.extend((spec.static_tiling or spec.config).definitions)


def _as_word(data: Any) -> Any:
    return data.to(ir.u64) if isinstance(data, ir.Value) and isinstance(data.type, ir.Pointer) else data


class Matmul(Object):
    """Multiplies one core's share of the matrices that a tiling describes.

    Register it, set its operands, and then call `iterate`, `iterate_all` or `iterate_batch`. In a mixed kernel the
    vector cores make these calls and their cube core does the work. With `matmul_cube_only=True` it makes them itself.
    """

    def __init__(
        self,
        a: MatmulType,
        b: MatmulType,
        c: MatmulType,
        bias: MatmulType | None = None,
        matmul_config: MatmulConfig | MatmulApiStaticTiling | None = None,
        matmul_policy: MatmulPolicy | int | None = MatmulPolicy.MatmulPolicy,
    ) -> None:
        trace = require_kernel("Matmul")
        for name, type_ in (("a", a), ("b", b), ("c", c), ("bias", bias or c)):
            if not isinstance(type_, MatmulType):
                raise ValueError(f"Matmul: '{name}' must be a MatmulType, not {describe(type_)}")
        static = matmul_config if isinstance(matmul_config, MatmulApiStaticTiling) else None
        config = static.cfg if static else matmul_config or MatmulConfig()
        if not isinstance(config, MatmulConfig):
            raise ValueError(f"Matmul: 'matmul_config' must be a MatmulConfig, not {describe(config)}")
        bias = bias or MatmulType(c.position, c.format, c.dtype)
        shapes = (getattr(config, f"{size}_{axis}") for size in ("single_core", "basic") for axis in "mnk")
        if static is None and all(shapes):
            # As in pyasc, a config that has every shape needs no TCubeTiling.
            static = get_matmul_api_tiling(config, a, b, c, bias)
        spec = Spec(a, b, c, bias, config, static, MatmulPolicy(matmul_policy or 0), trace.options.matmul_cube_only)
        _require_library(trace, spec)
        self.ref = ir.declare(matmul_type(spec))

    def init(self, tiling: TCubeTiling, pipe: TPipe | None = None) -> None:
        """Take a tiling, where `register_matmul` was given none or another."""
        call(registration.INIT, self, tiling, pipe)

    def set_tensor_a(self, *args: Any, **kwargs: Any) -> None:
        """`(tensor, transpose=False)`, or `(scalar)` for the format SCALAR. The next product starts afresh."""
        call(setters.SET_TENSOR_A, self, *args, **kwargs)

    def set_tensor_b(self, *args: Any, **kwargs: Any) -> None:
        """As `set_tensor_a`. A transposed B is stored as N rows of K."""
        call(setters.SET_TENSOR_B, self, *args, **kwargs)

    def set_bias(self, tensor: BaseTensor) -> None:
        """Add a row to every row of C. In a mixed kernel it holds for one product."""
        call(setters.SET_BIAS, self, tensor)

    def disable_bias(self) -> None:
        """Leave the bias out of the products that follow."""
        call(setters.DISABLE_BIAS, self)

    def set_tail(self, tail_m: RuntimeInt = -1, tail_n: RuntimeInt = -1, tail_k: RuntimeInt = -1) -> None:
        """Change this core's share, such as at the edge of C. -1 keeps an extent."""
        call(setters.SET_TAIL, self, tail_m, tail_n, tail_k)

    def set_single_shape(self, single_m: RuntimeInt, single_n: RuntimeInt, single_k: RuntimeInt) -> None:
        """Set the size of this core's share of the product, as `set_tail` does."""
        call(setters.SET_SINGLE_SHAPE, self, single_m, single_n, single_k)

    def set_org_shape(
        self,
        org_m: RuntimeInt,
        org_n: RuntimeInt,
        org_ka: RuntimeInt,
        org_kb: RuntimeInt | None = None,
        org_kc: RuntimeInt | None = None,
    ) -> None:
        """Change the extents in memory. `org_kc` is the length of C's rows, where that is not `org_n`."""
        org_kb = org_ka if org_kb is None and org_kc is not None else org_kb
        call(setters.SET_ORG_SHAPE, self, org_m, org_n, org_ka, *(() if org_kb is None else (org_kb, org_kc)))

    def set_hf32(self, enable_hf32: RuntimeBool = False, trans_mode: RuntimeInt = 0) -> None:
        """Round float32 operands to HF32 first. Ties go to even in mode 0, and away from zero in mode 1."""
        call(setters.SET_HF32, self, enable_hf32, trans_mode)

    def set_sub_block_idx(self, index: RuntimeInt) -> None:
        """In a cube core's own Matmul, the vector core that it works for."""
        call(setters.SET_SUB_BLOCK, self, index)

    def get_sub_block_idx(self) -> ir.Value:
        """What `set_sub_block_idx` was given."""
        return call(setters.GET_SUB_BLOCK, self)

    def set_quant_scalar(self, quant_scalar: RuntimeInt) -> None:
        """Scale all of C. The low 32 bits are a float32, and bits 37 to 45 an offset for 8-bit results."""
        call(setters.SET_QUANT_SCALAR, self, quant_scalar)

    def set_quant_vector(self, quant_vector: GlobalTensor) -> None:
        """Scale each column of C by its own uint64 word, as in `set_quant_scalar`."""
        call(setters.SET_QUANT_VECTOR, self, quant_vector)

    def set_tensor_scale_a(self, tensor: GlobalTensor, transpose: RuntimeBool = False) -> None:
        """A's block scales, as `[m, k / 64, 2]`, or transposed as `[k / 64, m, 2]`."""
        call(setters.SET_SCALES_A, self, tensor, transpose)

    def set_tensor_scale_b(self, tensor: GlobalTensor, transpose: RuntimeBool = False) -> None:
        """B's block scales, as `[k / 64, n, 2]`, or transposed as `[n, k / 64, 2]`."""
        call(setters.SET_SCALES_B, self, tensor, transpose)

    def set_sparse_index(self, index_global: GlobalTensor) -> None:
        """The two-bit positions of a sparse B's values, in NZ."""
        call(setters.SET_SPARSE_INDEX, self, index_global)

    def set_batch_num(self, batch_a: RuntimeInt, batch_b: RuntimeInt) -> None:
        """The matrices in a batch of A and of B, for `iterate_batch` in a cube-only kernel."""
        call(setters.SET_BATCH_NUM, self, batch_a, batch_b)

    def set_workspace(self, addr: GlobalTensor | GlobalAddress, size: RuntimeInt | None = None) -> None:
        """Where `iterate(sync=False)` and `iterate_n_batch` leave their results. An address comes with a size."""
        call(setters.SET_WORKSPACE, self, addr, *(() if size is None else (size,)))

    def set_self_define_data(self, data_ptr: GlobalAddress | RuntimeInt) -> None:
        """A word for the copy callbacks of a Matmul written in Ascend C."""
        call(setters.SET_SELF_DEFINE_DATA, self, _as_word(data_ptr))

    def set_user_def_info(self, tiling_ptr: GlobalAddress) -> None:
        """An address for those callbacks."""
        call(setters.SET_USER_DEF_INFO, self, _as_word(tiling_ptr))

    def iterate(
        self, en_partial_sum: RuntimeBool = False, sync: bool = True, local_c_matrix: LocalTensor | None = None
    ) -> RuntimeLoop:
        """`with matmul.iterate() as count:` computes a base block of C before each pass through its body.

        As in Ascend C, `while matmul.iterate():` does the same, and the call alone takes one step.
        `en_partial_sum` adds to the block that is already in L0C. With `sync=False` the cube core runs ahead, into
        the workspace. `local_c_matrix` takes the block where C is at CO1.
        """
        return RuntimeLoop(lambda: call(iteration.ITERATE, self, en_partial_sum, sync, local_c_matrix))

    def get_tensor_c(self, *args: Any, **kwargs: Any) -> GlobalTensor | None:
        """`(tensor, en_atomic=0, en_sequential_write=False, sync=True, optional_tensor=None)` writes the block.

        It goes to its place in C, or with `en_sequential_write` to the tensor's start, packed. With no tensor and
        `sync=False`, the result is the block in the workspace.
        """
        return call(iteration.GET_TENSOR_C, self, *args, **kwargs)

    def async_get_tensor_c(self, c: LocalTensor) -> None:
        """Start copying in the next block of `iterate(sync=False)`."""
        call(iteration.ASYNC_GET_TENSOR_C, self, c)

    def wait_get_tensor_c(self) -> None:
        """Hold the vector unit until that copy is done."""
        call(iteration.WAIT_GET_TENSOR_C, self)

    def get_offset_c(self) -> MatrixOffset:
        """Reserved by the vendor: no chip has it."""
        return call(iteration.GET_OFFSET_C, self)

    def iterate_all(
        self,
        tensor: BaseTensor,
        en_atomic: RuntimeInt = 0,
        sync: bool = True,
        en_sequential_write: RuntimeBool | None = None,
        wait_iterate_all: RuntimeBool | None = None,
        fake_msg: RuntimeBool | None = None,
    ) -> None:
        """Compute and write this core's whole share. `en_atomic` 1, 2 or 3 adds to C, or keeps the larger or smaller.

        The last three options are for a C in global memory.
        """
        if wait_iterate_all is True and sync:
            raise ValueError("iterate_all: wait_iterate_all=True needs sync=False")
        options = {
            "en_sequential_write": en_sequential_write,
            "wait_iterate_all": wait_iterate_all,
            "fake_msg": fake_msg,
        }
        given = {name: value for name, value in options.items() if value is not None}
        call(iteration.ITERATE_ALL, self, tensor, en_atomic, sync, **given)

    def wait_iterate_all(self) -> None:
        """Wait for `iterate_all(sync=False, wait_iterate_all=True)`."""
        call(iteration.WAIT_ITERATE_ALL, self)

    def iterate_batch(self, *args: Any, **kwargs: Any) -> None:
        """Compute a batch of products.

        In a mixed kernel: `(tensor, batch_a, batch_b, en_sequential_write, matrix_stride_a=0, matrix_stride_b=0,
        matrix_stride_c=0, en_partial_sum=False, en_atomic=0, sync=True, wait_iterate_batch=False)`.
        In a cube-only one, after `set_batch_num`: `(tensor, en_partial_sum, en_atomic, en_sequential_write)` and
        the strides.
        """
        forms = (
            batch_iteration.CUBE_ITERATE_BATCH if spec_of(self.ref).cube_only else batch_iteration.MIXED_ITERATE_BATCH
        )
        call(forms, self, *args, **kwargs)

    def wait_iterate_batch(self) -> None:
        """Wait for a batch that was started with `sync=False` and `wait_iterate_batch=True`."""
        call(batch_iteration.WAIT_ITERATE_BATCH, self)

    def iterate_n_batch(self, *args: Any, **kwargs: Any) -> None:
        """Compute `batch_loop` batches into the workspace.

        `(batch_loop, batch_a, batch_b, en_sequential_write, matrix_stride_a=0, matrix_stride_b=0, matrix_stride_c=0,
        sync=True, wait_iterate_batch=False)`
        """
        call(batch_iteration.ITERATE_N_BATCH, self, *args, **kwargs)

    def get_batch_tensor_c(self, *args: Any, **kwargs: Any) -> GlobalTensor | None:
        """`([tensor,] batch_a, batch_b, en_sequential_write=False, sync=True)` fetches the next of those batches.

        Pass `sync=False`, as to `iterate_n_batch`.
        """
        return call(batch_iteration.GET_BATCH_TENSOR_C, self, *args, **kwargs)

    def end(self) -> None:
        """Give up the cube core's buffers, before another Matmul computes."""
        call(iteration.END, self)


CLASSES["Matmul"] = Matmul


def register_matmul(
    pipe: TPipe, workspace: GlobalAddress, matmul: Matmul, tiling: TCubeTiling | None = None, *others: Any
) -> None:
    """Start the library, with a workspace of 16 MiB. Up to three more Matmuls may follow, each with its tiling.

    In a mixed kernel the cube core stays in this call and serves its vector cores, so only they run what follows.
    """
    if len(others) % 2 or (others and tiling is None):
        raise TypeError("register_matmul takes several Matmuls each followed by its tiling")
    tilings = () if tiling is None else (tiling, *others[1::2])
    call(registration.REGISTER, pipe, workspace, (matmul, *others[::2]), tilings)
