"""The title and caption of each kind of study, for its figure or table and for Snakemake's report."""

from genewire._util.formatting import capitalize_first
from genewire.labels import format_parameter_label, get_label
from genewire.pipeline.plan.protocol import describe_profile_counts
from genewire.pipeline.plan.schema import Ecoli, Paired, Stability, Sweep, Variance

CONDITION_LABELS = {
    "genes": "network size",
    "profiles": "the number of profiles",
    "normalization": "normalisation",
}

MEMBERSHIPS = {
    "title": "Membership functions",
    "caption": "Each time point of a gene is high and low to a degree, by its value, and increasing and "
    "decreasing to a degree, by its slope (Badaloni et al. 2009, Figures 2 and 3).",
}
ECOLI_DATA_DESCRIPTIONS = {
    "precise": "278 RNA-seq samples (PRECISE; Sastry et al. 2019) and PRECISE's own network",
    "m3d": "a subset of M3D with 524 arrays of 1146 genes (Faith et al. 2007) and RegulonDB 6.7",
}
_PAIRED_CAPTION = (
    "Above: means over data sets with 95% confidence intervals, scored over unordered pairs. "
    "Below: each method minus the first, data set by data set, with paired 95% intervals."
)


def describe_sweep(study: Sweep) -> dict[str, str]:
    """Return the title and caption, and a subtitle that lists the conditions that do not vary."""
    fixed_conditions = {
        "genes": f"{study.genes[0]} genes",
        "profiles": describe_profile_counts(study),
        "normalization": f"normalisation: {study.normalizations[0]}",
    }
    fixed_conditions.pop(study.vary, None)
    topology_label = get_label(study.topology)
    varied_label = CONDITION_LABELS.get(study.vary) or format_parameter_label(study.vary)
    return {
        "title": f"{capitalize_first(topology_label)} networks: accuracy against {varied_label}",
        "subtitle": ", ".join(fixed_conditions.values()),
        "caption": "Each run has a new network and new data, the same for every method. Networks are scored "
        "as undirected. MCC is taken at each method's fixed cut; AUPR (average precision) needs no cut.",
    }


def describe_paired_sweep(study: Sweep) -> dict[str, str]:
    return describe_sweep(study) | {"caption": _PAIRED_CAPTION}


def describe_ecoli(study: Ecoli) -> dict[str, str]:
    caption = (
        "A column with only a method's name is its MCC. "
        "The data differs from the paper's, so its values are context and no target. The paper used 445 "
        f"microarrays (M3D) and RegulonDB 6.4; this table uses {ECOLI_DATA_DESCRIPTIONS[study.data]}, on the "
        "measured genes of modules that were reconstructed from RegulonDB 6.7. Links count both cells of the "
        "symmetric matrix, and density is links over genes "
        f"squared. A method with random starts is fitted {study.votes} times and keeps the links that more "
        f"than {study.agreement:.0%} of the fits find; ± is 2 SD over repeats of that vote. "
        f"Normalisation: {study.normalization}."
    )
    return {"title": "Accuracy on E. coli modules", "caption": caption}


def describe_stability(study: Stability) -> dict[str, str]:
    caption = (
        f"{get_label(study.simulator)} data of {study.genes} genes and {study.profiles} profiles "
        f"(normalisation: {study.normalization}) is regenerated from one network of each kind. Accuracy is "
        "the MCC against that network, and AUPR rates the whole ranking. "
        "Stability is the MCC between two inferred networks, over all pairs "
        "of runs: 1 if they are identical, 0 if unrelated. Hamming, Ipsen–Mikhailov and HIM are distances "
        "from the true network, 0 to 1. The NetSI indicators are the HIM between the network of one whole "
        f"data set and those of {study.subsamples} subsamples of two thirds of it, and between pairs of "
        "those; 0 is stable. Each is a mean ± 2 SD."
    )
    return {"title": "Accuracy and stability on one fixed network", "caption": caption}


def describe_variance(study: Variance) -> dict[str, str]:
    caption = (
        f"One fixed network of {study.genes} genes per topology gives new data of {study.profiles} profiles "
        "for each simulator and replicate. Each method runs on all of it, under each normalisation, with "
        f"{study.seeds} seeds. Mean and SD are over all those runs. The other columns are shares of that "
        "variance and add up to 1: the three conditions alone, their interactions, the draw of the samples, "
        "and the seed."
    )
    return {"title": "Sources of variation in accuracy", "caption": caption}


def describe_paired(study: Paired) -> dict[str, str]:
    return {
        "title": "Precision and recall on the same data sets",
        "subtitle": f"{get_label(study.topology).title()} networks of {study.genes} genes, "
        f"{study.profiles} profiles of {get_label(study.simulator)} data",
        "caption": _PAIRED_CAPTION,
    }
