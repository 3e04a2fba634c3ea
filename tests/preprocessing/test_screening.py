"""Non-samples and non-genes are always removed or reported, and valid tables are unchanged."""

import anndata
import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest

from genewire._util.errors import GenewireError
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions

SEEDS = range(2)
CELL_LINES = [
    "HeLa",
    "Jurkat",
    "Raji",
    "Molt",
    "Daudi",
    "Ramos",
    "Kasumi",
    "Reh",
    "Nalm",
    "Caco",
    "Vero",
    "Hap",
]
REPLICATE_NAMES = [f"{group}_{number}" for group in ("WT", "KO", "Dex") for number in range(1, 5)]


def generate_symbols(count):
    return ["".join("BCDFGHJKLM"[int(digit)] for digit in f"{number:04d}") for number in range(count)]


def build_frame(values, samples=REPLICATE_NAMES):
    """Return genes × samples as a DataFrame, with generic sample names if `samples` has another length."""
    names = samples if len(samples) == values.shape[1] else [f"run{i}" for i in range(values.shape[1])]
    return pd.DataFrame(values, pd.Index(generate_symbols(len(values)), name="gene"), names)


def simulate_logs(rng, gene_count=60, sample_count=12):
    return (rng.uniform(3, 11, (gene_count, 1)) + rng.normal(0, 0.5, (gene_count, sample_count))).round(3)


def simulate_counts(rng, gene_count=60, sample_count=12):
    return rng.poisson(
        2 ** simulate_logs(rng, gene_count, sample_count) * rng.uniform(0.6, 1.6, sample_count)
    )


def simulate_cells(rng, gene_count=200, sample_count=80):
    return rng.poisson(rng.lognormal(-1, 1.2, (gene_count, 1)) * rng.lognormal(0, 0.5, sample_count))


def simulate_centered_logs(rng, gene_count=60):
    values = simulate_logs(rng, gene_count)
    return values - values.mean(axis=1, keepdims=True)


@pytest.fixture
def load_tsv(tmp_path):
    def write_and_load(frame, index=True, **options):
        frame.to_csv(tmp_path / "table.tsv", sep="\t", index=index)
        return load_dataset(tmp_path / "table.tsv", DataOptions(**options))

    return write_and_load


def assert_same_values(dataset, expected):
    assert dataset.genes == expected.genes
    np.testing.assert_array_equal(dataset.values, expected.values)


ANNOTATIONS = {
    "coordinate": lambda rng, table: rng.integers(1e4, 1e8, len(table)),
    "chromosome": lambda rng, table: rng.integers(1, 23, len(table)),
    "length": lambda rng, table: rng.lognormal(7.8, 0.7, len(table)).astype(int),
    "gc": lambda rng, table: rng.uniform(0.3, 0.7, len(table)).round(3),
    "gc in percent": lambda rng, table: rng.uniform(30, 70, len(table)).round(1),
    "p-value": lambda rng, table: rng.uniform(size=len(table)) ** 3,
    "fold change": lambda rng, table: np.log2(
        table.iloc[:, :4].mean(axis=1) / table.iloc[:, 4:].mean(axis=1)
    ),
    "mean": lambda rng, table: table.mean(axis=1).round(2),
    "sum": lambda rng, table: table.sum(axis=1),
    "sd": lambda rng, table: table.std(axis=1).round(3),
    "median": lambda rng, table: table.median(axis=1),
    "maximum": lambda rng, table: table.max(axis=1),
    "range": lambda rng, table: table.max(axis=1) - table.min(axis=1),
    "interquartile range": lambda rng, table: table.quantile(0.75, axis=1) - table.quantile(0.25, axis=1),
    "mean of a group": lambda rng, table: table.iloc[:, 4:8].mean(axis=1).round(3),
}


