# Support, q-values and advice for a data set's network, and contrasts between its groups.


rule scenarios:
    """Simulate data of a data set's size, on which the advice is measured."""
    output:
        scenarios="results/scenarios/{dataset}.h5",
    log:
        "results/logs/scenarios/{dataset}.log",
    benchmark:
        "results/benchmarks/scenarios/{dataset}.tsv"
    resources:
        **JOBS.get_resources("scenarios"),
    params:
        job=JOBS.get_script_arguments("scenarios"),
    shell:
        build_shell_command("scripts/scenarios.py")


rule assess:
    """Compute one part of an analysis: support, q-values, instability or advice."""
    input:
        expression=planned("assess", "expression"),  # from import_data
        scores=planned("assess", "scores"),  # only for support and q-values
        scenarios=planned("assess", "scenarios"),  # only for advice
    output:
        part="results/trust/{dataset}/{method}/{part}.h5",
    log:
        "results/logs/assess/{dataset}/{method}/{part}.log",
    benchmark:
        "results/benchmarks/assess/{dataset}/{method}/{part}.tsv"
    priority: JOBS.get_priority_by_runtime("assess")
    group:
        JOBS.get_group_if_short("assess", "assessing")
    threads: JOBS.get_threads("assess")
    resources:
        **JOBS.get_resources("assess"),
        gpu=JOBS.get_gpu_count("assess"),
    params:
        job=JOBS.get_script_arguments("assess"),
    shell:
        build_shell_command("scripts/assess.py")


rule analysis:
    """Combine the parts of an analysis into edges.tsv, the regulons and report.html."""
    input:
        expression=planned("analysis", "expression"),  # from import_data
        scores=planned("analysis", "scores"),  # one file per method
        parts=planned("analysis", "parts"),  # from assess
    output:
        edges="results/analysis/{dataset}/edges.tsv",
        gmt="results/analysis/{dataset}/regulons.gmt",
        decoupler="results/analysis/{dataset}/regulons.decoupler.tsv",
        report="results/analysis/{dataset}/report.html",
    log:
        "results/logs/analysis/{dataset}.log",
    benchmark:
        "results/benchmarks/analysis/{dataset}.tsv"
    resources:
        **JOBS.get_resources("analysis"),
    params:
        job=JOBS.get_script_arguments("analysis"),
    shell:
        build_shell_command("scripts/analysis.py")


rule contrast:
    """Find the edges that differ between groups. A user's files are tracked by content, not as inputs."""
    output:
        edges="results/contrast/{dataset}/edges.tsv",
        report="results/contrast/{dataset}/report.html",
    log:
        "results/logs/contrast/{dataset}.log",
    benchmark:
        "results/benchmarks/contrast/{dataset}.tsv"
    resources:
        **JOBS.get_resources("contrast"),
    params:
        job=JOBS.get_script_arguments("contrast"),
    shell:
        build_shell_command("scripts/contrast.py")


rule rank_regulators:
    """Rank the regulators of a data set's groups, or of a signature."""
    input:
        organism=planned("rank_regulators", "organism"),  # from fetch_organism
    output:
        regulators="results/regulators/{dataset}/regulators.tsv",
        targets="results/regulators/{dataset}/targets.tsv",
        report="results/regulators/{dataset}/report.html",
    log:
        "results/logs/rank_regulators/{dataset}.log",
    benchmark:
        "results/benchmarks/rank_regulators/{dataset}.tsv"
    resources:
        **JOBS.get_resources("rank_regulators"),
    params:
        job=JOBS.get_script_arguments("rank_regulators"),
    shell:
        build_shell_command("scripts/rank_regulators.py")


rule ranking_h5ad:
    """Write the top regulators' activity per sample, with the ranking, for scanpy."""
    input:
        organism=planned("ranking_h5ad", "organism"),  # from fetch_organism
    output:
        h5ad="results/regulators/{dataset}/activity.h5ad",
    log:
        "results/logs/ranking_h5ad/{dataset}.log",
    benchmark:
        "results/benchmarks/ranking_h5ad/{dataset}.tsv"
    resources:
        **JOBS.get_resources("ranking_h5ad"),
    params:
        job=JOBS.get_script_arguments("ranking_h5ad"),
    shell:
        build_shell_command("scripts/rank_regulators.py")


rule validate:
    """Measure the accuracy or the false positives of a command, on public or simulated data."""
    input:
        organisms=planned("validate", "organisms"),  # from fetch_organism
        downloads=planned("validate", "downloads"),  # from download
    output:
        accuracy="results/validation/{study}.tsv",
    log:
        "results/logs/validate/{study}.log",
    benchmark:
        "results/benchmarks/validate/{study}.tsv"
    resources:
        **JOBS.get_resources("validate"),
    params:
        job=JOBS.get_script_arguments("validate"),
    shell:
        build_shell_command("scripts/validate.py")
