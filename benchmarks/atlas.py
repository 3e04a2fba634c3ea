"""Time and memory on atlases of growing size: the table in docs/timings.md.

    python benchmarks/atlas.py DIRECTORY --cells 100000 300000 1000000 --tasks infer
    python benchmarks/atlas.py DIRECTORY --cells 100000 --tasks analyze prior activity
    python benchmarks/atlas.py OTHER --cells 100000 300000 1000000 --genes 3000    # a seventh of each

The counts are Poisson, in cells of 12 types and unequal depth, with about 2,000 of 20,000 genes seen in each.
300 of the 1,500 regulators act, each on 20 targets. Files in DIRECTORY are kept for the next run. A million
cells take 18 GB there, and 12 GB in TMPDIR while they are read.
"""

import argparse
import csv
import shlex
import sys
from pathlib import Path

from harness.measure import run_command

TARGETS_PER_REGULATOR = 20
CELL_TYPE_COUNT = 12
CELLS_PER_BLOCK = 1000
REGULATOR_OPTION = "--regulators regulators.txt"
TASKS = {  # the command, and the edges that it writes
    "infer": (f"genewire infer {{}} {REGULATOR_OPTION} -o infer.tsv", "infer.tsv"),
    "analyze": (f"rm -rf out; genewire analyze {{}} {REGULATOR_OPTION} -o out", "out/edges.tsv"),
    "prior": (f"genewire infer {{}} {REGULATOR_OPTION} --prior prior.tsv -o learned.tsv", "learned.tsv"),
    "activity": ("genewire activity {} --network truth.tsv -o activity.h5ad", None),
}


def simulate_atlas(directory, cell_count, gene_count):
    """Write cellsN.h5ad, truth.tsv, prior.tsv and regulators.txt to `directory`."""
    import anndata
    import h5py
    import numpy as np
    import pandas as pd
    from scipy import sparse

    rng = np.random.default_rng(0)
    regulator_count = gene_count * 3 // 40
    active_count = gene_count * 3 // 200
    names = np.array([f"G{index:05d}" for index in rng.permutation(gene_count)], object)
    sources = np.arange(active_count).repeat(TARGETS_PER_REGULATOR)
    targets = regulator_count + np.arange(len(sources))
    effects = rng.uniform(0.3, 0.8, len(sources)) * rng.choice([1, 1, 1, -1], len(sources))
    log_means = rng.normal(-3.6, 1.5, gene_count)
    log_means[:active_count] = rng.normal(-1.5, 0.7, active_count)
    log_means[targets] = rng.normal(-2, 1, len(targets))
    markers = rng.normal(0, 1, (CELL_TYPE_COUNT, gene_count))
    markers *= rng.random(markers.shape) < 0.05
    log_means_by_type = (log_means + markers).astype(np.float32)
    cell_types = rng.integers(CELL_TYPE_COUNT, size=cell_count)

    truth = pd.DataFrame({"regulator": names[sources], "target": names[targets], "sign": np.sign(effects)})
    truth.to_csv(directory / "truth.tsv", sep="\t", index=False)
    truth[::2].to_csv(directory / "prior.tsv", sep="\t", index=False)
    (directory / "regulators.txt").write_text("\n".join(names[:regulator_count]) + "\n")
    obs = pd.DataFrame(
        {"cell_type": pd.Categorical(cell_types)}, [f"cell{index}" for index in range(cell_count)]
    )
    with (
        h5py.File(directory / "partial.h5ad", "w") as file,
        anndata.settings.override(allow_write_nullable_strings=True),
    ):
        anndata.io.write_elem(file, "/", anndata.AnnData(obs=obs, var=pd.DataFrame(index=names)))
        empty = sparse.csr_matrix((0, gene_count), dtype=np.float32)
        anndata.io.write_elem(file, "X", empty, dataset_kwargs={"indptr_dtype": np.int64, "chunks": (2**16,)})
        stored_counts = anndata.io.sparse_dataset(file["X"])
        for start in range(0, cell_count, CELLS_PER_BLOCK):
            log_rates = log_means_by_type[cell_types[start : start + CELLS_PER_BLOCK]]
            activity = rng.standard_normal((len(log_rates), active_count), np.float32)
            log_rates[:, :active_count] += 0.8 * activity
            log_rates[:, targets] += activity[:, sources] * effects.astype(np.float32)
            log_rates += rng.normal(0, 0.4, (len(log_rates), 1)).astype(np.float32)
            stored_counts.append(sparse.csr_matrix(rng.poisson(np.exp(log_rates)).astype(np.float32)))
    (directory / "partial.h5ad").rename(directory / f"cells{cell_count}.h5ad")


def format_precision_and_recall(directory, file_name):
    """Return the precision and recall of the selected edges in `file_name`, as text.

    A file without a selection is cut at the number of true edges that are not in the prior.
    """

    def read_edges(file_name):
        with (directory / file_name).open() as file:
            return {(row["regulator"], row["target"]): row for row in csv.DictReader(file, delimiter="\t")}

    rows_by_edge = read_edges(file_name)
    true_edges = read_edges("truth.tsv").keys()
    known_edges = {edge for edge, row in rows_by_edge.items() if row.get("known", "").lower() == "true"}
    new_edge_count = len(true_edges - known_edges)
    if any("selected" in row for row in rows_by_edge.values()):
        predicted_edges = [edge for edge, row in rows_by_edge.items() if row["selected"].lower() == "true"]
    else:
        predicted_edges = [edge for edge in rows_by_edge if edge not in known_edges][:new_edge_count]
    true_positive_count = len(true_edges & set(predicted_edges))
    return (
        f"{true_positive_count / max(len(predicted_edges), 1):.2f}",
        f"{true_positive_count / new_edge_count:.2f}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--cells", type=int, nargs="+", default=[100_000])
    parser.add_argument("--genes", type=int, default=20_000, help="Each number needs its own DIRECTORY.")
    parser.add_argument("--tasks", nargs="*", choices=TASKS, default=["infer"])
    arguments = parser.parse_args()
    directory = arguments.directory.absolute()
    directory.mkdir(parents=True, exist_ok=True)
    print("| task | cells | wall s | CPU s | GB | precision | recall |\n" + "|---" * 7 + "|")
    for cell_count in arguments.cells:
        if not (directory / f"cells{cell_count}.h5ad").exists():
            # Simulate in a subprocess, because later children would inherit this process's peak memory.
            call = f"atlas.simulate_atlas(atlas.Path(), {cell_count}, {arguments.genes})"
            run_command(f'{shlex.quote(sys.executable)} -c "import atlas; {call}"', directory)
        for task in arguments.tasks:
            command_line, edges_file_name = TASKS[task]
            wall, cpu, megabytes = run_command(command_line.format(f"cells{cell_count}.h5ad"), directory)
            accuracy_fields = " | ".join(
                format_precision_and_recall(directory, edges_file_name) if edges_file_name else ("", "")
            )
            print(
                f"| {task} | {cell_count:,} | {wall:.0f} | {cpu:.0f} | "
                f"{megabytes / 1000:.1f} | {accuracy_fields} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
