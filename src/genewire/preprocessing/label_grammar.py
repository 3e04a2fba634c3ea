"""The grammar of perturbation labels: a label is a list of parts, and a part is a list of classified words.

`STAT1_KO_rep2+sgIRF1` has two parts. The first has a gene, a direction and a qualifier.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from genewire.io.readers.text_patterns import matches_any_pattern, normalize_heading
from genewire.preprocessing.label_vocabulary import (
    COMPOUND_SYMBOL,
    CONDITION_WORD,
    EXCLUSION_WORD,
    NEMATODE_SYMBOL,
    NO_CALL_WORD,
    NOTATIONS,
    NUMBERED_CONTROL_SYMBOLS,
    PART_SEPARATOR,
    PREFIXES,
    QUALIFIER_WORD,
    SUFFIXES,
    SYMBOL,
    TOKEN,
    is_control_word,
    parse_direction,
)
from genewire.preprocessing.matching import GeneMatcher, normalize_gene_name, split_identifiers

MAX_TOKENS_PER_WORD = 5  # ONE_NON-GENE_SITE has 4
MIN_STEM_LENGTH = 3  # shorter gene names occur inside other symbols by chance, as AP does in APOE
MIN_STYLE_FRACTION = 0.1  # of the data's genes, for their capitalization to be that of its symbols


class WordKind(Enum):
    """What a word of a label is."""

    GENE = auto()  # measured, or named by the regulators, the prior or --keep
    SYMBOL = auto()  # has the form of a gene symbol, but is not known
    CONTROL = auto()
    NO_CALL = auto()
    EXCLUDED = auto()
    DIRECTION = auto()
    QUALIFIER = auto()  # the number or name of a guide, replicate or donor
    UNKNOWN = auto()


class Word(NamedTuple):
    """A classified word. One of any kind has `genes` if it is also the name of a known gene or complex."""

    kind: WordKind
    text: str  # without affixes
    genes: tuple[str, ...] = ()
    direction: int = 0  # -1 for down, +1 for up, 0 if not stated
    leading_text: str = ""  # its part, from the start to the end of this word


class LabelGrammar:
    """Splits the labels of one column into parts and words.

    Args:
        labels: The distinct labels. They show which affixes the column uses.
        matcher: The measured genes.
        listed_genes: Names from the regulators and the prior, which are genes even if not measured.
        keep: The names and patterns of `--keep`. A literal name is a gene, whatever else it could be.
        control_names, excluded_names: Words that the user declared to be controls, or excluded.
    """

    def __init__(
        self,
        labels: Collection[str],
        matcher: GeneMatcher,
        listed_genes: Iterable[str],
        keep: Sequence[str],
        control_names: Iterable[str],
        excluded_names: Iterable[str],
    ) -> None:
        self._matcher = matcher
        self._keep = keep
        self._listed_spellings = {normalize_gene_name(name): name for name in (*listed_genes, *keep)}
        self._declared_kinds = dict.fromkeys(map(normalize_gene_name, control_names), WordKind.CONTROL)
        self._declared_kinds |= dict.fromkeys(map(normalize_gene_name, excluded_names), WordKind.EXCLUDED)
        self._classify = cache(self._classify_word)

        names = [*matcher.genes, *matcher.aliases]
        self._dashed_stems = {name.rpartition("-")[0] for name in names if re.search(r"\d-\d+$", name)}
        self._has_nematode_symbols = any(map(NEMATODE_SYMBOL.fullmatch, names))
        tokens = {token for label in labels for token in TOKEN.findall(PART_SEPARATOR.sub(" ", label))}
        known_tokens = {token for token in tokens if self.find_genes(token)}
        self._affix_counts = Counter(
            (pattern, match["affix"])
            for token in tokens - known_tokens
            for pattern in (*PREFIXES, *SUFFIXES)
            if (match := pattern.fullmatch(token)) and self._is_known_stem(match["stem"])
        )
        self._plain_name_count = sum(len(token) >= MIN_STEM_LENGTH for token in known_tokens)
        # Genes with a guide number in some label. Beside TBCE-2, TBCE-1 is a guide even if it is a gene too.
        self._guide_stems = {
            match[1]
            for label in labels
            for match in re.finditer(r"(\w+)-\d+\b", label)
            if self.find_genes(match[1]) and not self.find_genes(match[0])
        }
        # If no label names a measured gene, the data's identifiers say nothing about symbols.
        self._symbol_styles = _find_capitalization_styles(names) if any(map(matcher.find, tokens)) else None
        self._identifier_pattern = _find_identifier_pattern(matcher.genes)

    def find_genes(self, name: str) -> tuple[str, ...]:
        """Return the measured or listed gene with this name, or the subunits of a complex such as FlhDC."""
        genes = self._matcher.find(name)
        if split_identifiers(name) and name not in self._matcher.genes:  # ENSG00000115415_KO is two words
            genes = ()
        if len(genes) == 1 or (genes and name.isalnum()):
            return genes
        spelling = self._listed_spellings.get(normalize_gene_name(name))
        return (spelling,) if spelling and not genes else ()

    def find_embedded_names(self, text: str) -> list[tuple[str, str]]:
        """Return each known gene or control word that starts or ends `text`, longest first, with the rest."""
        return [
            (stem, affix)
            for length in range(len(text) - 1, 1, -1)
            for stem, affix in ((text[:length], text[length:]), (text[-length:], text[:-length]))
            if self._is_known_stem(stem)
        ]

    def is_identifier(self, name: str) -> bool:
        """Return whether `name` is numbered like most genes of the data, or matches `--keep`."""
        is_numbered = self._identifier_pattern is not None and self._identifier_pattern.fullmatch(name)
        return bool(is_numbered) or matches_any_pattern(name, self._keep)

    def split_parts(self, label: str) -> list[str]:
        """Return the parts of a label. Each names one perturbation or control."""
        if label in self._matcher.genes or label in self._keep:
            return [label]
        label = re.sub("[‐-―−]", "-", unicodedata.normalize("NFKC", label))
        for pattern, replacement in NOTATIONS:
            label = pattern.sub(replacement, label)
        return [part.strip() for part in PART_SEPARATOR.split(label) if part.strip()]

    def split_words(self, part: str) -> list[Word]:
        """Return the words of a part. From the left, each is the longest run of tokens with a meaning."""
        spans = [token.span() for token in TOKEN.finditer(part)]
        words = []
        while spans:
            start = spans[0][0]
            for token_count in range(min(len(spans), MAX_TOKENS_PER_WORD), 0, -1):
                end = spans[token_count - 1][1]
                word = self._classify(part[start:end])
                if word.kind is not WordKind.UNKNOWN:
                    break
            words.append(word._replace(leading_text=part[:end]))
            spans = spans[token_count:]
        return words

    def _classify_word(self, text: str) -> Word:
        """Return the word that `text` is, without fused affixes such as those of sgSTAT1 and STAT1KO."""
        word = self._classify_stem(text)
        direction = 0
        for patterns in PREFIXES, SUFFIXES:
            if word.kind not in (WordKind.SYMBOL, WordKind.UNKNOWN):
                break
            matches = filter(None, (pattern.fullmatch(word.text) for pattern in patterns))
            if match := max(filter(self._is_affix, matches), key=self._rank_affix, default=None):
                word = self._classify_stem(match["stem"])
                direction = direction or parse_direction(match["affix"].casefold())
                if word.kind is WordKind.NO_CALL:  # siNegative is a reagent
                    word = word._replace(kind=WordKind.CONTROL)
        # Lower-case letters beside an upper-case name are a guide letter (STAT1b) or unknown (MYCtg).
        if word.kind in (WordKind.SYMBOL, WordKind.UNKNOWN) and TOKEN.fullmatch(word.text):
            for stem, affix in self.find_embedded_names(word.text):
                if stem.isupper() and affix.strip("0123456789")[:1].islower():
                    is_guide_letter = len(affix) == 1 and word.text.endswith(affix)
                    word = self._classify_stem(stem) if is_guide_letter else Word(WordKind.UNKNOWN, word.text)
                    break
        is_single_unknown = word.kind in (WordKind.SYMBOL, WordKind.UNKNOWN) and TOKEN.fullmatch(text)
        if is_single_unknown and matches_any_pattern(word.text, self._keep):
            word = Word(WordKind.GENE, word.text, (word.text,))
        return word._replace(direction=direction or word.direction)

    def _classify_stem(self, text: str) -> Word:
        """Return the word that `text` is, without removing any affix."""
        genes = self.find_genes(text)
        if declared_kind := self._declared_kinds.get(normalize_gene_name(text)):
            return Word(declared_kind, text)
        if text in self._keep:
            return Word(WordKind.GENE, text, genes or (text,))
        key = normalize_heading(text)
        if is_control_word(text):
            return Word(WordKind.CONTROL, text, genes or ((text,) if key in NUMBERED_CONTROL_SYMBOLS else ()))
        if NO_CALL_WORD.fullmatch(key):
            return Word(WordKind.NO_CALL, text, genes)
        if EXCLUSION_WORD.fullmatch(key):
            return Word(WordKind.EXCLUDED, text, genes)
        if not re.search(r"[\W_]\d", text) and (direction := parse_direction(key)):
            return Word(WordKind.DIRECTION, text, genes, direction)
        if TOKEN.fullmatch(text) and QUALIFIER_WORD.fullmatch(key):
            return Word(WordKind.QUALIFIER, text, genes)
        stem, _, number = text.rpartition("-")
        has_number = number.isdigit()
        if has_number and stem in self._guide_stems and not COMPOUND_SYMBOL.fullmatch(text):
            return Word(WordKind.UNKNOWN, text)
        if not genes and has_number and stem.isalpha() and not is_control_word(stem):
            genes = () if self.find_genes(stem) else self.find_genes(stem + number)  # IRF-1
        if genes:
            return Word(WordKind.GENE, text, genes)
        return Word(WordKind.SYMBOL if self._has_symbol_form(text) else WordKind.UNKNOWN, text)

    def _has_symbol_form(self, text: str) -> bool:
        """Return whether `text` is spelled as a gene symbol. It is not compared with the measured genes."""
        if COMPOUND_SYMBOL.fullmatch(text):
            return True
        stem, _, number = text.rpartition("-")
        if stem and number.isdigit():
            is_nematode_symbol = self._has_nematode_symbols and NEMATODE_SYMBOL.fullmatch(text)
            is_in_family = bool(is_nematode_symbol) or stem in self._dashed_stems
            return is_in_family and self._classify_stem(stem).kind in (WordKind.SYMBOL, WordKind.UNKNOWN)
        if not SYMBOL.fullmatch(text) or CONDITION_WORD.fullmatch(text.casefold()):
            return False
        if text.isupper() or not text.isalpha() or self._symbol_styles is None:
            return True
        return _get_capitalization(text) in self._symbol_styles

    def _is_known_stem(self, stem: str) -> bool:
        return is_control_word(stem) or (len(stem) >= MIN_STEM_LENGTH and bool(self.find_genes(stem)))

    def _rank_affix(self, match: re.Match[str]) -> tuple[int, bool]:
        """Return a sort key that prefers the column's more frequent affix, and then a known stem."""
        return self._affix_counts[match.re, match["affix"]], self._is_known_stem(match["stem"])

    def _is_affix(self, match: re.Match[str]) -> bool:
        """Return whether the matched letters are an affix, unlike the end of APOE or Atg5.

        They are if the column's known names mostly have them, or if letter case or a digit delimits them.
        """
        affix = match["affix"]
        stem = match["stem"]
        if self._affix_counts[match.re, affix] > self._plain_name_count:
            return True
        if match.re in PREFIXES:
            return stem[0].isupper() or self._is_known_stem(stem)
        if parse_direction(affix.casefold()) and self._is_known_stem(stem):
            return True
        if affix.isupper():
            return len(stem) >= MIN_STEM_LENGTH and not stem[-1].isupper()
        return bool(re.fullmatch(r"[A-Z][A-Z\d].*|.+[A-Z]", stem))


def _find_identifier_pattern(genes: Collection[str]) -> re.Pattern[str] | None:
    """Return the pattern of most `genes`, if they are numbered (G1, G2 or ENSG...), or else None."""
    stem, count = Counter(re.split(r"\d", gene)[0] for gene in genes).most_common(1)[0]
    return re.compile(rf"{re.escape(stem)}\d+") if 2 * count > len(genes) else None


def _find_capitalization_styles(names: Collection[str]) -> set[tuple[bool, bool]]:
    """Return the results of `_get_capitalization` that are common among the data's gene `names`."""
    style_counts = Counter(map(_get_capitalization, names))
    return {style for style, count in style_counts.items() if count >= MIN_STYLE_FRACTION * len(names)}


def _get_capitalization(name: str) -> tuple[bool, bool]:
    """Return whether the first letter, and all letters, are upper case: STAT1, Stat1 and lexA differ."""
    return name[:1].isupper(), name.isupper()
