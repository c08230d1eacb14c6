import os
import platform
import subprocess
import sys

import pytest

PROGRAM = """
import resource
from biowavenet.training.hardware import keeping_freed_memory

def faults():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    bytearray(2**26)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

def resident_mb():
    return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize() / 2**20

with keeping_freed_memory():
    counts, held_mb = [faults() for _ in range(3)], resident_mb()
print(counts[0], counts[-1], held_mb - resident_mb())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")
def test_freed_memory_is_reused_during_training_and_handed_back_after_it():
    plain = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], env=plain)
    first, later, returned_mb = map(float, printed.split())
    assert later < first / 10
    assert returned_mb > 50
