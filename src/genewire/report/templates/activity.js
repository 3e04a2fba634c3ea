"use strict";
// Plots a regulator's activity, which report/regulons.py embeds in hundredths.
const ACTIVITY_TITLE = "Activity (SD from the mean of all samples)";
const MAX_GROUPS_IN_NAME_ORDER = 12; // names may be doses or times; more groups are sorted by mean
const LISTED_EXTREME_COUNT = 3;
const MIN_ACTIVITY_RANGE = 0.2; // in SD; if the means of all groups lie closer, none is called the most active

const rankGroupsByActivity = (grouping, row) =>
  grouping.labels
    .map((_, group) => ({
      group,
      text: getGroupName(grouping, group),
      size: grouping.sizes[group],
      mean: grouping.means[row][group] / 100,
      sd: grouping.sds[row][group] / 100,
    }))
    .sort((a, b) => b.mean - a.mean);

const hasDistinctMeans = (rankedGroups) => rankedGroups[0].mean - rankedGroups.at(-1).mean >= MIN_ACTIVITY_RANGE;

/** Returns a sentence on the extremes of `ranked`: the groups of `grouping`, or samples if there is none. */
function describeActivityExtremes(ranked, grouping, hasAllSamples) {
  if (grouping && !hasDistinctMeans(ranked))
    return `Its mean activity differs by under ${MIN_ACTIVITY_RANGE} SD between the groups of ${grouping.name}.`;
  const listedCount = Math.min(LISTED_EXTREME_COUNT, Math.floor(ranked.length / 2));
  const formatLeadingNames = (items) => formatList(items.slice(0, listedCount).map((item) => item.text ?? item.name));
  const subject = grouping || hasAllSamples ? "Its" : "Among the samples shown, its";
  return `${subject} activity is highest in ${grouping ? "" : "the samples "}${formatLeadingNames(ranked)}, and lowest in ${formatLeadingNames(ranked.toReversed())}.`;
}

/** Returns `draw(regulator, row, grouping)`, which plots the activity and returns a sentence on its extremes. */
function createActivityPlot(container, activity) {
  let exportedTable;
  const showFigure = createFigure(
    container,
    createButton("Save TSV", () => saveText(exportedTable.name, "tsv", formatTsv(exportedTable.rows))),
  );
  showSampleNamesOnHover(container, getElement("activity-sample"));

  return (regulator, row, grouping) => {
    const points = activity.samples.map((name, index) => ({
      ...describeSample(name, grouping, index),
      x: activity.sample_numbers[index],
      y: activity.values[row][index] / 100,
    }));
    const notes =
      points.length < activity.sample_count
        ? [`The points are ${formatInteger(points.length)} random samples of ${formatInteger(activity.sample_count)}.`]
        : [];
    const figure = {
      name: `${regulator}-activity-by-${grouping?.name ?? "sample"}`,
      title: `Activity of ${regulator}, by ${grouping?.name ?? "sample"}`,
      notes,
    };
    const ranked = grouping ? rankGroupsByActivity(grouping, row) : points.toSorted((a, b) => b.y - a.y);
    if (grouping) {
      const groups =
        ranked.length > MAX_GROUPS_IN_NAME_ORDER ? ranked : ranked.toSorted((a, b) => compareNaturally(a.text, b.text));
      const rows = groups.map((group) => ({ ...group, text: `${group.text} (${formatInteger(group.size)})` }));
      notes.push("Black marks are the mean ± SD of all the group's samples, whose number is in brackets.");
      exportedTable = {
        ...figure,
        rows: [
          [grouping.name, "samples", "mean", "sd"],
          ...groups.map(({ text, size, mean, sd }) => [text, size, mean, sd]),
        ],
      };
      showFigure({ ...figure, draw: (...limits) => drawStripPlot(points, rows, ACTIVITY_TITLE, ...limits) });
    } else {
      ranked[0].isHighlighted = true;
      ranked.at(-1).isHighlighted = true;
      exportedTable = { ...figure, rows: [["sample", "activity"], ...points.map(({ name, y }) => [name, y])] };
      showFigure({
        ...figure,
        draw: (width) =>
          drawScatterPlot(points, { x: "Samples, in the order of your table", y: ACTIVITY_TITLE }, width, 320),
      });
    }
    getElement("activity-sample").textContent = "Point at or tap a sample for its name.";
    return describeActivityExtremes(ranked, grouping, points.length === activity.sample_count);
  };
}
