"""RegDiffusion with its defaults on one thread, as a plug-in.

Usage: run_regdiffusion.py EXPRESSION EDGES CPU_SECONDS
"""

import sys
import time

import pandas as pd
import regdiffusion
import torch
from plugin_output import write_results

expression_path, *output_paths = sys.argv[1:]
expression = pd.read_table(expression_path)
torch.set_num_threads(1)
start_cpu_seconds = time.process_time()
trainer = regdiffusion.RegDiffusionTrainer(expression.to_numpy(), device="cpu", seed=0)
trainer.train()
scores = pd.DataFrame(trainer.get_adj().astype(float), expression.columns, expression.columns).abs()
write_results(scores, start_cpu_seconds, *output_paths)
