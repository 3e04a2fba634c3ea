"""The stage that reads the inputs beside the expression data: the regulators, the prior and the reference."""

from typing import TYPE_CHECKING, NamedTuple

from genewire.io.readers.regulators import read_regulators
from genewire.io.readers.source_names import get_source_name
from genewire.preprocessing.options import DataOptions

if TYPE_CHECKING:
    import pandas as pd


class SideInputs(NamedTuple):
    """The optional inputs as they were read. Their names are not yet matched to the measured genes."""

    regulator_columns: dict[str, list[str]] | None  # the names in each column of --regulators
    regulator_source_name: str  # for messages
    prior: "pd.DataFrame | None"
    reference: "pd.DataFrame | None"
    gene_names: dict[str, list[str]]  # a description of each input, for messages → the names in it
    declared_genes: list[str]  # the names in the regulators and the prior, which are genes even if unmeasured


def read_side_inputs(options: DataOptions) -> SideInputs:
    """Read those of `options.regulators`, `options.prior` and `options.reference` that are set."""
    regulator_columns = None
    regulator_names = []
    if options.regulators is not None:
        regulator_columns = read_regulators(options.regulators, options.encoding)
        regulator_names = [name for column in regulator_columns.values() for name in column]
    prior, prior_names = _read_network(options.prior, "--prior", options)
    reference, reference_names = _read_network(options.reference, "--reference", options)
    return SideInputs(
        regulator_columns=regulator_columns,
        regulator_source_name=get_source_name(options.regulators, "--regulators"),
        prior=prior,
        reference=reference,
        gene_names={
            "the regulators": regulator_names,
            "the prior": prior_names,
            "the reference": reference_names,
        },
        declared_genes=[*regulator_names, *prior_names],
    )


def _read_network(source: object, flag: str, options: DataOptions) -> "tuple[pd.DataFrame | None, list[str]]":
    """Return the edge table in `source` and the gene names in it, or None and no names."""
    if source is None:
        return None, []
    # Both modules import pandas, which a run without a network does not need.
    from genewire.io.readers.networks.edges import read_reference
    from genewire.preprocessing.reference import list_gene_names

    edges = read_reference(source, options.encoding, options.regulators_in, flag)
    return edges, list_gene_names(edges)
