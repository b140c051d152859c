"""The measured kernels, written from their published descriptions."""

import asc

HALF = asc.float16
EVENT = asc.HardEvent
SIDE = 16
BASE_K = 64
GELU_SCALE, GELU_CUBIC = -1.595769, 0.044715


@asc.jit
def tensor_at(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def add(
    x: asc.GlobalAddress,
    y: asc.GlobalAddress,
    z: asc.GlobalAddress,
    pitch: int,
    length: int,
    tile: int,
    buffers: int,
    y_at: int,
    z_at: int,
    input_step: int,
    output_step: int,
    past_l2: asc.ConstExpr[bool],
):
    """Each core adds `length` elements. The steps lead from a buffer to its twin in UB."""
    first = asc.get_block_idx() * pitch
    x_gm, y_gm, z_gm = tensor_at(x + first), tensor_at(y + first), tensor_at(z + first)
    if past_l2:
        x_gm.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        y_gm.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    for side in range(buffers):
        asc.set_flag(EVENT.V_MTE2, side)
        asc.set_flag(EVENT.MTE3_V, side)
    for start in range(0, length, tile):
        side, count = start // tile % buffers, min(tile, length - start)
        left = asc.LocalTensor(HALF, asc.TPosition.VECIN, side * input_step, tile)
        right = asc.LocalTensor(HALF, asc.TPosition.VECIN, y_at + side * input_step, tile)
        total = asc.LocalTensor(HALF, asc.TPosition.VECOUT, z_at + side * output_step, tile)
        asc.wait_flag(EVENT.V_MTE2, side)
        asc.data_copy(left, x_gm[start:], count)
        asc.data_copy(right, y_gm[start:], count)
        hand_over(EVENT.MTE2_V, side)
        asc.wait_flag(EVENT.MTE3_V, side)
        asc.add(total, left, right, count)
        asc.set_flag(EVENT.V_MTE2, side)
        hand_over(EVENT.V_MTE3, side)
        asc.data_copy(z_gm[start:], total, count)
        asc.set_flag(EVENT.MTE3_V, side)
    for side in range(buffers):
        asc.wait_flag(EVENT.V_MTE2, side)
        asc.wait_flag(EVENT.MTE3_V, side)


@asc.jit
def hand_over(event: asc.ConstExpr, side):
    asc.set_flag(event, side)
    asc.wait_flag(event, side)


@asc.jit
def fetch(source, rows, cols, pitch, to_l1: asc.ConstExpr[bool]):
    if to_l1:
        tile = asc.LocalTensor(HALF, asc.TPosition.A1, 0, rows * (cols + SIDE))
        asc.data_copy(tile, source, asc.Nd2NzParams(1, rows, cols, 0, pitch, rows, 1, 0))
    else:
        tile = asc.LocalTensor(HALF, asc.TPosition.VECIN, 0, rows * (cols + SIDE))
        pieces = asc.DataCopyExtParams(rows, cols * 2, (pitch - cols) * 2, 0)
        asc.data_copy_pad(tile, source, pieces, asc.DataCopyPadExtParams(HALF, False, 0, 0, 0))


@asc.jit
def read_own_rows(
    x: asc.GlobalAddress,
    core_rows: int,
    rows: int,
    width: int,
    tile_rows: int,
    tile_cols: int,
    parts: int,
    passes: int,
    to_l1: asc.ConstExpr[bool],
):
    """The columns are cut into `parts`, and each is read `passes` times before the next."""
    source, part_cols = tensor_at(x + asc.get_block_idx() * core_rows * width), width // parts
    for turn in range(parts * passes):
        for top in range(0, rows, tile_rows):
            for left in range(0, part_cols, tile_cols):
                corner = source[top * width + turn // passes * part_cols + left :]
                fetch(corner, tile_rows, min(tile_cols, part_cols - left), width, to_l1)


@asc.jit
def read_all_rows(x: asc.GlobalAddress, bands: int, tile_rows: int, rotation: int, to_l1: asc.ConstExpr[bool]):
    """Every core reads all of a matrix of 512 columns past L2, starting `rotation` bands after its neighbour."""
    source = tensor_at(x)
    source.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    for turn in range(bands):
        band = (turn + rotation * asc.get_block_idx()) % asc.get_block_num()
        for left in range(0, 512, 64):
            fetch(source[band * tile_rows * 512 + left :], tile_rows, 64, 512, to_l1)


@asc.jit
def apply_gelu(result, values, count):
    asc.mul(result, values, values, count)
    asc.mul(result, result, values, count)
    asc.muls(result, result, GELU_CUBIC, count)
    asc.add(result, result, values, count)
    asc.muls(result, result, GELU_SCALE, count)
    asc.exp(result, result, count)
    asc.adds(result, result, 1.0, count)
    asc.div(result, values, result, count)


@asc.jit
def gelu(x: asc.GlobalAddress, y: asc.GlobalAddress, tiles: int, tile: asc.ConstExpr[int]):
    x_gm, y_gm, pipe = tensor_at(x), tensor_at(y), asc.TPipe()
    inputs, outputs = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(inputs, 2, tile * 4)
    pipe.init_buffer(outputs, 2, tile * 4)
    for index in range(asc.get_block_idx(), tiles, asc.get_block_num()):
        values = inputs.alloc_tensor(asc.float32)
        asc.data_copy(values, x_gm[index * tile :], tile)
        inputs.enque(values)
        values, result = inputs.deque(asc.float32), outputs.alloc_tensor(asc.float32)
        apply_gelu(result, values, tile)
        inputs.free_tensor(values)
        outputs.enque(result)
        result = outputs.deque(asc.float32)
        asc.data_copy(y_gm[index * tile :], result, tile)
        outputs.free_tensor(result)


@asc.jit
def stage(source, rows, size, chunk, steps, buffers, at, first_flag):
    """Bring `steps` base blocks of K to L1."""
    side, depth = chunk % buffers, steps * BASE_K
    tile = asc.LocalTensor(HALF, asc.TPosition.A1, at + side * rows * depth * 2, rows * depth)
    asc.wait_flag(EVENT.MTE1_MTE2, first_flag + side)
    asc.data_copy(tile, source[chunk * depth :], asc.Nd2NzParams(1, rows, depth, 0, size, rows, 1, 0))
    asc.set_flag(EVENT.MTE2_MTE1, first_flag + side)


@asc.jit
def staged(source, rows, size, step, steps, buffers, at, first_flag):
    """The base block of this step in L1. With two buffers, the next chunk is already on its way."""
    chunk = step // steps
    if step % steps == 0:
        if chunk == 0 or buffers == 1:
            stage(source, rows, size, chunk, steps, buffers, at, first_flag)
        asc.wait_flag(EVENT.MTE2_MTE1, first_flag + chunk % buffers)
    return asc.LocalTensor(HALF, asc.TPosition.A1, at + step % (steps * buffers) * rows * BASE_K * 2, rows * BASE_K)


@asc.jit
def move_on(source, rows, size, step, steps, buffers, at, first_flag):
    chunk = step // steps
    if step % steps == steps - 1:
        asc.set_flag(EVENT.MTE1_MTE2, first_flag + chunk % buffers)
    if step % steps == 0 and buffers == 2 and (chunk + 1) * steps * BASE_K < size:
        stage(source, rows, size, chunk + 1, steps, buffers, at, first_flag)


@asc.jit
def free_buffers():
    for side in range(2):
        asc.set_flag(EVENT.M_MTE1, side)
        asc.set_flag(EVENT.MTE1_MTE2, side)
        asc.set_flag(EVENT.MTE1_MTE2, 2 + side)


@asc.jit
def await_buffers():
    for side in range(2):
        asc.wait_flag(EVENT.M_MTE1, side)
        asc.wait_flag(EVENT.MTE1_MTE2, side)
        asc.wait_flag(EVENT.MTE1_MTE2, 2 + side)


@asc.jit
def product(a, b, rows, cols, size, a_steps, b_steps, buffers, unit_flag, a_by_rows: asc.ConstExpr[bool]):
    """One base block of the result, in L0C."""
    total, b_at = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, rows * cols), 256 * 1024
    for step in range(size // BASE_K):
        side, is_last = step % 2, step == size // BASE_K - 1
        a_l0 = asc.LocalTensor(HALF, asc.TPosition.A2, side * 32768, rows * BASE_K)
        b_l0 = asc.LocalTensor(HALF, asc.TPosition.B2, side * 32768, cols * BASE_K)
        a_l1 = staged(a, rows, size, step, a_steps, buffers, 0, 0)
        b_l1 = staged(b, cols, size, step, b_steps, buffers, b_at, 2)
        asc.wait_flag(EVENT.M_MTE1, side)
        if a_by_rows:
            for column in range(BASE_K // SIDE):
                column_of = asc.LoadData2DParams(repeat_times=rows // SIDE, src_stride=1, dst_gap=BASE_K // SIDE - 1)
                asc.load_data(a_l0[column * SIDE * SIDE :], a_l1[column * rows * SIDE :], column_of)
        else:
            asc.load_data(a_l0, a_l1, asc.LoadData2DParams(repeat_times=rows * BASE_K // 256, src_stride=1))
        asc.load_data(b_l0, b_l1, asc.LoadData2DParams(repeat_times=cols * BASE_K // 256, src_stride=1))
        move_on(b, cols, size, step, b_steps, buffers, b_at, 2)
        move_on(a, rows, size, step, a_steps, buffers, 0, 0)
        hand_over(EVENT.MTE1_M, side)
        turn = unit_flag * (3 if is_last else 2)
        asc.mmad(total, a_l0, b_l0, asc.MmadParams(rows, cols, BASE_K, unit_flag=turn, cmatrix_init_val=step == 0))
        asc.set_flag(EVENT.M_MTE1, side)
    return total


@asc.jit
def matmul(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    c: asc.GlobalAddress,
    size: int,
    core_m: int,
    core_n: int,
    rounds: int,
    base_m: int,
    base_n: int,
    a_steps: int,
    b_steps: int,
    buffers: int,
    unit_flag: int,
    most_tiles: int,
    a_by_rows: asc.ConstExpr[bool],
):
    """C = A times B transposed, all square. A core goes down its share of the rows first."""
    a_gm, b_gm, c_gm = tensor_at(a), tensor_at(b), tensor_at(c)
    cores_down, down = size // core_m // rounds, core_m // base_m
    first_left = asc.get_block_idx() // cores_down * core_n
    width = min(core_n, size - first_left)
    tiles = down * ((width + base_n - 1) // base_n)
    conversion = asc.QuantModes.F322F16 if c.dtype == HALF else asc.QuantModes.NoQuant
    free_buffers()
    for turn in range(min(rounds * tiles, most_tiles)):
        top = (turn // tiles * cores_down + asc.get_block_idx() % cores_down) * core_m + turn % down * base_m
        left = first_left + turn % tiles // down * base_n
        cols = min(base_n, first_left + width - left)
        padded = (cols + SIDE - 1) // SIDE * SIDE
        a_rows, b_rows = a_gm[top * size :], b_gm[left * size :]
        total = product(a_rows, b_rows, base_m, padded, size, a_steps, b_steps, buffers, unit_flag, a_by_rows)
        out = asc.FixpipeParamsV220(cols, base_m, base_m, size, conversion, unit_flag=3 * unit_flag)
        if unit_flag == 0:
            hand_over(EVENT.M_FIX, 0)
        asc.fixpipe(c_gm[top * size + left :], total, out)
        if unit_flag == 0:
            hand_over(EVENT.FIX_M, 0)
    await_buffers()
