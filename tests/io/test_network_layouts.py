"""One network in the layouts of other tools: every edge is read with its sign, or an error is raised."""

import gzip
from itertools import zip_longest

import numpy as np
import pandas as pd
import pytest
from helpers import PUBLIC_DATA_DIRECTORY, needs_public_data

import genewire
from genewire._util.errors import GenewireError
from genewire.io.readers.networks.edges import read_edges, read_reference
from genewire.io.writers.regulons import write_regulons
from genewire.preprocessing.matching import GeneMatcher
from genewire.preprocessing.reference import match_reference

REGULATORS = ["CEBPB", "ETS2", "IRF1", "KLF4", "SPI1", "STAT1"]
TARGETS = ["TF", "TG", "UPF1", *(f"KRT{number}" for number in range(40))]
MATCHER = GeneMatcher(REGULATORS + TARGETS)


def generate_network(seed):
    """Return regulator, target and sign for regulons of 3 to 8 random targets."""
    rng = np.random.default_rng(seed)
    rows = [
        (regulator, str(target), int(rng.choice([-1, 1])))
        for regulator, size in zip(REGULATORS, rng.permutation(6) + 3, strict=True)
        for target in rng.choice(TARGETS, size, replace=False)
    ]
    return pd.DataFrame(rows, columns=["regulator", "target", "sign"])


def read_matched(source, **options):
    return match_reference(read_reference(source, **options), MATCHER)


def get_rows(edges, columns=("regulator", "target", "sign")):
    return sorted(edges[list(columns)].to_numpy().tolist())


def format_sets(network, format_line, header=()):
    sets = network.groupby("regulator").target.agg(list)
    return "\n".join([*header, *(format_line(*item) for item in sets.items())]) + "\n"


def join_tabs(*fields):
    return "\t".join(fields)


def format_adjacency(name, genes):
    return join_tabs(name, *(f"{gene}\t0.25" for gene in genes))


SET_LAYOUTS = {
    "ChEA3": (lambda name, genes: join_tabs(name, *genes), ()),
    "ChEA3 experiments": (lambda name, genes: join_tabs(f"{name}_K562_HG19", *genes), ()),
    "MSigDB": (lambda name, genes: join_tabs(f"{name}_TARGET_GENES", f"http://x.org/{name}", *genes), ()),
    "prose": (lambda name, genes: join_tabs(name, f"targets of {name}", *genes), ()),
    "constant description": (lambda name, genes: join_tabs(name, "ChIP", *genes), ()),
    "na": (lambda name, genes: join_tabs(name, "na", *genes), ()),
    "Enrichr": (lambda name, genes: join_tabs(f"{name} 123 ChIP-Seq", "", *genes, ""), ()),
    "Enrichr weights": (lambda name, genes: join_tabs(name, "", *(f"{gene},1.0" for gene in genes)), ()),
    "padded by a spreadsheet": (lambda name, genes: ",".join([name, *genes] + [""] * (8 - len(genes))), ()),
    "ARACNe": (format_adjacency, ()),
    "ARACNe with parameters": (format_adjacency, (">  Input file      x.exp", ">  MI threshold\t0.1")),
    "target columns": (
        lambda name, genes: join_tabs(name, *genes),
        (join_tabs("TF", *(f"target_{number}" for number in range(8))),),
    ),
    "short header": (lambda name, genes: join_tabs(name, *genes), ("TF\ttargets",)),
    **{
        f"lists with {delimiter!r}": (
            lambda name, genes, delimiter=delimiter: f'{name},"{delimiter.join(genes)}",{len(genes)}',
            ("TF,Target_genes,count",),
        )
        for delimiter in [",", ", ", ";", "|", " ", "/", " /// "]
    },
    "Python lists": (lambda name, genes: f"{name}\t{genes}", ("TF\ttargets",)),
    "R vectors": (lambda name, genes: f"{name}\tc{tuple(genes)}".replace("'", '"'), ("TF\ttargets",)),
}


