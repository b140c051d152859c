"""The pipe that owns a core's local memory, and the queues and buffers that it fills."""

from __future__ import annotations

from typing import Any

from asc.language.core.dispatch import call
from asc.language.core.ir_value import CLASSES, Object, RuntimeInt, describe, unwrap
from asc.language.core.tensor import LocalTensor, rebind
from asc.language.core.tracing import require_kernel
from jumar import ir
from jumar.isa.sync.flags import HardEvent
from jumar.isa.tensor.types import TPosition, local_tensor
from jumar.library.buffers import pools, queues

__all__ = ["TBuf", "TBufPool", "TPipe", "TQue", "TQueBind", "get_tpipe_ptr"]


def _position(owner: str, name: str, given: Any) -> TPosition:
    require_kernel(owner)
    if not isinstance(position := unwrap(given), TPosition):
        raise TypeError(f"{owner}: '{name}' must be a TPosition, not {describe(given)}")
    return position


def _count(owner: str, name: str, given: Any) -> int:
    if not isinstance(count := unwrap(given), int) or count < 0:
        raise TypeError(f"{owner}: '{name}' must be a constant that is not negative, not {describe(given)}")
    return count


def _adopt(queue: Object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    for tensor in (*args, *kwargs.values()):
        if isinstance(tensor, LocalTensor) and isinstance(tensor.ref, ir.Var):
            own = local_tensor(tensor.dtype, queue.ref.type.position)
            if tensor.is_placeholder and tensor.ref.type.position is TPosition.VECCALC:
                tensor.ref.retype(own)
            elif tensor.ref.type.memory is not own.memory:
                rebind(tensor, own)
            tensor.is_placeholder = False


class TQueBind(Object):
    """Buffers that pass from the pipe that fills them at `src` to the one that uses them at `dst`.

    `depth` is how many may wait in the queue. With a depth of 0, `alloc_tensor` and `deque` take the tensor itself.
    """

    def __init__(
        self, src: TPosition = TPosition.VECIN, dst: TPosition = TPosition.VECIN, depth: int = 0, mask: int = 0
    ) -> None:
        src, dst = _position("TQueBind", "src", src), _position("TQueBind", "dst", dst)
        depth, mask = _count("TQueBind", "depth", depth), _count("TQueBind", "mask", mask)
        self.ref = ir.declare(queues.bound_queue_type(src, dst, depth, mask))

    def alloc_tensor(self, *args: Any, **kwargs: Any) -> Any:
        """`alloc_tensor(dtype)` gives the next free buffer, once its last user is done with it."""
        _adopt(self, args, kwargs)
        return call([queues.ALLOC_TENSOR, queues.ALLOC_TENSOR_IN_PLACE], self, *args, **kwargs)

    def enque(self, *args: Any, **kwargs: Any) -> ir.Value:
        """`enque(tensor)` hands it on when the filling pipe is done. It gives false if the queue is full."""
        return call(queues.ENQUE, self, *args, **kwargs)

    def deque(self, *args: Any, **kwargs: Any) -> Any:
        """`deque(dtype)` gives the oldest tensor, and makes the using pipe wait until it is filled."""
        _adopt(self, args, kwargs)
        return call([*queues.DEQUE, queues.DEQUE_IN_PLACE], self, *args, **kwargs)

    def free_tensor(self, tensor: LocalTensor) -> None:
        """Give the buffer back, when the using pipe is done."""
        call(queues.FREE_TENSOR, self, tensor)

    def free_all_event(self) -> None:
        """Wait for the freed buffers now, so that their event ids serve other queues."""
        call(queues.FREE_ALL_EVENT, self)

    def get_tensor_count_in_que(self) -> ir.Value:
        """How many tensors have been enqueued and not yet dequeued."""
        return call(queues.TENSOR_COUNT, self)

    def has_tensor_in_que(self) -> ir.Value:
        """Whether `deque` would find a tensor."""
        return call(queues.HAS_TENSOR, self)

    def vacant_in_que(self) -> ir.Value:
        """Whether `enque` would find room."""
        return call(queues.IS_VACANT, self)

    def has_idle_buffer(self) -> ir.Value:
        """Whether `alloc_tensor` would find a free buffer."""
        return call(queues.HAS_IDLE_BUFFER, self)

    def init_buf_handle(self, *args: Any, **kwargs: Any) -> None:
        """For a pool class of one's own, which only C++ can write."""
        raise NotImplementedError(
            "init_buf_handle needs a TBufHandle, which no pyasc call gives; use TBufPool.init_buffer"
        )

    def init_start_buf_handle(self, *args: Any, **kwargs: Any) -> None:
        """For a pool class of one's own, which only C++ can write."""
        raise NotImplementedError(
            "init_start_buf_handle needs a TBufHandle, which no pyasc call gives; use TBufPool.init_buffer"
        )


class TQue(TQueBind):
    """A queue whose two pipes follow from its position."""

    def __init__(self, pos: TPosition = TPosition.VECIN, depth: int = 1, mask: int = 0) -> None:
        pos, depth, mask = _position("TQue", "pos", pos), _count("TQue", "depth", depth), _count("TQue", "mask", mask)
        self.ref = ir.declare(queues.queue_type(pos, depth, mask))


class TBuf(TQueBind):
    """One buffer for temporaries, with no synchronisation of its own."""

    def __init__(self, pos: TPosition = TPosition.VECCALC) -> None:
        self.ref = ir.declare(queues.buffer_type(_position("TBuf", "pos", pos)))

    def get(self, dtype: ir.DType, len: Any = None, shape: Any = None) -> LocalTensor:
        """The whole buffer, or its first `len` elements."""
        if isinstance(len, tuple | list):
            len, shape = None, len
        tensor = call(queues.GET, self, dtype, len)
        if shape is not None:
            tensor.shape = shape
        return tensor

    def get_with_offset(self, size: RuntimeInt, buf_offset: RuntimeInt, dtype: ir.DType) -> LocalTensor:
        """`size` elements, from byte `buf_offset` of the buffer."""
        return call(queues.GET_WITH_OFFSET, self, size, buf_offset, dtype)


class _Owner(Object):
    def init_buffer(self, *args: Any, **kwargs: Any) -> None:
        """`init_buffer(que, num, len)` gives a queue `num` buffers of `len` bytes; a TBuf takes just `len`."""
        if "num" in kwargs and "len" not in kwargs and isinstance(args[0] if args else kwargs.get("buf"), TBuf):
            kwargs["len"] = kwargs.pop("num")
        call(queues.INIT_BUFFER, self, *args, **kwargs)

    def init_buf_pool(self, buf_pool: TBufPool, len: RuntimeInt = 0, share_buf: TBufPool | None = None) -> None:
        """Give a pool `len` bytes: new ones, or those of `share_buf`."""
        call(pools.INIT_POOL, self, buf_pool, len, share_buf)


class TBufPool(_Owner):
    """A part of the pipe's memory, with room for `buf_id_size` buffers, that can be reset and shared."""

    def __init__(self, pos: TPosition = TPosition.VECCALC, buf_id_size: int = 4) -> None:
        pos, count = _position("TBufPool", "pos", pos), _count("TBufPool", "buf_id_size", buf_id_size)
        self.ref = ir.declare(pools.pool_type(pos, count))

    def reset(self) -> None:
        """Wait for the pool's buffers, and forget them."""
        call(pools.RESET_POOL, self)


class TPipe(_Owner):
    """The owner of a core's local memories and event ids. A kernel has one at a time."""

    def __init__(self) -> None:
        trace = require_kernel("TPipe")
        self.ref = ir.declare(pools.TPIPE)
        call(pools.CONSTRUCT_PIPE, self)
        trace.objects[TPipe] = self

    def init(self) -> None:
        """Start the pipe again, as after `destroy`, with no memory handed out."""
        call(pools.INIT_PIPE, self)

    def reset(self) -> None:
        """Wait for all buffers, and forget them."""
        call(pools.RESET_PIPE, self)

    def destroy(self) -> None:
        """Wait for the flags of freed buffers, and give up all the pipe's memory."""
        call(pools.DESTROY_PIPE, self)

    def alloc_event_id(self, event: HardEvent = HardEvent.V_S) -> ir.Value:
        """The lowest free id, held until it is released."""
        return call(pools.ALLOC_EVENT_ID, self, event)

    def fetch_event_id(self, event: HardEvent = HardEvent.V_S) -> ir.Value:
        """The lowest free id, for a set and a wait that follow at once."""
        return call(pools.FETCH_EVENT_ID, self, event)

    def release_event_id(self, id: RuntimeInt, event: HardEvent = HardEvent.V_S) -> None:
        """Give back an id that `alloc_event_id` handed out."""
        call(pools.RELEASE_EVENT_ID, self, id, event)

    def get_base_addr(self, logic_pos: TPosition | None = None) -> ir.Value:
        """The address at which the memory of a position starts."""
        return call(pools.GET_BASE_ADDR, self, logic_pos)


def get_tpipe_ptr() -> TPipe:
    """The kernel's `TPipe`."""
    pipe = require_kernel("get_tpipe_ptr").objects.get(TPipe)
    if pipe is None:
        raise RuntimeError("get_tpipe_ptr: this kernel has no pipe yet; create asc.TPipe() first")
    return pipe


CLASSES.update(TQue=TQue, TQueBind=TQueBind, TBuf=TBuf, TBufPool=TBufPool, TPipe=TPipe)
