"""The jobs that the planner derives from a config."""

import pytest
import yaml
from helpers import ROOT, make_plan

from genewire.pipeline.plan.resources import get_memory_mb, get_runtime_minutes, is_short

PAPER_CONFIG = yaml.safe_load((ROOT / "config" / "paper.yaml").read_bytes())
AGGREGATION_RULES = {"evaluate", "metrics", "scorecard", "figure", "table", "study_report"}


def list_changed_jobs(original_plan, modified_plan):
    """Return the jobs that are new or whose own definition differs."""
    return [job for key, job in modified_plan.jobs.items() if original_plan.jobs.get(key) != job]


def list_needed_outputs(job):
    return [output for need in job.needs.values() for output in (need if isinstance(need, list) else [need])]


def test_paper_config_matches_published_protocol():
    plan = make_plan(PAPER_CONFIG)
    sweep_jobs = [
        job for job in plan.get_jobs("train") if "_fixed" not in job.name and "ecoli" not in job.name
    ]
    # Per topology: 4 sizes and 4 sample counts on both simulators, and 2 further normalisations.
    assert len(sweep_jobs) == 2 * (8 + 8 + 2) * 10
    assert {job.settings["parameters"]["epochs"] for job in plan.get_jobs("train")} == {10_000}
    vote_jobs = [job for job in plan.get_jobs("train") if job.name.startswith("ecoli_module81/")]
    assert [job.settings["votes"] for job in vote_jobs] == [10] * 10
    assert len(plan.get_jobs("ecoli_module")) == 7


def test_both_scales_use_same_method_parameters():
    def get_method_parameters(plan):
        return {job.settings["name"]: job.settings["parameters"] for job in plan.get_jobs("infer", "train")}

    assert (
        get_method_parameters(make_plan()).items() <= get_method_parameters(make_plan(PAPER_CONFIG)).items()
    )


def test_all_inputs_are_planned_and_inference_reads_no_true_network():
    plan = make_plan(PAPER_CONFIG)
    assert all(
        (need.rule, need.job_name) in plan.jobs
        for job in plan.jobs.values()
        for need in list_needed_outputs(job)
    )
    producer_rules = {
        need.rule for job in plan.get_jobs("infer", "train") for need in list_needed_outputs(job)
    }
    assert producer_rules == {"normalize", "simulate"}


@pytest.mark.parametrize(
    "overrides",
    [{"replicates": 4}, {"studies": {"fig2": {"genes": [10, 20, 35, 50]}}}, {"compare": ["mrnet", "clr"]}],
)
def test_extending_a_study_changes_no_existing_job(overrides):
    original_plan = make_plan()
    new_jobs = [
        job
        for job in list_changed_jobs(original_plan, make_plan(overrides))
        if job.rule not in AGGREGATION_RULES
    ]
    assert new_jobs
    assert all((job.rule, job.name) not in original_plan.jobs for job in new_jobs)


def test_method_variant_uses_same_data():
    plan = make_plan({"methods": {"loose": {"method": "aracne", "eps": 0.1}}, "compare": ["aracne", "loose"]})
    strict, loose = (
        plan.jobs["infer", f"barabasi_n20/slc_m16/r1/rescale/{name}"] for name in ("aracne", "loose")
    )
    assert strict.needs == loose.needs
    assert (strict.settings["parameters"]["eps"], loose.settings["parameters"]["eps"]) == (0, 0.1)


def test_resources_grow_with_attempt_and_job_size():
    plan = make_plan(PAPER_CONFIG)
    small_job, large_job = (
        plan.jobs["train", f"barabasi_n{name}/r1/rescale/regnann"] for name in ("50/slc_m40", "200/slc_m160")
    )
    assert get_runtime_minutes(large_job) > get_runtime_minutes(small_job)
    assert (get_runtime_minutes(large_job, 2), get_memory_mb(large_job, 2)) == pytest.approx(
        (2 * get_runtime_minutes(large_job), 2 * get_memory_mb(large_job)), abs=1
    )
    assert is_short(small_job)
    assert not is_short(large_job)


def test_gpu_batches_replicates_with_same_seeds():
    cpu_plan = make_plan(PAPER_CONFIG)
    gpu_plan = make_plan(PAPER_CONFIG, {"device": "gpu"})
    job = gpu_plan.jobs["train", "barabasi_n200/slc_m160/r1-10/rescale/regnann"]
    assert job.seed == cpu_plan.jobs["train", "barabasi_n200/slc_m160/r7/rescale/regnann"].seed
    assert {job.rule for job in gpu_plan.jobs.values() if job.gpu_seconds} == {"train"}


def test_solver_key_applies_to_regnann_unless_its_variant_sets_one():
    methods = {"fast": {"method": "regnann"}, "slow": {"method": "regnann", "solver": "sgd"}}
    plan = make_plan({"solver": "batch", "run": "fig4", "methods": methods, "compare": ["regnann", *methods]})
    jobs = {job.settings["name"]: job for job in plan.get_jobs("train")}
    solvers = {name: job.settings["parameters"]["solver"] for name, job in jobs.items()}
    assert solvers == {"regnann": "batch", "fast": "batch", "slow": "sgd"}
    assert jobs["fast"].cpu_seconds < jobs["slow"].cpu_seconds / 10
    assert plan.get_jobs("study_report")[0].settings["altered_names"] == ["regnann"]


