# Methods on public data with known networks, merged over config.yaml. It gives the manual's accuracies:
#   snakemake --cores 2 --configfile config/benchmark.yaml
# The data is downloaded and checked. Without a network, add --config mirror=DIRECTORY.
# benchmarks/peers/config.yaml adds other people's programs to these studies' data.

scale: benchmark
run:
  [benchmark, weave_steps, regnann, cells, priors, knockouts,
   regulators, screen_ranks, expected_ranks, target_responses, expected_activities]

methods:
  pearson: {method: correlation, estimator: pearson}
  regnann_batch: {method: regnann, solver: batch}
  regnann_rescaled: {method: regnann, solver: batch}
  weave_unwhitened: {method: weave, damping: 1.0e+9}
  weave_unpooled: {method: weave, neighbors: 0}
  weave_unlagged: {method: weave, lagged: false}

# In each study, the first method in `compare` is set against every other.
studies:
  benchmark:
    kind: benchmark
    benchmarks: [dream4_multifactorial, dream4_time_series, m3d, precise, yeast_stress, beeline_gsd]
    compare:
      [weave, genie3, grnboost2, consensus, correlation, partial_correlation, clr, aracne, mrnet, regnann_batch, pearson]
    methods:  # 1000 trees for each of thousands of targets would take most of the run
      m3d: {genie3: {trees: 200}}
      precise: {genie3: {trees: 200}}
      yeast_stress: {genie3: {trees: 200}}

  # weave with each of three steps switched off.
  weave_steps:
    kind: benchmark
    benchmarks: [dream4_time_series, m3d, precise, yeast_stress]
    compare: [weave, weave_unwhitened, weave_unpooled, weave_unlagged]

  # RegnANN sees the values themselves, so its closest baseline is Pearson's correlation.
  regnann:
    kind: benchmark
    benchmarks: [dream4_multifactorial, dream4_time_series, m3d, precise, yeast_stress, beeline_gsd, pbmc_collectri]
    compare: [regnann_batch, pearson, regnann_rescaled]
    normalize: {regnann_rescaled: rescale}  # the paper's

  # Real single cells: mouse dendritic cells, two sets of mouse embryonic stem cells, and human blood.
  cells:
    kind: benchmark
    benchmarks:
      [mdc_string, mdc_nonspecific, mesc_string, mesc_nonspecific, mesc_chip, mesc_perturbations,
       mdc_chip, pbmc_collectri, semrau_knockdowns]
    compare: [weave, grnboost2, correlation, partial_correlation, clr, regnann_batch]

  # All edges of a fifth of the target genes are withheld, five times over, and the rest is the prior.
  priors:
    kind: benchmark
    benchmarks:
      [precise_prior, yeast_prior, pbmc_prior, mdc_prior, mesc_prior, semrau_prior,
       tcell_prior, mdc_chip_prior, mesc_perturbations_prior]
    compare: [weave]

  # Each regulator is knocked out in one sample, and the methods are told which.
  knockouts:
    kind: benchmark
    benchmarks: [dream4_knockouts, yeast_deletions_chip, yeast_deletions_curated]
    compare: [weave, correlation, clr]

  # Regulators and their targets (docs/regulator-accuracy.md). The libraries are for non-commercial use.

  # The rank of the perturbed factor in ChEA3's signatures.
  regulators: {kind: validation, measure: signature_ranks}
  # The same in three knock-out screens.
  screen_ranks: {kind: validation, measure: screen_ranks}
  # The ranks of two knocked-out factors and of lineage factors, from raw counts.
  expected_ranks: {kind: validation, measure: expected_ranks}
  # How often a regulator's top targets respond to its knock-down.
  target_responses: {kind: validation, measure: target_responses}
  # Whether deleted regulators are the least active, and lineage factors the most.
  expected_activities: {kind: validation, measure: expected_activities}

  # What the tests select (docs/calibration.md). These take 20 CPU minutes, so they are not in `run`:
  #   snakemake --cores 2 --configfile config/benchmark.yaml --config 'run=[null_edges,planted_edges]'
  # `runs` counts the random runs of each case.

  # The precision and recall of selected edges in E. coli.
  confirmed_edges: {kind: validation, measure: confirmed_edges}
  # Whether the strongest effects of a single-cell screen are selected.
  strong_responses: {kind: validation, measure: strong_responses}
  # How often `rests_on` flags artefacts and true links.
  edge_drivers: {kind: validation, measure: edge_drivers}
  # Activities that differ after half of the samples have lost reads.
  depth_effects: {kind: validation, measure: depth_effects}
  # Selected regulators between real groups that do not differ.
  null_rankings: {kind: validation, measure: null_rankings, runs: 14}
  # Selected edges among independent genes, with artefacts of real data.
  null_edges: {kind: validation, measure: null_edges, runs: 15}
  # The recall and false discovery rate of links planted in such data.
  planted_edges: {kind: validation, measure: planted_edges, runs: 5}
  # The MCC of the selection, against that of the best cut.
  selection_cuts: {kind: validation, measure: selection_cuts, runs: 4}
  # False positives and recall within clusters of simulated cells.
  cell_edges: {kind: validation, measure: cell_edges, runs: 5}
  # Responses to knock-outs, in real samples with random labels.
  null_responses: {kind: validation, measure: null_responses, runs: 40}
  # False positives and recall of `contrast` on simulated groups.
  simulated_contrasts: {kind: validation, measure: simulated_contrasts, runs: 10}
  # Selected edges between random groups of real studies.
  null_contrasts: {kind: validation, measure: null_contrasts, runs: 20}
