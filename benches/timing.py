"""What the benchmarks share."""

import os
import time


def own_cpu_seconds(child):
    """Waits for a process, and gives its CPU time without that of its children. So the clang that qsym runs is left out."""
    os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    # This is Linux's number for the clock of a process, which can be read until the process is reaped.
    seconds = time.clock_gettime(~child.pid << 3 | 2)
    child.wait()
    return seconds
