"""Public knowledge about human and mouse genes, downloaded on first use and parsed once into the cache."""

from genewire.core.evidence import EVIDENCE_KINDS
from genewire.io.organisms.libraries import ReferenceSignatures, TargetLibrary
from genewire.io.organisms.organism import ORGANISM_NAMES, Organism, load_organism

__all__ = [
    "EVIDENCE_KINDS",
    "ORGANISM_NAMES",
    "Organism",
    "ReferenceSignatures",
    "TargetLibrary",
    "load_organism",
]
