"""Runs a job on the cube core: GM to L1 to L0, multiply, and out through the fixpipe, each stage double-buffered."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from operator import or_

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Memory, Ref, Value
from jumar.isa.copy import atomics
from jumar.isa.cube.fixpipe import CO2Layout, fixpipe
from jumar.isa.cube.fractals import ROWS, Tiled
from jumar.isa.cube.load_calls import load_scales
from jumar.isa.cube.loads import BiasLoad, load_sparse_tile, load_tile, scales_of
from jumar.isa.cube.mmad import mmad
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Register
from jumar.library.matmul import handover, l1_cache
from jumar.library.matmul.batch_geometry import Member, batch_size, member_of
from jumar.library.matmul.config import Spec
from jumar.library.matmul.contract import SCALE_PAIR_SPAN
from jumar.library.matmul.enums import CubeFormat, MatmulPolicy
from jumar.library.matmul.geometry import INDEX_SHRINK, Block, Operand, block_of, each_of_pair, result_at
from jumar.library.matmul.job import Scale, global_place, is_on, place_at, record
from jumar.library.matmul.l1_cache import Chunk, Wanted

_SMALL_MMAD_FRACTALS = 10
"""Up to this size, one accumulation can overtake the one before."""

_RESULT = Register("matmul L0C", record("MatmulResult", "buffer product"))
"""Where the latest block of C is, and whose it is."""

_LAYOUTS = {CubeFormat.NZ: CO2Layout.NZ, CubeFormat.COLUMN_MAJOR: CO2Layout.COLUMN_MAJOR}

Reply = Callable[[Machine], None]


def run(m: Machine, spec: Spec, job: Ref, reply: Reply | None = None) -> None:
    """`reply` is called when the job is done, or after each block or batch if the job asks for that."""
    _Engine(m, spec, job).run(reply)


class _Engine:
    def __init__(self, m: Machine, spec: Spec, job: Ref) -> None:
        self.m, self.spec, self.job = m, spec, job
        self.a, self.b = Operand(job, spec.a, is_b=False), Operand(job, spec.b, is_b=True)
        self.l1 = l1_cache.layout_of(m, spec, job, self.a, self.b)
        self.owns_l0c = spec.c.memory is not Memory.L0C

    def run(self, reply: Reply | None) -> None:
        m, spec, job = self.m, self.spec, self.job

        def answer(when: Value | bool) -> None:
            if reply is not None:
                with ir.if_(when):
                    reply(m)

        self._check_capacity()
        l1_cache.claim(m, job.product, self.l1)
        each = is_on(job.replies_each)
        with ir.loop(job.loops) as loop:
            with ir.loop(batch_size(job) if spec.is_batched else 1) as index:
                m.poll()
                member = member_of(spec, job, self.a, self.b, loop, index)
                with ir.loop(job.count) as sequence:
                    m.poll()
                    self._step(member, sequence)
                    if not spec.is_batched:
                        answer(each)
            if spec.is_batched:
                answer(each)
        for link in (handover.L1, handover.L0, handover.L0C):
            link.close(m)
        if spec.is_quantised:
            # The next job may lay its chunks over these scales.
            with ir.if_(job.scale_kind == int(Scale.VECTOR)):
                handover.SCALES.begin(m, just_read=True)
                handover.SCALES.publish(m)
        answer(~each)

    def _check_capacity(self) -> None:
        m, job, sizes = self.m, self.job, self.m.chip.memory_bytes
        block = self.a.base * self.b.base * self.spec.accumulator.size
        hint = "get the tiling from asc.lib.host, or make its base block smaller"
        for memory, nbytes, buffers in (
            ("L0A", self.a.block_bytes, job.a.l0_buffers),
            ("L0B", self.b.block_bytes, job.b.l0_buffers),
            ("L0C", block, job.l0c_buffers),
            ("BT", is_on(job.bias.is_set).to(ir.i64) * self.b.base * self.spec.accumulator.size, 1),
        ):
            message = f"the tiling needs {{}} x {{}} bytes of {memory}, which has {sizes[memory]}"
            m.require(nbytes * buffers <= sizes[memory], "capacity", message, buffers, nbytes, hint=hint)
        message = f"the tiling needs {{}} bytes of L1 beside the kernel's own {{}}, and L1 has {sizes['L1']}"
        hint = "make depth_a1 and depth_b1 smaller, or limit L1 with set_buffer_space"
        m.require(self.l1.a >= job.l1_taken, "capacity", message, sizes["L1"] - self.l1.a, job.l1_taken, hint=hint)

    def _step(self, member: Member, sequence: Value) -> None:
        m, spec, job = self.m, self.spec, self.job
        if not spec.pairs_blocks:
            self._run_block(member, block_of(spec, job, self.a, self.b, job.first + sequence), sequence)
            return
        with each_of_pair(spec, job, self.a, self.b, job.first + sequence) as (block, half):
            message = "with OUTER_PRODUCT a step has two blocks, and en_sequential_write puts both in the same place"
            m.require((half == 0) | ~is_on(job.sequential), "invalid-argument", message)
            self._run_block(member, block, sequence, half)

    def _run_block(self, member: Member, block: Block, sequence: Value, half: Value | None = None) -> None:
        """Each block of a pair has its own `half` of L0C. Other blocks take the buffers in turn."""
        with ir.if_(self._is_in_triangle(block)):
            with ir.if_(is_on(self.job.computes)):
                self._compute(member, block, half)
            if self.owns_l0c:
                with ir.if_(is_on(self.job.writes)):
                    self._write(member, block, sequence, half)

    def _is_in_triangle(self, block: Block) -> Value | bool:
        if self.spec.policy is MatmulPolicy.TrianUpperMatmulPolicy:
            return block.row_index <= block.column_index
        if self.spec.policy is MatmulPolicy.TrianLowerMatmulPolicy:
            return block.row_index >= block.column_index
        return True

    def _buffer(self, memory: Memory, dtype: ir.DType, number: Value, buffers: Value) -> Place:
        """Two buffers are the memory's halves, so that different tilings can follow each other."""
        return Place(memory, dtype, (number & (buffers - 1)) * (self.m.chip.memory_bytes[memory.name] // 2))

    def _accumulator(self, half: Value | None) -> Place:
        if not self.owns_l0c:
            return place_at(self.job.c, self.spec.c)
        number = self.m.register(_RESULT).buffer if half is None else half
        return self._buffer(Memory.L0C, self.spec.accumulator, number, self.job.l0c_buffers)

    def _compute(self, member: Member, block: Block, half: Value | None) -> None:
        m, job = self.m, self.job
        resumes = is_on(job.partial_sum)
        if self.owns_l0c:
            result = m.register(_RESULT)
            buffer = result.buffer ^ (~resumes).to(ir.i64) if half is None else half
            handover.L0C.begin(m, (buffer == result.buffer) | (job.l0c_buffers == 1))
            result.buffer, result.product = buffer, job.product
        accumulator = self._accumulator(half)
        is_small = ir.ceil_div(block.rows, ROWS) * ir.ceil_div(block.columns, ROWS) <= _SMALL_MMAD_FRACTALS
        with ir.loop(block.k_first, block.k_stop) as k_index:
            m.poll()
            accumulates = resumes | (k_index != block.k_first)
            adds_bias = is_on(job.bias.is_set) & ~resumes & (k_index == 0)
            depth = ir.minimum(job.base_k, job.k - k_index * job.base_k)
            a, b, bias = self._load(member, block, k_index, depth, adds_bias)
            with ir.if_(accumulates & is_small):
                m.barrier(Pipe.M)
            mmad(
                m,
                accumulator,
                a,
                b,
                block.rows,
                block.columns,
                depth,
                accumulate=accumulates,
                bias=bias,
                use_bias=adds_bias,
                hf32=job.hf32,
                scaled=self.spec.a.scaled,
                sparse=self.spec.b.sparse,
            )
        if self.owns_l0c:
            handover.L0C.publish(m)

    def _load(
        self, member: Member, block: Block, k_index: Value, depth: Value, adds_bias: Value
    ) -> tuple[Tiled, Tiled, Place | None]:
        """Bring what one multiplication reads to L0A, L0B and the bias table, by way of L1."""
        m, spec, job = self.m, self.spec, self.job
        a = Chunk(m, self.a, self.l1.a, self.a.place[member.a], member.a_number, block.row_index, k_index)
        b = Chunk(m, self.b, self.l1.b, self.b.place[member.b], member.b_number, block.column_index, k_index)
        fetches: list[tuple[Wanted, Callable[[], None]]] = []
        if not self.a.is_resident:
            fetches.append((a, lambda: a.fetch(m, job)))
        if not self.b.is_resident:
            fetches.append((b, lambda: b.fetch(m, job)))
        source = row = place_at(job.bias, spec.bias)[member.bias + block.column] if spec.takes_bias else None
        if source is not None and source.memory is Memory.GM:
            row = staged = Place(Memory.L1, source.dtype, self.l1.bias)
            wanted = l1_cache.bias_row(m, source, adds_bias)
            fetches.append((wanted, lambda: l1_cache.fetch_row(m, staged, source, block.columns)))
        self._fetch(fetches)

        single_buffered = (job.a.l0_buffers == 1) | (job.b.l0_buffers == 1)
        handover.L0.begin(m, single_buffered | (adds_bias & (job.k <= job.base_k)))
        operands = (
            self._to_l0(a, Memory.L0A, block.rows, k_index, depth),
            self._to_l0(b, Memory.L0B, block.columns, k_index, depth),
        )
        table = None
        if row is not None:
            table = Place(Memory.BT, spec.accumulator, ir.const(0, ir.i64))
            with ir.if_(adds_bias):
                m.issue(BiasLoad(table, row, block.columns))
        handover.L0.publish(m)
        return *operands, table

    def _fetch(self, fetches: list[tuple[Wanted, Callable[[], None]]]) -> None:
        if not fetches:
            return
        with ir.if_(reduce(or_, (wanted.is_missing for wanted, _ in fetches))):
            handover.L1.begin(self.m, reduce(or_, (wanted.displaces_recent for wanted, _ in fetches)))
            for wanted, fetch in fetches:
                with ir.if_(wanted.is_missing):
                    fetch()
            handover.L1.publish(self.m)
        for wanted, _ in fetches:
            wanted.mark_read()

    def _to_l0(self, chunk: Chunk, memory: Memory, outer: Value, k_index: Value, depth: Value) -> Tiled:
        m, operand = self.m, chunk.operand
        dst = self._buffer(memory, operand.type.dtype, handover.L0.turn(m), operand.state.l0_buffers)
        src, src_rows = chunk.slot.at(chunk.within), operand.slot_rows
        if operand.is_resident:
            src_rows = operand.pitch
            src = chunk.source.at(operand.nz_offset(src_rows, 0, k_index * operand.base_k - chunk.k))
        rows, columns = operand.as_stored(outer, operand.stored(depth))
        if operand.type.sparse:
            indices = chunk.side.at(chunk.within // INDEX_SHRINK)
            return load_sparse_tile(m, dst, src, indices, rows, columns, src_rows)
        if operand.type.scaled:
            pairs, first = ir.ceil_div(depth, SCALE_PAIR_SPAN), (k_index * operand.base_k - chunk.k) // SCALE_PAIR_SPAN
            load_scales(
                m, scales_of(dst), chunk.side, (0, first), (ir.ceil_div(outer, ROWS), pairs), operand.slot_pairs, pairs
            )
        steps = ir.declare(ir.ArrayType(ir.i64, 2))
        for transposes in operand.orientations:
            with ir.if_(operand.k_in_rows == transposes):
                tile = load_tile(m, dst, src, rows, columns, src_rows, transposes)
                steps[0], steps[1] = tile.row_step, tile.k_step
        return Tiled(dst, steps[0], steps[1])

    def _write(self, member: Member, block: Block, sequence: Value, half: Value | None) -> None:
        m, spec, job = self.m, self.spec, self.job
        m.require(
            m.register(_RESULT).product == job.product,
            "invalid-argument",
            "the block that iterate computed is no longer in L0C: another product has used it since",
            hint="fetch each block with get_tensor_c before another Matmul iterates",
        )
        c = place_at(job.c, spec.c)
        dst, pitch, span = result_at(spec, job, c[member.c], block, sequence)
        m.require(
            ~is_on(job.staged) | (dst.address + span <= job.c.end),
            "out-of-bounds",
            "this block of C ends {} bytes into a tensor of {}",
            dst.address + span - c.address,
            job.c.end - c.address,
            hint="with en_sequential_write=True the tensor needs room for just one base block",
        )

        def drain(scale: Value | Place | None) -> None:
            fixpipe(
                m,
                dst,
                self._accumulator(half),
                block.rows,
                block.columns,
                ir.round_up(block.rows, ROWS),
                pitch,
                layout=_LAYOUTS.get(spec.c.format, CO2Layout.ROW_MAJOR),
                scale=scale,
                split=spec.config.is_enable_channel_split,
            )

        atomic = ir.select(member.is_summed & (job.atomic == 0), int(atomics.Combine.ADD), job.atomic)
        if dst.memory is Memory.GM and spec.c.dtype in atomics.DTYPES:
            with ir.if_(atomic != 0):
                # Sums into one place must not overtake each other, or an earlier plain write.
                m.barrier(Pipe.FIX)
                atomics.set_mode(m, None, spec.c.dtype)
                m.register(atomics.MODE).operation = atomic
        if spec.is_quantised:
            with ir.if_(job.scale_kind == int(Scale.VECTOR)):
                drain(self._scales(block))
            with ir.else_():
                drain(job.scale.to(ir.u64))
        else:
            drain(None)
        with ir.if_(atomic != 0):
            atomics.set_mode(m, atomics.Combine.NONE)

    def _scales(self, block: Block) -> Place:
        source = global_place(self.job.scales, ir.u64)[block.column]
        row = Place(Memory.L1, ir.u64, self.l1.scales)
        handover.SCALES.begin(self.m, just_read=True)
        l1_cache.fetch_row(self.m, row, source, block.columns)
        handover.SCALES.publish(self.m)
        return row
