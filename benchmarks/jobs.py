"""The jobs that timings.py times, each beside the tool that a user would otherwise run."""

from typing import NamedTuple

from harness.measure import Command, Program

INPUTS = {  # harness/inputs.py writes them
    "ecoli": "*E. coli*, 278 × 163",
    "yeast500": "yeast, 173 × 500",
    "yeast1500": "yeast, 173 × 1,500",
    "yeast3000": "yeast, 173 × 3,000",
    "genome": "generated, 500 × 20,000",
    "knockouts": "DREAM4, 100 × 100",
    "stem": "stem cells, 421 × 500",
    "blood": "PBMC, 3,774 × 16,782",
    "tcell": "T cells, 24 × 34,605",
}


class Peer(NamedTuple):
    name: str
    runner: Command | Program


class Job(NamedTuple):
    name: str
    input_name: str
    runner: Command | Program
    peer: Peer

    @property
    def interface(self):
        if isinstance(self.runner, Program):
            return "Python"
        return "workflow" if "genewire run" in self.runner.command_line else "command"


def make_command_job(name, input_name, command_line, make_peer):
    """Return a job that runs `genewire command_line`, in which {} or {0} is the input's path without
    suffix.
    """
    return Job(
        name,
        input_name,
        Command(f"genewire {command_line.format(f'../{input_name}')}"),
        make_peer(input_name),
    )


def make_python_job(name, input_name, call, make_peer):
    load = f"from genewire import *; import pandas; x = pandas.read_table('../{input_name}.tsv', index_col=0)"
    return Job(name, input_name, Program(load, call.format(f"../{input_name}")), make_peer(input_name))


def make_workflow_job(name, input_name, keys, make_peer, methods=""):
    """Return a job that runs the workflow on one data set.

    `keys` are that data set's further keys, and `methods` the config's entries under that key, in YAML's flow
    style. In `keys`, {0} is the input's path without suffix.
    """
    dataset = f"expression: {{0}}.tsv, {keys}".format(f"../{input_name}")
    config = f"{{run: [], methods: {{{methods}}}, datasets: {{mine: {{{dataset}}}}}}}"
    command_line = f"mkdir config; echo '{config}' > config/config.yaml; genewire run --cores all"
    return Job(name, input_name, Command(command_line), make_peer(input_name))


def make_r_peer_factory(package, call, directed=False, name=None):
    """Return a function from an input name to a Peer that evaluates the R expression `call`."""

    def make_peer(input_name):
        load = f"loadNamespace('{package}'); x <- read_table('../{input_name}.tsv')"
        save = f"write_edges(result, colnames(x), {str(directed).upper()})"
        return Peer(name or f"R's {package}", Program(load, call, save, "R"))

    return make_peer


def make_fisher_peer_factory(regulator_count):
    def make_peer(input_name):
        is_early = f"read.csv('../{input_name}_samples.csv')$stage == 'early'"
        call = f"test_correlations(x, {is_early}, {regulator_count})"
        return make_r_peer_factory("base", call, name="Fisher's z in R")(input_name)

    return make_peer


def make_pyscenic_peer(input_name):
    inputs = f"../{input_name}.tsv ../{input_name}.txt"
    command_line = f"arboreto_with_multiprocessing.py {inputs} -o peer.tsv --num_workers $(nproc)"
    return Peer("pySCENIC's GRNBoost2", Command(command_line, "pyscenic"))


def make_inferelator_peer(input_name):
    arguments = f"../{input_name}.tsv ../{input_name}.txt ../{input_name}_prior.tsv peer.tsv seconds.txt"
    return Peer("Inferelator", Command(f'python "$BENCHMARKS/peers/bbsr.py" {arguments}', "inferelator"))


def make_portia_peer(input_name):
    arguments = f"../{input_name}.tsv ../{input_name}_perturbed.tsv peer.tsv seconds.txt"
    return Peer("PORTIA", Command(f'python "$BENCHMARKS/peers/run_portia.py" {arguments}', "portia"))


