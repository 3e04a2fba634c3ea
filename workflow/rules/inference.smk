# From normalized expression to continuous scores. No rule here reads a true network.
#
# {dataset} has several path components, such as barabasi_n50/slc_m40/r2. {method} may end in a batch of
# votes or a block of genes, as in regnann/votes3_r1 and regnann/1of2.


rule infer:
    """Run a method on a data set, or on a block of its genes."""
    input:
        expression=planned("infer", "expression"),  # from normalize, unless the normalization is `none`
    output:
        scores="results/scores/{dataset}/{normalization}/{method}.h5",
        timing="results/benchmarks/fits/{dataset}/{normalization}/{method}.json",
    log:
        "results/logs/infer/{dataset}/{normalization}/{method}.log",
    benchmark:
        "results/benchmarks/infer/{dataset}/{normalization}/{method}.tsv"
    wildcard_constraints:
        normalization="|".join(NORMALIZATIONS),
    priority: JOBS.get_priority_by_runtime("infer")
    group:
        JOBS.get_group_if_short("infer", "cheap")
    threads: JOBS.get_threads("infer")
    resources:
        **JOBS.get_resources("infer"),
    params:
        job=JOBS.get_script_arguments("infer"),
    shell:
        build_shell_command("scripts/infer.py")


rule train:
    """Run a method that can use a GPU. It is separate from `infer`, so that profiles can give it one."""
    input:
        expression=planned("train", "expression"),  # from normalize, unless the normalization is `none`
    output:
        scores="results/trained/{dataset}/{normalization}/{method}.h5",
        timing="results/benchmarks/training/{dataset}/{normalization}/{method}.json",
    log:
        "results/logs/train/{dataset}/{normalization}/{method}.log",
    benchmark:
        "results/benchmarks/train/{dataset}/{normalization}/{method}.tsv"
    wildcard_constraints:
        normalization="|".join(NORMALIZATIONS),
    priority: JOBS.get_priority_by_runtime("train")
    group:
        JOBS.get_group_if_short("train", "training")
    threads: JOBS.get_threads("train")
    resources:
        **JOBS.get_resources("train"),
        gpu=JOBS.get_gpu_count("train"),
    params:
        job=JOBS.get_script_arguments("train"),
    shell:
        build_shell_command("scripts/infer.py")


rule merge_blocks:
    """Concatenate the blocks of one network."""
    input:
        blocks=planned("merge_blocks", "blocks"),  # from infer or train
    output:
        scores="results/merged/{dataset}/{normalization}/{method}.h5",
    log:
        "results/logs/merge_blocks/{dataset}/{normalization}/{method}.log",
    benchmark:
        "results/benchmarks/merge_blocks/{dataset}/{normalization}/{method}.tsv"
    wildcard_constraints:
        normalization="|".join(NORMALIZATIONS),
    resources:
        **JOBS.get_resources("merge_blocks"),
    params:
        job=JOBS.get_script_arguments("merge_blocks"),
    shell:
        build_shell_command("scripts/merge_blocks.py")


rule consensus:
    """Average the ranks of several methods."""
    input:
        members=planned("consensus", "members"),  # from infer, train or merge_blocks
    output:
        scores="results/consensus/{dataset}/{normalization}/{method}.h5",
    log:
        "results/logs/consensus/{dataset}/{normalization}/{method}.log",
    benchmark:
        "results/benchmarks/consensus/{dataset}/{normalization}/{method}.tsv"
    wildcard_constraints:
        normalization="|".join(NORMALIZATIONS),
    resources:
        **JOBS.get_resources("consensus"),
    params:
        job=JOBS.get_script_arguments("consensus"),
    shell:
        build_shell_command("scripts/consensus.py")
