"""The output of a peer that runs as a command plug-in."""

import time
from pathlib import Path


def write_results(scores, start_cpu_seconds, edges_path, cpu_seconds_path):
    """Write the CPU time since `start_cpu_seconds`, and `scores` (regulators × targets) as edges."""
    Path(cpu_seconds_path).write_text(str(time.process_time() - start_cpu_seconds))
    edges = scores.rename_axis(index="regulator", columns="target").stack().reset_index(name="score")
    edges.query("regulator != target and score > 0").to_csv(edges_path, sep="\t", index=False)
