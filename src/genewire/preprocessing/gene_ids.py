"""The symbols of Ensembl and Entrez ids, in the expression data and in the other inputs."""

from collections.abc import Iterable, Sequence

from genewire.io.organisms import Organism
from genewire.io.organisms.gene_tables import ENSEMBL_GENE_ID, parse_gene_id
from genewire.preprocessing.matching import GeneMatcher, split_identifiers
from genewire.preprocessing.records import ExpressionSource
from genewire.stats.sampling import sample_evenly

MAX_PROBED_NAME_COUNT = 5000


def select_probed_names(names: Sequence[str]) -> Sequence[str]:
    """Return at most MAX_PROBED_NAME_COUNT evenly spaced `names`, which suffice to estimate a fraction."""
    return sample_evenly(names, MAX_PROBED_NAME_COUNT)


def find_gene_id(name: str) -> str | None:
    """Return the Ensembl or Entrez id that `name` is, or contains as in `TP53|7157`, or else None."""
    return parse_gene_id(name) or next(filter(None, map(parse_gene_id, split_identifiers(name))), None)


def are_mostly_ids(names: Sequence[str]) -> bool:
    """Return whether `find_gene_id` finds an id in more than half of `names`."""
    names = select_probed_names(names)
    return 2 * sum(find_gene_id(name) is not None for name in names) > len(names)


def assign_symbols(names: Sequence[str], organism: Organism) -> dict[str, str]:
    """Return name → symbol for the `names` that are to be renamed.

    Among symbols, only a name such as `CD79A_ENSG00000105369` is renamed, which scater gives ambiguous genes.
    No genes are merged: of several ids with one symbol, only that which the gene table prefers receives it.
    """
    renamed = names if are_mostly_ids(names) else [name for name in names if ENSEMBL_GENE_ID.search(name, 1)]
    id_by_name = {name: gene_id for name in renamed if (gene_id := find_gene_id(name))}
    if not id_by_name:
        return {}
    priorities = {gene_id: index for index, gene_id in enumerate(organism.symbol_by_id)}
    known_names = [name for name, gene_id in id_by_name.items() if gene_id in priorities]
    used_names = set(names)
    symbol_by_name = {}
    for name in sorted(known_names, key=lambda name: (priorities[id_by_name[name]], name)):
        symbol = organism.symbol_by_id[id_by_name[name]]
        if symbol not in used_names:
            used_names.add(symbol)
            symbol_by_name[name] = symbol
    return symbol_by_name


def add_id_aliases(
    expression: ExpressionSource, names: Iterable[str], organism: Organism
) -> ExpressionSource:
    """Return `expression` with an alias for each id among `names`, which are from another input."""
    symbol_by_name = {
        name: symbol for name in set(names) if (symbol := organism.to_symbols([name])[0]) != name
    }
    if not symbol_by_name:
        return expression
    matcher = GeneMatcher(expression.matrix.genes, expression.aliases)
    aliases = {
        name: genes[0]
        for name, symbol in sorted(symbol_by_name.items())
        if not matcher.find(name) and len(genes := matcher.find(symbol)) == 1
    }
    return expression._replace(aliases=expression.aliases | aliases)