@pytest.mark.parametrize("kind", ANNOTATIONS)
@pytest.mark.parametrize("generate", [simulate_logs, simulate_counts])
@pytest.mark.parametrize("seed", SEEDS)
def test_annotation_is_removed_or_reported_under_any_name(load_tsv, seed, generate, kind):
    rng = np.random.default_rng(seed)
    clean = build_frame(generate(rng), [REPLICATE_NAMES, CELL_LINES][seed % 2])
    table = clean.sample(frac=1, random_state=seed)
    table.insert(rng.choice([0, 12]), "zeta", ANNOTATIONS[kind](rng, table))
    expected = load_tsv(clean)
    for read in (
        lambda **options: load_tsv(table, **options),
        lambda **options: load_tsv(table.T.rename_axis("sample"), **options),
        lambda **options: load_dataset(table.T, DataOptions(**options)),
    ):
        try:
            dataset = read()
        except GenewireError as error:
            assert "--drop 'zeta'" in str(error)
            dataset = read(drop="zeta")
        assert_same_values(dataset, expected)
        assert "zeta" in dataset.notes[0]
    assert len(load_tsv(table, keep="ze*", counts="keep").values) == 13


@pytest.mark.parametrize("seed", SEEDS)
def test_multiple_annotations_are_removed(load_tsv, seed):
    rng = np.random.default_rng(seed)
    clean = build_frame(simulate_logs(rng))
    table = clean.assign(
        **{
            f"q{'abcdefghijklmno'[i] * 2}": generate(rng, clean)
            for i, generate in enumerate(ANNOTATIONS.values())
        }
    )
    assert_same_values(load_tsv(table), load_tsv(clean))


@pytest.mark.parametrize("generate", [simulate_logs, simulate_counts])
@pytest.mark.parametrize(
    "average",
    [
        lambda table: np.exp(np.log(table + 0.0).mean(axis=1)).round(2),
        lambda table: np.log10(table.mean(axis=1)).round(4),
        lambda table: table.mean(axis=1).rank(ascending=False),
    ],
)
def test_transformed_averages_are_removed(load_tsv, generate, average):
    clean = build_frame(generate(np.random.default_rng(0), 200) + 1, CELL_LINES)
    assert_same_values(load_tsv(clean.assign(zeta=average(clean))), load_tsv(clean))


def test_statistics_of_interleaved_groups_are_removed(load_tsv):
    clean = build_frame(simulate_logs(np.random.default_rng(0)))
    clean = clean[sorted(clean, key=lambda name: name[-1])]
    wild_type = clean.filter(like="WT")
    mutant = clean.filter(like="KO")
    table = clean.assign(WT=wild_type.mean(axis=1), WT_s=wild_type.std(axis=1), KO=mutant.mean(axis=1)).round(
        3
    )
    assert_same_values(load_tsv(table), load_tsv(clean))


def test_sample_traits_are_not_genes(load_tsv):
    rng = np.random.default_rng(0)
    clean = build_frame(simulate_counts(rng, 200))
    table = clean.T.assign(Age=rng.integers(20, 80, 12), quality=rng.uniform(6, 10, 12).round(1))
    assert_same_values(load_tsv(table.rename_axis("sample")), load_tsv(clean))


def test_detection_p_value_columns_are_reported(load_tsv):
    rng = np.random.default_rng(0)
    clean = build_frame(simulate_logs(rng))
    p_values = np.exp(3 - clean).mul(rng.uniform(size=clean.shape)).clip(upper=1).round(4).add_suffix(".call")
    table = pd.concat([clean, p_values], axis=1).iloc[:, np.arange(24).reshape(2, 12).T.ravel()]
    with pytest.raises(GenewireError, match=r"WT_1\.call.*--drop"):
        load_tsv(table)
    assert_same_values(load_tsv(table, drop="*.call"), load_tsv(clean))


@pytest.mark.parametrize(
    "generate", [simulate_centered_logs, simulate_cells, lambda rng: simulate_logs(rng, 6)]
)
def test_coordinates_beside_weakly_correlated_samples_are_detected(load_tsv, generate):
    rng = np.random.default_rng(0)
    table = build_frame(generate(rng))
    try:
        assert (
            "not samples: zeta" in load_tsv(table.assign(zeta=rng.integers(500, 9000, len(table)))).notes[0]
        )
    except GenewireError as error:
        assert "--drop 'zeta'" in str(error)


