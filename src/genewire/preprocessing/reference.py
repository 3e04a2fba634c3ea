"""Matching of a known network, a reference or a prior, to the genes of the data."""

from collections.abc import Set
from typing import NamedTuple

import pandas as pd

from genewire._util.errors import GenewireError, prefix_errors
from genewire._util.formatting import format_count, format_truncated_list
from genewire.core.dataset import Dataset
from genewire.core.edge_table import ENDPOINT_COLUMNS, append_reversed_edges
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.io.readers.networks.edges import read_reference
from genewire.io.readers.networks.orientation import orient_matrix_edges
from genewire.preprocessing.matching import GeneMatcher, normalize_gene_name
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.unread_fields import check_unread_fields, describe_unread_fields

MIN_MATCHED_GENE_FRACTION = 0.8  # of the reference's genes; below it, a note suggests --measured-only


class _Adjustment(NamedTuple):
    """A difference between the listed rows and the matched pairs, such as "3 self-loops left out"."""

    item_count: int
    noun: str
    action: str


def load_reference(options: DataOptions, dataset: Dataset) -> pd.DataFrame:
    """Read `options.reference`, and return its pairs among the genes of `dataset`, as `match_reference` does.

    The reference is loaded apart from the data set, so that no method can see it.
    """
    reference = read_reference(options.reference, options.encoding, options.regulators_in)
    regulators = {dataset.genes[index] for index in dataset.regulator_indices}
    pairs = match_reference(reference, GeneMatcher(dataset.genes, dataset.aliases), regulators)
    # An unmeasured perturbed gene is among the genes, but cannot be a target.
    return pairs[~pairs.target.isin(dataset.left_out)]


def list_gene_names(reference: pd.DataFrame, column_pattern: str = "regulator|target") -> list[str]:
    """Return the distinct names that have an edge, from the columns that match the regular expression."""
    edges = reference[reference.is_edge].filter(regex=column_pattern)
    return list(dict.fromkeys(name for column in edges for name in edges[column].unique() if name))


def select_best_name_columns(edges: pd.DataFrame, matcher: GeneMatcher) -> pd.DataFrame:
    """Return `edges` with one column of names per endpoint: of ids and symbols, that with the most matches.

    Raises:
        GenewireError: Fields that were not read name genes, so that edges would be lost.
    """
    check_unread_fields(edges, matcher)
    for endpoint in ENDPOINT_COLUMNS:
        columns = [column for _, column in edges.filter(like=endpoint).items()]
        if alternative_headings := [column.name for column in columns[1:]]:
            best_column = max(columns, key=lambda column: len(matcher.find_all(column.unique())))
            edges = edges.drop(columns=alternative_headings).assign(**{endpoint: best_column})
    return edges


def match_reference(
    reference: pd.DataFrame,
    matcher: GeneMatcher,
    regulators: Set[str] = frozenset(),
    keep_unmatched_genes: bool = False,
) -> pd.DataFrame:
    """Return the pairs of `reference` under the data's gene names: each once, sorted, without self-loops.

    Args:
        reference: An edge table from `read_reference`.
        matcher: The genes of the data.
        regulators: The candidate regulators, if known.
        keep_unmatched_genes: Whether names that match no gene stay, because the measured genes are unknown.

    Returns:
        The columns regulator, target, sign and is_edge, and score if `reference` has it. A pair that is
        listed with both signs has the sign 0, and one with several scores has the highest. `attrs["notes"]`
        describes the matching.

    Raises:
        GenewireError: No edge of `reference` can be found among these genes and regulators.
    """
    with prefix_errors(f"{reference.attrs['name']}: "):
        restricted_regulators = regulators if regulators < matcher.genes else set()
        listed_regulator_names = [
            name
            for name in list_gene_names(reference)
            if not restricted_regulators.isdisjoint(matcher.find(name))
        ]
        reference = orient_matrix_edges(reference, "--regulators-in", listed_regulator_names)
        reference = select_best_name_columns(reference, matcher)
        listed_count = reference.is_edge.sum()
        has_both_names = (reference.regulator != "") & (reference.target != "")
        reference = append_reversed_edges(reference[has_both_names])

        names = list_gene_names(reference)
        regulator_names = list_gene_names(reference, "regulator")
        match_summary = matcher.describe_matches(names) if matcher.genes else "no name matched"
        _check_regulators_match(regulator_names, matcher, restricted_regulators)
        coverage_notes = []
        if keep_unmatched_genes:
            unmatched_count = sum(not matcher.find(name) for name in names)
            if unmatched_count > (1 - MIN_MATCHED_GENE_FRACTION) * len(names):
                coverage_notes.append(Note(NoteKind.REFERENCE_GENES_ABSENT, gene_count=unmatched_count))
            matcher = _add_unmatched_genes(matcher, reference)
        pairs, pair_adjustments = _build_gene_pairs(reference, matcher)
        if not pairs.is_edge.any():
            raise GenewireError(f"none of its edges joins two different genes of the data; {match_summary}")

    complex_names = [name for name in regulator_names if len(matcher.find(name)) > 1]
    is_complex_edge = reference.is_edge & reference.regulator.isin(complex_names)
    adjustments = [
        _Adjustment((~has_both_names).sum(), "row", "without a gene skipped"),
        _Adjustment(is_complex_edge.sum(), "row", "of a complex counted for each subunit"),
        *pair_adjustments,
    ]
    note = Note(
        NoteKind.REFERENCE_MATCHED,
        format=reference.attrs["format"],
        match_summary=match_summary,
        edge_count=pairs.is_edge.sum(),
        listed_count=listed_count,
        adjustments="".join(
            f", {format_count(count, noun)} {action}" for count, noun, action in adjustments if count
        ),
        unread_fields=describe_unread_fields(reference),
    )
    pairs.attrs = {"notes": (note, *coverage_notes)}
    return pairs