@pytest.mark.parametrize("layout", SET_LAYOUTS)
def test_one_regulator_per_line_gives_every_edge(tmp_path, layout):
    for seed, file_name in enumerate(["network.gmt", "network.txt", "network.csv"]):
        network = generate_network(seed)
        (tmp_path / file_name).write_text(format_sets(network, *SET_LAYOUTS[layout]), newline="\r\n")
        assert get_rows(read_matched(tmp_path / file_name)) == get_rows(network.assign(sign=0))
        assert len(read_reference(tmp_path / file_name)) == len(network)


def test_one_regulator_per_column_gives_every_edge(write_text_file):
    network = generate_network(0)
    sets = network.groupby("regulator").target.agg(list)
    for descriptions in ([], [["na"] * len(sets)]):
        rows = [sets.index, *descriptions, *zip_longest(*sets, fillvalue="")]
        path = write_text_file("\n".join(map("\t".join, rows)))
        assert get_rows(read_matched(path)) == get_rows(network.assign(sign=0))


def test_rectangular_sets_need_a_suffix_or_a_direction(tmp_path, write_text_file):
    network = generate_network(0).groupby("regulator").head(3).assign(sign=0)
    text = format_sets(network, *SET_LAYOUTS["ChEA3"])
    with pytest.raises(GenewireError, match="--regulators-in rows"):
        read_matched(write_text_file(text))
    assert get_rows(read_matched(write_text_file(text), regulators_in="rows")) == get_rows(network)
    (tmp_path / "sets.gmt.gz").write_bytes(gzip.compress(text.encode()))
    assert get_rows(read_matched(tmp_path / "sets.gmt.gz")) == get_rows(network)


def test_sets_of_entrez_ids(write_text_file):
    edges = read_reference(
        write_text_file("TP53\t1026\t581\t4193\nMYC\t7015\t595\t1019\t894\nJUN\t595\t4312\n")
    )
    assert edges.regulator.value_counts().to_dict() == {"JUN": 2, "MYC": 4, "TP53": 3}


@pytest.mark.parametrize("regulator_count", [1, 6])
def test_genewire_gmt_round_trips_edges_and_signs(tmp_path, regulator_count):
    network = generate_network(1)
    network = network[network.regulator.isin(REGULATORS[:regulator_count])]
    network.loc[:2, "target"] = ["=a+b%", "a b", "ADE5,7"]
    network.loc[:2, "sign"] = -1
    write_regulons(network.set_axis(["source", "target", "weight"], axis=1), tmp_path / "regulons", "gmt")
    assert get_rows(read_reference(tmp_path / "regulons")) == get_rows(network)


@pytest.mark.parametrize("template", ["{}({})", "{}_({})", "{}({}) (12g)", "{}_direct_{}/+_(12g)"])
def test_regulon_names_give_signs(write_text_file, template):
    network = generate_network(2)
    names = [template.format(row.regulator, "+-"[row.sign < 0]) for row in network.itertuples()]
    named = network.assign(regulator=names)
    gmt = format_sets(named, lambda name, genes: join_tabs(name, "tf=x", "score=3.1", *genes))
    assert get_rows(read_reference(write_text_file(gmt))) == get_rows(network)
    assert get_rows(read_reference(named.drop(columns="sign").assign(weight=1))) == get_rows(network)


def test_scenic_motif_table_gives_signs_and_weights(write_text_file):
    network = generate_network(3)
    rows = {
        (regulator, f"motif{sign}"): [
            3.5,
            frozenset({"activating" if sign > 0 else "repressing", "top50"}),
            [(target, np.float64(len(target))) for target in edges.target],
            900,
        ]
        for (regulator, sign), edges in network.groupby(["regulator", "sign"])
    }
    columns = pd.MultiIndex.from_product([["Enrichment"], ["NES", "Context", "TargetGenes", "RankAtMax"]])
    table = pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows, names=["TF", "MotifID"]), columns)
    for source in (write_text_file(table.to_csv()), table):
        edges = read_matched(source)
        assert get_rows(edges) == get_rows(network)
        assert edges.score.tolist() == edges.target.str.len().tolist()


