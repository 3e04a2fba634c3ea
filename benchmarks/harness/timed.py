"""Run the file `program`, and write the wall and CPU seconds of its call to `timing`. See also timed.R."""

import time
from pathlib import Path

load, call, save = Path("program").read_text(encoding="utf-8").split("\n---\n")
namespace = {}
exec(load, namespace)
wall_start = time.perf_counter()
cpu_start = time.process_time()
exec(f"result = {call}", namespace)
Path("timing").write_text(f"{time.perf_counter() - wall_start} {time.process_time() - cpu_start}")
exec(save, namespace)
