"""Whether gene names are those of a human or a mouse, judged by their ids and by their spelling."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_percent, format_truncated_list
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.io.organisms import load_organism
from genewire.io.organisms.gene_tables import ENSEMBL_GENE_ID, load_gene_table
from genewire.preprocessing.gene_ids import find_gene_id, select_probed_names

# Whole annotations include many genes without a symbol, and other species share a minority of symbols.
MIN_KNOWN_FRACTION = 0.3
# A whole human annotation has 2.6% transcription factors. With as many, no gene table is needed.
MIN_FACTOR_FRACTION = 0.02
MIN_FACTOR_COUNT = 10
MIN_MARKER_COUNT = 3  # names of another species that outweigh the spelling of the symbols
# Without --organism, this many symbols of mammalian gene families make the data look human or mouse.
MIN_FAMILY_GENE_COUNT = 3
MIN_FAMILY_GENE_FRACTION = 0.01

_ORGANISM_BY_ENSEMBL_PREFIX = {"ENS": "human", "ENSMUS": "mouse"}
# Symbols in upper case that only one species' nomenclature produces.
_SPECIFIC_SYMBOLS = {
    "human": re.compile(r"ZNF\d+|C\d+ORF\d+|HLA-\w+|LINC\d+|TP53\w*"),
    "mouse": re.compile(r"\w+\dRIK|GM\d{3,}|ZFP\d{3}|H2-\w+|OLFR\d+|TRP53\w*"),
    "rat": re.compile(r"RGD\d{6,}|RT1-\w+|AABR\d+\.\d"),
}
_MAMMALIAN_FAMILY_SYMBOL = re.compile(
    r"(SLC\d+A|COL\d+A|TMEM|CCDC|CD|IL|CX?CL|KLF|FOX[A-S]|HOX[A-D]|STAT|IRF|GATA|SOX|ZNF|ZFP)\d+[A-Z]?"
)


class SpeciesEvidence(NamedTuple):
    """What the form of gene names shows."""

    species: str  # "human", "mouse", "rat" or "another species"
    reason: str
    is_conclusive: bool = True  # False if the names are merely in upper case


def check_organism(genes: Sequence[str], organism_name: str, source_name: str) -> list[Note]:
    """Check that `genes`, which are symbols or ids, belong to the organism, and return any caveat as a note.

    Raises:
        GenewireError: The genes are those of another species, or mostly unknown. It names `source_name`.
    """
    organism = load_organism(organism_name)
    evidence = _find_species_evidence(genes)
    prefix = f"{source_name} does not match --organism {organism_name}"
    if evidence and evidence.is_conclusive and evidence.species != organism_name:
        remedy = (
            f"pass --organism {evidence.species}"
            if evidence.species in _ORGANISM_BY_ENSEMBL_PREFIX.values()
            else "leave out --organism, and give your own regulators or network"
        )
        raise GenewireError(f"{prefix}: it has {evidence.reason}; {remedy}")

    upper_case_genes = {gene.upper() for gene in genes}
    factor_count = len(upper_case_genes.intersection(map(str.upper, organism.transcription_factors)))
    if factor_count < max(MIN_FACTOR_COUNT, MIN_FACTOR_FRACTION * len(genes)):
        known_fraction = _compute_known_fraction(genes, organism_name)
        if known_fraction < MIN_KNOWN_FRACTION:
            raise GenewireError(
                f"{prefix}: {format_percent(known_fraction)} of its genes ({format_truncated_list(genes)}) "
                f"are {organism_name} symbols, Ensembl gene ids or Entrez ids. Check the organism, or "
                "convert the names. If these are samples, transpose the table or pass --genes-in; for "
                "another species, leave out --organism"
            )
    if organism_name == "mouse" and _find_spelling(genes) == "upper":
        return [Note(NoteKind.MOUSE_SYMBOLS_IN_UPPER_CASE)]
    return []


def suggest_organism(genes: Sequence[str]) -> list[Note]:
    """Return a note that suggests --organism if `genes` look human or mouse. No file is fetched."""
    genes = select_probed_names(genes)
    evidence = _find_species_evidence(genes)
    if evidence is None or evidence.species not in _ORGANISM_BY_ENSEMBL_PREFIX.values():
        return []
    if _find_spelling(genes) is not None:
        family_gene_count = sum(bool(_MAMMALIAN_FAMILY_SYMBOL.fullmatch(gene.upper())) for gene in genes)
        if family_gene_count < max(MIN_FAMILY_GENE_COUNT, MIN_FAMILY_GENE_FRACTION * len(genes)):
            return []
    return [Note(NoteKind.ORGANISM_SUGGESTED, organism=evidence.species)]


def _find_species_evidence(genes: Sequence[str]) -> SpeciesEvidence | None:
    """Return the species that the prefix of most Ensembl ids shows or, for symbols, their spelling."""
    genes = select_probed_names(genes)
    spelling = _find_spelling(genes)
    id_matches = [match for gene in genes if (match := ENSEMBL_GENE_ID.fullmatch(find_gene_id(gene) or ""))]
    # Among symbols, genes without one keep their id. A single id may be a transgene's.
    if len(id_matches) >= (1 if spelling is None else MIN_MARKER_COUNT):
        [(id_prefix, _)] = Counter(match["prefix"] for match in id_matches).most_common(1)
        species = _ORGANISM_BY_ENSEMBL_PREFIX.get(id_prefix, "another species")
        return SpeciesEvidence(species, f"the Ensembl ids of {species} ({id_prefix}G…)")
    if spelling is None:
        return None
    if spelling == "lower":
        return SpeciesEvidence("another species", f"symbols in lower case ({format_truncated_list(genes)})")

    specific_symbols = {
        species: [gene for gene in genes if pattern.fullmatch(gene.upper())]
        for species, pattern in _SPECIFIC_SYMBOLS.items()
    }
    if spelling == "capitalized":
        # Rat symbols are capitalized too, and rats have Zfp and Olfr genes.
        if len(specific_symbols["rat"]) >= MIN_MARKER_COUNT:
            return SpeciesEvidence("rat", f"rat symbols ({format_truncated_list(specific_symbols['rat'])})")
        examples = format_truncated_list(gene for gene in genes if _classify_spelling(gene) == spelling)
        return SpeciesEvidence("mouse", f"symbols that are spelled as mouse genes are ({examples})")
    species = max(specific_symbols, key=lambda species: len(specific_symbols[species]))
    examples = format_truncated_list(specific_symbols[species])
    return SpeciesEvidence(species, f"{species} symbols ({examples})", is_conclusive=bool(examples))


def _find_spelling(genes: Sequence[str]) -> str | None:
    """Return the most frequent result of `_classify_spelling`, which is None if most genes are no symbols."""
    spelling_counts = Counter(map(_classify_spelling, select_probed_names(genes)))
    return max(spelling_counts, key=spelling_counts.__getitem__, default=None)


def _classify_spelling(gene: str) -> str | None:
    """Return "upper" (SOX2), "capitalized" (Sox2) or "lower" (sox2), or None for an id or a probe."""
    if find_gene_id(gene) or "_" in gene:
        return None
    if gene.isupper():
        return "upper"
    return "lower" if gene[:1].islower() else "capitalized"


def _compute_known_fraction(genes: Sequence[str], organism_name: str) -> float:
    """Return the fraction of `genes` that are in the gene table, or are well-formed Ensembl ids."""
    table = load_gene_table(organism_name)
    known_names = {*table["ids"].tolist(), *map(str.upper, table["symbols"].tolist())}
    if set(genes) <= set(map(str, range(len(genes) + 1))):
        return 0  # Row numbers would be read as the lowest Entrez ids.
    names = [find_gene_id(gene) or gene.upper() for gene in select_probed_names(genes)]
    return sum(name in known_names or bool(ENSEMBL_GENE_ID.fullmatch(name)) for name in names) / len(names)
