# The papers' full protocol, merged over config.yaml:
#   snakemake --cores 16 --configfile config/paper.yaml
# On a laptop, add `--config solver=batch`, which replaces the paper's training of RegnANN.

scale: paper
replicates: 10

run:
  [fig2, fig3, fig4, fig5, fig6, fig7, table8, table9, table9_variance, fuzzy_fig4, fuzzy_memberships,
   today_barabasi, today_erdos_renyi, keller_penalty, fuzzy_series, fuzzy_series_lag1, fuzzy_series_lag10]

methods:
  fuzzy_lag1: {method: fuzzy_reveal, lag: 1}
  fuzzy_lag10: {method: fuzzy_reveal, lag: 10}
  reveal_lag1: {method: reveal, lag: 1}
  reveal_lag10: {method: reveal, lag: 10}

studies:
  fig2: &by_genes {genes: [50, 100, 150, 200]}
  fig3: &by_profiles {genes: 100, profiles: [10, 20, 40, 80]}
  fig4: &by_normalization {genes: 200, profiles: 160}
  fig5: *by_genes
  fig6: *by_profiles
  fig7: *by_normalization
  today_barabasi: *by_genes
  today_erdos_renyi: *by_genes
  keller_penalty: *by_normalization
  table8: {modules: [81, 6, 12, 75, 88, 96, 94], votes: 10}
  table9: {genes: 100, profiles: 80, subsamples: 10}
  table9_variance: {genes: 100, profiles: 80, replicates: 5, normalizations: [discretize, rescale, statistical]}

  # FuzzyReveal's Figure 4 with more and more series of its 50 time points. The lags are none, one time
  # point (Liang's REVEAL), and ten (the time in which a gene relaxes). ARACNE has no lag.
  # A method clearly beats chance where the 95% interval of its AUPR lies 0.05 or more above chance.
  # A claim is judged wherever one of the two methods compared does so, by the paired 95% interval:
  # "better than REVEAL" by AUPR, and the claims about ARACNE by precision and recall.
  fuzzy_series: &by_series
    kind: sweep
    title: FuzzyReveal with more time series, without a lag
    paired: true
    compare: [fuzzy_reveal, aracne, reveal]
    replicates: 100
    topology: modular
    simulators: time_course
    genes: 12
    profiles_per_series: 50
    normalizations: none
    vary: simulators.time_course.series
    values: [1, 2, 5, 10, 20, 50, 100]
  fuzzy_series_lag1:
    <<: *by_series
    title: FuzzyReveal with more time series, at a lag of 1 time point
    compare: [fuzzy_lag1, aracne, reveal_lag1]
  fuzzy_series_lag10:
    <<: *by_series
    title: FuzzyReveal with more time series, at a lag of 10 time points
    compare: [fuzzy_lag10, aracne, reveal_lag10]