def _check_regulators_match(names: list[str], matcher: GeneMatcher, restricted_regulators: Set[str]) -> None:
    """Raise an error if none of the regulator `names` is a gene, or none is in `restricted_regulators`."""
    if matcher.genes:
        matcher.check_any_match(names, "regulator")
    if restricted_regulators and matcher.find_all(names).isdisjoint(restricted_regulators):
        raise GenewireError(
            f"none of its regulators ({format_truncated_list(names)}) is among the candidate regulators "
            f"({format_truncated_list(sorted(restricted_regulators))}), so none of its edges can be found"
        )


def _build_gene_pairs(
    reference: pd.DataFrame, matcher: GeneMatcher
) -> tuple[pd.DataFrame, list[_Adjustment]]:
    """Return one row per distinct pair of genes that the names in `reference` match, and the adjustments."""
    genes = pd.Index(sorted(matcher.genes))
    index_by_gene = {gene: index for index, gene in enumerate(genes)}
    # Replace names by gene indices. A row is dropped if a name has no gene, and repeated if it has several.
    rows = reference
    for endpoint in ENDPOINT_COLUMNS:
        name_codes, names = pd.factorize(rows[endpoint])
        matches = [
            (code, index_by_gene[gene]) for code, name in enumerate(names) for gene in matcher.find(name)
        ]
        rows = rows.drop(columns=endpoint).assign(name=name_codes)
        rows = rows.merge(pd.DataFrame(matches, columns=["name", endpoint], dtype=int), on="name")
    is_self_loop = rows.regulator == rows.target
    self_loop_count = (is_self_loop & rows.is_edge).sum()
    rows = rows[~is_self_loop]

    rows = rows.assign(activates=rows.is_edge & (rows.sign > 0), represses=rows.is_edge & (rows.sign < 0))
    value_columns = [name for name in ("activates", "represses", "is_edge", "score") if name in rows]
    pairs = rows.groupby(ENDPOINT_COLUMNS)[value_columns].max().reset_index()
    signs = pairs.pop("activates").astype("int8") - pairs.pop("represses").astype("int8")
    pairs.insert(len(ENDPOINT_COLUMNS), "sign", signs)
    adjustments = [
        _Adjustment(int(self_loop_count), "self-loop", "left out"),
        _Adjustment(int(rows.is_edge.sum() - pairs.is_edge.sum()), "repeat", "counted once"),
        _Adjustment((~pairs.is_edge).sum(), "pair", "listed as no edge"),
    ]
    gene_columns = {endpoint: genes.take(pairs[endpoint].to_numpy()) for endpoint in ENDPOINT_COLUMNS}
    return pairs.assign(**gene_columns), adjustments


def _add_unmatched_genes(matcher: GeneMatcher, reference: pd.DataFrame) -> GeneMatcher:
    """Return a matcher that also has the unmatched names of `reference` as genes, each in one spelling."""
    spellings: dict[str, str] = {}
    # Targets take precedence, because they are spelled as genes, and regulators often as proteins.
    for name in (*reference.target.unique(), *reference.regulator.unique()):
        for part in map(str.strip, name.split(";")):
            if part and not matcher.find(part):
                spellings.setdefault(normalize_gene_name(part), part)
    return GeneMatcher(matcher.genes | set(spellings.values()), matcher.aliases)
