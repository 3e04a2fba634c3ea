"use strict";
// Decodes the edges that report/edges.py embeds, and defines the columns of edge tables.
const edgeData = readEmbeddedJson("edge-data");
const edges = edgeData.rank.map((rank, index) => {
  const texts = edgeData.texts[edgeData.text_indices[index]];
  const edge = {
    rank,
    regulator: edgeData.genes[edgeData.regulator_indices[index]],
    target: edgeData.genes[edgeData.target_indices[index]],
    ...texts,
    rests: [texts.rests_on, texts.driven_by].filter(Boolean).join(": "),
  };
  for (const field in edgeData.numbers) edge[field] = edgeData.numbers[field][index];
  for (const field in edgeData.flags) edge[field] = Boolean(edgeData.flags[field][index]);
  return edge;
});
const edgesByRank = new Map(edges.map((edge) => [edge.rank, edge]));
const hasField = (field) => edgeData.fields.includes(field);
const isDirected = edges.some((edge) => edge.directed);

const showGene = (gene) => urlState.navigate({ gene, at: "network" });
const plotEdge = (edge) => edge.rank && urlState.push("plot", edge.rank);
const createGeneButton = (gene) => createStateButton(gene, { gene, at: "network" });
const formatStrength = (strength) => (strength ? formatDecimal(strength) : "–"); // exactly 0 if it cannot be measured

const createIdentityLabels = (names) => Object.fromEntries(names.map((name) => [name, name]));
const createGeneColumn = (field, title) => ({
  field,
  title,
  filter: "text",
  className: "pinned",
  render: (row) => createGeneButton(row[field]),
});
const createScoreColumn = (field, title) => ({ field, title, filter: "min", format: (score) => score.toPrecision(3) });
const isScoreProbability = edgeData.calibrated && edges.every((edge) => edge.score === edge.probability);
const EDGE_COLUMNS = {
  regulator: createGeneColumn("regulator", isDirected ? "Regulator" : "Gene"),
  target: createGeneColumn("target", isDirected ? "Target" : "Partner"),
  rank: { field: "rank", title: "Rank", filter: "max", isCount: true, format: formatInteger },
  group: hasField("group") && {
    field: "group",
    title: "Group",
    filter: "choice",
    labels: createIdentityLabels(edgeData.groups),
  },
  change: hasField("change") && {
    field: "change",
    title: "Change",
    filter: "choice",
    labels: createIdentityLabels(edgeData.changes),
  },
  strength: hasField("strength") && {
    field: "strength",
    title: "Strength",
    filter: "min",
    format: formatStrength,
  },
  against: hasField("strength") && {
    field: "strength_against",
    title: "Against",
    filter: "min",
    format: formatStrength,
  },
  sign: hasField("sign") && {
    field: "sign",
    title: "Sign",
    filter: "choice",
    labels: { 1: "positive", "-1": "negative", 0: "none" },
  },
  score: hasField("score") && !isScoreProbability && createScoreColumn("score", "Score"),
  probability: edgeData.calibrated && createScoreColumn("probability", "Probability"),
  fold: hasField("log2_fold_change") && {
    field: "log2_fold_change",
    title: "Log2 fold change",
    filter: "min",
    format: formatDecimal,
  },
  direct: hasField("direct") && { field: "direct", title: "Looks direct", filter: "choice", labels: YES_NO },
  evidence: hasField("evidence") && { field: "evidence", title: "Evidence", filter: "text" },
  known: hasField("known") && { field: "known", title: "In prior", filter: "choice", labels: YES_NO },
  reference: hasField("in_reference") && {
    field: "in_reference",
    title: "In reference",
    filter: "choice",
    labels: { yes: "yes", no: "no", unknown: "cannot judge" },
  },
  support: hasField("support") && {
    field: "support",
    title: "Support",
    filter: "min",
    isFraction: true,
    format: formatPercent,
  },
  q: { field: "q_value", title: "q-value", filter: "max", format: formatQValue },
  selected: { field: "selected", title: "Selected", filter: "choice", labels: YES_NO },
  via: edges.some((edge) => edge.via) && { field: "via", title: "Explained by", filter: "text" },
  rests: hasField("support") && {
    field: "rests",
    title: "Rests on",
    filter: "text",
    render: (row) => createElement("span", { className: "long", title: row.rests ?? "" }, row.rests ?? ""),
  },
  plot: {
    title: "Plot",
    className: "screen",
    render: (row) =>
      row.rank
        ? createButton("Plot", () => plotEdge(row), {
            className: "plot",
            ariaLabel: `Plot ${row.regulator} and ${row.target}`,
          })
        : "",
  },
};
const getEdgeColumns = (names) => names.map((name) => EDGE_COLUMNS[name]).filter(Boolean);

registerDialogView(getElement("plot"), {
  key: "plot",
  findItem: (rank) => edgesByRank.get(Number(rank)),
  getTitle: (edge) => `${edge.regulator} and ${edge.target}`,
  render: createEdgePlot(readEmbeddedJson("expression-data")),
});