def test_samples_in_a_second_unit_are_reported(load_tsv):
    clean = build_frame(simulate_counts(np.random.default_rng(0)))
    table = clean.join((1e6 * clean / clean.sum()).add_suffix("_cpm"))
    with pytest.raises(GenewireError, match=r"WT_1_cpm.*another unit"):
        load_tsv(table)
    assert_same_values(load_tsv(table, drop="*cpm"), load_tsv(clean))


def test_oversized_library_is_reported(load_tsv):
    with pytest.raises(GenewireError, match="--drop 'KO_2'"):
        load_tsv(
            build_frame(simulate_counts(np.random.default_rng(0)) * np.where(np.arange(12) == 5, 100_000, 1))
        )


@pytest.mark.parametrize("generate", [simulate_logs, simulate_counts])
@pytest.mark.parametrize("statistic", ["sum", "mean", "median"])
def test_summary_row_is_not_a_gene(load_tsv, generate, statistic):
    clean = build_frame(generate(np.random.default_rng(0)))
    row = clean.agg([statistic]).round(3).set_axis(["Zeta"])
    layouts = [[clean, row], [row, clean]]
    if statistic == "sum":  # Only a sum is recognized between the genes.
        layouts.append([clean[:9], row, clean[9:]])
    for parts in layouts:
        dataset = load_tsv(pd.concat(parts).rename_axis("gene"))
        assert_same_values(dataset, load_tsv(clean))
        assert "not genes: Zeta" in dataset.notes[0]


@pytest.mark.parametrize("gene_count", [60, 3000])
def test_totals_and_library_sizes_among_logs_are_removed(load_tsv, gene_count):
    rng = np.random.default_rng(0)
    clean = build_frame(simulate_logs(rng, gene_count))
    for rows in ({"Summe": clean.sum()}, {"reads": rng.integers(1e6, 3e6, 12), "seen": 900 + np.arange(12)}):
        table = pd.concat([clean, pd.DataFrame(rows, clean.columns).T]).rename_axis("gene")
        assert_same_values(load_tsv(table), load_tsv(clean))
        assert_same_values(load_dataset(table.T), load_tsv(clean))


def test_summaries_are_removed_from_small_tables(load_tsv):
    panel = build_frame(simulate_logs(np.random.default_rng(0), 6))
    assert_same_values(
        load_tsv(pd.concat([panel, panel.sum().to_frame("Summe").T]).rename_axis("gene")), load_tsv(panel)
    )
    pair = build_frame(simulate_logs(np.random.default_rng(0), 60, 2))
    with pytest.raises(GenewireError, match=r"2 samples.*not samples: MW"):
        load_tsv(pair.assign(MW=pair.mean(axis=1)))


def test_read_totals_are_not_genes(load_tsv):
    table = build_frame(simulate_counts(np.random.default_rng(0)))
    renamed = table.rename({"BBBB": "__too_low_aQual", "BBBC": "no_feature"})
    assert_same_values(load_tsv(renamed), load_tsv(table[2:]))


def simulate_logs_with_outlier(rng):
    values = simulate_logs(rng, 100)
    values[:, 0] += rng.normal(0, 5, 100)
    return values


def simulate_cpm_with_dominant_gene(rng):
    values = 2 ** simulate_logs(rng)
    values[0] = values.sum(axis=0) * rng.uniform(0.5, 3, 12)
    return values / values.sum(axis=0) * 1e6


