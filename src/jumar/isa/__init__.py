"""The instructions, one file per family. `records` says what a record holds.

To write a record with
    records, operands, machine, footprint, tensors; `numerics` rounds and converts
Tensors and their memory
    tensor_methods, shape_info, tensor_lists, pools, queues, api_scratch
Copies
    copies (the calls), dma (their instructions), atomics
Synchronisation
    flags (within a core), cross_core, memory_sync (through global memory)
The scalar unit
    scalars, scalar_memory, system, printing, language
The vector unit
    vector (lane by lane), reduce, reorder, simd (the 950's registers), library (softmax and the like)
The cube, and other ranks
    cube, matmul, collectives
"""
