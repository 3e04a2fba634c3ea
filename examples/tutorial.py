"""Write the four files of docs/tutorial.md into tutorial/.

The expression levels are real: PRECISE's E. coli samples. PRECISE publishes no raw counts, so reads are drawn
from those levels, at unequal depths and with one failed library.
"""

from pathlib import Path

import numpy as np
import pandas as pd

PRECISE_DIRECTORY = Path(__file__).resolve().parents[1] / "resources" / "precise"
OUTPUT_DIRECTORY = Path("tutorial")
FAILED_SAMPLE = "fur__wt_fe__2"

rng = np.random.default_rng(0)
OUTPUT_DIRECTORY.mkdir(exist_ok=True)

tpm = 2 ** pd.read_table(PRECISE_DIRECTORY / "expression.tsv", index_col=0) - 1
depths = pd.Series(rng.uniform(5, 20, tpm.shape[1]), tpm.columns)
depths[FAILED_SAMPLE] = 0.02
counts = pd.DataFrame(rng.poisson(tpm.clip(lower=0) * depths), tpm.index, tpm.columns)
counts.to_csv(OUTPUT_DIRECTORY / "counts.tsv", sep="\t")

# A sample's name is project__condition__replicate.
sample_names = counts.columns.to_series(name="sample")
sample_sheet = {
    "project": sample_names.str.split("__").str[0],
    "condition": sample_names.str.rsplit("__", n=1).str[0],
}
pd.DataFrame(sample_sheet).to_csv(OUTPUT_DIRECTORY / "samples.csv", index_label="sample")

(OUTPUT_DIRECTORY / "regulators.txt").write_text((PRECISE_DIRECTORY / "regulators.txt").read_text())

# Every fourth target is held out, so that the tutorial can validate the inferred edges.
network = pd.read_table(PRECISE_DIRECTORY / "network.tsv")
held_out_targets = np.unique(network.target)[::4]
network[~network.target.isin(held_out_targets)].to_csv(OUTPUT_DIRECTORY / "known.tsv", sep="\t", index=False)
