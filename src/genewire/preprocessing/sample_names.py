"""Matching the names of samples to a column of the sample sheet.

Names are compared as they are. If some sample then has no row, two changes that programs make to names are
tried on either side, provided that the names stay distinct:

- Counting programs name a sample by its file, so `runs/WT_1.sorted.bam` and `WT_1/hits.bam` match `WT_1`.
- R's `read.table` replaces punctuation in a header, so `AAAC.1` matches `AAAC-1`, and `X2h` matches `2h`.
"""

import os
import re
from collections.abc import Iterable, Iterator

_FILE_EXTENSION = re.compile(r"\.(bam|sam|cram|cel|sf|txt|tab|tsv|counts)(\.gz)?$", re.IGNORECASE)
_SUFFIX_START = re.compile(r"[._/\\-]|Aligned")  # STAR appends "Aligned" without a separator


def match_sample_names(sample_names: list[str], columns: Iterable[list[str]]) -> tuple[list[str], list[str]]:
    """Return `sample_names` and the one of `columns` that matches most of them, spelled alike.

    Both lists keep their length and order. Of equally good matches, the unchanged names are preferred.
    """
    columns = list(columns)
    exact_pair = max(((sample_names, column) for column in columns), key=_count_matches)
    if _count_matches(exact_pair) == len(set(sample_names)):
        return exact_pair
    name_columns = [column for column in columns if _is_distinct(column)]
    pairs = [exact_pair]
    pairs += [(variant, column) for variant in _list_variants(sample_names) for column in name_columns]
    pairs += [(sample_names, variant) for column in name_columns for variant in _list_variants(column)]
    return max(pairs, key=_count_matches)


def _count_matches(pair: tuple[list[str], list[str]]) -> int:
    return len(set(pair[0]).intersection(pair[1]))


def _is_distinct(names: list[str]) -> bool:
    return len(set(names)) == len(names)


def _list_variants(names: list[str]) -> list[list[str]]:
    """Return the other spellings of `names` in which no two names are equal."""
    variants = [list(map(_convert_to_r_name, names)), *_iterate_file_stems(names)]
    return [variant for variant in variants if _is_distinct(variant)]


def _convert_to_r_name(name: str) -> str:
    """Return `name` as R's `make.names` writes it."""
    prefix = "" if re.match(r"[^\W\d_]|\.(?!\d)", name) else "X"
    return prefix + re.sub(r"\W", ".", name)


def _iterate_file_stems(paths: list[str]) -> Iterator[list[str]]:
    """Yield the last components of `paths`, with ever more of their common suffix removed.

    Nothing is yielded unless all `paths` end in the extension of a data file.
    """
    if not all(map(_FILE_EXTENSION.search, paths)):
        return
    common_suffix = os.path.commonprefix([path[::-1] for path in paths])[::-1]  # noqa: RUF071
    suffix_lengths = [len(common_suffix) - match.start() for match in _SUFFIX_START.finditer(common_suffix)]
    for suffix_length in [0, *reversed(suffix_lengths)]:
        yield [re.split(r"[/\\]", path[: len(path) - suffix_length])[-1] for path in paths]