def make_regdiffusion_peer(input_name):
    load = f"import pandas, regdiffusion; x = pandas.read_table('../{input_name}.tsv', index_col=0)"
    call = "(trainer := regdiffusion.RegDiffusionTrainer(x.to_numpy(), device='cpu')).train()"
    save = "pandas.DataFrame(trainer.get_adj(), x.columns, x.columns).to_csv('peer.csv')"
    return Peer("RegDiffusion", Program(load, call, save, "regdiffusion"))


def make_decoupler_peer_factory(network):
    def make_peer(input_name):
        read_expression = f"pandas.read_table('../{input_name}.tsv', index_col=0)"
        read_expression = (
            f"anndata.read_h5ad('../{input_name}.h5ad')"
            if input_name == "blood"
            else f"anndata.AnnData({read_expression})"
        )
        load = f"import anndata, decoupler, pandas; x = {read_expression}"
        call = f"decoupler.mt.ulm(x, pandas.read_table('../{network}.tsv')) or x"
        save = "result.obsm['score_ulm'].to_csv('peer.tsv', sep='\\t')"
        return Peer("decoupler", Program(load, call, save, "decoupler"))

    return make_peer


def make_pydeseq2_peer(input_name):
    load = (
        "import decoupler, pandas\n"
        "from pydeseq2.dds import DeseqDataSet; from pydeseq2.ds import DeseqStats\n"
        f"x = pandas.read_table('../{input_name}.tsv', index_col=0)\n"
        f"sheet = pandas.read_csv('../{input_name}_samples.csv', index_col=0)\n"
        "def compute_statistics(counts):\n"
        "    (data := DeseqDataSet(counts=counts, metadata=sheet, design='~donor + group')).deseq2()\n"
        "    (test := DeseqStats(data, contrast=['group', 'b', 'a'])).summary()\n"
        "    return test.results_df[['stat']].dropna().T"
    )
    statistics = "compute_statistics(x.loc[:, (x >= 10).sum() >= 2])"
    call = f"decoupler.mt.ulm({statistics}, pandas.read_table('../collectri.tsv'))"
    return Peer("PyDESeq2 and decoupler", Program(load, call, "result[0].T.to_csv('peer.csv')", "decoupler"))


INPUT_WITH_REGULATORS = "{0}.tsv --regulators {0}.txt"
ARACNE_PEER = make_r_peer_factory("parmigene", "aracne(spearman(x))")
MRNET_PEER = make_r_peer_factory("parmigene", "parmigene::mrnet(spearman(x))")
THREE_METHODS_R_CALL = (
    "Reduce('+', lapply(c(aracne, parmigene::clr, parmigene::mrnet), do.call, list(spearman(x))))"
)

