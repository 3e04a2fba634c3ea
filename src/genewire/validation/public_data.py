"""The public experiments that several measurements share."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, stats

from genewire.io.organisms import load_organism
from genewire.io.public.catalog import SOURCES
from genewire.io.public.convert import CONVERTERS, BenchmarkData, read_pbmc, read_r_object
from genewire.io.public.download import Downloads

if TYPE_CHECKING:
    from anndata import AnnData  # type: ignore[import-untyped]

T_CELL_CONTROL = "AAVS1"
THP1_CONTROL = "non-targeting"


class Screen(NamedTuple):
    """A knock-out experiment."""

    counts: pd.DataFrame  # samples × gene symbols
    sheet: pd.DataFrame  # each sample's `knockout`, `guide` and `batch`


def read_benchmark(downloads: Downloads, source_name: str) -> BenchmarkData:
    """Return the data set that `source_name` names in the catalog of benchmarks."""
    source = SOURCES[source_name]
    return CONVERTERS[source.layout](*map(downloads.get, source.files))


def read_t_cells(downloads: Downloads) -> Screen:
    """Return 24 knock-outs and 8 control guides in T cells (Freimer et al. 2022). A batch is a donor."""
    counts = pd.read_csv(downloads.get("tcell/counts.csv"), index_col=0)
    counts = counts.groupby(np.array(load_organism("human").to_symbols(counts.index.tolist()))).sum()
    counts = counts[counts.sum(axis=1) > 0].T
    pattern = r"Donor_(?P<batch>\d+)_(?P<guide>(?P<knockout>[^_]+).*)"
    return Screen(counts, counts.index.to_series().str.extract(pattern))


def read_thp1_cells(downloads: Downloads) -> Screen:
    """Return a single-cell screen of 25 knock-outs and 299 genes (Papalexi et al. 2021)."""
    experiment = read_r_object(downloads.get("human/papalexi.rda"))
    counts, guide_counts = (
        pd.DataFrame(
            sparse.coo_array((matrix.x, (matrix.i, matrix.j)), tuple(matrix.Dim)).toarray().T,
            columns=np.array(matrix.Dimnames[0], str),
        )
        for matrix in (experiment["response_matrix"], experiment["grna_matrix"])
    )
    guides = guide_counts.idxmax(axis=1)
    knockout_by_guide = experiment["grna_target_data_frame"].astype(str).set_index("grna_id").grna_target
    batches = np.array(experiment["extra_covariates"].bio_rep, str)
    return Screen(
        counts, pd.DataFrame({"knockout": guides.map(knockout_by_guide), "guide": guides, "batch": batches})
    )


def compute_thp1_t_values(screen: Screen) -> pd.DataFrame:
    """Return Welch's t values (knock-outs × genes) of the log counts, against the non-targeting guides."""
    totals = screen.counts.sum(axis=1)
    values = np.log1p(screen.counts.div(totals, axis=0) * totals.median())
    groups = dict(list(values.groupby(screen.sheet.knockout)))
    controls = groups.pop(THP1_CONTROL)
    t_values = {name: stats.ttest_ind(group, controls, equal_var=False)[0] for name, group in groups.items()}
    return pd.DataFrame(t_values, index=screen.counts.columns).T.fillna(0)


def read_blood_cells(downloads: Downloads) -> "AnnData":
    """Return the sparse counts of sorted blood cells (Zheng et al. 2017), with their `cell_type`."""
    from anndata import AnnData

    pbmc = read_pbmc(downloads.get("human/pbmc_facs.RData"))
    symbols = pd.Index(list(map(str, pbmc.genes.symbol)))
    is_first = ~symbols.duplicated()
    cells = pd.DataFrame({"cell_type": list(map(str, pbmc.cells.cell_type))}).rename(index="cell{}".format)
    counts = sparse.csr_matrix(pbmc.counts[:, is_first], dtype=np.float32)
    return AnnData(counts, cells, pd.DataFrame(index=symbols[is_first]))


def read_stem_cell_responses(downloads: Downloads) -> pd.DataFrame:
    """Return whether each gene responds to each knock-down in mouse stem cells (McCalla et al. 2023).

    The result is genes × knock-downs, and lacks the genes that respond to none.
    """
    pairs = pd.read_table(downloads.get("mesc_knockdown/mESC_KDUnion.txt"), names=["regulator", "target"])
    return pairs.groupby(["target", "regulator"]).size().unstack(fill_value=0) > 0
