# From scores to one long-format table of metrics, and from that table to figures and tables.


rule evaluate:
    """Threshold and score every run of one setting."""
    input:
        networks=planned("evaluate", "networks"),  # from topology or ecoli_module
        scores=planned("evaluate", "scores"),  # from infer, train, merge_blocks or consensus
    output:
        metrics="results/metrics/{setting}.h5",
    log:
        "results/logs/evaluate/{setting}.log",
    benchmark:
        "results/benchmarks/evaluate/{setting}.tsv"
    localrule: True
    params:
        job=JOBS.get_script_arguments("evaluate"),
    shell:
        build_shell_command("scripts/evaluate.py")


rule metrics:
    """Concatenate the metrics of all settings into one long-format table."""
    input:
        metrics=planned("metrics", "metrics"),  # from evaluate and score_reference
    output:
        tsv=mark_for_report("results/tables/metrics.tsv"),
    log:
        "results/logs/metrics.log",
    benchmark:
        "results/benchmarks/metrics.tsv"
    localrule: True
    params:
        job=JOBS.get_script_arguments("metrics"),
    shell:
        build_shell_command("scripts/metrics.py")


rule scorecard:
    """Compare each published value with ours."""
    input:
        metrics=planned("scorecard", "metrics"),
    output:
        tsv=mark_for_report("results/tables/scorecard.tsv"),
    log:
        "results/logs/scorecard.log",
    benchmark:
        "results/benchmarks/scorecard.tsv"
    localrule: True
    params:
        job=JOBS.get_script_arguments("scorecard"),
    shell:
        build_shell_command("scripts/scorecard.py")


rule failures:
    """List the failed runs of plug-ins."""
    input:
        scores=planned("failures", "scores"),  # from infer
    output:
        tsv=mark_for_report("results/tables/failures.tsv"),
    log:
        "results/logs/failures.log",
    benchmark:
        "results/benchmarks/failures.tsv"
    localrule: True
    params:
        job=JOBS.get_script_arguments("failures"),
    shell:
        build_shell_command("scripts/failures.py")


rule figure:
    """Draw a study from metrics.tsv, or a benchmark from its leaderboard or its accuracies."""
    input:
        metrics=planned("figure", "metrics"),
        leaderboard=planned("figure", "leaderboard"),  # from table
        accuracy=planned("figure", "accuracy"),  # from score_reference
    output:
        png=mark_for_report("results/figures/{study}.png"),
        pdf=mark_for_report("results/figures/{study}.pdf"),
        tsv=mark_for_report("results/figures/{study}.tsv"),
    log:
        "results/logs/figure/{study}.log",
    benchmark:
        "results/benchmarks/figure/{study}.tsv"
    localrule: True
    params:
        job=JOBS.get_script_arguments("figure"),
        caption=JOBS.get_caption("figure"),
    shell:
        build_shell_command("scripts/figure.py")


rule table:
    """Tabulate a study from metrics.tsv, or a benchmark from its accuracies and timings."""
    input:
        metrics=planned("table", "metrics"),
        accuracy=planned("table", "accuracy"),  # from score_reference or validate
        timing=planned("table", "timing"),  # from infer and train
    output:
        tsv=mark_for_report("results/tables/{study}.tsv"),
        markdown=mark_for_report("results/tables/{study}.md"),
        html=mark_for_report("results/tables/{study}.html"),
    log:
        "results/logs/table/{study}.log",
    benchmark:
        "results/benchmarks/table/{study}.tsv"
    wildcard_constraints:
        study=r"(?!(metrics|scorecard|failures)\.)[\w-]+",
    localrule: True
    params:
        job=JOBS.get_script_arguments("table"),
        caption=JOBS.get_caption("table"),
    shell:
        build_shell_command("scripts/table.py")


rule study_report:
    """Put every figure and table in one HTML page."""
    input:
        numbers=planned("study_report", "numbers"),  # the TSV file of each figure and table
        pngs=planned("study_report", "pngs"),
        pdfs=planned("study_report", "pdfs"),
        metrics=planned("study_report", "metrics"),
        scorecard=planned("study_report", "scorecard"),
        failures=planned("study_report", "failures"),
    output:
        report="results/report.html",
        headline="results/summary.txt",
    log:
        "results/logs/study_report.log",
    benchmark:
        "results/benchmarks/study_report.tsv"
    localrule: True
    params:
        job=JOBS.get_script_arguments("study_report"),
    shell:
        build_shell_command("scripts/study_report.py")
