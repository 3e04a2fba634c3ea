"""The workflow's jobs: planning them, running them, and deciding which must rerun.

Only `snakemake_adapter` imports Snakemake.
"""
