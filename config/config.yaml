# The quick scale: every figure and table in minutes on a laptop. Networks, replicates and votes are
# fewer and smaller than the papers'; the methods' settings are the papers' own.
# A file given with --configfile is merged over this one. README.md explains every key.

scale: quick  # only a name, which the report shows
seed: 1
replicates: 3
# solver: batch  # trains RegnANN far faster than the paper's training, sgd

# The studies to make. While `run` is not set, they are these, or none once you add `datasets`.
# run: [fig2, fig3, fig4, fig5, fig6, fig7, table8, table9, table9_variance, fuzzy_fig4, fuzzy_memberships]
compare: [regnann, aracne, clr, keller]

# Your own data. Its edges go to results/edges/.
# datasets:
#   liver:
#     expression: data/counts.tsv
#     regulators: data/tfs.txt    # optional
#     reference: data/known.tsv   # optional; scored in results/tables/metrics.tsv
#     compare: [clr, aracne]      # optional

methods:
  regnann: {epochs: 10000, learning_rate: 0.01, momentum: 0.1}
  aracne: {estimator: spearman, eps: 0}
  clr: {estimator: spearman}
  mrnet: {estimator: spearman}
  keller: {penalty: null}  # null: as in `reproduction` for the papers' studies, else from the data
  keller_bic: {method: keller, penalty: bic}
  reveal: {max_regulators: pairwise}
  fuzzy_reveal: {t_norm: minimum, lag: 0}
  fuzzy_product: {method: fuzzy_reveal, t_norm: product}
  fuzzy_lukasiewicz: {method: fuzzy_reveal, t_norm: lukasiewicz}
  fuzzy_mean: {method: fuzzy_reveal, t_norm: mean}

# Values that suit the papers' studies only. A value under `methods` wins.
reproduction:
  keller: {penalty: 0.06}

# Where the papers' studies cut each method's scores. A new cut retrains nothing.
thresholds:
  regnann: 0.5
  aracne: 0.001
  clr: 0.001
  mrnet: 0.001
  keller: 0.001
  reveal: {top_per_gene: 1.5}
  fuzzy_reveal: {top_per_gene: 1.5}

topologies:
  barabasi: {power: 1}
  erdos_renyi: {mean_degree: 1}

simulators:
  slc: {directed: false}
  ges: {directed: false, redraw: true, duration: 5}

studies:
  fig2: &by_genes
    kind: sweep
    paper_figure: 2
    topology: barabasi
    simulators: [slc, ges]
    vary: genes
    genes: [20, 35, 50]
    profiles_per_gene: 0.8
    normalizations: rescale
  fig3: &by_profiles
    kind: sweep
    paper_figure: 3
    topology: barabasi
    simulators: [slc, ges]
    vary: profiles
    genes: 100
    profiles: [5, 10, 15]
    normalizations: statistical
  fig4: &by_normalization
    kind: sweep
    paper_figure: 4
    topology: barabasi
    simulators: slc
    vary: normalization
    genes: 35
    profiles: 28
    normalizations: [discretize, rescale, statistical]
  fig5: {<<: *by_genes, paper_figure: 5, topology: erdos_renyi}
  fig6: {<<: *by_profiles, paper_figure: 6, topology: erdos_renyi}
  fig7: {<<: *by_normalization, paper_figure: 7, topology: erdos_renyi}
  table8:
    kind: ecoli
    modules: [81, 6, 12]
    normalization: rescale
    votes: 3
    agreement: 0.7
  table9:
    kind: stability
    topologies: [barabasi, erdos_renyi]
    simulator: slc
    genes: 30
    profiles: 24
    normalization: rescale
    subsamples: 3
  table9_variance:
    kind: variance
    replicates: 3
    topologies: [barabasi, erdos_renyi]
    simulators: [slc, ges]
    normalizations: [rescale, statistical]
    genes: 20
    profiles: 16
  # Beyond the papers. paper.yaml runs these; at this scale, add them to `run`.
  today_barabasi: &today
    <<: *by_genes
    paper_figure: null
    compare: [weave, genie3, aracne, clr, keller_bic]
  today_erdos_renyi: {<<: *today, topology: erdos_renyi}
  keller_penalty: {<<: *by_normalization, topology: erdos_renyi, paper_figure: 7, compare: [keller, keller_bic]}
  fuzzy_fig4:
    kind: paired
    compare: [fuzzy_reveal, fuzzy_product, fuzzy_lukasiewicz, fuzzy_mean, aracne, reveal]
    replicates: 100
    topology: modular
    simulator: time_course
    genes: 12
    profiles: 50
  fuzzy_memberships:
    kind: memberships
