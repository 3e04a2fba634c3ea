"""The specification of one figure or table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from genewire._util.formatting import format_count, format_list
from genewire.labels import get_label


@dataclass(frozen=True)
class Study:
    """The texts of a figure or table, and the runs that it shows."""

    title: str
    subtitle: str = ""
    caption: str = ""
    methods: Sequence[tuple[str, str]] = ()  # pairs of a name and the method that it is a variant of
    settings: Sequence[str] = ()  # values of the `setting` column of metrics.tsv, in display order
    replicates: int = 0
    # If it repeats a paper's experiment: the largest numbers of genes, profiles, replicates or modules there.
    paper_max_sizes: Mapping[str, int] = field(default_factory=dict)

    def select_metrics(self, metrics: pd.DataFrame, runs: pd.DataFrame | None = None) -> pd.DataFrame:
        """Return this study's rows of `metrics`.

        Args:
            metrics: The contents of metrics.tsv, where other studies may have added methods or replicates
                to the same settings.
            runs: For a sweep, its runs by setting and method. The result follows their order and gains
                their columns `panel`, `line` and `level`. One run may appear at several levels.
        """
        is_included = metrics[["replicate", "versus"]].max(axis=1) <= self.replicates
        is_included |= metrics.design.isin(["subsampled", "factorial"])  # separate replicate counts
        if runs is not None:
            return runs.merge(metrics[is_included], on=["setting", "method"])
        is_included &= metrics.setting.isin(self.settings) & metrics.method.isin(dict(self.methods))
        return metrics[is_included]

    def list_reduced_sizes(self, runs: pd.DataFrame) -> list[str]:
        """Return the nouns of `paper_max_sizes` of which `runs`, from `select_metrics`, have fewer."""
        runs = runs[runs.design != "subsampled"]
        max_sizes = {
            "genes": runs.genes.max(),
            "profiles": runs.profiles.max(),
            "replicates": self.replicates,
            "modules": runs.setting.nunique(),
        }
        return [noun for noun, size in self.paper_max_sizes.items() if max_sizes[noun] < size]

    def format_footnote(self, metrics: pd.DataFrame | None = None) -> str:
        """Return a footnote on the study's scale and each method's failed runs, from its rows `metrics`."""
        sentences = [f"{format_count(self.replicates, 'replicate')}."] if self.replicates else []
        if metrics is None:
            return " ".join(sentences)
        if self.paper_max_sizes:
            nouns = self.list_reduced_sizes(metrics)
            sentences.append(
                f"Fewer {format_list(nouns)} than in the paper." if nouns else "No smaller than in the paper."
            )
        failed_runs = metrics[metrics.metric == "failed"].drop_duplicates(["setting", "method", "replicate"])
        for method, failure_count in failed_runs.method.value_counts().sort_index().items():
            sentences.append(f"{get_label(str(method))} failed in {failure_count} of its runs.")
        return " ".join(sentences)
