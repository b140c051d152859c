add_ops_compile_options(OP_NAME Staged OPTIONS --cce-auto-sync=off -DSTEP=3)  # not -DSTEP=4
if (SOMETIMES)
    add_ops_compile_options(OP_NAME Staged OPTIONS -DSTEP=5)
endif()