VALID_TABLES = {
    "logs": simulate_logs,
    "counts": simulate_counts,
    "cells": simulate_cells,
    "logged cells": lambda rng: np.log1p(simulate_cells(rng)),
    "centred": simulate_centered_logs,
    "outlier": simulate_logs_with_outlier,
    "dominant gene": simulate_cpm_with_dominant_gene,
    "shallow library": lambda rng: rng.binomial(simulate_counts(rng), np.r_[0.01, np.ones(11)]),
    "deep library": lambda rng: simulate_counts(rng) * np.r_[np.ones(11, int), 30],
    "two tissues": lambda rng: np.hstack([simulate_logs(rng, 60, 9), simulate_logs(rng, 60, 3)]),
    "few genes": lambda rng: simulate_logs(rng, 5),
    "a dozen genes": lambda rng: simulate_counts(rng, 12),
    "four samples": lambda rng: simulate_counts(rng, 300, 4),
    "three samples": lambda rng: simulate_logs(rng, 300, 3),
    "on and off": lambda rng: rng.integers(0, 2, (12, 40)),
    "levels": lambda rng: rng.integers(0, 5, (6, 200)),
    "estimated counts": lambda rng: simulate_counts(rng) % 900 + 1 + rng.choice([0, 0.125], (60, 12)),
    "time course": lambda rng: (
        simulate_logs(rng, 40, 1) * (1 - np.exp(-rng.uniform(1, 3, (40, 1)) * np.arange(12)))
    ),
    "ratios to a control": lambda rng: (values := simulate_logs(rng)) - values[:, :1],
}


@pytest.mark.parametrize("kind", VALID_TABLES)
@pytest.mark.parametrize("seed", SEEDS)
def test_valid_tables_keep_all_genes_and_samples(load_tsv, seed, kind):
    values = VALID_TABLES[kind](np.random.default_rng(seed))
    table = build_frame(values, CELL_LINES if seed % 2 and kind != "outlier" else REPLICATE_NAMES)
    options = DataOptions(counts="keep")
    for dataset in (load_tsv(table, counts="keep"), load_dataset(table.T, options)):
        assert (len(dataset.gene_order), len(dataset.values)) == values.shape
        assert dataset.groups is None or kind == "time course"


def test_repeated_samples_are_rejected_or_grouped(load_tsv):
    table = build_frame(simulate_logs(np.random.default_rng(0)))
    for duplicated in (pd.concat([table, table], axis=1), table.rename(columns={"WT_2": "WT_1"})):
        with pytest.raises(GenewireError, match=r"repeats \d+ sample names? \(WT_1"):
            load_tsv(duplicated)
    assert load_tsv(table.set_axis(["WT", "KO"] * 6, axis=1)).groups is None
    dataset = load_tsv(table.assign(again=table.KO_1))
    assert dataset.groups.tolist() == [*range(12), 4]
    assert "again, with the same values as KO_1" in dataset.notes[1]


def test_one_sample_in_several_units_is_rejected(load_tsv):
    rng = np.random.default_rng(0)
    reads = simulate_counts(rng)[:, 0]
    length = rng.integers(500, 4000, 60)
    forward = rng.binomial(reads, 0.5)
    rate = reads / length
    units = np.c_[reads, 1e6 * rate / rate.sum(), 1e9 * rate / reads.sum()].round(2)
    for table in (
        build_frame(np.c_[reads, forward, reads - forward], ["u", "f", "r"]),
        build_frame(units, ["n", "t", "f"]),
        build_frame(np.c_[length, length - 99, units[:, :2]], ["length", "eff_length", "est_counts", "tpm"]),
    ):
        with pytest.raises(GenewireError, match="for one sample"):
            load_tsv(table)


@pytest.mark.parametrize(("separator", "decimal"), [(".", "comma"), (",", "point")])
def test_thousands_separators_require_decimal_option(tmp_path, load_tsv, separator, decimal):
    table = build_frame(simulate_counts(np.random.default_rng(0)))
    table.map(lambda count: f"{count:,}".replace(",", separator)).to_csv(tmp_path / "x.csv", sep=";")
    with pytest.raises(GenewireError, match=f"thousands separator.*--decimal {decimal}"):
        load_dataset(tmp_path / "x.csv")
    assert_same_values(load_dataset(tmp_path / "x.csv", DataOptions(decimal=decimal)), load_tsv(table))
    with pytest.raises(GenewireError, match="thousands separator"):
        load_dataset(table.where(table < 1000, table / 1000).T)


