"""The validated settings of an analysis, for `genewire.analyze` and `genewire analyze --profile`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from genewire.analysis.options import ANALYSIS_OPTIONS
from genewire.api.messages import FORCE_HINT, log_dataset, log_notes, logger
from genewire.core.dataset import Dataset
from genewire.inference.resource_estimate import ResourceEstimate
from genewire.inference.run import Inference
from genewire.parameters import parse_setting, resolve


@dataclass(frozen=True)
class AnalysisSettings:
    """The validated methods and options of an analysis.

    Attributes:
        inferences: The main method, the requested methods and the baseline methods, by name, in that order.
        requested_methods: The names that were passed as `compare`.
    """

    inferences: Mapping[str, Inference]
    requested_methods: Sequence[str]
    top: int | None
    subsamples: int
    max_q: float
    q_value_test: str

    @classmethod
    def from_arguments(
        cls,
        main_inference: Inference,
        compare: str | Sequence[str],
        normalize: str | None,
        top: int | None,
        subsamples: int,
        max_q: float,
        q_value_test: str,
    ) -> "AnalysisSettings":
        """Validate the arguments of `analyze` that have these names."""
        from genewire.analysis.parts import build_analysis_inferences

        raw_options = {"subsamples": subsamples, "max_q": max_q, "q_value_test": q_value_test}
        analysis_options = resolve(ANALYSIS_OPTIONS, raw_options, "analyze")
        if top is not None:
            top = parse_setting("top", top, kind=int, at_least=1)
        requested_methods = [compare] if isinstance(compare, str) else compare
        inferences = build_analysis_inferences(main_inference, requested_methods, normalize)
        return cls(inferences, requested_methods, top, **analysis_options)

    @property
    def main_inference(self) -> Inference:
        return next(iter(self.inferences.values()))

    def estimate_costs(self, dataset: Dataset, force: bool) -> dict[str, ResourceEstimate]:
        """Return the cost of each method that will run on `dataset`.

        Raises:
            GenewireError: If a requested method rejects `dataset` or, unless `force`, exceeds the limits.
        """
        from genewire.analysis.parts import estimate_analysis_costs

        estimates = estimate_analysis_costs(
            self.inferences, self.requested_methods, dataset, self.subsamples, self.q_value_test
        )
        if not force:
            for estimate in estimates.values():
                estimate.check_resource_limits(FORCE_HINT)
        return estimates

    def log_costs_and_select_methods(self, dataset: Dataset, force: bool) -> dict[str, Inference]:
        """Log what was read and what it will cost, and return the methods that will run on `dataset`."""
        from genewire.analysis.parts import format_total_cost
        from genewire.analysis.q_value_tests import create_test_notes

        log_dataset(dataset, self.main_inference)
        estimates = self.estimate_costs(dataset, force)
        log_notes(create_test_notes(dataset, self.q_value_test))
        for name, estimate in estimates.items():
            logger.info(f"{name}: {estimate.fit_count:.0f} fits, {estimate}")
        logger.info(f"In all, with the advice and the report: {format_total_cost(list(estimates.values()))}")
        return {name: self.inferences[name] for name in estimates}
