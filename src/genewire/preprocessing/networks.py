"""The stage that matches the regulators, the prior and the reference to the final genes."""

from typing import TYPE_CHECKING, NamedTuple

from genewire._util.arrays import Ints
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.core.dataset import find_gene_indices
from genewire.core.notes import Note
from genewire.preprocessing.matching import GeneMatcher
from genewire.preprocessing.records import CleanValues, ExpressionSource
from genewire.preprocessing.regulators import RegulatorSelection
from genewire.preprocessing.side_inputs import SideInputs

if TYPE_CHECKING:
    import pandas as pd


class MatchedNetworks(NamedTuple):
    """The candidate regulators and the prior, among the final genes."""

    regulator_indices: Ints  # ascending
    prior: "pd.DataFrame | None"
    notes: list[Note]


def match_networks(
    expression: ExpressionSource,
    cleaned: CleanValues,
    regulators: RegulatorSelection,
    side_inputs: SideInputs,
) -> MatchedNetworks:
    """Return the candidate regulators and the prior among `cleaned.genes`.

    The reference is only validated and described. It is no part of the result, so that no method can see it.

    Raises:
        GenewireError: Every regulator was excluded, or the prior or the reference does not match the genes.
    """
    genes = cleaned.genes
    regulator_indices = find_gene_indices(regulators.genes if regulators.is_restricted else genes, genes)
    if not len(regulator_indices):
        exclusions = (f"{gene} ({cleaned.excluded_genes[gene]})" for gene in sorted(regulators.genes))
        raise GenewireError(
            f"{expression.name}: every regulator was left out: {format_truncated_list(exclusions)}"
        )
    if side_inputs.prior is None and side_inputs.reference is None:
        return MatchedNetworks(regulator_indices, None, [])

    # Both modules import pandas, which a run without a network does not need.
    from genewire.preprocessing.prior import match_prior
    from genewire.preprocessing.reference import match_reference

    matcher = GeneMatcher(genes, expression.aliases)
    candidate_regulators = {genes[index] for index in regulator_indices}
    prior = None
    notes = []
    if side_inputs.prior is not None:
        prior, note = match_prior(side_inputs.prior, matcher, candidate_regulators)
        notes.append(note)
    if side_inputs.reference is not None:
        notes += match_reference(side_inputs.reference, matcher, candidate_regulators).attrs["notes"]
    return MatchedNetworks(regulator_indices, prior, notes)
