"""Validation of configs."""

import pytest
import yaml
from helpers import ROOT, make_plan

from genewire._util.errors import GenewireError
from genewire.pipeline.plan.build import load_config
from genewire.pipeline.plan.schema import Benchmark, Config, DatasetConfig, Study
from genewire.pipeline.plan.variants import resolve_method


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("replicate: 3", "replicate: unknown key 'replicate'; did you mean 'replicates'"),
        ("replicates: many", "replicates: expected a whole number"),
        ("replicates: true", "replicates: expected a whole number"),
        ("replicates: 0", "replicates: expected a whole number (at least 1"),
        (f"replicates: {10**400}", "replicates: expected a whole number"),
        ("device: tpu", "device: expected 'auto', 'cpu' or 'gpu'"),
        ("run: [fig9]", "run: unknown study 'fig9'"),
        (
            "{run: metrics, studies: {metrics: {kind: benchmark, benchmarks: m3d}}}",
            "studies.metrics.kind: the name metrics is taken",
        ),
        ("run: []", "run: the list is empty"),
        ("compare: [aracnee]", "compare: unknown method 'aracnee'; did you mean 'aracne'"),
        ("compare: [clr, clr]", "compare: 'clr' is listed twice"),
        ("methods: [clr]", "methods: expected a mapping"),
        ("methods: {magic: {}}", "methods.magic: unknown method 'magic'"),
        ("methods: {mine: {method: magic}}", "methods.mine.method: unknown method"),
        ("methods: {mine: {method: [clr]}}", "methods.mine.method: unknown method"),
        ("methods: {../up: {method: clr}}", "methods.../up: a name may hold only"),
        ("methods: {aracne: {epsilon: 1}}", "methods.aracne.epsilon: unknown parameter"),
        ("methods: {aracne: {eps: -1}}", "methods.aracne.eps: expected a number (at least 0)"),
        ("methods: {aracne: {eps: .nan}}", "methods.aracne.eps: expected a number"),
        ("methods: {regnann: {epochs: 1.5}}", "methods.regnann.epochs: expected a whole number"),
        ("methods: {clr: {estimator: kendall}}", "methods.clr.estimator: expected spearman or"),
        ("thresholds: {clr: high}", "thresholds.clr: expected a number"),
        ("thresholds: {magic: 1}", "thresholds: unknown method 'magic'"),
        ("topologies: {ring: {}}", "topologies.ring: unknown topology"),
        ("topologies: {erdos_renyi: {mean_degree: 30}}", "topologies.erdos_renyi.mean_degree"),
        ("simulators: {ges: {perturbation: knockout}}", "simulators.ges.perturbation"),
        ("studies: {fig2: {gens: 5}}", "studies.fig2.gens: unknown key 'gens'; did you mean 'genes'"),
        ("studies: {fig2: {genes: [20, 1]}}", "studies.fig2.genes: expected a whole number (at least 3"),
        ("studies: {fig2: {genes: [1000000000]}}", "studies.fig2.genes: expected a whole number"),
        ("studies: {fig2: {genes: [3]}}", "studies.fig2.genes: 3 × profiles_per_gene gives 2 profiles"),
        ("studies: {fig3: {genes: [20, 30]}}", "studies.fig3.genes: give one value"),
        ("studies: {table8: {modules: [5]}}", "studies.table8.modules: there is no module 5"),
        ("studies: {table9: {replicates: 1}}", "studies.table9.replicates: stability needs at least 2"),
        ("compare: [fuzzy_reveal]", "studies.fig2.compare: fuzzy_reveal needs a time series"),
        ("studies: {fig2: {topology: ring}}", "studies.fig2.topology: unknown topology 'ring'"),
        ("simulators: {mine: {simulator: slx}}", "simulators.mine.simulator: unknown simulator 'slx'"),
        ("simulators: {mine: {simulator: slc, duration: 1}}", "simulators.mine.duration: unknown parameter"),
        ("simulators: {slc: {simulator: ges}}", "simulators.slc.simulator: slc is built in"),
        ("studies: {fig2: {vary: noise}}", "studies.fig2.vary: expected genes, profiles, normalization or"),
        ("studies: {fig2: {values: [1]}}", "studies.fig2.values: only for the path of a parameter"),
        ("studies: {fig2: {vary: simulators.slc.noise, values: 1}}", "studies.fig2.genes: give one value"),
        ("studies: {fig2: {genes: 20, vary: simulators.slc.noise}}", "fig2.values: this key is required"),
        ("studies: {fig2: {genes: 20, vary: simulators.slc.nois}}", "did you mean 'noise'"),
        ("studies: {fig2: {genes: 20, vary: methods.weave.x}}", "vary: 'weave' is not among this study's"),
        (
            "studies: {fig2: {genes: 20, vary: simulators.slc.noise, values: [1, -1]}}",
            "studies.fig2.values: simulators.slc.noise: expected a number (at least 0), got -1",
        ),
        ("studies: {fig2: {genes: 20, vary: methods.aracne.eps, values: [1, '1.0']}}", "is listed twice"),
        ("studies: {fig2: {profiles_per_series: 9}}", "profiles_per_series: slc makes no time series"),
        ("studies: {new: {genes: 5}}", "studies.new.kind: this key is required"),
        ("studies: {new: {kind: sweep}}", "studies.new.topology: this key is required"),
    ],
)
def test_invalid_config_gives_one_line_naming_the_key(text, message):
    with pytest.raises(GenewireError) as error:
        make_plan(yaml.safe_load(text))
    assert message in str(error.value)
    assert "\n" not in str(error.value)


def test_numbers_are_parsed_from_strings():
    typed = {"replicates": 2, "thresholds": {"clr": 0.001}, "simulators": {"slc": {"directed": True}}}
    text = {"replicates": "2", "thresholds": {"clr": "1e-3"}, "simulators": {"slc": {"directed": "true"}}}
    assert make_plan(typed).jobs == make_plan(text).jobs


def test_largest_seed_of_command_line_is_valid():
    assert load_config({"seed": 2**63 - 1}).seed == 2**63 - 1


def test_reproduction_penalty_applies_only_to_reproduction_and_can_be_overridden():
    default_config = load_config({})
    edited_config = load_config({"methods": {"keller": {"penalty": 0.1}}})
    assert resolve_method(default_config, "keller").parameters["penalty"] == "bic"
    assert resolve_method(default_config, "keller", reproduction=True).parameters["penalty"] == 0.06
    assert resolve_method(edited_config, "keller", reproduction=True).parameters["penalty"] == 0.1


def test_every_config_key_is_documented():
    readme_text = (ROOT / "config" / "README.md").read_text(encoding="utf-8")
    keys = {
        key
        for section in [Config, DatasetConfig, Benchmark, *Study.__subclasses__()]
        for key in section.model_fields
    }
    assert [key for key in keys if f"`{key}`" not in readme_text] == []
