"""`stopwatch.py REPORT COMMAND...` runs the command, and writes when it began and ended, and its peak memory.

Linux starts a process's peak at the size of its parent. So the parent is this small one.
"""

import os
import sys
import time

report, *command = sys.argv[1:]
began = time.time()
_, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
ended = time.time()
with open(report, "w", encoding="ascii") as file:  # noqa: PTH123
    file.write(f"{began} {ended} {usage.ru_maxrss * 1024}")
sys.exit(os.waitstatus_to_exitcode(status))
