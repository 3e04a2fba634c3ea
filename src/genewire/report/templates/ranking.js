"use strict";
// The report of a regulator ranking. In urlState, `group` and `regulator` name the pair whose details are shown.
const MAX_STRIP_PLOT_GROUP_COUNT = 30;
const ranking = readEmbeddedJson("ranking-data");
const { comparisons, activity } = ranking;

const comparisonsByLabel = new Map(comparisons.map((comparison) => [comparison.label, comparison]));
const decodeTable = (table) =>
  decodeRecords(table).map((row) => ({ ...row, comparison: comparisonsByLabel.get(row.group) }));
const regulatorRows = decodeTable(ranking.regulators);
const regulatorRowsByComparison = Map.groupBy(regulatorRows, (row) => row.comparison);
const targetRowsByComparison = Map.groupBy(decodeTable(ranking.targets), (row) => row.comparison);
const activityByRegulator = new Map(activity?.regulators.map((name, index) => [name, activity.values[index]]));
const defaultComparison = comparisons[ranking.default_comparison];

const getCurrentComparison = () => comparisonsByLabel.get(urlState.get("group")) ?? defaultComparison;
const getCurrentRegulatorRows = () => regulatorRowsByComparison.get(getCurrentComparison()) ?? [];
const getCurrentRegulator = () => urlState.get("regulator") ?? getCurrentRegulatorRows()[0]?.regulator;
const getCurrentTargetRows = () =>
  (targetRowsByComparison.get(getCurrentComparison()) ?? []).filter((row) => row.regulator === getCurrentRegulator());
const showDetails = (regulator, comparison) => urlState.navigate({ regulator, group: comparison.label, at: "details" });

// The heatmap.

const showHeatmap = createFigure(
  getElement("heatmap"),
  createButton("Save TSV", () => {
    const { rows, columns } = buildHeatmap();
    const body = rows.map(({ label, entries }) => [label, ...entries.map(({ value }) => value)]);
    saveText("regulators-by-group", "tsv", formatTsv([["regulator", ...columns.map(({ label }) => label)], ...body]));
  }),
);

/** Returns the `rows` and `columns` of the chosen page of groups, with each group's top regulators. */
function buildHeatmap() {
  const page = ranking.heatmaps[Number(urlState.get("page"))] ?? ranking.heatmaps[0];
  const topCount = Number(urlState.get("top")) || ranking.default_top_count;
  const columns = page.comparisons.map((index) => comparisons[index]);
  const createEntry = (regulator, comparison, record) => {
    const [rank, value, isSelected, isUnexpressed] = record ?? [null, null, false, false];
    const findings = [
      record ? `rank ${formatInteger(rank)}, ${formatDecimal(value)}` : "not ranked",
      ...(isSelected ? ["selected"] : []),
      ...(isUnexpressed ? ["not expressed"] : []),
    ];
    const title = `${regulator} in ${comparison.label}: ${findings.join(", ")}`;
    return { rank, value, isSelected, isUnexpressed, title, onClick: () => showDetails(regulator, comparison) };
  };
  const candidateRows = page.regulators.map((label, rowIndex) => {
    const entries = columns.map((column, index) => createEntry(label, column, page.entries[rowIndex][index]));
    const ranks = entries.map(({ rank }) => rank ?? Infinity);
    const bestRank = Math.min(...ranks);
    return { label, entries, bestRank, bestColumn: ranks.indexOf(bestRank) };
  });
  const rows = candidateRows
    .filter(({ bestRank }) => bestRank <= topCount)
    .sort((a, b) => a.bestColumn - b.bestColumn || a.bestRank - b.bestRank);
  return { rows, columns, topCount, isTruncated: topCount > page.complete_rank };
}

urlState.watch(["page", "top"], () => {
  const { rows, columns, topCount, isTruncated } = buildHeatmap();
  const entries = rows.flatMap((row) => row.entries);
  const legendEntries = [];
  if (entries.some(({ isSelected }) => isSelected))
    legendEntries.push({ text: `selected (q ≤ ${ranking.max_q})`, drawSymbol: () => drawSelectedMark(20, 6) });
  if (entries.some(({ isUnexpressed }) => isUnexpressed))
    legendEntries.push({ text: "the regulator is not expressed", drawSymbol: () => drawUnexpressedMark(20, 6) });
  const labels = columns.map(({ label }) => label);
  showHeatmap({
    name: "regulators-by-group",
    title: `The top ${formatCount(topCount, "regulator")} of ${columns.length > 1 ? "each group" : labels[0]}`,
    legendEntries,
    notes: isTruncated ? [`Only the ${formatInteger(rows.length)} regulators with the best ranks are drawn.`] : [],
    draw: (...limits) =>
      columns.length > 1
        ? drawHeatmap(rows, labels, ranking.value_title, ...limits)
        : drawEntryBars(rows, ranking.value_title, ranking.is_signed, ...limits),
  });
});
getElement("heatmap").addEventListener("pointerover", ({ target }) => {
  const entry = target.closest(".entry");
  if (entry) getElement("heatmap-entry").textContent = entry.textContent;
});
urlState.bind(getElement("top-count"), "top", { defaultValue: String(ranking.default_top_count) });
if (getElement("heatmap-page")) urlState.bind(getElement("heatmap-page"), "page", { defaultValue: "0" });

