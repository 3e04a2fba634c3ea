"use strict";
// The dialog's view of an edge of a contrast: its group beside the baseline, and its strength in each group.
const PANEL_HEIGHT = 270;
const BAR_HEIGHT = 20;
const UNMEASURED_NOTE =
  "A strength is blank where a gene is constant or too rarely detected. The comparison counts it as 0.";

const translatePlot = (plot, x, y) => createSvgElement("g", { transform: `translate(${x} ${y})` }, ...plot.childNodes);

/** Draws a bar per group. `getPanelIndex(group)` is 0 for the edge's group, 1 for its baseline, and else -1. */
function drawStrengthBars(edge, getPanelIndex, width, maxLength) {
  const box = {
    left: Math.min(14 + measureLabelWidth(edgeData.groups, maxLength), width - MIN_PLOT_AREA_WIDTH),
    right: width - 50,
    top: 4,
    bottom: 4 + BAR_HEIGHT * edgeData.groups.length,
  };
  const strengths = edgeData.groups.map((name) => edge[edgeData.strength_prefix + name]);
  const xScale = createLinearScale([0, ...strengths], box.left, box.right);
  return createSvgRoot(
    width,
    box.bottom + 10 + 2 * LINE_HEIGHT,
    ...drawXAxis(xScale, ["strength"], box),
    ...strengths.flatMap((strength, group) => {
      const y = box.top + BAR_HEIGHT * (group + 0.5);
      return [
        createSvgElement(
          "text",
          { x: box.left - 6, y: y + 4, "text-anchor": "end" },
          truncateText(edgeData.groups[group], maxLength),
        ),
        createSvgElement("path", {
          class: "bar",
          d: `M${xScale.toPixel(0)} ${y}H${xScale.toPixel(strength)}`,
          stroke: GROUP_COLOURS[getPanelIndex(group)] ?? "#A3ADB8",
          "stroke-width": 12,
        }),
        createSvgElement(
          "text",
          { x: width - 6, y: y + 4, "text-anchor": "end" },
          strength ? formatDecimal(strength) : "",
        ),
      ];
    }),
  );
}

/** Returns sentences on whether `edge` is selected, and on what its type of change means. */
function describeChange(edge) {
  const isWeaker = Math.abs(edge.strength) < Math.abs(edge.strength_against);
  const weakerSide = isWeaker ? edge.group : edge.against;
  const strongerSide = isWeaker ? edge.against : edge.group;
  const isAbsent = ["lost", "gained"].includes(edge.change);
  const isUnmeasured = !(isWeaker ? edge.strength : edge.strength_against);
  let meaning = `the correlation is weaker in ${weakerSide} than in ${strongerSide}, with the same sign`;
  if (edge.change === "reversed") meaning = "the correlation has opposite signs on the two sides";
  else if (isUnmeasured) meaning = `the correlation cannot be measured in ${weakerSide}`;
  else if (isAbsent)
    meaning = `in ${weakerSide}, the correlation is under ${formatPercent(edgeData.max_absent_ratio)} of that in ${strongerSide}, or within noise of 0`;
  const qValue = `q = ${formatAgainstLimit(edge.q_value, edgeData.max_q, formatQValue)}`;
  const comparison = `${edge.change} in ${edge.group}, against ${edge.against}`;
  return [
    edge.selected
      ? `Selected as ${comparison} (${qValue}): ${meaning}.`
      : `Not selected in ${edge.group}, against ${edge.against}:`,
    edge.via ? `it differs (${qValue}), but is explained by ${edge.via}.` : "",
    edge.selected || edge.via ? "" : `${qValue} is above ${edgeData.max_q}.`,
    edge.regulator_off ? `${edge.regulator} is not expressed in ${weakerSide}.` : "",
  ]
    .filter(Boolean)
    .join(" ");
}

/** Returns a function that fills the view for an edge. */
function createEdgePlot(expression) {
  const readPoints = createPointReader(expression);
  const showFigure = createFigure(getElement("scatter"));

  function drawComparison(edge, points, width, maxLabelLength) {
    const getPanelIndex = (group) => {
      if (edgeData.groups[group] === edge.group) return 0;
      const isAgainstAllOthers = !edgeData.groups.includes(edge.against);
      return isAgainstAllOthers || edgeData.groups[group] === edge.against ? 1 : -1;
    };
    const comparedPoints = points?.filter(({ sample }) => getPanelIndex(expression.group[sample]) >= 0);
    const columnCount = width > 560 ? 2 : 1;
    const panels = (points ? [edge.group, edge.against] : []).map((name, panelIndex) => {
      const panelPoints = points
        .filter(({ sample }) => getPanelIndex(expression.group[sample]) === panelIndex)
        .map((point) => ({
          ...point,
          group: panelIndex,
          title: `${expression.samples[point.sample]} (${edgeData.groups[expression.group[point.sample]]})`,
        }));
      const panel = drawScatterPlot(
        panelPoints,
        { x: `${edge.regulator} in ${name}`, y: edge.target },
        width / columnCount,
        PANEL_HEIGHT,
        comparedPoints,
      );
      return translatePlot(
        panel,
        ((panelIndex % columnCount) * width) / columnCount,
        Math.floor(panelIndex / columnCount) * PANEL_HEIGHT,
      );
    });
    const top = (panels.length / columnCount) * PANEL_HEIGHT;
    const bars = drawStrengthBars(edge, getPanelIndex, width, maxLabelLength);
    return createSvgRoot(width, top + bars.height.baseVal.value, ...panels, translatePlot(bars, 0, top));
  }

  showSampleNamesOnHover(getElement("scatter"), getElement("plot-sample"));
  return (edge) => {
    const points = readPoints(edge.regulator, edge.target);
    const hasUnmeasuredGroup = edgeData.groups.some((name) => !edge[edgeData.strength_prefix + name]);
    getElement("plot-finding").textContent = describeChange(edge);
    getElement("plot-sample").textContent = points
      ? "Point at or tap a sample for its name."
      : "To stay small, this page lacks the values of one of these genes.";
    showFigure({
      name: `${edge.regulator}-${edge.target}-${edge.group}`,
      title: getElement("dialog-title").textContent,
      notes: [
        ...(points ? [`Both panels have the same axes: ${expression.units}.`] : []),
        ...(hasUnmeasuredGroup ? [UNMEASURED_NOTE] : []),
      ],
      legendEntries: createGroupLegend({ labels: [edge.group, edge.against] }),
      draw: (...limits) => drawComparison(edge, points, ...limits),
    });
  };
}
