"""The benchmark data sets. Their sizes are stated here, since jobs are planned before any download."""

from typing import NamedTuple

from genewire.core.dataset import Size

FOLD_COUNT = 5  # of the cross-validation over targets, in the benchmarks with a prior


class BenchmarkSource(NamedTuple):
    """The files of one benchmark network, and how they are converted."""

    layout: str  # the key in `convert.CONVERTERS`
    files: tuple[str, ...]  # as named in resources/downloads.tsv
    size: Size
    fold: int | None = None  # the fold whose targets are withheld; the other targets' edges are the prior
    perturbed: str | None = None  # the column that names the perturbed genes


def _build_dream4_source(directory: str, experiment: str, size: Size) -> BenchmarkSource:
    files = (f"dream4/{directory}/{experiment}.tsv", f"dream4/{directory}/goldStandard.tsv")
    return BenchmarkSource("dream4", files, size)


def _build_beeline_source(expression_prefix: str, network_prefix: str, size: Size) -> BenchmarkSource:
    files = (f"beeline/{expression_prefix}-ExpressionData.csv", f"beeline/{network_prefix}-network.csv")
    return BenchmarkSource("beeline_cells", files, size)


_MDC = "mDC_TFs+500"
_MESC = "mESC_500"
SINGLE_CELL_SOURCES = {
    "mdc_string": _build_beeline_source(_MDC, f"{_MDC}-STRING", Size(383, 821, 264)),
    "mdc_nonspecific": _build_beeline_source(_MDC, f"{_MDC}-NonSpecific", Size(383, 821, 250)),
    "mdc_chip": _build_beeline_source(_MDC, f"{_MDC}-ChIP-Seq", Size(383, 821, 20)),
    "mesc_string": _build_beeline_source(_MESC, f"{_MESC}-STRING", Size(421, 500, 38)),
    "mesc_nonspecific": _build_beeline_source(_MESC, f"{_MESC}-NonSpecific", Size(421, 500, 32)),
    "mesc_chip": _build_beeline_source(_MESC, f"{_MESC}-ChIP-Seq", Size(421, 500, 22)),
    "mesc_perturbations": _build_beeline_source(_MESC, "mESC-lofgof", Size(421, 500, 10)),
    "pbmc_collectri": BenchmarkSource(
        "pbmc", ("human/pbmc_facs.RData", "human/collectri.csv"), Size(3774, 2000, 65)
    ),
    "semrau_knockdowns": BenchmarkSource(
        "semrau",
        ("mesc_knockdown/semrau_log2.tsv.gz", "mesc_knockdown/mESC_KDUnion.txt"),
        Size(384, 2092, 95),
    ),
}
_M3D = "ecoli_m3d/expdata.rda"
_GSD = ("user_files/beeline_gsd/ExpressionData.csv", "user_files/beeline_gsd/refNetwork.csv")
_PRECISE = BenchmarkSource("precise", ("precise/pymodulon-0.2.1-py3-none-any.whl",), Size(278, 3923, 198))
_YEAST = BenchmarkSource("yeast", ("yeast/Stress.txt.tar.gz", "yeast/gold_standard.tsv"), Size(173, 6137, 98))
YEAST_DELETION_FILES = ("yeast/deletions.csv", "yeast/deletions_samples.csv", "yeast/deletions_genes.csv")
_PRIOR_SOURCES = {
    "precise_prior": _PRECISE,
    "yeast_prior": _YEAST,
    "pbmc_prior": SINGLE_CELL_SOURCES["pbmc_collectri"],
    "mdc_prior": SINGLE_CELL_SOURCES["mdc_nonspecific"],
    "mesc_prior": SINGLE_CELL_SOURCES["mesc_nonspecific"],
    "semrau_prior": SINGLE_CELL_SOURCES["semrau_knockdowns"],
    "tcell_prior": BenchmarkSource(
        "t_cells", ("tcell/counts.csv", "genes/grch38.rda", "human/collectri.csv"), Size(96, 2000, 71)
    ),
    "mdc_chip_prior": SINGLE_CELL_SOURCES["mdc_chip"],
    "mesc_perturbations_prior": SINGLE_CELL_SOURCES["mesc_perturbations"],
}
SOURCES = {
    **{
        f"dream4_multifactorial_{number}": _build_dream4_source(
            f"size100_multifactorial_{number}", "multifactorial", Size(100, 100, 100)
        )
        for number in range(1, 6)
    },
    **{
        f"dream4_time_series_{number}": _build_dream4_source(
            f"size100_{number}", "timeseries", Size(210, 100, 100, 21)
        )
        for number in range(1, 4)
    },
    **{
        f"dream4_knockouts_{number}": _build_dream4_source(
            f"size100_{number}", "knockouts", Size(100, 100, 100)
        )._replace(layout="dream4_knockouts", perturbed="knocked_out")
        for number in range(1, 4)
    },
    "m3d": BenchmarkSource("m3d", (_M3D, "ecoli_m3d/truenet.rda"), Size(524, 1146, 156)),
    "precise": _PRECISE,
    "yeast_stress": _YEAST,
    "yeast_deletions_chip": BenchmarkSource(
        "yeast_deletions",
        (*YEAST_DELETION_FILES, "yeast/macisaac.txt"),
        Size(180, 573, 573),
        perturbed="knocked_out",
    ),
    "yeast_deletions_curated": BenchmarkSource(
        "yeast_deletions",
        (*YEAST_DELETION_FILES, "yeast/gold_standard.tsv"),
        Size(180, 573, 573),
        perturbed="knocked_out",
    ),
    **{
        f"{name}_{fold + 1}": source._replace(fold=fold)
        for name, source in _PRIOR_SOURCES.items()
        for fold in range(FOLD_COUNT)
    },
    "beeline_gsd": BenchmarkSource("beeline", _GSD, Size(2000, 19, 19)),
    **SINGLE_CELL_SOURCES,
    "m3d_regulondb": BenchmarkSource(
        "m3d", (_M3D, "regulondb/ecoli_transcriptional_network_regulonDB_6_7.tsv"), Size(524, 1146, 156)
    ),
}


class PublicBenchmark(NamedTuple):
    """One row of a leaderboard. Its result is the mean over its sources."""

    sources: list[str]  # keys of SOURCES
    is_tuned: bool  # whether accuracy on any of them guided the design or constants of genewire's own methods


_TUNED_BENCHMARKS = (
    *("dream4_multifactorial", "dream4_time_series", "m3d", "precise"),
    *("mdc_string", "mdc_nonspecific", "mesc_string", "mesc_nonspecific", "mesc_chip", "mesc_perturbations"),
    *("precise_prior", "yeast_prior", "pbmc_prior", "mdc_prior", "mesc_prior", "semrau_prior"),
    *("dream4_knockouts", "yeast_deletions_chip", "yeast_deletions_curated"),
)
_UNTUNED_BENCHMARKS = (
    *("yeast_stress", "beeline_gsd"),
    *("mdc_chip", "pbmc_collectri", "semrau_knockdowns"),
    *("tcell_prior", "mdc_chip_prior", "mesc_perturbations_prior"),
)
BENCHMARKS = {
    name: PublicBenchmark(
        sources=[source for source in SOURCES if source.rstrip("_12345") == name],
        is_tuned=name in _TUNED_BENCHMARKS,
    )
    for name in (*_TUNED_BENCHMARKS, *_UNTUNED_BENCHMARKS)
}
