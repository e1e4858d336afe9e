"""Does with delta-rs what engines.py asks on standard input: reads the clock, or optimizes "PATH TARGET COLUMN..."."""

import json
import sys
import time

from deltalake import DeltaTable, WriterProperties

for request in sys.stdin.read().split(";\n"):
    if "clock_us" in request:
        print(json.dumps({"clock_us": time.time_ns() // 1000}))
        continue
    path, target, *columns = request.split()
    optimize, snappy = DeltaTable(path).optimize, WriterProperties(compression="SNAPPY")
    if columns:
        optimize.z_order(columns, target_size=int(target), writer_properties=snappy)
    else:
        optimize.compact(target_size=int(target), writer_properties=snappy)
