"""The stage that matches the candidate regulators to the genes of the table."""

from typing import NamedTuple

from genewire._util.errors import GenewireError, prefix_errors
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.io.organisms import load_organism
from genewire.preprocessing.matching import GeneMatcher, match_regulators
from genewire.preprocessing.organism_check import suggest_organism
from genewire.preprocessing.records import ExpressionSource
from genewire.preprocessing.sample_labels import SampleLabels
from genewire.preprocessing.side_inputs import SideInputs


class RegulatorSelection(NamedTuple):
    """The genes that the user's inputs name as regulators. --top-genes never removes them."""

    genes: set[str]
    is_restricted: bool  # whether only these are candidate regulators, and not every gene
    notes: list[Note]


def select_regulators(
    expression: ExpressionSource,
    side_inputs: SideInputs,
    labels: SampleLabels | None,
    organism_name: str | None = None,
) -> RegulatorSelection:
    """Return the perturbed genes, together with the genes of --regulators or else the prior's regulators.

    Without --regulators, the transcription factors of `organism_name` are added, and restrict the candidates.

    Raises:
        GenewireError: No name in the list or the prior matches a gene, or the prior is unusable.
    """
    perturbed_genes = set() if labels is None else labels.genes
    matcher = GeneMatcher([*expression.matrix.genes, *perturbed_genes], expression.aliases)
    if side_inputs.regulator_columns is not None:
        with prefix_errors(f"{side_inputs.regulator_source_name}: "):
            listed_genes, note = match_regulators(side_inputs.regulator_columns, matcher)
        return RegulatorSelection(listed_genes | perturbed_genes, is_restricted=True, notes=[note])
    prior_regulators = set()
    if side_inputs.prior is not None:
        from genewire.preprocessing.prior import match_prior  # imports pandas

        prior, _ = match_prior(side_inputs.prior, matcher, matcher.genes)
        prior_regulators = set(prior.regulator)
    genes = prior_regulators | perturbed_genes
    if organism_name is None:
        return RegulatorSelection(genes, is_restricted=False, notes=suggest_organism(expression.matrix.genes))
    factors = load_organism(organism_name).transcription_factors
    matched_factors = matcher.find_all(factors)
    if not genes and not matched_factors:
        raise GenewireError(
            f"{expression.name}: none of its genes is a {organism_name} transcription factor; "
            "list the candidate regulators with --regulators"
        )
    note = Note(
        NoteKind.ORGANISM_REGULATORS,
        organism=organism_name,
        matched_count=len(matched_factors),
        factor_count=len(factors),
    )
    return RegulatorSelection(genes | matched_factors, is_restricted=True, notes=[note])
