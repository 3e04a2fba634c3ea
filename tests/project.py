"""A private copy of the repository, in which a test runs Snakemake as a user would."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml
from helpers import ROOT
from snakemake_fork import run_snakemake_in_fork

from genewire.pipeline.plan.config import merge_configs

TINY_CONFIG = {
    "scale": "tiny",
    "replicates": 2,
    "run": ["fig5", "table8", "table9", "table9_variance", "fuzzy_fig4", "fuzzy_memberships"],
    "methods": {"regnann": {"epochs": 20}},
    "studies": {
        "fig5": {"genes": [50], "simulators": ["ges"]},
        "table8": {"modules": [81], "votes": 2, "compare": ["regnann", "clr"], "replicates": 1},
        "table9": {"topologies": ["barabasi"], "genes": 8, "profiles": 12, "compare": ["clr"]},
        "table9_variance": {"topologies": "barabasi", "normalizations": "none", "compare": "clr"},
        "fuzzy_fig4": {"replicates": 5, "compare": ["fuzzy_reveal", "reveal"]},
    },
}
SNAKEMAKE_ARGUMENTS = ["--configfile", "test.yaml", "--cores", "2"]
COPIED_DIRECTORIES = ["workflow", "scripts", "config", "profiles", "resources", "src"]
# The rules that run in batches, by the directory of their outputs.
RULES_BY_DIRECTORY = {
    "networks": "topology",
    "expression": "simulate",
    "ecoli": "ecoli_module",
    "subsamples": "subsample",
    "normalized": "normalize",
    "scores": "infer",
    "trained": "train",
    "metrics": "evaluate",
}
BATCH_OUTPUT_PATTERN = re.compile(r"results/(\w+)/(\S+?)(?:/expression|/network)?\.h5")


@dataclass
class Project:
    directory: Path
    console_output: str = ""  # of the run that made its results

    @classmethod
    def create(cls, directory, config=TINY_CONFIG):
        """Copy the workflow and the library to `directory`, and write `config` to test.yaml."""
        for name in COPIED_DIRECTORIES:
            shutil.copytree(ROOT / name, directory / name)
        shutil.copy(ROOT / "Snakefile", directory)
        (directory / "test.yaml").write_text(yaml.safe_dump(config))
        return cls(directory)

    def copy(self, directory):
        return Project(shutil.copytree(self.directory, directory))

    def discard_metadata(self):
        """Imitate `cp -r old/* new`: delete .snakemake/, and make each file newer than those made from it."""
        shutil.rmtree(self.directory / ".snakemake")
        paths = sorted((self.directory / "results").rglob("*.*"), key=os.path.getmtime, reverse=True)
        for index, path in enumerate(paths):
            os.utime(path, (1e9 + index, 1e9 + index))

    def update_config(self, overrides):
        path = self.directory / "test.yaml"
        path.write_text(yaml.safe_dump(merge_configs(yaml.safe_load(path.read_text()), overrides)))

    def replace_text(self, relative_path, old_text, new_text):
        """Replace the first occurrence of `old_text` in a file."""
        path = self.directory / relative_path
        text = path.read_text(encoding="utf-8")
        assert old_text in text
        path.write_text(text.replace(old_text, new_text, 1), encoding="utf-8")

    def build_environment(self):
        return os.environ | {"PYTHONPATH": str(self.directory / "src")}

    def start_workflow(self, *arguments, program=(sys.executable, "-m", "snakemake")):
        return subprocess.Popen(
            [*program, *SNAKEMAKE_ARGUMENTS, *arguments],
            cwd=self.directory,
            env=self.build_environment(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run_workflow(self, *arguments, expect_success=True, **options):
        """Run Snakemake to its end, check its exit status, and return its output.

        A project's first run starts a new interpreter. Later runs are forks, whose hash seed differs from it.
        """
        if options or not (self.directory / ".snakemake").exists():
            process = self.start_workflow(*arguments, **options)
            output, _ = process.communicate()
            status = process.returncode
        else:
            arguments = [*SNAKEMAKE_ARGUMENTS, *map(str, arguments)]
            status, output = run_snakemake_in_fork(arguments, self.directory, self.build_environment())
        assert (status == 0) == expect_success, output
        return output

    def list_pending_jobs(self, *arguments):
        """Return the (rule, name) of each planned job that a run would start, alone or in a batch."""
        output = self.run_workflow("--dry-run", *arguments)
        jobs = set(re.findall(r"^ +log: results/logs/(?!batches/)(\w+)/?(.*)\.log$", output, re.MULTILINE))
        for paths in re.findall(r"^ +output: (.+)\n +log: results/logs/batches/", output, re.MULTILINE):
            for directory, name in BATCH_OUTPUT_PATTERN.findall(paths):
                jobs.add((RULES_BY_DIRECTORY[directory], name))
        return jobs

    def read_results(self):
        """Return the bytes of every file under results/, except for logs and timings."""
        root = self.directory / "results"
        return {
            str(path.relative_to(root)): path.read_bytes()
            for path in root.rglob("*")
            if path.is_file() and path.relative_to(root).parts[0] not in ("logs", "benchmarks")
        }