// The tables.

const renderGroup = ({ group }) => createElement("span", { className: "long", title: group }, group);
const REGULATOR_COLUMNS = [
  {
    field: "regulator",
    title: "Regulator",
    filter: "text",
    className: "pinned",
    render: (row) =>
      createButton(row.regulator, () => showDetails(row.regulator, row.comparison), { className: "link" }),
  },
  { field: "group", title: "Group", filter: "text", render: renderGroup },
  { field: "rank", title: "Rank", filter: "max", isCount: true, format: formatInteger },
  { field: "score", title: "Score", filter: "min", format: formatDecimal },
  { field: "effect", title: "Effect", filter: "min", format: formatDecimal },
  { field: "q_value", title: "q-value", filter: "max", format: formatQValue },
  { field: "selected", title: "Selected", filter: "choice", labels: YES_NO },
  { field: "specificity", title: "Specificity", filter: "min", format: formatDecimal },
  { field: "expressed", title: "Expressed", filter: "choice", labels: YES_NO },
  { field: "log2_fold_change", title: "Own log2 fold change", filter: "min", format: formatDecimal },
  { field: "leading_targets", title: "Leading targets", filter: "text" },
];
const TARGET_COLUMNS = [
  { field: "target", title: "Target", filter: "text", className: "pinned" },
  { field: "log2_fold_change", title: "Log2 fold change", filter: "min", format: formatDecimal },
  { field: "statistic", title: "Statistic", filter: "min", format: formatDecimal },
  { field: "sign", title: "Sign", filter: "choice", labels: { 1: "+", "-1": "−" } },
  { field: "evidence", title: "Evidence", filter: "text" },
];
const selectColumns = (columns, table) => columns.filter(({ field }) => table.displayed_fields.includes(field));

createTable(getElement("table"), {
  name: "regulators",
  noun: "row",
  columns: selectColumns(REGULATOR_COLUMNS, ranking.regulators),
  getRows: () => regulatorRows,
  onRowClick: (row) => showDetails(row.regulator, row.comparison),
  exportedFields: ranking.regulators.fields,
});
createTable(getElement("targets"), {
  name: "targets",
  noun: "target",
  columns: selectColumns(TARGET_COLUMNS, ranking.targets),
  getRows: getCurrentTargetRows,
  watchedKeys: ["group", "regulator"],
  pageSize: 10,
  exportedFields: ranking.targets.fields,
  getFileName: () => `${getCurrentRegulator()}-${getCurrentComparison().label}-targets`,
});

// One regulator in one group.

/** Returns the points of the units in the stratum of `comparison`, with the regulator's activity as `y`. */
const listActivityPoints = (regulator, comparison) =>
  activity.units
    .map((unit, index) => ({ ...unit, y: activityByRegulator.get(regulator)[index] }))
    .filter(({ within, y }) => (within || "") === comparison.within && y !== null)
    .map((point) => ({ ...point, title: `${point.name}: ${formatDecimal(point.y)}` }));

/** Returns the rows of a strip plot. Of many groups it keeps the compared ones, and the most active others. */
function summarizeGroups(points, comparison) {
  const rows = [...Map.groupBy(points, (point) => point.group)].map(([group, members]) => {
    const mean = members.reduce((sum, { y }) => sum + y, 0) / members.length;
    const sumOfSquares = members.reduce((sum, { y }) => sum + (y - mean) ** 2, 0);
    const sd = Math.sqrt(sumOfSquares / Math.max(1, members.length - 1));
    const priority = [comparison.baseline_group, comparison.label].indexOf(group);
    return { group, text: `${group} (${formatInteger(members.length)})`, mean, sd, priority };
  });
  return rows.sort((a, b) => b.priority - a.priority || b.mean - a.mean).slice(0, MAX_STRIP_PLOT_GROUP_COUNT);
}

function describeActivityFigure(regulator, comparison, points) {
  const figure = {
    name: `${regulator}-activity`,
    title: `Activity of ${regulator}${comparison.within ? ` in ${comparison.within}` : ""}, by ${activity.by}`,
  };
  const unitNote = `Each point is ${activity.unit_description}.`;
  if (activity.is_trend) {
    const trendPoints = points.map((point) => ({ ...point, group: 0, x: point.trend_value }));
    const titles = { x: activity.by, y: activity.title };
    return { ...figure, notes: [unitNote], draw: (width) => drawScatterPlot(trendPoints, titles, width, 320) };
  }
  const rows = summarizeGroups(points, comparison);
  const groupCount = new Set(points.map(({ group }) => group)).size;
  const replicates = [...new Set(points.map(({ replicate }) => replicate))].sort(compareNaturally);
  const marksReplicates = activity.is_paired && replicates.length <= GROUP_COLOURS.length;
  const drawnPoints = points
    .filter((point) => rows.some(({ group }) => group === point.group))
    .map((point) => ({ ...point, marker: marksReplicates ? replicates.indexOf(point.replicate) : 0, opacity: 0.85 }));
  const notes = [`${unitNote} Black marks are the mean ± SD of a group's points, whose number is in brackets.`];
  if (rows.length < groupCount) notes.push(`${rows.length} of ${formatInteger(groupCount)} groups are drawn.`);
  return {
    ...figure,
    notes,
    legendEntries: marksReplicates ? createGroupLegend({ labels: replicates }) : [],
    draw: (...limits) => drawStripPlot(drawnPoints, rows, activity.title, ...limits),
  };
}

