"""Time `genewire rank-regulators`, or run it on Kang's blood cells, which have no download address.

    python benchmarks/regulator_ranking.py timings MIRROR [--cells 100000]
    python benchmarks/regulator_ranking.py interferon MIRROR

MIRROR has tcell/ and human/, and the files of --organism human. For `interferon`, kang/counts.tsv.gz and
kang/cells.csv are the counts and the cell annotations of `example_sce` in the R package muscat.
"""

import argparse
import logging
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import genewire
from genewire.io.public.convert import MIN_MEAN_COUNT, read_pbmc
from genewire.pipeline.mirror import create_downloads
from genewire.validation.public_data import read_t_cells

TOP_REGULATOR_COUNT = 6


def print_interferon_regulators(mirror):
    """Print the top regulators of each cell type's response to interferon beta, and of each cell type."""
    options = {"samples": mirror / "kang/cells.csv", "organism": "human"}
    response = {"by": "group_id", "control": "ctrl", "within": "cluster_id", "replicate": "sample_id"}
    for design in response, {"by": "cluster_id"}:
        table = genewire.rank_regulators(mirror / "kang/counts.tsv.gz", **design, **options).regulators()
        for group, rows in table.groupby("group"):
            print(f"{group}:", *rows.regulator.head(TOP_REGULATOR_COUNT), flush=True)


def time_signatures(counts, sheet):
    """Print the CPU time of signatures after the first: of the same genes, and then of other genes."""
    log_counts = np.log1p(counts.loc[:, counts.mean() >= MIN_MEAN_COUNT])
    changes = (log_counts - log_counts.mean()).groupby(sheet.guide).mean()
    for name, signature in (
        ("first", changes.iloc[0]),
        ("same genes", changes.iloc[1]),
        ("other genes", changes.iloc[2, 1:]),
    ):
        start = time.process_time()
        genewire.rank_regulators(signature=signature, organism="human").regulators()
        print(f"signature, {name}: {time.process_time() - start:.2f} CPU s")


def time_command(name, arguments, directory):
    start = time.perf_counter()
    process = subprocess.Popen(arguments, cwd=directory, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    print(
        f"{name}: exit status {status}, {time.perf_counter() - start:.1f} s, "
        f"{usage.ru_utime + usage.ru_stime:.1f} CPU s, {usage.ru_maxrss / 2**20:.2f} GB",
        flush=True,
    )


def write_atlas(mirror, path, cell_count):
    """Write cells drawn from PBMC with replacement, with eight arbitrary donors."""
    import anndata

    pbmc = read_pbmc(mirror / "human/pbmc_facs.RData")
    rows = np.random.default_rng(0).integers(len(pbmc.cells), size=cell_count)
    columns = {"cell_type": pbmc.cells.cell_type.to_numpy()[rows], "donor": np.arange(cell_count) % 8}
    cells = pd.DataFrame(columns, [f"cell{row}" for row in range(cell_count)])
    genes = pd.DataFrame(index=pbmc.genes.iloc[:, 0].tolist())
    anndata.AnnData(pbmc.counts.tocsr().astype(np.float32)[rows], cells, genes).write_h5ad(path)


def measure_timings(mirror, cell_count):
    time_signatures(*read_t_cells(create_downloads(str(mirror))))
    if not cell_count:
        return
    command = [sys.executable, "-m", "genewire", "rank-regulators", "atlas.h5ad", "-o", "atlas"]
    command += ["--by", "cell_type", "--replicate", "donor", "--organism", "human"]
    with tempfile.TemporaryDirectory() as directory:
        # In another process, since a child's peak memory includes that of its parent.
        with ProcessPoolExecutor(1) as executor:
            executor.submit(write_atlas, mirror, Path(directory, "atlas.h5ad"), cell_count).result()
        time_command(f"{cell_count:,} cells", command, directory)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=["interferon", "timings"])
    parser.add_argument("mirror", type=Path)
    parser.add_argument("--cells", type=int, default=100_000)
    arguments = parser.parse_args()
    os.environ["GENEWIRE_MIRROR"] = str(arguments.mirror.resolve())
    logging.getLogger("genewire").setLevel(logging.ERROR)
    if arguments.task == "interferon":
        print_interferon_regulators(arguments.mirror)
    else:
        measure_timings(arguments.mirror, arguments.cells)


if __name__ == "__main__":
    main()
