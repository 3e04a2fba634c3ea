"use strict";
// The dialog's view of an edge of an analysis: why it is selected or not, and a plot of its two genes.
function describeSelectionByProbability(edge) {
  const comparison = edge.selected ? "at least" : "below";
  const source = edgeData.regulators_with_prior.includes(edge.regulator)
    ? `It weighs how much ${edge.target} is expressed like the known targets of ${edge.regulator}, so the two genes themselves need not vary together.`
    : `Your prior has no target of ${edge.regulator}, so it rests on the method's score.`;
  const probability = formatAgainstLimit(edge.probability, edgeData.min_probability, (value) => value.toPrecision(3));
  return `Its probability (${probability}) is ${comparison} ${edgeData.min_probability}. ${source}`;
}

function describeSelectionByTests(edge) {
  const isSignificant = edge.q_value <= edgeData.max_q;
  const isSupported = edge.support >= edgeData.min_support;
  const qValue = `q-value (${formatAgainstLimit(edge.q_value, edgeData.max_q, formatQValue)}) is ${isSignificant ? "at most" : "above"} ${edgeData.max_q}`;
  const support = `support (${formatAgainstLimit(edge.support, edgeData.min_support, formatPercent)}) is ${isSupported ? "at least" : "below"} ${formatPercent(edgeData.min_support)}`;
  const tests = `Its ${qValue}, ${isSignificant === isSupported ? "and" : "but"} its ${support}.`;
  if (!edge.via) return tests;
  return `${tests} It is explained by ${edge.via}: both genes have a stronger edge with it, and they are uncorrelated once it is allowed for.`;
}

function describeResponse({ regulator, target, log2_fold_change }, unmeasuredGenes) {
  const change = log2_fold_change == null ? "" : ` (log2 fold change ${formatDecimal(log2_fold_change)})`;
  const plotNote = unmeasuredGenes.includes(regulator)
    ? `${regulator} was not measured, and is drawn as -1 (down) or +1 (up) in its own samples, and 0 in the others.`
    : `The sign need not follow the slope, since a perturbed gene's own RNA may move either way.`;
  return `${regulator} was perturbed, and the edge rests on how ${target} responded${change}. ${plotNote}`;
}

function describeDriver(edge, { has_condition_groups: hasConditionGroups, unmeasured_genes: unmeasuredGenes }) {
  const { rests_on, driven_by, support } = edge;
  if (rests_on === "perturbation") return describeResponse(edge, unmeasuredGenes);
  const isMethodEdge = support >= edgeData.min_support;
  const sentences = {
    samples: `The correlation rests on one or two samples (${driven_by}), ringed in the plot. The others show no clear correlation.`,
    groups: `The correlation rests only on the differences between groups (${driven_by}). Within them there is no clear correlation.`,
    neither: `The correlation does not rest on one or two samples${hasConditionGroups ? ", nor only on differences between groups" : ""}.`,
    untested: `These genes have no clear correlation, so what drives the edge was not tested.${isMethodEdge ? " The method may have seen a curve, a delay, or a link once other genes are allowed for." : ""}`,
  };
  return sentences[rests_on] ?? "";
}

function describeEdge(edge, expression) {
  return [
    `Rank ${formatInteger(edge.rank)}, ${edge.selected ? "" : "not "}selected${edge.known ? ", in your prior" : ""}.`,
    edgeData.calibrated ? describeSelectionByProbability(edge) : describeSelectionByTests(edge),
    describeDriver(edge, expression),
    edge.evidence ? `Public data reports this edge: ${edge.evidence}.` : "",
  ]
    .filter(Boolean)
    .join(" ");
}

/** Returns a function that fills the view for an edge. */
function createEdgePlot(expression) {
  const groupingSelect = getElement("colour-by");
  const readPoints = createPointReader(expression);
  const showFigure = createFigure(getElement("scatter"));
  groupingSelect.append(...expression.groupings.map(({ name }, index) => new Option(name, index, false, index === 0)));
  groupingSelect.parentNode.hidden = !expression.groupings.length;
  let edge;
  let points;

  function drawPlot() {
    const grouping = expression.groupings[groupingSelect.value];
    const labelledPoints = points.map((point) => ({
      ...point,
      ...describeSample(expression.samples[point.sample], grouping, point.sample),
    }));
    const titles = {
      x: `${edge.regulator}${expression.lag ? `, ${formatCount(expression.lag, "time point")} earlier` : ""}: ${expression.units}`,
      y: `${edge.target}: ${expression.units}`,
    };
    getElement("plot-sample").textContent = "Point at or tap a sample for its name.";
    showFigure({
      name: `${edge.regulator}-${edge.target}`,
      title: getElement("dialog-title").textContent,
      legendEntries: createGroupLegend(grouping),
      draw: (width) => drawScatterPlot(labelledPoints, titles, width, Math.min(400, width)),
    });
  }

  groupingSelect.addEventListener("change", drawPlot);
  showSampleNamesOnHover(getElement("scatter"), getElement("plot-sample"));

  return (shownEdge) => {
    edge = shownEdge;
    points = readPoints(edge.regulator, edge.target, expression.driving_points[edge.rank]);
    getElement("plot-finding").textContent = describeEdge(edge, expression);
    getElement("plot-figure").hidden = !points;
    getElement("plot-absent").hidden = Boolean(points);
    const drivingIndex = expression.groupings.findIndex(({ name }) => name === edge.driving_column);
    if (drivingIndex >= 0) groupingSelect.value = drivingIndex;
    if (points) drawPlot();
  };
}