def test_celloracle_base_grn_pools_the_peaks_of_a_gene(tmp_path, write_text_file):
    network = generate_network(4).assign(sign=0)
    peaks = pd.get_dummies(network.regulator, dtype=float)
    peaks.insert(0, "gene_short_name", network.target)
    peaks.insert(0, "peak_id", [f"chr1_{index}_900" for index in peaks.index])
    peaks.to_parquet(tmp_path / "base.parquet")
    for source in (write_text_file(peaks.to_csv()), peaks, tmp_path / "base.parquet"):
        assert get_rows(read_matched(source)) == get_rows(network)


def test_parquet_lists_and_lists_of_regulators(tmp_path):
    network = generate_network(5).assign(sign=0)
    network.groupby("regulator").target.agg(list).reset_index().to_parquet(tmp_path / "lists")
    assert get_rows(read_matched(tmp_path / "lists")) == get_rows(network)
    by_target = network.groupby("target").regulator.agg(", ".join).reset_index()
    assert get_rows(read_matched(by_target)) == get_rows(network)


def test_punctuation_within_names_is_not_a_list():
    targets = ["ADE5,7", "TP53|7157", "TP53 (7157)", "16S rRNA", "p44/42"]
    for names in (targets, *([name] * 5 for name in targets)):
        assert read_reference(pd.DataFrame({"TF": REGULATORS[:5], "target": names})).target.tolist() == names


@pytest.mark.parametrize(
    ("strength_heading", "sign_heading", "sign_values"),
    [
        ("MI", "spearman", (0.7, -0.6)),
        ("importance", "rho", (0.7, -0.6)),
        ("weight", "log2FC", (2, -3)),
        ("likelihood", "mor", (0.3, -1)),
        ("likelihood", "tfmode", (1, -0.2)),
        ("score", "direction", ("up", "down")),
        ("strength", "mode", ("A", "R")),
        ("score", "is_repressor", (False, True)),
        ("weight", "TF2G_rho", (0.7, -0.6)),
        ("score", "Wirkung", ("Activation", "Repression")),
    ],
)
def test_strength_and_sign_in_different_columns(to_sources, strength_heading, sign_heading, sign_values):
    network = generate_network(6).sort_values(["regulator", "target"], ignore_index=True)
    strengths = np.random.default_rng(0).uniform(0.1, 1, len(network)).round(3)
    columns = [(strength_heading, strengths), (sign_heading, np.where(network.sign > 0, *sign_values))]
    for ordered_columns in (columns, columns[::-1]):
        for source in to_sources(network.drop(columns="sign").assign(**dict(ordered_columns))):
            for edges in (read_matched(source), read_edges(source, rank_by_magnitude=True)):
                assert get_rows(edges) == get_rows(network)
                assert edges.score.tolist() == strengths.tolist()


def test_collectri_complexes_count_for_their_subunits():
    reference = read_reference(pd.DataFrame({"source": ["AP1", "NFKB"], "target": "IL6", "weight": [1, -1]}))
    edges = match_reference(reference, GeneMatcher(["JUN", "FOS", "RELA", "IL6"]))
    assert get_rows(edges) == [["FOS", "IL6", 1], ["JUN", "IL6", 1], ["RELA", "IL6", -1]]


def test_activity_rejects_unread_targets():
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(9, len(TARGETS))), columns=TARGETS)
    network = pd.DataFrame({"TF": "IRF1", "target": TARGETS[:10], "repressed": TARGETS[10:20]})
    with pytest.raises(GenewireError, match="names genes"):
        genewire.activity(values, network)


def test_dorothea_levels_are_weights(write_text_file):
    edges = read_reference(write_text_file("tf,confidence,target,mor\nA1,A,B1,-1\nA1,D,B2,1\n"))
    assert edges.score.tolist() == [1, 0.25] and edges.sign.tolist() == [-1, 1]


