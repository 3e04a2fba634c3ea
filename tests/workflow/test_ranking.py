"""Rankings of regulators in the workflow."""

import numpy as np
import pandas as pd
import pytest
from helpers import make_plan
from organism_mirror import get_targets, simulate_expression
from project import Project

import genewire

GENOTYPES = ["wt", "ko"] * 6
DATASET = {"expression": "x.csv", "rank_regulators": "genotype", "control": "wt"}


def write_inputs(directory):
    frame = simulate_expression(sample_count=len(GENOTYPES))
    frame.loc[np.array(GENOTYPES) == "ko", get_targets(0)] -= 4
    frame.assign(genotype=GENOTYPES).to_csv(directory / "x.csv", index_label="sample")
    edges = [(frame.columns[index], target) for index in range(12) for target in get_targets(index)]
    pd.DataFrame(edges, columns=["regulator", "target"]).to_csv(directory / "network.csv", index=False)
    (directory / "genes.txt").write_text("\n".join(get_targets(1)))


def list_rules(dataset):
    return {rule for rule, _ in make_plan({"datasets": {"mine": dataset}}).jobs}


def test_plan_fetches_organism_and_infers_only_on_request(organism_mirror, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_inputs(tmp_path)
    dataset = DATASET | {"organism": "human"}
    assert list_rules(dataset) == {"fetch_organism", "rank_regulators"}
    assert list_rules(dataset | {"compare": "clr"}) >= {"rank_regulators", "infer", "export"}


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        (DATASET | {"control": "absent"}, "absent"),
        (DATASET | {"network": "absent.csv"}, "absent.csv"),
        ({"expression": "x.csv", "within": "genotype"}, "within needs rank_regulators"),
        ({"signature": "genes.txt"}, "set organism, network, or both"),
        ({"signature": "genes.txt", "expression": "x.csv"}, "expression does not apply to a signature"),
        ({"rank_regulators": "genotype"}, "expression: this key is required"),
    ],
)
def test_invalid_ranking_is_rejected_before_any_job(dataset, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_inputs(tmp_path)
    with pytest.raises(genewire.GenewireError, match=f"datasets.mine.*{message}"):
        list_rules(dataset)


@pytest.mark.slow
def test_ranking_matches_python_api_and_reruns_partially(tmp_path):
    datasets = {
        "mine": DATASET | {"network": "network.csv"},
        "listed": {"signature": "genes.txt", "network": "network.csv"},
    }
    project = Project.create(tmp_path / "project", {"datasets": datasets})
    directory = project.directory
    write_inputs(directory)
    project.run_workflow()
    ranking = genewire.rank_regulators(
        directory / "x.csv", by="genotype", control="wt", network=directory / "network.csv"
    )
    ranking.write(tmp_path / "python")
    for file_name in "regulators.tsv", "targets.tsv":
        expected = (tmp_path / "python" / file_name).read_bytes()
        assert project.read_results()[f"regulators/mine/{file_name}"] == expected
    assert pd.read_table(directory / "results/regulators/listed/regulators.tsv").regulator[0] == "RELA"

    project.update_config({"datasets": {"mine": {"h5ad": True}}})
    (directory / "genes.txt").write_text("\n".join(get_targets(2)))
    assert project.list_pending_jobs() == {("ranking_h5ad", "mine"), ("rank_regulators", "listed")}


def test_planning_rejects_a_group_without_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_inputs(tmp_path)
    frame = pd.read_csv("x.csv", index_col=0)
    frame.drop(columns="genotype").T.to_csv("genes_in_rows.csv", index_label="")
    pd.concat([frame.genotype, pd.Series({"further": "het"}, name="genotype")]).to_csv("sheet.csv")
    dataset = DATASET | {"expression": "genes_in_rows.csv", "network": "network.csv", "samples": "sheet.csv"}
    with pytest.raises(genewire.GenewireError, match="het has no samples"):
        list_rules(dataset)
    assert list_rules(dataset | {"exclude_groups": ["het"]}) == {"rank_regulators"}
