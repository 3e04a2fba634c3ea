"""Write the two files of docs/single-cells.md into pbmc/: blood cells' counts, and CollecTRI.

The cells were sorted by type before sequencing (Zheng et al. 2017, as in the R package fastTopics). Both
files are downloaded, unless they are in downloads/ or in the directory that is passed as the argument.
"""

import sys
import warnings
from pathlib import Path

import anndata
import pandas as pd
from scipy import sparse

from genewire.io.public.convert import read_pbmc
from genewire.io.public.download import Downloads, read_pins
from genewire.pipeline.location import RESOURCES

OUTPUT_DIRECTORY = Path("pbmc")

warnings.simplefilter("ignore")  # AnnData warns about repeated gene symbols
OUTPUT_DIRECTORY.mkdir(exist_ok=True)
mirror_directory = Path(sys.argv[1]) if len(sys.argv) > 1 else None
downloads = Downloads(read_pins(RESOURCES), Path("downloads"), mirror_directory)

pbmc = read_pbmc(downloads.get("human/pbmc_facs.RData"))
cells = pd.DataFrame({"cell_type": pd.Categorical(list(pbmc.cells.cell_type))}).add_prefix("cell", axis=0)
genes = pd.DataFrame(index=list(pbmc.genes.symbol))
with anndata.settings.override(allow_write_nullable_strings=True):
    anndata.AnnData(sparse.csr_matrix(pbmc.counts), cells, genes).write_h5ad(OUTPUT_DIRECTORY / "pbmc.h5ad")

collectri = pd.read_csv(downloads.get("human/collectri.csv"))
collectri.iloc[:, :3].to_csv(OUTPUT_DIRECTORY / "collectri.csv", index=False)
