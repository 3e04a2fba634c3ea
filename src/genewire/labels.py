"""Display labels of methods, data sets and metrics, for figures, tables and reports."""

METHOD_LABELS = {
    "regnann": "RegnANN",
    "aracne": "ARACNE",
    "clr": "CLR",
    "mrnet": "MRNET",
    "keller": "KELLER",
    "reveal": "REVEAL",
    "fuzzy_reveal": "FuzzyReveal",
    "correlation": "Correlation",
    "partial_correlation": "Partial correlation",
    "weave": "weave",
    "genie3": "GENIE3",
    "grnboost2": "GRNBoost2",
    "consensus": "Consensus",
}
LABELS = METHOD_LABELS | {
    "pearson": "Pearson correlation",
    "regnann_batch": "RegnANN, batch",
    "regnann_rescaled": "RegnANN, batch, rescaled",
    "weave_unwhitened": "weave, no whitening",
    "weave_unpooled": "weave, no pooling",
    "weave_unlagged": "weave, no lag",
    "keller_bic": "KELLER, penalty by BIC",
    "fuzzy_product": "FuzzyReveal, product",
    "fuzzy_lukasiewicz": "FuzzyReveal, Łukasiewicz",
    "fuzzy_mean": "FuzzyReveal, mean",
    "fuzzy_lag1": "FuzzyReveal, lag 1",
    "fuzzy_lag10": "FuzzyReveal, lag 10",
    "reveal_lag1": "REVEAL, lag 1",
    "reveal_lag10": "REVEAL, lag 10",
    "control_random": "Control: random",
    "control_degree": "Control: degree",
    "control_regulator_targets": "Control: target is a regulator",
    "control_z_score": "Control: z-score",
    "control_no_prior": "Control: no prior",
    "control_no_perturbed": "Control: method alone",
    "dream4_knockouts": "DREAM4 knock-outs",
    "dream4_multifactorial": "DREAM4 multifactorial",
    "dream4_time_series": "DREAM4 time series",
    "m3d": "E. coli M3D",
    "precise": "E. coli PRECISE",
    "precise_prior": "E. coli PRECISE, prior",
    "yeast_prior": "Yeast stress, prior",
    "pbmc_prior": "PBMC, prior",
    "mdc_prior": "mDC, prior",
    "mesc_prior": "mESC, prior",
    "semrau_prior": "Semrau, prior",
    "tcell_prior": "T cells, prior",
    "mdc_chip_prior": "mDC, ChIP prior",
    "mesc_perturbations_prior": "mESC, perturbation prior",
    "yeast_stress": "Yeast stress",
    "yeast_deletions_chip": "Yeast deletions, ChIP",
    "yeast_deletions_curated": "Yeast deletions, curated",
    "beeline_gsd": "BEELINE GSD",
    "mdc_string": "mDC, STRING",
    "mdc_nonspecific": "mDC, non-specific ChIP",
    "mdc_chip": "mDC, ChIP",
    "mesc_string": "mESC, STRING",
    "mesc_nonspecific": "mESC, non-specific ChIP",
    "mesc_chip": "mESC, ChIP",
    "mesc_perturbations": "mESC, perturbations",
    "pbmc_collectri": "PBMC, CollecTRI",
    "semrau_knockdowns": "Semrau, knock-downs",
    "all_benchmarks": "All benchmarks",
    "tuned_benchmarks": "Those tuned on",
    "untuned_benchmarks": "Those not tuned on",
    "barabasi": "Barabási",
    "erdos_renyi": "Erdős–Rényi",
    "slc": "SLC",
    "ges": "GES",
    "time_course": "time course",
    "mcc": "MCC",
    "aupr": "AUPR",
    "aupr_random": "AUPR by chance",
    "aupr_low": "AUPR, lower limit",
    "aupr_high": "AUPR, upper limit",
    "tuned": "Tuned on",
    "ratio": "Ratio",
    "ratio_low": "Ratio, lower limit",
    "ratio_high": "Ratio, upper limit",
    "factors": "Factors",
    "benchmark_count": "Benchmarks",
    "sd": "SD",
    "precision": "Precision",
    "recall": "Recall",
    "hamming": "Hamming",
    "ipsen_mikhailov": "Ipsen–Mikhailov",
    "him": "HIM",
    "signature_count": "Signatures",
    "top_1": "First",
    "top_10": "In the top 10",
    "mean_reciprocal_rank": "Mean reciprocal rank",
    "netsi_full": "NetSI, to whole",
    "netsi_pairs": "NetSI, between",
}


def get_label(name: str) -> str:
    """Return the display label of `name`, or `name` itself if it has none."""
    return LABELS.get(name, name)


def format_list_label(name: str) -> str:
    """Return the label of `name` for a comma-separated list, in quotes if it contains a comma itself."""
    label = get_label(name)
    return f"“{label}”" if "," in label else label


def format_parameter_label(path: str) -> str:
    """Return the label of a parameter's config `path`, such as "noise (SLC)" for simulators.slc.noise."""
    _, owner, parameter = path.split(".", 2)
    return f"{parameter.replace('_', ' ')} ({get_label(owner)})"
