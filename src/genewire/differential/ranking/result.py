"""The result of a regulator ranking, as plain data for the tables, the report and AnnData."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from genewire._util.formatting import format_count, format_truncated_list
from genewire.core.dataset import Dataset
from genewire.core.notes import Note

if TYPE_CHECKING:
    import pandas as pd

NoteReporter = Callable[[Iterable[Note]], object]


class Comparison(NamedTuple):
    """One ranking: a group against its baseline, a trend, or a signature."""

    group: str  # the unique value of the tables' `group` column, such as "KO" or "B cell / stimulated"
    against: str  # the baseline group, "rest", "trend", or "" for a signature
    within: str = ""  # the value of --within
    unit_count: int = 0  # the group's replicates; 0 for a signature, or for cells without donors
    baseline_unit_count: int = 0
    is_paired: bool = False  # whether replicates occur on both sides, and are blocked on
    is_tested: bool = False  # whether there are enough replicates for p-values and q-values


@dataclass(frozen=True, eq=False)
class RankingResult:
    """The ranked regulators of each comparison, and all that the report shows.

    Attributes:
        name: The input's file name without extensions, or "data".
        regulators: The table of regulators.tsv, best first in each group: regulator, group, rank, score,
            effect, direction ("up", "down", or "" for a small effect), p_value, q_value (NaN if untested),
            selected, specificity, expressed (a nullable Boolean; NA if unknown), mean_expression,
            log2_fold_change (of the regulator's own gene), target_count, leading_targets and against;
            with --within, also within.
        targets: The table of targets.tsv: regulator, group, target, log2_fold_change, statistic, sign and
            evidence. It holds the leading targets of each group's selected and top regulators, best first.
        comparisons: One per value of `regulators.group`, in the table's order.
        notes: What was read, assumed and left out.
        max_q: The largest q-value of a selected regulator.
        organism: "human", "mouse" or None.
        commercial_use: Whether the organism's non-commercial sources were left out.
        network_name: The name of the user's network, or None.
        has_inferred_regulons: Whether regulons were inferred from the data.
        by: The name of the grouping column, or of several joined by " × "; "" for a signature.
        control: The control group, or None.
        within: The name of the --within column, or None.
        replicate: The name of the --replicate column, or None.
        is_trend: Whether `by` is numeric, and its slope was tested.
        covariates: The names of the columns of --regress-out.
        units: A row per sample, or per pool of samples or cells: name, group (also a baseline's name),
            within, replicate, trend_value and sample_count. None for a signature.
        activity: Units × regulators, standardized per regulator, in the order of `units`; or None.
        dataset: The expression data; None for a signature.
        sample_groups: The group of each row of `dataset`, or "" for a sample that was left out.
        weights: The signed target weights, a CSR array of `activity.columns` × `dataset.genes`; or None.
    """

    name: str
    regulators: "pd.DataFrame"
    targets: "pd.DataFrame"
    comparisons: tuple[Comparison, ...]
    notes: tuple[Note, ...]
    max_q: float
    organism: str | None = None
    commercial_use: bool = False
    network_name: str | None = None
    has_inferred_regulons: bool = False
    by: str = ""
    control: str | None = None
    within: str | None = None
    replicate: str | None = None
    is_trend: bool = False
    covariates: tuple[str, ...] = ()
    units: "pd.DataFrame | None" = None
    activity: "pd.DataFrame | None" = None
    dataset: Dataset | None = None
    sample_groups: tuple[str, ...] = ()
    weights: Any = None

    @property
    def is_tested(self) -> bool:
        """Whether any comparison has q-values."""
        return any(comparison.is_tested for comparison in self.comparisons)

    @property
    def headline(self) -> str:
        """One sentence, without a full stop, on what was found."""
        table = self.regulators
        ranked = format_count(table.regulator.nunique(), "regulator")
        if not self.is_tested:
            leading = table[table["rank"] <= (3 if len(self.comparisons) == 1 else 1)]
            return f"{ranked} ranked without q-values, led by {_list_regulators(leading)}"
        selected = table[table.selected]
        singular_verb = f"changes with {self.by}" if self.is_trend else "differs"
        plural_verb = f"change with {self.by}" if self.is_trend else "differ"
        if selected.empty:
            return f"None of {ranked} {singular_verb} at q ≤ {self.max_q:g}"
        selected_count = selected.regulator.nunique()
        verb = singular_verb if selected_count == 1 else plural_verb
        leading = selected.sort_values("rank", kind="stable")
        return f"{selected_count:,} of {ranked} {verb} at q ≤ {self.max_q:g}: {_list_regulators(leading)}"


def _list_regulators(table: "pd.DataFrame") -> str:
    """Return the first regulators of `table`, each with a remark if it is not expressed."""
    table = table.drop_duplicates("regulator")
    return format_truncated_list(
        table.regulator.where(table.expressed.fillna(True), table.regulator + " (not expressed)")
    )
