"""The Inferelator with its defaults (BBSR, two bootstraps), as a plug-in.

Usage: bbsr.py EXPRESSION REGULATORS PRIOR EDGES CPU_SECONDS
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from inferelator import MPControl, inferelator_workflow
from plugin_output import write_results

expression_path, regulators_path, prior_path, *output_paths = sys.argv[1:]
prior = pd.read_table(prior_path)
prior["sign"] = prior.sign.replace(0, 1)  # it has no way to say that a sign is unknown
prior_matrix = prior.pivot_table(index="target", columns="regulator", values="sign", fill_value=0)

with TemporaryDirectory() as directory:
    expression = pd.read_table(expression_path).select_dtypes("number")
    expression.rename(index="S{}".format).to_csv(f"{directory}/expression.tsv", sep="\t")
    prior_matrix.to_csv(f"{directory}/prior.tsv", sep="\t")
    MPControl.set_multiprocess_engine("local")  # one process, so that its CPU time is all counted
    workflow = inferelator_workflow(regression="bbsr", workflow="tfa")
    workflow.set_file_paths(
        input_dir=directory,
        output_dir=directory,
        expression_matrix_file="expression.tsv",
        tf_names_file=str(Path(regulators_path).resolve()),
        priors_file="prior.tsv",
        gold_standard_file="prior.tsv",
    )
    workflow.set_file_properties(expression_matrix_columns_are_genes=True)
    start_cpu_seconds = time.process_time()
    write_results(workflow.run().combined_confidences.T, start_cpu_seconds, *output_paths)
