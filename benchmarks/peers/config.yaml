# Other people's programs as plug-ins, on the data and candidate pairs of config/benchmark.yaml:
#   benchmarks/peers/install.sh peers inferelator portia regdiffusion
#   snakemake --cores 2 --configfile config/benchmark.yaml benchmarks/peers/config.yaml
# RegDiffusion takes minutes for each reference. The Inferelator takes about 25 for each of its ten splits, so
# its study runs only with --config run=[prior_peers].

run: [cell_peers, knockout_peers]

methods:
  RegDiffusion:
    command: peers/regdiffusion/bin/python benchmarks/peers/run_regdiffusion.py {expression} {edges} {cpu_seconds}
  PORTIA:
    command: peers/portia/bin/python benchmarks/peers/run_portia.py {expression} {perturbed} {edges} {cpu_seconds}
  Inferelator:
    command: peers/inferelator/bin/python benchmarks/peers/bbsr.py {expression} {regulators} {prior} {edges} {cpu_seconds}
    timeout: 14400

studies:
  cell_peers:
    kind: benchmark
    benchmarks: [mdc_string, mdc_nonspecific, mesc_string, mesc_nonspecific, mesc_chip, mesc_perturbations, mdc_chip]
    compare: [weave, RegDiffusion]
  knockout_peers:  # PORTIA takes only measured regulators, which the yeast deletions lack
    kind: benchmark
    benchmarks: [dream4_knockouts]
    compare: [weave, PORTIA]
  prior_peers:
    kind: benchmark
    benchmarks: [precise_prior, yeast_prior]
    compare: [weave, Inferelator]
