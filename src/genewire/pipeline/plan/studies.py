"""Plan each kind of study: the settings that it needs, and the figure or table that it produces."""

from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from genewire._util.errors import GenewireError
from genewire.labels import get_label
from genewire.pipeline.job import Job, Output
from genewire.pipeline.plan import captions
from genewire.pipeline.plan.benchmarks import add_benchmark_jobs
from genewire.pipeline.plan.inference import InferencePlanner
from genewire.pipeline.plan.papers import PAPER_SETTINGS, SOLVER_DESCRIPTIONS
from genewire.pipeline.plan.schema import (
    Benchmark,
    Config,
    Ecoli,
    Memberships,
    Paired,
    Stability,
    Study,
    Sweep,
    Validation,
    Variance,
)
from genewire.pipeline.plan.stages import ExpressionFile, StagePlanner
from genewire.pipeline.plan.summary import PUBLISHED_VALUE_PATHS, build_study_output_job
from genewire.pipeline.plan.sweeps import SimulationConditions, iterate_sweep_points
from genewire.pipeline.plan.validations import add_validation_jobs
from genewire.pipeline.plan.variants import (
    MethodVariant,
    get_threshold,
    resolve_method,
    resolve_model,
    strip_sweep_suffix,
)

METRICS_TABLE_INPUT = {"metrics": Output("metrics", "")}
RESERVED_STUDY_NAMES = ("metrics", "scorecard", "failures")
# A paired design has many tiny runs, which share a job up to these totals.
MAX_PAIRED_BATCH_REPLICATES = 100
MAX_PAIRED_BATCH_GENE_PAIRS = 20_000
MAX_PAIRED_BATCH_VALUES = 10**7


@dataclass
class Setting:
    """One combination of data, normalization and design. One job scores it, however many studies use it.

    Attributes:
        labels: The columns that identify its rows in the table of metrics.
        scoring: The options of the scoring, such as the design.
        networks: The outputs that hold its true networks.
        scores: The outputs that hold the scores of all its methods.
        methods: The threshold of each method, and whether its scores are signed, by name.
        cpu_seconds: The estimated time to score all its runs.
    """

    labels: dict[str, Any]
    scoring: dict[str, Any]
    networks: set[Any] = field(default_factory=set)
    scores: set[Output] = field(default_factory=set)
    methods: dict[str, dict[str, Any]] = field(default_factory=dict)
    cpu_seconds: float = 0


