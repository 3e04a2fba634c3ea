"""`genewire examples` gives a directory the files that the manual's commands name."""

from pathlib import Path

import pandas as pd
from helpers import ROOT, invoke_cli


def test_copied_experiment_can_be_ranked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    invoke_cli("examples")
    for path in ("examples/tutorial.py", "examples/plugin.R", "resources/precise/LICENSE"):
        assert Path(path).read_bytes() == (ROOT / path).read_bytes()
    monkeypatch.chdir("resources/precise/nac")
    options = "--samples samples.csv --by genotype --control wt --network network.tsv -o ranking"
    invoke_cli("rank-regulators", "expression.tsv", *options.split())
    assert pd.read_table("ranking/regulators.tsv").regulator[0] == "nac"


def test_existing_files_are_kept_and_missing_ones_restored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    invoke_cli("examples")
    Path("examples/plugin.py").write_text("edited")
    Path("examples/tutorial.py").unlink()
    assert "examples/: copied 1 of" in invoke_cli("examples").output
    assert Path("examples/plugin.py").read_text() == "edited"
    assert Path("examples/tutorial.py").exists()
