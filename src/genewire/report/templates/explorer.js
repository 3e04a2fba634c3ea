"use strict";
// Connects the controls, the graph and the edge table.
const DRAWING_LIMITS = { edges: 300, genes: 150, neighbours: 40 };
const MAX_SUGGESTION_COUNT = 8;
const CUTOFF_WITHOUT_SELECTION = 50;
const MIN_SELECTED_FRACTION = 0.25;
const CONTROL_KEYS = ["gene", "cut", "selected"];

const lastRank = edges.at(-1).rank;
const defaultCutoff = edges.findLast((edge) => edge.selected)?.rank ?? Math.min(CUTOFF_WITHOUT_SELECTION, lastRank);
// Public evidence can rank many unselected edges above the last selected one. The first view then hides them.
const selectedFraction =
  edges.filter((edge) => edge.selected).length / edges.filter((edge) => edge.rank <= defaultCutoff).length;
const defaultSelectedOnly = selectedFraction > 0 && selectedFraction < MIN_SELECTED_FRACTION ? "yes" : "no";

/** Returns the rank that `text` states, or null if it is no positive integer. */
function parseCutoff(text) {
  const rank = parseNumber(text, { isCount: true });
  return Number.isInteger(rank) && rank > 0 ? rank : null;
}

const getCutoff = () => Math.min(parseCutoff(urlState.get("cut") ?? "") ?? defaultCutoff, lastRank);
const isIncident = (edge, gene) => edge.regulator === gene || edge.target === gene;

// The sign of a response to a perturbation is no correlation, so the legend then only names the sign.
const explainSign = (sign, meaning) => (hasField("direct") ? sign : `${sign}: ${meaning}`);

// The categories of each colouring. An edge belongs to the first category that matches it.
const EDGE_CATEGORIES = {
  known: [
    hasField("known") && { text: "in your prior", colour: TEXT_COLOUR, width: 1.6, matches: (edge) => edge.known },
    ...(hasField("in_reference")
      ? [
          { text: "in the reference", colour: "#009E73", width: 3, matches: (edge) => edge.in_reference === "yes" },
          {
            text: "not in the reference",
            colour: "#B8559A",
            width: 1.5,
            matches: (edge) => edge.in_reference === "no",
          },
          { text: "the reference cannot judge", colour: "#A3ADB8", width: 1.4, matches: () => true },
        ].map((category) => ({ ...category, text: hasField("known") ? `new, ${category.text}` : category.text }))
      : [{ text: "new", colour: "#E69F00", width: 2.4, matches: () => true }]),
  ].filter(Boolean),
  sign: [
    { text: explainSign("positive", "rise together"), colour: "#0072B2", matches: (edge) => edge.sign > 0 },
    {
      text: explainSign("negative", "one rises, the other falls"),
      colour: "#D55E00",
      matches: (edge) => edge.sign < 0,
    },
    { text: "no sign", colour: "#666666", matches: () => true },
  ],
  change: [
    { text: "lost or weaker", colour: "#D55E00", matches: (edge) => ["lost", "weaker"].includes(edge.change) },
    { text: "gained or stronger", colour: "#0072B2", matches: (edge) => edge.change !== "reversed" },
    { text: "reversed", colour: "#333333", matches: () => true },
  ],
};
const defaultColouring =
  hasField("known") || hasField("in_reference") ? "known" : hasField("change") ? "change" : "sign";
const getCategory = (edge, colouring) => EDGE_CATEGORIES[colouring].find((category) => category.matches(edge));
const countByCategory = (edgeList, colouring) =>
  EDGE_CATEGORIES[colouring].map((category) => [
    category,
    edgeList.filter((edge) => getCategory(edge, colouring) === category).length,
  ]);

function getControlConditions() {
  const gene = urlState.get("gene");
  const rank = getCutoff();
  return [
    gene !== null && {
      description: `gene ${gene}`,
      matches: (edge) => isIncident(edge, gene),
      removal: { gene: null },
      isGeneCondition: true,
    },
    rank < lastRank && {
      description: `the cut at rank ${formatInteger(rank)}`,
      matches: (edge) => edge.rank <= rank,
      removal: { cut: lastRank },
    },
    (urlState.get("selected") ?? defaultSelectedOnly) === "yes" && {
      description: "selected only",
      matches: (edge) => edge.selected,
      removal: { selected: "no" },
    },
  ].filter(Boolean);
}

