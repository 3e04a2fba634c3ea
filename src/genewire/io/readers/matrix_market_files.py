"""Finding a Matrix Market file, and the lists of genes and cells that belong to it, by their file names."""

import re
from pathlib import Path

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list

# The file name tokens by which Cell Ranger, STARsolo, kallisto, Parse and the Expression Atlas identify each
# list, in order of preference.
LIST_TOKENS = {
    "genes": ("features", "genes", "gene", "rows"),
    "cells": ("barcodes", "cells", "cell", "cols"),
}
_COMPRESSION_TOKENS = {"gz", "bz2", "xz"}
_GENERIC_TOKENS = {"matrix", "mtx", "counts", "count", "tsv", "csv", "txt"}
_LIST_FILE_NAME = re.compile(r".*(\.tsv|\.csv|\.txt|_rows|_cols)(\.gz|\.bz2|\.xz)?", re.IGNORECASE)


def find_matrix_market_files(path: Path) -> dict[str, Path]:
    """Return the file "matrix" that `path` is or contains, and its lists "genes" and "cells", if any."""
    matrix_path = _find_single_matrix(path) if path.is_dir() else path
    files = {"matrix": matrix_path}
    for kind in LIST_TOKENS:
        if list_path := _find_list(matrix_path, kind):
            files[kind] = list_path
    return files


def _find_list(matrix_path: Path, kind: str) -> Path | None:
    """Return the list of "genes" or "cells" that belongs to the matrix, from the file names beside it."""
    directory = matrix_path.parent
    matrix_tokens = set(_tokenize_name(matrix_path)) - _GENERIC_TOKENS
    list_paths = sorted(path for path in directory.glob("[!.]*") if _LIST_FILE_NAME.fullmatch(path.name))
    candidates = []
    for token in LIST_TOKENS[kind]:
        # A token of the matrix's own name, as in cells_x_genes.barcodes.txt, must occur a second time.
        min_count = 2 if token in matrix_tokens else 1
        for path in list_paths:
            tokens = _tokenize_name(path)
            if tokens.count(token) < min_count:
                continue
            if set(tokens) - _GENERIC_TOKENS - {token} == matrix_tokens - {token}:
                return path
            candidates.append(path)
    # A list with an unrelated name is accepted only if no other sample's matrix could own it.
    has_other_matrices = bool(_list_matrices(directory).keys() - {_tokenize_name(matrix_path)})
    if has_other_matrices or not candidates:
        return None
    if len(set(map(_tokenize_name, candidates))) > 1:
        names = format_truncated_list(path.name for path in candidates)
        raise GenewireError(f"has several lists of {kind} beside it: {names}")
    return candidates[0]


def _tokenize_name(path: Path) -> tuple[str, ...]:
    """Return the alphanumeric parts of the file name in lower case, without a compression suffix."""
    return tuple(
        token for token in re.split(r"[\W_]+", path.name.lower()) if token not in _COMPRESSION_TOKENS
    )


def _list_matrices(directory: Path) -> dict[tuple[str, ...], Path]:
    """Return the matrix files by their name tokens. An uncompressed file hides its compressed copy."""
    paths = sorted(directory.glob("[!.]*.[mM][tT][xX]*"), reverse=True)
    return {_tokenize_name(path): path for path in paths if not _LIST_FILE_NAME.fullmatch(path.name)}


def _find_single_matrix(directory: Path) -> Path:
    matrix_paths = sorted(_list_matrices(directory).values())
    if len(matrix_paths) == 1:
        return matrix_paths[0]
    if matrix_paths:
        names = format_truncated_list(path.name for path in matrix_paths)
        raise GenewireError(f"holds several matrices; name one of them: {names}")
    patterns = ("*.h5", "*.h5ad", "*.zarr", "*.parquet", "*/*.mtx*")
    alternatives = sorted(
        str(path.relative_to(directory)) for pattern in patterns for path in directory.glob(pattern)
    )
    hint = f"; name one of {format_truncated_list(alternatives)}" if alternatives else ""
    raise GenewireError(f"is a directory without a matrix.mtx or matrix.mtx.gz{hint}")