function describeDirection(isHigher, { against }) {
  if (activity?.is_trend) return `${isHigher ? "rises" : "falls"} with ${activity.by}`;
  return `is ${isHigher ? "higher" : "lower"}${against ? ` than in ${against}` : ""}`;
}

function describeRegulator(regulator, comparison, row) {
  if (!row) return `This page has no row for ${regulator} in ${comparison.label}; see regulators.tsv.`;
  const sentences = [
    `${regulator} has rank ${formatInteger(row.rank)} of ${formatInteger(comparison.regulator_count)}.`,
  ];
  if (row.direction) {
    const subject = row.selected ? "Its activity" : "The estimate of its activity";
    sentences.push(
      `${subject} ${describeDirection(row.effect > 0, comparison)} (effect ${formatDecimal(row.effect)}).`,
    );
  } else if (row.effect !== null) {
    sentences.push(`Its targets show no common direction (effect ${formatDecimal(row.effect)}).`);
  }
  if (row.q_value == null) sentences.push("It has no q-value, so the rank is only descriptive.");
  else {
    const qValue = formatAgainstLimit(row.q_value, ranking.max_q, formatQValue);
    sentences.push(`It is ${row.selected ? "" : "not "}selected (q = ${qValue}).`);
  }
  if (row.expressed === false)
    sentences.push(
      `${regulator} itself is not expressed, so any change in these targets more likely has another cause.`,
    );
  return sentences.join(" ");
}

/** Returns why the page has no table of targets for `row`, which is undefined if the page lacks that too. */
function explainMissingTargets(row) {
  if (row && !row.leading_targets) return "None of its targets adds to its score.";
  const reason =
    row && !row.selected && row.rank > ranking.max_rank_with_targets
      ? `Only each group's top ${ranking.max_rank_with_targets} and selected regulators have a table of targets.`
      : "To stay quick, this page omits this table; see targets.tsv.";
  return row ? `${reason} Its leading targets are ${row.leading_targets}.` : reason;
}

function saveActivityTable() {
  const regulator = getCurrentRegulator();
  const points = listActivityPoints(regulator, getCurrentComparison());
  const rows = points.map((point) => [point.name, activity.is_trend ? point.trend_value : point.group, point.y]);
  saveText(`${regulator}-activity`, "tsv", formatTsv([["unit", activity.by, "activity"], ...rows]));
}

const showActivity = activity && createFigure(getElement("activity"), createButton("Save TSV", saveActivityTable));
if (activity) showSampleNamesOnHover(getElement("activity"), getElement("activity-sample"));

urlState.watch(["group", "regulator"], () => {
  const comparison = getCurrentComparison();
  const regulator = getCurrentRegulator();
  const rows = getCurrentRegulatorRows();
  const row = rows.find((candidate) => candidate.regulator === regulator);
  const options = rows.map((candidate) => new Option(`${candidate.rank}. ${candidate.regulator}`, candidate.regulator));
  getElement("regulator").replaceChildren(...options, ...(row ? [] : [new Option(regulator, regulator)]));
  getElement("regulator").value = regulator;
  getElement("group").value = comparison.label;
  getElement("details-title").textContent = comparisons.length > 1 ? `${regulator} in ${comparison.label}` : regulator;
  getElement("details-status").textContent = describeRegulator(regulator, comparison, row);
  getElement("targets-absent").textContent = getCurrentTargetRows().length ? "" : explainMissingTargets(row);
  getElement("targets").hidden = !getCurrentTargetRows().length;
  if (!activity) return;
  const points = activityByRegulator.has(regulator) ? listActivityPoints(regulator, comparison) : [];
  getElement("activity").hidden = !points.length;
  getElement("activity-absent").textContent = points.length ? "" : `This page lacks the activity of ${regulator}.`;
  getElement("activity-sample").textContent = points.length ? "Point at or tap a point for its name." : "";
  if (points.length) showActivity(describeActivityFigure(regulator, comparison, points));
});
getElement("group").append(...comparisons.map(({ label }) => new Option(label, label)));
getElement("group").value = getCurrentComparison().label;
getElement("group").parentNode.hidden = comparisons.length === 1;
getElement("group").addEventListener("change", ({ target }) =>
  urlState.set({ group: target.value, regulator: null, at: "details" }),
);
getElement("regulator").addEventListener("change", ({ target }) =>
  urlState.set({ regulator: target.value, at: "details" }),
);