def test_large_network_is_split_automatically():
    plan = make_plan(
        {"run": ["fig4"], "replicates": 1, "studies": {"fig4": {"genes": 2000, "normalizations": "rescale"}}}
    )
    [merge] = plan.get_jobs("merge_blocks")
    assert merge.needs["blocks"] == plan.get_outputs("train")
    assert len(merge.needs["blocks"]) > 1
    assert all(job.cpu_seconds <= 3600 and not is_short(job) for job in plan.get_jobs("train"))


def test_changed_settings_are_not_compared_with_published_values():
    plan = make_plan({"methods": {"regnann": {"epochs": 10}}, "topologies": {"barabasi": {"power": 2}}})
    assert plan.get_jobs("scorecard")[0].settings["as_published"] == [
        "aracne",
        "clr",
        "keller",
        "erdos_renyi",
    ]


def test_commented_run_list_equals_default_run():
    text = (ROOT / "config/config.yaml").read_text(encoding="utf-8")
    assert make_plan(yaml.safe_load(text.replace("\n# run:", "\nrun:"))).jobs == make_plan().jobs


def test_plugin_parameter_in_scientific_notation_becomes_float():
    lasso = {"function": f"{ROOT}/examples/plugin.py:lasso"} | yaml.safe_load("{alpha: 1e-3, gene: e5}")
    job = make_plan({"run": "fig4", "compare": "lasso", "methods": {"lasso": lasso}}).get_jobs("infer")[0]
    assert [job.settings["parameters"][key] for key in ("alpha", "gene")] == [0.001, "e5"]


def build_sweep_config(path, values, **overrides):
    study = {"kind": "sweep", "topology": "barabasi", "simulators": ["slc", "ges"], "genes": 20}
    return {
        "run": ["fig2", "mine"],
        "studies": {"mine": study | {"vary": path, "values": values} | overrides},
    }


@pytest.mark.parametrize(
    ("path", "values", "rule", "variant_names"),
    [
        ("simulators.slc.noise", [0, 0.5, 4], "simulate", {"slc.noise-0.5", "slc.noise-4"}),
        ("topologies.barabasi.power", [1, 2], "topology", {"barabasi.power-2"}),
        ("methods.keller.penalty", [0.06, "bic"], "infer", {"keller.penalty-bic"}),
    ],
)
def test_parameter_sweep_adds_only_jobs_for_new_values(path, values, rule, variant_names):
    original_plan = make_plan({"run": "fig2"})
    modified_plan = make_plan(build_sweep_config(path, values))
    new_jobs = [
        job for job in list_changed_jobs(original_plan, modified_plan) if job.rule not in AGGREGATION_RULES
    ]
    assert all(
        (job.rule, job.name) not in original_plan.jobs and any(name in job.name for name in variant_names)
        for job in new_jobs
    )
    parameter = path.rpartition(".")[2]
    assert {job.settings["parameters"][parameter] for job in new_jobs if job.rule == rule} == set(values[1:])
    # The same random numbers, so that a difference comes from the parameter.
    assert {job.seed for job in new_jobs} <= {job.seed for job in original_plan.jobs.values()}


def test_swept_method_keeps_its_threshold():
    changes = {"methods": {"mine": {"method": "aracne"}}, "thresholds": {"mine": 0.3}}
    plan = make_plan(changes, build_sweep_config("methods.mine.eps", [0.1, 0.2], compare="mine"))
    methods = plan.jobs["evaluate", "barabasi_n20/slc_m16/rescale"].settings["methods"]
    assert methods["mine.eps-0.2"]["threshold"] == 0.3


def test_simulator_variants_share_networks():
    variant = {"simulators": {"one_way": {"simulator": "slc", "directed": True}}}
    plan = make_plan(variant, {"studies": {"fig2": {"simulators": ["slc", "one_way"]}}})
    undirected, directed = (
        plan.jobs["simulate", f"barabasi_n20/{name}_m16/r1"] for name in ("slc", "one_way")
    )
    assert (undirected.needs, undirected.seed) == (directed.needs, directed.seed)
    assert [job.settings["parameters"]["directed"] for job in (undirected, directed)] == [False, True]


def test_fuzzy_series_sweep_starts_at_one_series_and_keeps_series_length():
    jobs = [
        job
        for job in make_plan(PAPER_CONFIG).get_jobs("simulate")
        if job.settings["simulator"] == "time_course"
    ]
    assert [job.settings["parameters"]["series"] for job in jobs] == [1, 2, 5, 10, 20, 50, 100]
    assert {job.settings["profiles"] / job.settings["parameters"]["series"] for job in jobs} == {50}
