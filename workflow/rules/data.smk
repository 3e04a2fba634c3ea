# From a topology, or from measurements, to normalized expression.


rule topology:
    """Generate a true network for each replicate."""
    output:
        network="results/networks/{topology}_n{genes}/r{replicates}.h5",
    log:
        "results/logs/topology/{topology}_n{genes}/r{replicates}.log",
    benchmark:
        "results/benchmarks/topology/{topology}_n{genes}/r{replicates}.tsv"
    group:
        "cheap"
    resources:
        **JOBS.get_resources("topology"),
    params:
        job=JOBS.get_script_arguments("topology"),
    shell:
        build_shell_command("scripts/topology.py")


rule simulate:
    """Simulate expression from true networks."""
    input:
        network=planned("simulate", "network"),  # from topology
    output:
        expression="results/expression/{network}/{simulator}_m{profiles}/r{replicates}.h5",
    log:
        "results/logs/simulate/{network}/{simulator}_m{profiles}/r{replicates}.log",
    benchmark:
        "results/benchmarks/simulate/{network}/{simulator}_m{profiles}/r{replicates}.tsv"
    group:
        "cheap"
    resources:
        **JOBS.get_resources("simulate"),
    params:
        job=JOBS.get_script_arguments("simulate"),
    shell:
        build_shell_command("scripts/simulate.py")


rule ecoli_module:
    """Extract one module and its network from the embedded E. coli data, or from a fetched data set."""
    input:
        expression=planned("ecoli_module", "expression"),  # from fetch; only for M3D
        reference=planned("ecoli_module", "reference"),  # from fetch; only for M3D
    output:
        expression="results/ecoli/{module}/expression.h5",
        network="results/ecoli/{module}/network.h5",
    log:
        "results/logs/ecoli_module/{module}.log",
    benchmark:
        "results/benchmarks/ecoli_module/{module}.tsv"
    group:
        "cheap"
    resources:
        **JOBS.get_resources("ecoli_module"),
    params:
        job=JOBS.get_script_arguments("ecoli_module"),
    shell:
        build_shell_command("scripts/ecoli_module.py")


rule subsample:
    """Draw subsamples of a data set."""
    input:
        expression=planned("subsample", "expression"),  # from simulate
    output:
        expression="results/subsamples/{dataset}_sub{subsamples}.h5",
    log:
        "results/logs/subsample/{dataset}_sub{subsamples}.log",
    benchmark:
        "results/benchmarks/subsample/{dataset}_sub{subsamples}.tsv"
    group:
        "cheap"
    resources:
        **JOBS.get_resources("subsample"),
    params:
        job=JOBS.get_script_arguments("subsample"),
    shell:
        build_shell_command("scripts/subsample.py")


rule normalize:
    """Normalize each gene."""
    input:
        expression=planned("normalize", "expression"),  # from simulate, ecoli_module, subsample or import_data
    output:
        expression="results/normalized/{dataset}/{normalization}.h5",
    log:
        "results/logs/normalize/{dataset}/{normalization}.log",
    benchmark:
        "results/benchmarks/normalize/{dataset}/{normalization}.tsv"
    group:
        "cheap"
    resources:
        **JOBS.get_resources("normalize"),
    params:
        job=JOBS.get_script_arguments("normalize"),
    shell:
        build_shell_command("scripts/normalize.py")
