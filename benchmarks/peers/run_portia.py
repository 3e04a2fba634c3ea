"""PORTIA with its defaults, as a plug-in: run_portia.py EXPRESSION PERTURBED EDGES CPU_SECONDS."""

import sys
import time

import pandas as pd
import portia
from plugin_output import write_results

expression_path, perturbed_path, *output_paths = sys.argv[1:]
expression = pd.read_table(expression_path).select_dtypes("number")
genes = expression.columns
perturbations = pd.read_table(perturbed_path)
start_cpu_seconds = time.process_time()
dataset = portia.GeneExpressionDataset()
for sample, values in enumerate(expression.to_numpy()):
    knockout = list(map(genes.get_loc, perturbations.gene[perturbations["sample"] == sample]))
    dataset.add(portia.Experiment(sample, values, knockout=knockout or None))
scores = pd.DataFrame(portia.run(dataset, verbose=False), genes, genes)
write_results(scores, start_cpu_seconds, *output_paths)
