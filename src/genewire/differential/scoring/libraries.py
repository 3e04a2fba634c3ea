"""An organism's target libraries and reference signatures, over one list of candidate regulators."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from genewire._util.arrays import Ints
from genewire.differential.scoring.enrichment import replace_entries
from genewire.io.organisms import Organism
from genewire.stats.selectors import build_selector, select_rows

if TYPE_CHECKING:
    import pandas as pd

PERTURBATION_EVIDENCE = "perturbation"
# The perturbations that raise a regulator's activity. All others are taken to lower it.
_GAIN_OF_FUNCTION = re.compile("OE|ACTI?VATION|INDUC.*|HYPERACTIVE")


class Library(NamedTuple):
    """The targets of one source, without edges from a regulator to its own gene."""

    name: str
    evidence: str
    weights: Any  # a CSR array of all candidate regulators × library genes


class References(NamedTuple):
    """The reference signatures, without each perturbed regulator's own gene."""

    directions: Any  # a CSR array of signatures × library genes, with +1 for up and -1 for down
    regulator_indices: Ints
    activity_signs: Ints  # +1 where the perturbation raised the regulator's activity, and otherwise -1
    studies: np.ndarray


class Knowledge(NamedTuple):
    """All that the model knows about an organism's regulators, by their library symbols."""

    regulators: "pd.Index"
    libraries: tuple[Library, ...]
    references: References | None


@cache
def load_knowledge(organism: Organism) -> Knowledge:
    """Return the libraries and references of `organism`. A regulator's own gene is no evidence in them."""
    import pandas as pd

    signatures = organism.signatures
    name_lists = [library.regulators for library in organism.libraries]
    if signatures is not None:
        name_lists.append(signatures.regulators.tolist())
    regulators = pd.Index(sorted(set().union(*name_lists)))
    regulator_gene_indices = organism.library_genes.get_indexer(regulators)
    libraries = []
    for library in organism.libraries:
        weights = select_rows(library.weights, library.regulators.get_indexer(regulators))
        libraries.append(
            Library(library.name, library.evidence, _mask_regulator_genes(weights, regulator_gene_indices))
        )
    if signatures is None:
        return Knowledge(regulators, tuple(libraries), None)
    regulator_indices = regulators.get_indexer(signatures.regulators.tolist())
    references = References(
        directions=_mask_regulator_genes(signatures.directions, regulator_gene_indices[regulator_indices]),
        regulator_indices=regulator_indices,
        activity_signs=np.array(
            [1 if _GAIN_OF_FUNCTION.fullmatch(kind) else -1 for kind in signatures.perturbations]
        ),
        studies=signatures.studies,
    )
    return Knowledge(regulators, tuple(libraries), references)


def _mask_regulator_genes(matrix: Any, regulator_gene_indices: Ints) -> Any:
    """Return the CSR array `matrix` without the column `regulator_gene_indices[row]` of each row."""
    is_other_gene = matrix.indices != np.repeat(regulator_gene_indices, np.diff(matrix.indptr))
    result = replace_entries(matrix, matrix.data * is_other_gene).copy()
    result.eliminate_zeros()
    return result


def sum_responses(references: References, regulator_count: int) -> Any:
    """Return each gene's net response to a gain of each regulator's activity (regulators × genes).

    The signatures of one study and regulator are averaged, so that each study has one vote.
    """
    import pandas as pd

    pairs = pd.Series(references.activity_signs).groupby([references.regulator_indices, references.studies])
    votes = (references.activity_signs / pairs.transform("size").to_numpy()).astype(np.float32)
    selector = build_selector(references.regulator_indices, regulator_count)
    return replace_entries(selector, votes).T.tocsr() @ references.directions