@pytest.mark.parametrize("generate", [simulate_logs, simulate_counts, simulate_cells, simulate_centered_logs])
@pytest.mark.parametrize("samples", [CELL_LINES, REPLICATE_NAMES])
def test_weak_orientation_evidence_is_validated(load_tsv, generate, samples):
    table = build_frame(generate(np.random.default_rng(0)), samples)
    for load_misleading_table in (
        lambda: load_tsv(table.rename_axis("sample")),
        lambda: load_tsv(table.T.rename_axis("gene")),
        lambda: load_tsv(table, index=False),
        lambda: load_tsv(table[:10], index=False),
        lambda: load_dataset(table.rename_axis(None)),
    ):
        with pytest.raises(GenewireError, match="--genes-in"):
            load_misleading_table()
    assert load_tsv(table.T, index=False).genes_in == "columns"


@pytest.mark.parametrize("order", [np.sort, np.asarray])
def test_numeric_ids_above_counts_are_read_as_header(load_tsv, order):
    rng = np.random.default_rng(0)
    ids = order(rng.choice(90_000, 60, replace=False))
    dataset = load_tsv(pd.DataFrame(simulate_counts(rng).T, columns=ids), index=False, genes_in="columns")
    assert dataset.gene_order == tuple(map(str, ids)) and len(dataset.values) == 12


def test_names_are_preserved_in_polars_anndata_and_loom(tmp_path, load_tsv):
    table = build_frame(simulate_logs(np.random.default_rng(0)))
    expected = load_tsv(table)
    ids = [f"ENSG{number:011d}" for number in range(60)]
    samples_by_genes = pl.DataFrame(table.T.to_dict("list"))
    genes_by_samples = pl.DataFrame(table.reset_index().to_dict("list"))
    data = anndata.AnnData(table.T.rename_axis(columns=None))
    data.raw = data
    assert_same_values(load_dataset(data.raw), expected)
    assert_same_values(load_dataset(samples_by_genes), expected)
    assert_same_values(
        load_dataset(samples_by_genes.with_columns(sample=pl.Series(REPLICATE_NAMES))), expected
    )
    assert_same_values(load_dataset(genes_by_samples, DataOptions(genes_in="rows")), expected)
    data.var = pd.DataFrame({"features": table.index}, index=list(map(str, range(60))))  # as from Seurat
    assert_same_values(load_dataset(data), expected)

    data.var = pd.DataFrame({"feature_name": table.index}, index=ids)
    with h5py.File(tmp_path / "x.loom", "w") as file:
        file["matrix"] = table
        file["row_attrs/Gene"] = list(table.index)
        file["row_attrs/Accession"] = ids
        file["col_attrs/CellID"] = REPLICATE_NAMES
    assert load_dataset(data).aliases == dict(zip(table.index, ids, strict=True))
    assert load_dataset(tmp_path / "x.loom").aliases == dict(zip(ids, table.index, strict=True))


def test_aliases_match_regulators_and_determine_orientation(load_tsv):
    table = build_frame(simulate_logs(np.random.default_rng(0)), CELL_LINES).reset_index(names="label")
    table.loc[5, "label"] = "BBBB"
    dataset = load_tsv(table.set_axis([f"id{number}x" for number in range(60)]), regulators=["BBBB", "bbbc"])
    assert [dataset.genes[gene] for gene in dataset.regulators] == ["id1x"]
    assert "other names match" in dataset.notes[0]


def test_unmatched_drop_pattern_is_rejected(load_tsv):
    with pytest.raises(GenewireError, match="--drop WT_9 names no sample"):
        load_tsv(build_frame(simulate_logs(np.random.default_rng(0))), drop="WT_9")
