"use strict";
// The section on one regulator. In urlState, `regulator` is its name and `by` is the sample sheet column.
const regulons = readEmbeddedJson("regulon-data");
const { activity } = regulons;
const targetsByRegulator = Map.groupBy(
  regulons.regulator_indices.map((regulatorIndex, index) => ({
    ...(edgesByRank.get(regulons.rank[index]) ?? { known: true, sign: Math.sign(regulons.weight[index]) }), // a known edge may be too weak to be ranked
    regulator: regulons.regulators[regulatorIndex].regulator,
    target: regulons.genes[regulons.target_indices[index]],
    weight: regulons.weight[index],
  })),
  (edge) => edge.regulator,
);
const activityRows = new Map(activity?.regulators.map((name, row) => [name, row]));
const activityGroupings = activity?.groupings ?? [];
const defaultRegulon = regulons.regulators[0];
const defaultGroupingName = activityGroupings[0]?.name ?? "";
const BY_SAMPLE = "(sample)";

const getCurrentRegulon = () =>
  regulons.regulators.find(({ regulator }) => regulator === urlState.get("regulator")) ?? defaultRegulon;
const getCurrentTargets = () =>
  (targetsByRegulator.get(getCurrentRegulon().regulator) ?? []).toSorted((a, b) => (a.rank ?? 1e9) - (b.rank ?? 1e9));
const getCurrentGrouping = () =>
  activityGroupings.find(({ name }) => name === (urlState.get("by") ?? defaultGroupingName));
const showRegulon = (regulator) => urlState.navigate({ regulator, at: "regulon" });

/** Returns buttons that save `getEdges()` in the formats of io/writers/regulons.py. */
function createRegulonExportButtons(label, getFileName, getEdges) {
  const getMembers = () => getEdges().filter(({ weight }) => weight !== null);
  const describeSigns = (targetEdges) =>
    `regulon:repressed=${targetEdges
      .filter(({ weight }) => weight < 0)
      .map(({ target }) => encodeURIComponent(target.replace(/[\t\r\n]/g, " ")))
      .join("+")}`;
  const buildGmtRows = () =>
    [...Map.groupBy(getMembers(), (edge) => edge.regulator)].map(([regulator, regulonEdges]) =>
      [regulator, describeSigns(regulonEdges), ...regulonEdges.map(({ target }) => target)].map((field) =>
        field.replace(/[\t\r\n]/g, " "),
      ),
    );
  const buildDecouplerRows = () => [
    ["source", "target", "weight"],
    ...getMembers().map(({ regulator, target, weight }) => [regulator, target, weight]),
  ];
  return [
    createButton(`Save ${label} as GMT`, () => saveText(getFileName(), "gmt", formatTsv(buildGmtRows()))),
    createButton(`Save ${label} for decoupler`, () =>
      saveText(getFileName(), "decoupler.tsv", formatTsv(buildDecouplerRows())),
    ),
  ];
}

// The groups by which the list of regulons can be sorted. In urlState, `in` is the key of one.
const listedGroups = activityGroupings.flatMap((grouping) =>
  grouping.labels
    .map((_, group) => ({ grouping, group, text: getGroupName(grouping, group) }))
    .map((entry) => ({ ...entry, key: `${grouping.name}: ${entry.text}` }))
    .sort((a, b) => compareNaturally(a.text, b.text)),
);
const getListedGroup = () => listedGroups.find(({ key }) => key === urlState.get("in")) ?? listedGroups[0];

function buildRegulonRows() {
  const { grouping, group, text } = getListedGroup() ?? {};
  return regulons.regulators.map((regulon) => {
    const row = activityRows.get(regulon.regulator);
    const groups = grouping && row !== undefined ? rankGroupsByActivity(grouping, row) : [];
    const extremes = groups.length && hasDistinctMeans(groups) ? groups : [];
    return {
      ...regulon,
      column: grouping?.name,
      group: text,
      mean_activity: groups.find((entry) => entry.group === group)?.mean,
      highest_in: extremes[0]?.text,
      lowest_in: extremes.at(-1)?.text,
    };
  });
}

