"""Runs a command, and writes its wall time and peak memory to the file named first.

A child's peak counts the memory of the process that forked it, so that process has to be this small one.
"""

import os
import sys
import time

began = time.perf_counter()
if (pid := os.fork()) == 0:
    os.execv(sys.argv[2], sys.argv[2:])
_, status, usage = os.wait4(pid, 0)
seconds = time.perf_counter() - began
with open(sys.argv[1], "w") as figures:
    print(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), file=figures)
sys.exit(os.waitstatus_to_exitcode(status))