/** Returns the longest prefix of `edgeList` that is within the limits on edges and genes. */
function limitDrawnEdges(edgeList, maxGeneCount) {
  const seenGenes = new Set();
  const firstExcludedIndex = edgeList.findIndex(
    (edge, index) =>
      index === DRAWING_LIMITS.edges || seenGenes.add(edge.regulator).add(edge.target).size > maxGeneCount,
  );
  return firstExcludedIndex < 0 ? edgeList : edgeList.slice(0, firstExcludedIndex);
}

/** Returns further edges of `edgeList` whose two genes are both already in `drawnEdges`. */
function findConnectingEdges(drawnEdges, edgeList) {
  const drawnSet = new Set(drawnEdges);
  const drawnGenes = new Set(drawnEdges.flatMap((edge) => [edge.regulator, edge.target]));
  const connectingEdges = edgeList.filter(
    (edge) => drawnGenes.has(edge.regulator) && drawnGenes.has(edge.target) && !drawnSet.has(edge),
  );
  return connectingEdges.slice(0, Math.min(2 * drawnEdges.length, DRAWING_LIMITS.edges - drawnEdges.length));
}

function describeEdges(edgeList, summary) {
  const gene = urlState.get("gene");
  const selectedCount = edgeList.filter((edge) => edge.selected).length;
  const isComplete = edges[getCutoff() - 1]?.rank === getCutoff();
  const counts =
    defaultColouring === "known"
      ? countByCategory(edgeList, "known").map(
          ([category, edgeCount]) =>
            ` ${category.text[0].toUpperCase()}${category.text.slice(1)}: ${formatInteger(edgeCount)}.`,
        )
      : [];
  const degree = edgeData.degree[edgeData.genes.indexOf(gene)];
  const degreeText = degree > selectedCount ? ` It has ${formatCount(degree, "selected edge")} in all.` : "";
  const prefix = `${gene ?? "Whole network"}: ${isComplete ? "" : "this page holds "}${summary}`;
  return edgeList.length
    ? `${prefix}, ${selectedCount ? formatInteger(selectedCount) : "none"} selected.${counts.join("")}${degreeText}`
    : `${prefix}.${degreeText}`;
}

const drawGraph = createGraph(getElement("graph"), { onGeneClick: showGene, onEdgeClick: plotEdge });
const getFileName = () => (urlState.get("gene") ? `${urlState.get("gene")}-edges` : "edges");

function updateGraph(edgeList, { summary, conditions, renderEmptyMessage }) {
  const focus = urlState.get("gene");
  const description = describeEdges(edgeList, summary);
  const colouring = Object.hasOwn(getElement("graph").dataset, urlState.get("colour"))
    ? urlState.get("colour")
    : defaultColouring;
  const matchingEdges = limitDrawnEdges(
    edgeList,
    focus === null ? DRAWING_LIMITS.genes : DRAWING_LIMITS.neighbours + 1,
  );
  const connectingEdges = findConnectingEdges(
    matchingEdges,
    filterRows(
      edges,
      conditions.filter(({ isGeneCondition }) => !isGeneCondition),
    ),
  );
  const drawnEdges = [...matchingEdges, ...connectingEdges];
  const matchingText = matchingEdges.length < edgeList.length ? `the ${matchingEdges.length} strongest` : "these";
  const drawnText = connectingEdges.length
    ? `${matchingText}, and ${connectingEdges.length} more between the same genes`
    : matchingText;
  const title = description + (drawnText === "these" ? "" : ` Drawn: ${drawnText}.`);
  const faintEdges = new Set(focus === null ? [] : connectingEdges);
  const legendEntries = countByCategory(
    drawnEdges.filter((edge) => !faintEdges.has(edge)),
    colouring,
  )
    .filter(([, edgeCount]) => edgeCount)
    .map(([category, edgeCount]) => createLineLegendEntry(category, `${category.text} (${edgeCount})`));
  if (drawnEdges.some((edge) => !edge.selected))
    legendEntries.push(createLineLegendEntry({ colour: MUTED_COLOUR, isDashed: true }, "dashed: not selected"));
  if (faintEdges.size)
    legendEntries.push(
      createLineLegendEntry({ colour: "#dde2e7" }, `faint: between its neighbours (${faintEdges.size})`),
    );
  getElement("graph").hidden = !edgeList.length; // first, since a hidden graph has no width to be drawn in
  drawGraph(drawnEdges, {
    name: getFileName(),
    title,
    focus,
    legendEntries,
    notes: [getElement("graph").dataset[colouring]],
    getEdgeStyle: (edge) => ({
      ...getCategory(edge, colouring),
      isDashed: !edge.selected,
      isFaint: faintEdges.has(edge),
    }),
  });
  getElement("status").textContent = title;
  getElement("graph-empty").replaceChildren(...renderEmptyMessage());
  getElement("whole").hidden = focus === null;
  return description;
}