def test_annotation_columns_are_reported_and_accepted():
    network = generate_network(7)
    annotated = network.assign(
        name=network.regulator + " (pp) " + network.target,
        edge=network.regulator + "_" + network.target,
        family=network.regulator.map(dict(zip(REGULATORS, REGULATORS[::-1], strict=True))),
        via=network.target[::-1].to_numpy(),
        strand=np.resize(["+", "-"], len(network)),
    )
    edges = read_matched(annotated.drop(columns="sign"))
    assert get_rows(edges) == get_rows(network.assign(sign=0))
    assert "not used: column 3 (name), column 4 (edge), column 5 (family)" in edges.attrs["notes"][0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("TF,target,repressed\nIRF1,KRT1,KRT2\nSPI1,KRT3,KRT4\n", r"column 3 \(repressed\) names genes"),
        ("IRF1\tKRT1\tKRT2\nIRF1\tKRT3\tKRT4\nSPI1\tKRT5\tKRT6\n", "column 3 names genes"),
        ("IRF1\tKRT1\n" * 200 + "SPI1\tKRT1\tKRT2\tKRT3\n", "line 201 has 4 fields"),
        ("TF,target,score\nIRF1,KRT1,1\nIRF1,KRT2,1,KRT3,1\n", "line 3 has 5 fields"),
        ("TF,target\nIRF1,KRT1\nIRF1,KRT2\nIRF1,KRT3 and KRT4\n", "lists several genes"),
        ("TF,target,,TF,target\nIRF1,KRT1,,SPI1,KRT2\n", "side by side"),
        ("TF,target\nIRF1,KRT1\n,KRT2\n,KRT3\n", "line 3 .* no regulator"),
        ("TF,target,MI,x\nIRF1,KRT1,0.2,-0.5\nIRF1,KRT2,0.3,0.5\n", "head it `sign`"),
        ("TF,targets,signs\nIRF1,KRT1;KRT2,+;-\n", "the sign"),
        ("TF,targets,weights\nIRF1,KRT1;KRT2,1;-1\n", "lists of signed numbers"),
        ("TF,target,MI,rho\nIRF1,KRT1,0.2,(0.5)\nIRF1,KRT2,0.3,0.5\n", "is not a number"),
        ("IRF1 pd KRT1\nSPI1 KRT2\n", "line 2 .* SIF"),
    ],
)
def test_partially_readable_network_is_rejected(write_text_file, text, message):
    with pytest.raises(GenewireError, match=message):
        read_matched(write_text_file(text))


def test_edges_on_another_sheet_are_rejected(tmp_path):
    network = generate_network(8)
    for second_sheet in (pd.DataFrame({"legend": ["made in 2020"]}), network[10:]):
        with pd.ExcelWriter(tmp_path / "network.xlsx") as writer:
            network[:10].to_excel(writer, sheet_name="first", index=False)
            second_sheet.to_excel(writer, sheet_name="second", index=False)
        if "legend" in second_sheet:
            assert len(read_matched(tmp_path / "network.xlsx")) == 10
    with pytest.raises(GenewireError, match="sheet 'second' names genes"):
        read_matched(tmp_path / "network.xlsx")


def test_adjacency_file_is_a_ranking_and_gmt_is_not(tmp_path):
    (tmp_path / "x.adj").write_text("a\tb\t0.9\tc\t0.1\nb\ta\t0.2\tc\t0.8\n")
    reference = pd.DataFrame({"TF": ["a", "b"], "target": ["b", "c"]})
    assert genewire.score(tmp_path / "x.adj", reference).directed["aupr"] == 1
    (tmp_path / "x.gmt").write_text("a\tb\tc\nb\ta\tc\n")
    with pytest.raises(GenewireError, match=r"GMT.* holds no scores"):
        genewire.score(tmp_path / "x.gmt", reference)


@needs_public_data
@pytest.mark.parametrize("name", ["ReMap_ChIP-seq", "Literature_ChIP-seq"])
def test_published_gmt_is_read_completely(name):
    path = PUBLIC_DATA_DIRECTORY / "libraries" / f"{name}.gmt.gz"
    if not path.exists():
        pytest.skip(f"{path} is not in the mirror")
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    assert len(read_reference(path)) == sum(len(line.strip().split("\t")) - 1 for line in lines)
