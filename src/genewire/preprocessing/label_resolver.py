"""The meaning of one perturbation label, from its words and from the other labels of its column."""

import re
import shlex
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.io.readers.labels import format_labels
from genewire.io.readers.text_patterns import normalize_heading
from genewire.preprocessing.label_grammar import LabelGrammar, Word, WordKind
from genewire.preprocessing.label_roles import (
    CONTROL,
    EXCLUDED,
    NO_CALL,
    PERTURBED,
    UNRESOLVED,
    LabelMeaning,
    normalize_label,
)
from genewire.preprocessing.label_vocabulary import GENERIC_CONTROL
from genewire.preprocessing.matching import GeneMatcher, normalize_gene_name
from genewire.preprocessing.options import DataOptions, format_flag
from genewire.preprocessing.sample_metadata import UNLISTED_LABEL

_GENE_KINDS = (WordKind.GENE, WordKind.SYMBOL)
_CONTENT_KINDS = (*_GENE_KINDS, WordKind.CONTROL, WordKind.UNKNOWN)


class LabelResolver:
    """Resolves labels, using the column's other labels for the words that have two interpretations."""

    def __init__(
        self, labels: list[str], matcher: GeneMatcher, listed_genes: Sequence[str], options: DataOptions
    ) -> None:
        self._controls = list(map(normalize_label, format_labels(options.control_labels)))
        self._exclusions = list(map(normalize_label, format_labels(options.exclude_labels)))
        self.grammar = LabelGrammar(
            labels, matcher, listed_genes, options.keep, self._controls, self._exclusions
        )
        self._parts = {label: self.grammar.split_parts(label) for label in labels}
        self._words = {
            part: self.grammar.split_words(part) for parts in self._parts.values() for part in parts
        }
        self._check_patterns()
        self._remove_common_words()
        self._spellings: dict[str, str] = {}  # of unmeasured genes, so that Gata1 and GATA1 are one

        self._has_directions = any(word.direction for words in self._words.values() for word in words)
        self._has_missing_labels = "" in labels
        self._has_named_controls = any(self._controls)
        self._control_series: set[str] = set()  # wt, if there is a control WT2
        self._single_genes: set[str] = set()  # those that are all the content of some part
        self._paired_genes: set[str] = set()  # those beside a numbered control guide: KLF1_NegCtrl0
        self._collect_column_context()

    def _collect_column_context(self) -> None:
        """Record the controls and the genes that the column's parts establish."""
        for words in self._words.values():
            content = [word for word in words if word.kind in _CONTENT_KINDS]
            content = content or [word for word in words if word.genes][:1]
            controls = [word for word in content if word.kind is WordKind.CONTROL and not word.genes]
            names = {normalize_gene_name(word.text) for word in content if word.kind is not WordKind.CONTROL}
            self._control_series.update(_get_series(word) for word in controls if word.text[-1].isdigit())
            self._has_named_controls |= bool(controls) and not names
            if len(content) == 1:
                self._single_genes |= names
            elif len(names) == 1 and any(
                re.fullmatch(r"neg\D*\d+", normalize_heading(word.text)) for word in controls
            ):
                self._paired_genes |= names

    def _check_patterns(self) -> None:
        """Raise an error for a --control or --exclude-label that matches nothing, or is given to both."""
        word_texts = {normalize_gene_name(word.text) for words in self._words.values() for word in words}
        texts = (*self._parts, *self._words)  # the labels and their parts
        for option, patterns in ("control_labels", self._controls), ("exclude_labels", self._exclusions):
            for pattern in patterns:
                matches_word = normalize_gene_name(pattern) in word_texts
                if not matches_word and not any(_matches_label_pattern(text, [pattern]) for text in texts):
                    raise GenewireError(
                        f"has no label that matches {format_flag(option)} {shlex.quote(pattern)}; "
                        f"its labels are {format_truncated_list(map(repr, self._parts), 20)}"
                    )
        if common := set(self._controls) & set(self._exclusions):
            raise GenewireError(f"label {min(common)!r} is given to both --control and --exclude-label")

    def _remove_common_words(self) -> None:
        """Drop unknown words that accompany every label, such as the cell line in K562_STAT1 and K562_NT."""
        contents = [
            [word for word in words if word.kind in _CONTENT_KINDS]
            for part, words in self._words.items()
            if part != UNLISTED_LABEL
        ]
        contents = list(filter(None, contents))
        if len(contents) < 2:
            return
        unknown_texts = [
            {word.text for word in words if word.kind in (WordKind.SYMBOL, WordKind.UNKNOWN)}
            for words in contents
        ]
        common = set.intersection(*unknown_texts)
        if common and all(any(word.text not in common for word in words) for words in contents):
            for words in self._words.values():
                words[:] = [word for word in words if word.text not in common]

    def resolve_label(self, label: str) -> LabelMeaning:
        """Return a label's meaning. Any excluded part excludes it, and any gene makes it a perturbation."""
        parts = self._parts[label]
        if label in self._controls:
            return LabelMeaning(CONTROL, reason="--control")
        if any(_matches_label_pattern(text, self._exclusions) for text in (label, *parts)):
            return LabelMeaning(EXCLUDED, reason="--exclude-label")
        if len(parts) <= 1 and _matches_label_pattern(label, self._controls):
            return LabelMeaning(CONTROL, reason="--control")
        if label == UNLISTED_LABEL or not parts:
            return LabelMeaning(NO_CALL)
        if re.search(r"\w\+$", label) and f"{label[:-1]}-" in self._parts:
            return LabelMeaning(UNRESOLVED, reason=f"may be the control for {label[:-1]}-, or an induction")
        meanings = list(map(self._resolve_part, parts))
        for role in EXCLUDED, UNRESOLVED, PERTURBED, CONTROL:
            if role_meanings := [meaning for meaning in meanings if meaning.role == role]:
                return _merge_meanings(role_meanings)
        return LabelMeaning(NO_CALL)

    def _resolve_part(self, part: str) -> LabelMeaning:
        """Return the meaning of one part of a label, from the user's options or else from its words."""
        if _matches_label_pattern(part, self._controls):
            return LabelMeaning(CONTROL, reason="--control")
        if not normalize_label(part):
            return LabelMeaning(NO_CALL)
        words = self._promote_genes(self._words[part])
        if part.casefold() in ("0", "false") and not any(word.kind is WordKind.GENE for word in words):
            return LabelMeaning(CONTROL, reason="a name for controls")
        for word in words:
            if word.kind is WordKind.EXCLUDED:
                is_declared = _matches_label_pattern(word.text, self._exclusions)
                return LabelMeaning(
                    EXCLUDED, reason="--exclude-label" if is_declared else f"marked {word.text}"
                )
        directions = {word.direction for word in words} - {0}
        for index, word in enumerate(words):
            if word.kind is WordKind.CONTROL and word.genes:
                kind = self._resolve_homonym(word, bool(directions))
                if kind is None:
                    reason = f"{word.text} is both a name for controls and the gene {word.genes[0]}"
                    return LabelMeaning(UNRESOLVED, reason=reason, keep_names=(word.text,))
                words[index] = word._replace(kind=kind)
        return self._resolve_words(part, words, directions)

    def _resolve_words(self, part: str, words: list[Word], directions: set[int]) -> LabelMeaning:
        """Return the meaning of `part` from its unambiguous `words` and the `directions` that they state."""
        controls = [word for word in words if word.kind is WordKind.CONTROL]
        names = [word for word in words if word.kind in _GENE_KINDS]
        unknown = [word.text for word in words if word.kind is WordKind.UNKNOWN]
        if len(names) + len(controls) > 1:  # LPS in STAT1_LPS is a gene only if another label says so
            confirmed = self._single_genes | self._paired_genes
            unknown += [
                word.text
                for word in names
                if word.kind is WordKind.SYMBOL and normalize_gene_name(word.text) not in confirmed
            ]
        if unknown:
            reason = f"no measured gene or name for controls: {', '.join(unknown)}"
            is_one_name = not any(word.kind is WordKind.GENE for word in words)
            return LabelMeaning(
                UNRESOLVED, reason=reason, keep_names=(part,) if is_one_name else tuple(unknown)
            )
        if not names:
            if controls:
                is_declared = any(_matches_label_pattern(word.text, self._controls) for word in controls)
                return LabelMeaning(CONTROL, reason="--control" if is_declared else "a name for controls")
            if any(word.kind is WordKind.NO_CALL for word in words):
                return LabelMeaning(NO_CALL)
            return LabelMeaning(UNRESOLVED, reason="names no gene", keep_names=(part,))
        is_wild_type = any(
            re.fullmatch(r"(wt|wildtype)\d*", normalize_heading(word.text)) for word in controls
        )
        has_single_gene_label = len(names) == 1 and normalize_gene_name(names[0].text) in self._single_genes
        has_marker = controls or any(word.kind is WordKind.NO_CALL for word in words)
        is_paired = normalize_gene_name(names[0].text) in self._paired_genes
        lacks_direction = self._has_directions and not (directions or is_paired)  # STAT1_mock beside IRF1_KD
        if is_wild_type or (has_marker and (has_single_gene_label or lacks_direction)):
            reason = f"may be the control for {names[0].text}, or a perturbation of it"
            return LabelMeaning(UNRESOLVED, reason=reason, keep_names=(part,))
        if len(directions) > 1:
            return LabelMeaning(UNRESOLVED, reason="states both directions; join its perturbations with +")
        genes = [
            gene
            for word in names
            for gene in word.genes or (self._spellings.setdefault(normalize_gene_name(word.text), word.text),)
        ]
        return LabelMeaning(PERTURBED, dict.fromkeys(genes, sum(directions)))

    def _promote_genes(self, words: list[Word]) -> list[Word]:
        """Return the words, with each qualifier or marker that stands for a gene of that name as a gene.

        G1 is a gene in G1_KO, which has no other content. C3 is a clone in STAT1_C3, unless C3 is also a
        label of its own.
        """
        has_content = any(word.kind in _CONTENT_KINDS for word in words)
        promoted = []
        for word in words:
            is_identifier = word.kind is WordKind.QUALIFIER and self.grammar.is_identifier(word.text)
            if word.kind not in _CONTENT_KINDS and (word.genes or is_identifier):
                is_exact = word.genes == (word.text,) and not word.text.isdigit()
                is_confirmed = is_exact and (
                    is_identifier or normalize_gene_name(word.text) in self._single_genes
                )
                if (not has_content and word.text != "0") or is_confirmed:
                    word = Word(WordKind.GENE, word.text, word.genes or (word.text,))
                    has_content = True
            promoted.append(word)
        return promoted

    def _resolve_homonym(self, word: Word, has_direction: bool) -> WordKind | None:
        """Return whether a control word that is also a gene's name is the control or the gene, or None."""
        if GENERIC_CONTROL.fullmatch(normalize_heading(word.text)):
            return None if self._has_named_controls and word.genes == (word.text,) else WordKind.CONTROL
        if not word.text[-1].isdigit():  # lacZ; siNC states a direction as a control, too
            return WordKind.GENE if has_direction and not word.direction else None
        if has_direction and not word.direction:
            return WordKind.GENE
        if _get_series(word) in self._control_series:  # WT1 beside WT2
            return WordKind.CONTROL
        is_gene = has_direction or self._has_named_controls or self._has_missing_labels
        return WordKind.GENE if is_gene else None


def _merge_meanings(meanings: list[LabelMeaning]) -> LabelMeaning:
    """Return the joint meaning of parts that have the same role."""
    genes: dict[str, int] = {}
    for meaning in meanings:
        for gene, direction in meaning.genes.items():
            if genes.setdefault(gene, direction) != direction:  # STAT1_KO+STAT1 may be a rescue
                return LabelMeaning(UNRESOLVED, reason=f"names {gene} twice, with different directions")
    keep_names = tuple(name for meaning in meanings for name in meaning.keep_names)
    return meanings[0]._replace(genes=dict(sorted(genes.items())), keep_names=keep_names)


def _get_series(word: Word) -> str:
    """Return what the numbered controls of one series share: their part up to the number."""
    return word.leading_text.rstrip("0123456789").casefold()


def _matches_label_pattern(text: str, patterns: Iterable[str]) -> bool:
    """Return whether `text` equals a pattern or matches its wildcards, in any letter case."""
    text = text.casefold()
    return any(text == pattern or fnmatchcase(text, pattern) for pattern in map(str.casefold, patterns))
