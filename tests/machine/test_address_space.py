import subprocess
import sys

SCRIPT = """
import gc, mmap, resource
import asc, jumar

@asc.jit
def stuck():
    asc.wait_flag(asc.HardEvent.MTE2_V, 0)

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
    (script := tmp_path / "failing.py").write_text(SCRIPT)
    run = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert run.stdout.split() == ["deadlock"] * 8, run.stderr
