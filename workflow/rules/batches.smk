# In a local run, short jobs of one rule and method share a process. This file is included when such a run
# starts, because only then are its options known. See genewire.pipeline.batch_rules.

from genewire.pipeline.batch_rules import build_batch_rules

for batch in build_batch_rules(JOBS):

    rule:
        name:
            batch.name
        input:
            batch.input,
        output:
            batch.output,
        log:
            f"results/logs/batches/{batch.name}.log",
        benchmark:
            f"results/benchmarks/batches/{batch.name}.tsv"
        priority: batch.priority
        resources:
            **batch.resources,
        params:
            job=batch.arguments,
            script=batch.script,
        shell:
            build_shell_command("{params.script}")
