# Users' data and public benchmarks: importing them, and exporting and scoring their networks.


rule fetch:
    """Download a public data set. The rule is local, since compute nodes are often offline."""
    output:
        expression="results/fetched/{source}/expression.tsv",
        reference="results/fetched/{source}/reference.tsv",
        regulators="results/fetched/{source}/regulators.tsv",
        prior="results/fetched/{source}/prior.tsv",
    log:
        "results/logs/fetch/{source}.log",
    benchmark:
        "results/benchmarks/fetch/{source}.tsv"
    localrule: True
    params:
        job=JOBS.get_script_arguments("fetch"),
    shell:
        build_shell_command("scripts/fetch.py")


rule download:
    """Download the files of a validation study. The rule is local, as `fetch` is."""
    output:
        checksums="results/downloaded/{study}.tsv",
    log:
        "results/logs/download/{study}.log",
    benchmark:
        "results/benchmarks/download/{study}.tsv"
    localrule: True
    params:
        job=JOBS.get_script_arguments("download"),
    shell:
        build_shell_command("scripts/download.py")


rule fetch_organism:
    """Download an organism's files into the user's cache. The rule is local, as `fetch` is."""
    output:
        libraries="results/organisms/{organism}.tsv",
    log:
        "results/logs/fetch_organism/{organism}.log",
    benchmark:
        "results/benchmarks/fetch_organism/{organism}.tsv"
    localrule: True
    params:
        job=JOBS.get_script_arguments("fetch_organism"),
    shell:
        build_shell_command("scripts/fetch_organism.py")


rule import_data:
    """Store a validated data set. A user's files are tracked by content, so only fetched files are inputs."""
    input:
        expression=planned("import_data", "expression"),  # from fetch
        regulators=planned("import_data", "regulators"),  # from fetch
        prior=planned("import_data", "prior"),  # from fetch
        organism=planned("import_data", "organism"),  # from fetch_organism
    output:
        expression="results/imported/{dataset}.h5",
    log:
        "results/logs/import_data/{dataset}.log",
    benchmark:
        "results/benchmarks/import_data/{dataset}.tsv"
    group:
        "cheap"
    resources:
        **JOBS.get_resources("import_data"),
    params:
        job=JOBS.get_script_arguments("import_data"),
    shell:
        build_shell_command("scripts/import_data.py")


rule export:
    """Write a data set's network in an output format."""
    input:
        expression=planned("export", "expression"),  # from import_data
        scores=planned("export", "scores"),  # from infer, train, merge_blocks or consensus
    output:
        edges="results/edges/{dataset}/{method}.{extension}",
    log:
        "results/logs/export/{dataset}/{method}.{extension}.log",
    benchmark:
        "results/benchmarks/export/{dataset}/{method}.{extension}.tsv"
    wildcard_constraints:
        method=r"[^/.]+",
    group:
        JOBS.get_group_if_short("export", "finishing")
    resources:
        **JOBS.get_resources("export"),
    params:
        job=JOBS.get_script_arguments("export"),
    shell:
        build_shell_command("scripts/export.py")


rule activity:
    """Estimate regulator activities from known edges, or from the data set's own network."""
    input:
        expression=planned("activity", "expression"),  # from import_data
        scores=planned("activity", "scores"),  # none with known edges
    output:
        activity="results/activity/{dataset}.tsv",
    log:
        "results/logs/activity/{dataset}.log",
    benchmark:
        "results/benchmarks/activity/{dataset}.tsv"
    group:
        JOBS.get_group_if_short("activity", "finishing")
    resources:
        **JOBS.get_resources("activity"),
    params:
        job=JOBS.get_script_arguments("activity"),
    shell:
        build_shell_command("scripts/activity.py")


rule score_reference:
    """Score a data set's network against its reference."""
    input:
        expression=planned("score_reference", "expression"),  # from import_data
        scores=planned("score_reference", "scores"),  # none for a control
        reference=planned("score_reference", "reference"),  # from fetch
    output:
        metrics="results/accuracy/{dataset}/{method}.h5",
        timing="results/benchmarks/learning/{dataset}/{method}.json",
    log:
        "results/logs/score_reference/{dataset}/{method}.log",
    benchmark:
        "results/benchmarks/score_reference/{dataset}/{method}.tsv"
    group:
        JOBS.get_group_if_short("score_reference", "finishing")
    resources:
        **JOBS.get_resources("score_reference"),
    params:
        job=JOBS.get_script_arguments("score_reference"),
    shell:
        build_shell_command("scripts/score_reference.py")
