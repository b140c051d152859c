import subprocess
import sys

KERNEL = """#include "kernel_operator.h"
extern "C" __global__ __vector__ void stuck() { AscendC::WaitFlag<AscendC::HardEvent::MTE2_V>(0); }
"""
SCRIPT = """
import gc, mmap, resource
import jumar

stuck = jumar.load("stuck.cpp").stuck

def fail():
    try:
        with jumar.check():
            stuck[48]()
    except jumar.KernelError as error:
        error.itself = error
        return error.kind

kinds = [fail()]
gc.disable()
in_use = int(open("/proc/self/statm").read().split()[0]) * mmap.PAGESIZE
resource.setrlimit(resource.RLIMIT_AS, (in_use + (3 << 30), resource.RLIM_INFINITY))
print(*kinds, *(fail() for _ in range(7)))
"""


def test_launches_that_failed_do_not_use_up_a_limited_address_space(tmp_path):
    (tmp_path / "stuck.cpp").write_text(KERNEL)
    (script := tmp_path / "failing.py").write_text(SCRIPT)
    run = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.split() == ["deadlock"] * 8, run.stderr