JOBS = [
    make_command_job(
        "rank-regulators",
        "tcell",
        "rank-regulators {0}.tsv --samples {0}_samples.csv --by group --control a --replicate donor "
        "--organism human -o out",
        make_pydeseq2_peer,
    ),
    make_python_job(
        "rank-regulators",
        "tcell",
        "rank_regulators(x, samples='{}_samples.csv', by='group', control='a', replicate='donor', "
        "organism='human')",
        make_pydeseq2_peer,
    ),
    make_workflow_job(
        "rank-regulators",
        "tcell",
        "samples: {0}_samples.csv, rank_regulators: group, control: a, replicate: donor, organism: human",
        make_pydeseq2_peer,
    ),
    make_command_job("infer", "ecoli", f"infer {INPUT_WITH_REGULATORS} -o edges.tsv", make_pyscenic_peer),
    make_python_job("infer", "yeast500", "infer(x, regulators='{}.txt')", make_pyscenic_peer),
    make_command_job("infer", "stem", "infer {}.tsv -o edges.tsv", make_regdiffusion_peer),
    make_command_job(
        "infer",
        "genome",
        f"infer {INPUT_WITH_REGULATORS} -o edges.tsv",
        make_r_peer_factory("base", "correlation(x, 1600)", directed=True, name="correlation in R"),
    ),
    make_command_job(
        "infer --organism", "stem", "infer {}.tsv --organism mouse -o edges.tsv", make_pyscenic_peer
    ),
    make_python_job("infer --organism", "stem", "infer(x, organism='mouse')", make_pyscenic_peer),
    make_workflow_job("infer --organism", "stem", "organism: mouse, compare: weave", make_pyscenic_peer),
    make_command_job("analyze", "ecoli", f"analyze {INPUT_WITH_REGULATORS} -o out", make_pyscenic_peer),
    make_python_job("analyze", "yeast500", "analyze(x, regulators='{}.txt')", make_pyscenic_peer),
    make_command_job(
        "prior",
        "ecoli",
        f"infer {INPUT_WITH_REGULATORS} --prior {{0}}_prior.tsv -o edges.tsv",
        make_inferelator_peer,
    ),
    make_command_job(
        "knock-outs",
        "knockouts",
        "infer {0}.tsv --samples {0}_samples.csv --perturbed gene -o edges.tsv",
        make_portia_peer,
    ),
    make_command_job(
        "activity",
        "blood",
        "activity {}.h5ad --network ../collectri.tsv -o out.tsv",
        make_decoupler_peer_factory("collectri"),
    ),
    make_python_job(
        "activity",
        "yeast3000",
        "activity(x, '../yeast_known.tsv')",
        make_decoupler_peer_factory("yeast_known"),
    ),
    make_command_job(
        "activity",
        "yeast3000",
        "activity {}.tsv --network ../yeast_known.tsv -o out.tsv",
        make_decoupler_peer_factory("yeast_known"),
    ),
    make_command_job(
        "contrast",
        "stem",
        "contrast {0}.tsv --samples {0}_samples.csv --by stage -o out",
        make_fisher_peer_factory(500),
    ),
    make_command_job(
        "contrast",
        "genome",
        f"contrast {INPUT_WITH_REGULATORS} --samples {{0}}_samples.csv --by stage -o out",
        make_fisher_peer_factory(1600),
    ),
    make_command_job(
        "RegnANN, batch",
        "yeast500",
        f"infer {INPUT_WITH_REGULATORS} -m regnann --set solver=batch -o edges.tsv",
        make_pyscenic_peer,
    ),
    make_python_job(
        "RegnANN, batch",
        "yeast500",
        "infer(x, 'regnann', solver='batch', regulators='{}.txt')",
        make_pyscenic_peer,
    ),
    make_workflow_job(
        "RegnANN, batch",
        "yeast500",
        "regulators: {0}.txt, compare: regnann",
        make_pyscenic_peer,
        methods="regnann: {solver: batch}",
    ),
    make_command_job(
        "GRNBoost2",
        "yeast500",
        f"infer {INPUT_WITH_REGULATORS} -m grnboost2 -o edges.tsv",
        make_pyscenic_peer,
    ),
    make_command_job(
        "GENIE3",
        "ecoli",
        f"infer {INPUT_WITH_REGULATORS} -m genie3 --set trees=500 -o edges.tsv",
        make_r_peer_factory("ranger", "per_target(forest(500), x, 1:12)", directed=True),
    ),
    make_python_job("ARACNE", "yeast3000", "infer(x, 'aracne')", ARACNE_PEER),
    make_command_job("ARACNE", "yeast3000", "infer {}.tsv -m aracne -o edges.tsv", ARACNE_PEER),
    make_python_job(
        "ARACNE, binned",
        "ecoli",
        "infer(x, 'aracne', estimator='empirical')",
        make_r_peer_factory("infotheo", "aracne(binned(x))"),
    ),
    make_python_job(
        "CLR", "yeast1500", "infer(x, 'clr')", make_r_peer_factory("parmigene", "parmigene::clr(spearman(x))")
    ),
    make_python_job("MRNET", "yeast1500", "infer(x, 'mrnet')", MRNET_PEER),
    make_python_job("MRNET", "yeast3000", "infer(x, 'mrnet')", MRNET_PEER),
    make_python_job(
        "KELLER with BIC",
        "yeast500",
        "infer(x, 'keller', normalize='discretize')",
        make_r_peer_factory("glmnet", "per_target(bic_lasso, discretize(x))", directed=True),
    ),
    make_workflow_job(
        "ARACNE, CLR and MRNET",
        "yeast1500",
        "compare: [aracne, clr, mrnet]",
        make_r_peer_factory("parmigene", THREE_METHODS_R_CALL),
    ),
]
