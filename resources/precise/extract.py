"""Cut the embedded extracts out of PRECISE, which is fetched into downloads/ unless it is there.

uv run python resources/precise/extract.py
"""

from pathlib import Path

import pandas as pd

from genewire.io.public.catalog import SOURCES
from genewire.io.public.convert import convert_precise
from genewire.io.public.download import Downloads, read_pins

PRECISE_DIRECTORY = Path(__file__).parent
# The wild type and the deletion of nac, in the three nitrogen sources that both were grown in.
NAC_SAMPLE_PATTERN = r"nac_ntrc__(?P<genotype>wt|bw_delnac)_(?P<medium>csn|cytd|gln)__"
NAC_GENE_COUNT = 1000  # keeps the extract small; genes are chosen by mean level, regardless of genotype


def write_module_extract(expression: pd.DataFrame, reference: pd.DataFrame) -> None:
    """Write the genes of the E. coli modules in all samples, with their edges and regulators."""
    module_genes = pd.read_table(PRECISE_DIRECTORY.parent / "ecoli_modules.tsv").genes.str.split().explode()
    genes = sorted(set(module_genes) & set(expression.columns))
    expression[genes].T.rename_axis("gene").to_csv(
        PRECISE_DIRECTORY / "expression.tsv", sep="\t", float_format="%.6g"
    )

    edges = reference[["regulator", "target"]].drop_duplicates()
    edges = edges[edges.isin(genes).all(axis=1)].sort_values(["regulator", "target"])
    edges.to_csv(PRECISE_DIRECTORY / "network.tsv", sep="\t", index=False)
    (PRECISE_DIRECTORY / "regulators.txt").write_text(
        "".join(f"{name}\n" for name in edges.regulator.unique())
    )


def write_nac_extract(expression: pd.DataFrame, reference: pd.DataFrame) -> None:
    """Write the nac experiment to nac/: the most expressed genes and all regulators, and their edges."""
    output_directory = PRECISE_DIRECTORY / "nac"
    output_directory.mkdir(exist_ok=True)
    sample_sheet = expression.index.to_series().str.extract(NAC_SAMPLE_PATTERN).dropna()
    sample_sheet = sample_sheet.replace({"bw_delnac": "knockout"})
    sample_sheet.to_csv(output_directory / "samples.csv", index_label="sample")

    values = expression.loc[sample_sheet.index]
    genes = sorted({*values.mean().nlargest(NAC_GENE_COUNT).index, *reference.regulator})
    values[genes].T.rename_axis("gene").to_csv(
        output_directory / "expression.tsv", sep="\t", float_format="%.3f"
    )

    edges = reference.loc[reference.target.isin(genes), ["regulator", "target", "sign"]].drop_duplicates()
    edges.sort_values(list(edges)).to_csv(output_directory / "network.tsv", sep="\t", index=False)


def main() -> None:
    [wheel] = SOURCES["precise"].files
    expression, reference, *_ = convert_precise(
        Downloads(read_pins(PRECISE_DIRECTORY.parent), Path("downloads")).get(wheel)
    )
    write_module_extract(expression, reference)
    write_nac_extract(expression, reference)


if __name__ == "__main__":
    main()