/** Lists the genes that contain the search text, ignoring case and accents: exact matches, then shortest. */
function showSuggestions() {
  const text = getElement("search").value.trim();
  if (!text) return getElement("matches").replaceChildren();
  const query = normalizeText(text);
  const matchingGenes = edgeData.genes
    .filter((name) => normalizeText(name).includes(query))
    .sort((a, b) => (b === text) - (a === text) || a.length - b.length);
  const suffix =
    matchingGenes.length > MAX_SUGGESTION_COUNT
      ? ` and ${formatInteger(matchingGenes.length - MAX_SUGGESTION_COUNT)} more`
      : "";
  const prefix = matchingGenes.length
    ? "Press Enter for the first, or choose:"
    : `No gene with a listed edge matches “${text}”.`;
  getElement("matches").replaceChildren(
    prefix,
    ...matchingGenes.slice(0, MAX_SUGGESTION_COUNT).map(createGeneButton),
    suffix,
  );
}

const edgeTable = createTable(getElement("table"), {
  name: "edges",
  noun: "edge",
  getRows: () => edges,
  getConditions: getControlConditions,
  watchedKeys: [...CONTROL_KEYS, "colour"],
  columns: getEdgeColumns(Object.keys(EDGE_COLUMNS)),
  exportedFields: edgeData.fields,
  getFileName,
  exportsGraphml: true,
  onRowClick: plotEdge,
  onFilter: updateGraph,
});

getElement("search").addEventListener("input", showSuggestions);
getElement("search").addEventListener("keydown", ({ key, target }) => {
  if (key !== "Enter") return;
  if (target.value.trim()) getElement("matches").querySelector("button")?.click();
  else urlState.set({ gene: null });
});
urlState.watch(["gene"], () => {
  getElement("search").value = urlState.get("gene") ?? "";
  getElement("matches").replaceChildren();
});

// The slider is logarithmic: the first hundred ranks matter as much as the next ten thousand.
const getSliderRank = () => Math.round(lastRank ** getElement("slider").valueAsNumber);
getElement("slider").addEventListener("input", () => (getElement("cut").value = getSliderRank()));
getElement("slider").addEventListener("change", ({ target }) =>
  urlState.set({ cut: getSliderRank(), at: "network" }, target),
);
const discardInvalidCutoff = urlState.bind(getElement("cut"), "cut", {
  defaultValue: String(defaultCutoff),
  isValid: (text) => parseCutoff(text) !== null,
  onValidate: () => {
    const message = `The cut is a number of edges, such as 100. It stays at ${formatInteger(getCutoff())}.`;
    getElement("cut-problem").textContent = getElement("cut").ariaInvalid === "true" ? message : "";
  },
});
urlState.watch(["cut"], () => {
  if (getSliderRank() !== getCutoff())
    getElement("slider").value = lastRank > 1 ? Math.log(getCutoff()) / Math.log(lastRank) : 1;
});
urlState.bind(getElement("only-selected"), "selected", { defaultValue: defaultSelectedOnly });
urlState.bind(getElement("colour"), "colour", { defaultValue: defaultColouring });
getElement("colour").parentNode.hidden = defaultColouring !== "known";
getElement("whole").addEventListener("click", () => showGene(null));
getElement("reset").addEventListener("click", () => {
  edgeTable.reset(Object.fromEntries([...CONTROL_KEYS, "colour"].map((name) => [name, null])));
  discardInvalidCutoff();
  getElement("search").value = "";
  showSuggestions();
});
