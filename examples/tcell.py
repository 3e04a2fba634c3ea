"""Write the files of docs/tutorial-human.md into tcell/: T cells' counts, a sample sheet and regulators.

The samples are the IRF1 and RELA knock-outs and the control guides of Freimer et al. 2022. The counts are
downloaded, unless they are in downloads/ or in the directory that GENEWIRE_MIRROR names.
"""

from pathlib import Path

import pandas as pd

from genewire.io.public.download import Downloads, read_pins
from genewire.pipeline.location import RESOURCES

OUTPUT_DIRECTORY = Path("tcell")
# The eight control guides cut the safe-harbour locus AAVS1.
SAMPLE_PATTERN = r"(?P<donor>Donor_\d+)_(?P<knockout>IRF1|RELA|AAVS1)"

OUTPUT_DIRECTORY.mkdir(exist_ok=True)
counts = pd.read_csv(Downloads(read_pins(RESOURCES), Path("downloads")).get("tcell/counts.csv"), index_col=0)
sample_sheet = counts.columns.to_series().str.extract(SAMPLE_PATTERN).dropna().replace({"AAVS1": "control"})
sample_sheet.to_csv(OUTPUT_DIRECTORY / "samples.csv", index_label="sample")
counts[sample_sheet.index].to_csv(OUTPUT_DIRECTORY / "counts.csv")
(OUTPUT_DIRECTORY / "regulators.txt").write_text("IRF1\nRELA\n")
