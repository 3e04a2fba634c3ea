"""The expression modality of a MuData object, with the annotations common to its modalities."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.io.readers.anndata_objects import read_anndata_object
from genewire.io.readers.labels import format_frame_columns
from genewire.io.readers.table import RawTable, select_embedding_rows
from genewire.io.readers.text_patterns import normalize_heading

_RNA_MODALITY = re.compile("(sc|sn|m)?rna(seq)?|gex|(gene)?expression|genes?|transcriptom(e|ics)")


def read_mudata_object(data: Any, layer: str | None) -> RawTable:
    """Read the RNA modality of the in-memory MuData `data`, or the modality that `layer` names."""
    modality, layer = select_modality(list(data.mod), layer)
    table = read_anndata_object(data.mod[modality], layer, f"MuData, modality {modality}")
    modality_obs = {name: modality_data.obs for name, modality_data in data.mod.items()}
    return add_shared_annotations(table, data.obs, modality_obs, lambda: dict(data.obsm))


def select_modality(modalities: list[str], layer: str | None) -> tuple[str, str | None]:
    """Return the modality and its layer. `layer` is MODALITY, MODALITY/LAYER, a layer of the RNA, or None."""
    modality, _, modality_layer = (layer or "").partition("/")
    if modality in modalities:
        return modality, modality_layer or None
    rna_modalities = [name for name in modalities if _RNA_MODALITY.fullmatch(normalize_heading(name))]
    if len(rna_modalities) != 1:
        names = format_truncated_list(modalities, 10) or "(none)"
        raise GenewireError(
            f"is MuData with the modalities {names}; name the one with gene "
            "expression: --layer MODALITY, or --layer MODALITY/LAYER"
        )
    return rna_modalities[0], layer


def add_shared_annotations(
    table: RawTable,
    shared_obs: Any,
    modality_obs: Mapping[str, Any],
    read_shared_embeddings: Callable[[], dict[str, Any]],
) -> RawTable:
    """Return `table`, one modality, with the MuData's obs and obsm and every modality's obs, by cell name.

    As in MuData, a modality's columns are named MODALITY:COLUMN. The modality's entries take precedence.
    """
    cells = table.row_names or []
    annotations = dict(table.row_annotations)
    frames = [shared_obs, *(obs.add_prefix(f"{name}:") for name, obs in modality_obs.items())]
    for frame in frames:
        if frame.index.is_unique:
            frame = frame.reindex(cells)
        if list(frame.index) == cells:
            new_columns = frame.loc[:, ~frame.columns.isin(list(annotations))].astype(object)
            annotations.update(format_frame_columns(new_columns.where(new_columns.notna(), "")))

    def read_embeddings() -> dict[str, Any]:
        shared = {}
        if shared_obs.index.is_unique and (indices := shared_obs.index.get_indexer(cells)).min() >= 0:
            shared = select_embedding_rows(read_shared_embeddings(), indices.tolist())
        # obsm also has a membership mask under the name of each modality.
        return {name: shared[name] for name in shared if name not in modality_obs} | table.read_embeddings()

    return replace(table, row_annotations=annotations, read_embeddings=read_embeddings)
