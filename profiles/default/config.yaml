# Snakemake loads this profile by itself, together with any other.
scheduler: greedy  # the default solver costs more than most jobs here
nolock: true  # Snakemake's lock outlives a killed run; the workflow takes its own, which does not
# results/provenance/ decides which files are complete and current. Snakemake's own records would redo the
# finished jobs of an interrupted batch, and every file that a batch has made.
rerun-triggers: mtime
rerun-incomplete: true
ignore-incomplete: true
keep-incomplete: true