@dataclass
class StudyPlanner:
    """Adds the jobs of studies. Call `add_study` for each, and then `add_evaluation_jobs` once."""

    stages: StagePlanner
    settings: dict[str, Setting] = field(default_factory=dict)

    @property
    def config(self) -> Config:
        return self.stages.config

    def add_study(self, name: str, study: Study | Memberships | Benchmark | Validation) -> None:
        """Add the jobs of a study's data, fits and figure or table, and register its settings."""
        if name in RESERVED_STUDY_NAMES:
            raise GenewireError(f"kind: the name {name} is taken by results/tables/{name}.tsv")
        match study:
            case Sweep():
                self._add_sweep(name, study)
            case Ecoli():
                self._add_ecoli(name, study)
            case Stability():
                self._add_stability(name, study)
            case Variance():
                self._add_variance(name, study)
            case Paired():
                self._add_paired(name, study)
            case Memberships():
                self._add_memberships(name)
            case Benchmark():
                add_benchmark_jobs(self.stages, name, study)
            case Validation():
                add_validation_jobs(self.stages.plan, name, study, self.config.seed)

    def add_evaluation_jobs(self) -> None:
        """Add the job that scores each registered setting, and the scorecard."""
        for name, setting in self.settings.items():
            job = Job(
                "evaluate",
                name,
                settings={"labels": setting.labels, "methods": setting.methods, "scoring": setting.scoring},
                needs={"networks": sorted(setting.networks), "scores": sorted(setting.scores)},
                cpu_seconds=setting.cpu_seconds,
            )
            self.stages.plan.add_job(job)
        if self.settings:
            job = Job(
                "scorecard",
                "",
                settings={"as_published": self._list_names_with_paper_settings()},
                needs=METRICS_TABLE_INPUT,
                files={"published": str(PUBLISHED_VALUE_PATHS["sweep"])},
            )
            self.stages.plan.add_job(job)

    # One method for each kind of study.

    def _add_sweep(self, name: str, study: Sweep) -> None:
        design = "paired" if study.paired else "independent"
        add_data = self._add_paired_simulations if study.paired else self._add_simulations
        runs = []
        for level, conditions, normalization, methods in iterate_sweep_points(self.config, study):
            batches = add_data(study, conditions)
            simulator = conditions.simulator
            point = {
                "setting": self._add_comparison(methods, conditions, batches, normalization, design),
                "level": level,
                "panel": strip_sweep_suffix(simulator.name),
                # The paper does not give its simulators' parameters, so its values are drawn beside every
                # variant without noise.
                "reading_of": "" if simulator.parameters["noise"] else simulator.base_name,
            }
            for variant in methods:
                runs.append(point | {"method": variant.name, "line": strip_sweep_suffix(variant.name)})

        setting_names = list(dict.fromkeys(run["setting"] for run in runs))
        options: dict[str, Any] = {"vary": study.vary, "runs": runs}
        if study.paired:
            texts = captions.describe_paired_sweep(study)
            self._add_output("paired_sweep", name, study, texts, setting_names, **options)
        else:
            options["paper_figure"] = study.paper_figure
            options["as_published"] = self._list_names_with_paper_settings()
            self._add_output("sweep", name, study, captions.describe_sweep(study), setting_names, **options)

    def _add_ecoli(self, name: str, study: Ecoli) -> None:
        setting_names = []
        for module in study.modules:
            data = self.stages.add_ecoli_module(module, study.data)
            inference = InferencePlanner(self.stages, data, study.normalization)
            setting_name = f"{data.dataset_name}/{study.normalization}/{name}"
            labels = {
                "topology": data.dataset_name,
                "simulator": study.data,
                "normalization": study.normalization,
            }
            setting = self._register_setting(
                setting_name, data, labels, "measured", agreement=study.agreement
            )
            for variant in self._resolve_methods(study):
                if not variant.method.stochastic:
                    self._add_fits(setting, variant, inference)
                    continue
                for repeats in self.stages.split_replicates(self._get_replicate_count(study)):
                    self._add_fits(
                        setting, variant, replace(inference, repeats=repeats, vote_count=study.votes)
                    )
            setting_names.append(setting_name)
        texts = captions.describe_ecoli(study)
        self._add_output("ecoli", name, study, texts, setting_names, modules=study.modules)

    def _add_stability(self, name: str, study: Stability) -> None:
        if self._get_replicate_count(study) < 2:
            raise GenewireError("replicates: stability needs at least 2")
        methods = self._resolve_methods(study)
        setting_names = []
        for topology in study.topologies:
            conditions = self._resolve_conditions(study, topology, study.simulator)
            regenerated = self._add_simulations(study, conditions, fixed_network=True)
            # The first replicate gets a job of its own, so that a larger batch does not change the input.
            first_replicate = self.stages.add_simulation(*conditions, range(1, 2), fixed_network=True)
            subsamples = self.stages.add_subsamples(first_replicate, study.subsamples)
            setting_names += [
                self._add_comparison(methods, conditions, regenerated, study.normalization, "fixed"),
                self._add_comparison(methods, conditions, [subsamples], study.normalization, "subsampled"),
            ]
        self._add_output("stability", name, study, captions.describe_stability(study), setting_names)

    def _add_variance(self, name: str, study: Variance) -> None:
        replicate_count = self._get_replicate_count(study)
        if replicate_count < 2:
            raise GenewireError("replicates: a variance needs at least 2")
        setting_names = []
        for topology, simulator, normalization in product(
            study.topologies, study.simulators, study.normalizations
        ):
            conditions = self._resolve_conditions(study, topology, simulator)
            [data] = self._add_simulations(study, conditions, fixed_network=True, batch_size=replicate_count)
            inference = InferencePlanner(
                self.stages, data, normalization, repeats=data.replicates, vote_count=study.seeds
            )
            setting_name = f"{data.dataset_name}/{normalization}/{name}"
            labels = {"topology": topology, "simulator": simulator, "normalization": normalization}
            setting = self._register_setting(setting_name, data, labels, "factorial")
            for variant in self._resolve_methods(study):
                self._add_fits(setting, variant, inference)
            setting_names.append(setting_name)
        self._add_output("variance", name, study, captions.describe_variance(study), setting_names)

    def _add_paired(self, name: str, study: Paired) -> None:
        conditions = self._resolve_conditions(study, study.topology, study.simulator)
        batches = self._add_paired_simulations(study, conditions)
        methods = self._resolve_methods(study)
        setting_name = self._add_comparison(methods, conditions, batches, study.normalization, "paired")
        self._add_output("paired", name, study, captions.describe_paired(study), [setting_name])

    def _add_memberships(self, name: str) -> None:
        parameters = resolve_method(self.config, "fuzzy_reveal", reproduction=True).parameters
        options = {"s0": parameters["s0"], "s1": parameters["s1"]}
        job = build_study_output_job("memberships", name, captions.MEMBERSHIPS, needs={}, options=options)
        self.stages.plan.add_job(job)

    # The steps that the kinds share.

    def _add_simulations(
        self,
        study: Study,
        conditions: SimulationConditions,
        fixed_network: bool = False,
        batch_size: int | None = None,
    ) -> list[ExpressionFile]:
        """Add the simulations of all the study's replicates, and return one file per batch."""
        batches = self.stages.split_replicates(self._get_replicate_count(study), batch_size)
        return [self.stages.add_simulation(*conditions, batch, fixed_network) for batch in batches]

    def _add_paired_simulations(self, study: Study, conditions: SimulationConditions) -> list[ExpressionFile]:
        """Add the simulations of a paired design, in the largest batches that its size allows."""
        if self._get_replicate_count(study) < 2:
            raise GenewireError("replicates: a confidence interval needs at least 2")
        batch_size = min(
            MAX_PAIRED_BATCH_REPLICATES,
            MAX_PAIRED_BATCH_GENE_PAIRS // conditions.gene_count**2,
            MAX_PAIRED_BATCH_VALUES // (conditions.gene_count * conditions.profile_count),
        )
        return self._add_simulations(study, conditions, batch_size=max(1, batch_size))

    def _add_comparison(
        self,
        methods: list[MethodVariant],
        conditions: SimulationConditions,
        batches: list[ExpressionFile],
        normalization: str,
        design: str,
    ) -> str:
        """Add the fits of `methods` on every batch of simulated data, and return the setting's name."""
        labels = {
            "topology": conditions.topology.name,
            "simulator": conditions.simulator.name,
            "normalization": normalization,
        }
        # The RegnANN paper counts every entry of the matrix. A paired design counts each pair once, so the
        # same data forms a separate setting.
        is_paired = design == "paired"
        setting_name = f"{batches[0].dataset_name}/{normalization}{'_pairs' if is_paired else ''}"
        for data in batches:
            setting = self._register_setting(
                setting_name, data, labels, design, count_all_entries=not is_paired
            )
            for variant in methods:
                self._add_fits(setting, variant, InferencePlanner(self.stages, data, normalization))
        return setting_name

    def _register_setting(
        self, name: str, data: ExpressionFile, labels: dict[str, Any], design: str, **scoring: Any
    ) -> Setting:
        """Return the setting called `name`, which is created if it is new, with the networks of `data`."""
        labels = labels | {"setting": name, "design": design, "profiles": data.size.sample_count}
        setting = self.settings.setdefault(name, Setting(labels, {"design": design} | scoring))
        setting.networks.add(data.true_network)
        return setting

    def _add_fits(self, setting: Setting, variant: MethodVariant, inference: InferencePlanner) -> None:
        """Add the jobs that fit `variant`, and register their scores with `setting`."""
        scores = inference.add_scores(variant)
        if scores not in setting.scores:
            run_count = len(inference.repeats or inference.data.replicates)
            setting.cpu_seconds += run_count * (0.005 + 1e-6 * inference.data.size.gene_count**2)
        setting.scores.add(scores)
        threshold = get_threshold(self.config, variant)
        setting.methods[variant.name] = {"threshold": threshold, "signed": variant.method.signed}

    def _add_output(
        self,
        kind: str,
        name: str,
        study: Study,
        texts: dict[str, str],
        setting_names: list[str],
        **options: Any,
    ) -> None:
        """Add the figure or table of a study, with the title, subtitle and caption in `texts`."""
        study_fields = {
            **self._add_solver_names(texts, study),
            "title": study.title or texts["title"],
            "settings": setting_names,
            "methods": [[variant.name, variant.method.name] for variant in self._resolve_methods(study)],
            "replicates": self._get_replicate_count(study),
        }
        self.stages.plan.add_job(
            build_study_output_job(kind, name, study_fields, METRICS_TABLE_INPUT, options)
        )

    def _add_solver_names(self, texts: dict[str, str], study: Study) -> dict[str, str]:
        """Return `texts` with the solver of each RegnANN variant, unless `study` is a sweep over it."""
        swept_key = study.vary if isinstance(study, Sweep) else ""
        texts = dict(texts)
        for variant in self._resolve_methods(study):
            if variant.method.name == "regnann" and swept_key != f"methods.{variant.name}.solver":
                solver = variant.parameters["solver"]
                phrase = f"{get_label(variant.name)} solver: {solver}"
                texts["caption"] += f" {phrase}, {SOLVER_DESCRIPTIONS[solver]}."
                if "subtitle" in texts:
                    texts["subtitle"] += f", {phrase}"
        return texts

    def _resolve_conditions(
        self, study: Stability | Variance | Paired, topology_name: str, simulator_name: str
    ) -> SimulationConditions:
        topology = resolve_model(self.config, "topologies", topology_name)
        simulator = resolve_model(self.config, "simulators", simulator_name)
        return SimulationConditions(topology, simulator, study.genes, study.profiles)

    def _resolve_methods(self, study: Study) -> list[MethodVariant]:
        names = study.compare or self.config.compare
        return [resolve_method(self.config, name, reproduction=True) for name in names]

    def _get_replicate_count(self, study: Study) -> int:
        return study.replicates or self.config.replicates

    def _list_names_with_paper_settings(self) -> list[str]:
        """Return the methods and topologies whose parameters and threshold are those of the RegnANN paper."""
        names = []
        for name, paper_values in PAPER_SETTINGS.items():
            if "threshold" in paper_values:
                parameters = resolve_method(self.config, name, reproduction=True).parameters
                current_values = parameters | {"threshold": self.config.thresholds[name]}
            else:
                current_values = resolve_model(self.config, "topologies", name).parameters
            if paper_values.items() <= current_values.items():
                names.append(name)
        return names