if (listedGroups.length) {
  getElement("activity-group").append(...listedGroups.map(({ key }) => new Option(key, key)));
  urlState.bind(getElement("activity-group"), "in", { defaultValue: listedGroups[0].key });
}
const createCountColumn = (field, title) => ({ field, title, filter: "min", isCount: true, format: formatInteger });
createTable(getElement("regulon-list"), {
  name: "regulons",
  noun: "regulon",
  getRows: buildRegulonRows,
  watchedKeys: ["in"],
  exportedFields: [
    ...Object.keys(defaultRegulon),
    ...(listedGroups.length ? ["column", "group", "mean_activity", "highest_in", "lowest_in"] : []),
  ],
  getFileName: () => (listedGroups.length ? `regulons-in-${getListedGroup().text}` : "regulons"),
  pageSize: 8,
  onRowClick: ({ regulator }) => showRegulon(regulator),
  onFilter: (_, { summary }) =>
    `${summary}${listedGroups.length ? `, with their mean activity in ${getListedGroup().key}` : ""}.`,
  columns: [
    {
      field: "regulator",
      title: "Regulator",
      filter: "text",
      className: "pinned",
      render: ({ regulator }) => createButton(regulator, () => showRegulon(regulator), { className: "link" }),
    },
    createCountColumn("size", "Targets"),
    ...Object.keys(defaultRegulon)
      .filter((field) => field in regulons.count_titles)
      .map((field) => createCountColumn(field, regulons.count_titles[field])),
    ...(activityGroupings.length
      ? [
          { field: "mean_activity", title: "Mean activity", filter: "min", format: formatDecimal },
          { field: "highest_in", title: "Most active in", filter: "text" },
          { field: "lowest_in", title: "Least active in", filter: "text" },
        ]
      : []),
  ],
});

for (const [kind, known] of [
  ["new", false],
  ["known", true],
]) {
  if (!getElement(`${kind}-targets`)) continue;
  createTable(getElement(`${kind}-targets`), {
    name: `${kind}_members`,
    noun: edgeData.calibrated && !known ? "candidate" : "target",
    watchedKeys: ["regulator"],
    pageSize: 10,
    onRowClick: plotEdge,
    getRows: () => getCurrentTargets().filter((edge) => Boolean(edgeData.calibrated && edge.known) === known),
    columns: getEdgeColumns([
      "target",
      "score",
      "probability",
      "sign",
      "fold",
      "direct",
      "evidence",
      "reference",
      "support",
      "q",
      ...(edgeData.calibrated && !known ? ["selected"] : []),
      "rests",
      "plot",
    ]),
    exportedFields: edgeData.fields,
    getFileName: () => `${getCurrentRegulon().regulator}-${edgeData.calibrated ? `${kind}-` : ""}targets`,
  });
}

const drawActivity = createActivityPlot(getElement("activity"), activity);
urlState.watch(["regulator", "by"], () => {
  const { regulator, size, known, new: newCount } = getCurrentRegulon();
  const row = activityRows.get(regulator);
  const embeddedCount = getCurrentTargets().filter(({ weight }) => weight !== null).length;
  const exceedsActivityLimit =
    activity && regulons.regulators.indexOf(getCurrentRegulon()) >= activity.max_regulator_count;
  getElement("regulon-title").textContent = `The regulon of ${regulator}`;
  getElement("activity").hidden = row === undefined;
  getElement("activity-sample").textContent = "";
  getElement("activity-absent").textContent =
    row !== undefined
      ? ""
      : exceedsActivityLimit
        ? `This page holds the activity of the ${formatInteger(activity.max_regulator_count)} largest regulons. Run genewire activity for the others.`
        : `Activity needs at least ${regulons.min_targets} measured targets.`;
  getElement("regulon-status").textContent = [
    `${regulator} has ${formatCount(size, "target")}${edgeData.calibrated ? `: ${formatInteger(known)} known and ${formatInteger(newCount)} new` : ""}.`,
    embeddedCount < size ? `This page lists ${formatInteger(embeddedCount)} of them.` : "",
    row === undefined ? "" : drawActivity(regulator, row, getCurrentGrouping()),
  ]
    .filter(Boolean)
    .join(" ");
  getElement("regulon-file").hidden = embeddedCount < size;
});

getElement("regulator").append(
  ...regulons.regulators
    .map(({ regulator }) => regulator)
    .sort(compareNaturally)
    .map((name) => new Option(name, name)),
);
getElement("group-by").append(
  new Option("sample", BY_SAMPLE),
  ...activityGroupings.map(({ name }) => new Option(name, name)),
);
getElement("group-by").parentNode.hidden = !activityGroupings.length;
urlState.bind(getElement("regulator"), "regulator", { defaultValue: defaultRegulon.regulator });
urlState.bind(getElement("group-by"), "by", { defaultValue: defaultGroupingName });
getElement("regulon-network").addEventListener("click", () => showGene(getCurrentRegulon().regulator));
getElement("regulon-file").append(
  ...createRegulonExportButtons(
    "this regulon",
    () => `${getCurrentRegulon().regulator}-regulon`,
    () => targetsByRegulator.get(getCurrentRegulon().regulator),
  ),
);
if (regulons.is_complete)
  getElement("regulon-files").append(
    createToolbar(
      ...createRegulonExportButtons(
        "all",
        () => "regulons",
        () => [...targetsByRegulator.values()].flat(),
      ),
    ),
  );
getElement("to-regulon").addEventListener("click", () => showRegulon(urlState.get("gene")));
urlState.watch(["gene"], () => (getElement("to-regulon").hidden = !targetsByRegulator.has(urlState.get("gene"))));
