"""Matching of the names in regulator lists and networks to the genes of the data."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_count, format_truncated_list
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.io.readers.text_patterns import ENSEMBL_ID

_VERSIONED_ENSEMBL_ID = re.compile(r"(ens[a-z]*[gt]\d{6,})\.\d+")
_COMPOSITE_NAME_PATTERNS = tuple(
    re.compile(pattern)
    for pattern in (
        r"([^\s|]+) ?\| ?([^\s|]+)",
        r"(\S+) [(\[]([^\s()]+)[)\]]",
        rf"(\S+)\((\d+|{ENSEMBL_ID})\)",  # without a space, Su(H) and E(z) are plain symbols
        rf"({ENSEMBL_ID})[_: -]+(\S+)",
        rf"(\S+?)[_: -]+({ENSEMBL_ID})",
    )
)
_BACTERIAL_COMPLEX = re.compile("(?P<stem>[A-Z][a-z]{2})(?P<letters>[A-Z]{2,})")  # FlhDC is FlhD and FlhC
# CollecTRI lists the targets of these dimers under one name that is not a gene symbol.
COMPLEX_SUBUNITS = {
    "ap1": ("FOS", "FOSB", "FOSL1", "FOSL2", "JUN", "JUNB", "JUND"),
    "nfkb": ("NFKB1", "NFKB2", "REL", "RELA", "RELB"),
}


def normalize_gene_name(name: str) -> str:
    """Return `name` case-folded and in Unicode form NFKC, and an Ensembl id without its version."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name)
    name = name.casefold()
    if "." in name and (match := _VERSIONED_ENSEMBL_ID.fullmatch(name)):
        return match[1]
    return name


def split_identifiers(name: str) -> tuple[str, ...]:
    """Return both identifiers of a composite name such as `TP53 (7157)` or `TP53|7157`, else ()."""
    if not name.isalnum():
        for pattern in _COMPOSITE_NAME_PATTERNS:
            if match := pattern.fullmatch(name):
                return tuple(part for part in match.groups() if part != "?")  # TCGA's missing symbol
    return ()


class GeneMatcher:
    """Resolves a name to genes: exactly, normalized, by one identifier of a composite name, or as a complex.

    A name that fits several genes matches none.

    Args:
        genes: The genes that can be matched.
        aliases: Alternative name → gene.

    Attributes:
        find: A cached function from a name to its genes: one, a complex's subunits, or none.
    """

    def __init__(self, genes: Iterable[str], aliases: Mapping[str, str] | None = None) -> None:
        self.genes = set(genes)
        self.aliases = aliases or {}
        self.find = cache(self._find_genes)

    def find_all(self, names: Iterable[str]) -> set[str]:
        """Return every gene that one of `names` matches."""
        return {gene for name in names for gene in self.find(name)}

    def check_any_match(self, names: Sequence[str], noun: str = "name") -> None:
        """Raise an error that shows both kinds of identifier if none of `names`, each a `noun`, matches."""
        if not any(map(self.find, names)):
            raise GenewireError(
                f"none of its {noun}s ({format_truncated_list(names)}) is among the genes "
                f"({format_truncated_list(sorted(self.genes))}); both must use the same kind of identifier"
            )

    def describe_matches(self, names: Sequence[str], noun: str = "name") -> str:
        """Return a phrase such as "2 of 3 names matched", or raise `GenewireError` if none matches."""
        self.check_any_match(names, noun)
        unmatched_names = [name for name in names if not self.find(name)]
        inexact_count = sum(name not in self.genes for name in names) - len(unmatched_names)
        details = []
        if inexact_count:
            details.append(f"{inexact_count:,} by another name or spelling, or as a complex")
        if unmatched_names:
            details.append(f"not found, or not as one gene: {format_truncated_list(unmatched_names, 3)}")
        summary = f"{len(names) - len(unmatched_names):,} of {format_count(len(names), noun)} matched"
        return f"{summary} ({'; '.join(details)})" if details else summary

    @cached_property
    def _gene_by_normalized_name(self) -> dict[str, str]:
        """The gene of each normalized name. Whole names take precedence over parts of composite names."""
        whole_names = [*((gene, gene) for gene in self.genes), *self.aliases.items()]
        name_parts = ((part, gene) for name, gene in whole_names for part in split_identifiers(name))
        return _build_name_index(name_parts) | _build_name_index(whole_names)

    def _match_whole_name(self, name: str) -> str | None:
        if name in self.genes:
            return name
        gene = self.aliases.get(name)
        if gene is None:
            gene = self._gene_by_normalized_name.get(normalize_gene_name(name))
        return gene if gene in self.genes else None

    def _match_gene(self, name: str) -> str | None:
        if gene := self._match_whole_name(name):
            return gene
        genes = set(map(self._match_whole_name, split_identifiers(name))) - {None}
        return genes.pop() if len(genes) == 1 else None

    def _match_each(self, names: Iterable[str]) -> tuple[str, ...]:
        """Return the gene of each of `names` that has one."""
        return tuple(filter(None, map(self._match_gene, names)))

    def _find_genes(self, name: str) -> tuple[str, ...]:
        if gene := self._match_gene(name):
            return (gene,)
        complex_key = normalize_gene_name(name).replace("-", "").replace("κ", "k")
        if complex_key in COMPLEX_SUBUNITS:
            return self._match_each(COMPLEX_SUBUNITS[complex_key])
        if ";" in name:
            return self._match_each(part.strip() for part in name.split(";"))
        if match := _BACTERIAL_COMPLEX.fullmatch(name):
            parts = [match["stem"] + letter for letter in match["letters"]]
        else:
            parts = re.split("[-_]|::", name)  # as in GadE-RcsB and FOS_JUN
        # Ordinary names have these forms too, so every part must be a gene.
        subunits = self._match_each(parts) if len(parts) > 1 else ()
        return subunits if len(subunits) == len(parts) else ()


def _build_name_index(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Map each normalized name of the (name, gene) `pairs` to its gene, or to "" if it has several genes."""
    index: dict[str, str] = {}
    for name, gene in pairs:
        key = normalize_gene_name(name)
        if index.setdefault(key, gene) != gene:
            index[key] = ""
    return index


def match_regulators(columns: Mapping[str, list[str]], matcher: GeneMatcher) -> tuple[set[str], Note]:
    """Return the genes that a regulator list names, and a note on the matching.

    Args:
        columns: The list's fields by column, from `read_regulators`. The column with most matches is used.
        matcher: The genes of the data.

    Raises:
        GenewireError: No name matches a gene.
    """
    origin = max(columns, key=lambda origin: len(matcher.find_all(columns[origin])))
    names = list(dict.fromkeys(name for field in columns[origin] for name in _split_field(field, matcher)))
    note = Note(NoteKind.REGULATORS_MATCHED, match_summary=matcher.describe_matches(names), origin=origin)
    return matcher.find_all(names), note


def _split_field(field: str, matcher: GeneMatcher) -> list[str]:
    """Return the words of `field` if it is no gene and at least half of them are, or else just `field`.

    If most lines of a file have one name, the reader has not split the lines that have several.
    """
    words = re.findall(r"[^\s,]+", field)
    is_list = not matcher.find(field) and 2 * len(matcher.find_all(words)) >= len(words)
    return words if is_list else [field]
