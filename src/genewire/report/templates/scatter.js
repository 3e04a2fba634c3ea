"use strict";
// Plots of samples, and decoding of the values that report/expression_data.py embeds.
const GROUP_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#333333", "#B8A800"];
const MARKER_PATHS = [
  "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  "m0-5l4.5 8h-9z",
  "m-3.5-3.5h7v7h-7z",
  "m0-5l5 5l-5 5l-5-5z",
  "m0 5l4.5-8h-9z",
];
const GRID_STYLE = { stroke: "#edf0f3" };
const AXIS_STYLE = { stroke: "#9aa5b1", fill: "none" };

// Colours distinguish the first eight groups. Each further eight get another marker shape.
const drawMarker = (group, x, y, attributes) =>
  createSvgElement("path", {
    d: `M${x.toFixed(2)} ${y.toFixed(2)}${MARKER_PATHS[Math.floor(group / GROUP_COLOURS.length) % MARKER_PATHS.length]}`,
    fill: GROUP_COLOURS[group % GROUP_COLOURS.length],
    ...attributes,
  });
const getGroupName = (grouping, group) => grouping.labels[group] || "(empty)";
const createGroupLegend = (grouping) =>
  (grouping?.labels ?? [])
    .map((_, group) => ({ text: getGroupName(grouping, group), drawSymbol: () => drawMarker(group, 20, 6) }))
    .sort((a, b) => compareNaturally(a.text, b.text));

/** Returns the `name`, `group` index and tooltip `title` of the sample at index `sample`. */
function describeSample(name, grouping, sample) {
  const group = grouping?.codes[sample] ?? 0;
  return { name, group, title: grouping ? `${name} (${grouping.name}: ${getGroupName(grouping, group)})` : name };
}

function drawSamplePoint(point, x, y, opacity) {
  const node = drawMarker(point.group, x, y, { class: "point", opacity });
  node.append(createSvgElement("title", {}, point.title));
  return node;
}

/** Writes a point's tooltip to `statusLine`, because touch screens show no tooltips. */
function showSampleNamesOnHover(container, statusLine) {
  container.addEventListener("pointerover", ({ target }) => {
    if (target.matches(".point")) statusLine.textContent = target.textContent;
  });
}

/** Returns `toPixel`, which maps the range of `values` to the pixels `start` to `end`, and round `ticks`. */
function createLinearScale(values, start, end) {
  const min = Math.min(...values);
  const max = Math.max(...values);
  const padding = 0.05 * (max - min || 1);
  const low = min - padding;
  const high = max + padding;
  const maxIntervalCount = Math.abs(end - start) < 250 ? 5 : 7;
  const magnitude = 10 ** Math.floor(Math.log10((high - low) / maxIntervalCount));
  const step = magnitude * [1, 2, 5, 10].find((factor) => maxIntervalCount * factor * magnitude >= high - low);
  const firstTickIndex = Math.ceil(low / step);
  const ticks = Array.from({ length: Math.floor(high / step) - firstTickIndex + 1 }, (_, index) =>
    Number(((firstTickIndex + index) * step).toPrecision(12)),
  );
  return { ticks, toPixel: (value) => start + ((end - start) * (value - low)) / (high - low) };
}

const formatTick = (value) =>
  Math.abs(value) >= 1e4
    ? value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 6 })
    : String(value);

/** Returns the SVG elements of an x axis: grid lines, tick labels, axis lines and title. */
const drawXAxis = (xScale, titleLines, { left, right, top, bottom }) => [
  ...xScale.ticks.flatMap((value) => [
    createSvgElement("path", { ...GRID_STYLE, d: `M${xScale.toPixel(value)} ${top}V${bottom}` }),
    createSvgElement(
      "text",
      { x: xScale.toPixel(value), y: bottom + LINE_HEIGHT, "text-anchor": "middle", fill: MUTED_COLOUR },
      formatTick(value),
    ),
  ]),
  createSvgElement("path", { ...AXIS_STYLE, d: `M${left} ${top}V${bottom}H${right}` }),
  ...titleLines.map((line, index) =>
    createSvgElement(
      "text",
      { class: "x-title", x: (left + right) / 2, y: bottom + LINE_HEIGHT * (index + 2) + 2, "text-anchor": "middle" },
      line,
    ),
  ),
];

/**
 * Returns a function that decodes the points of two genes, or returns null if either is not embedded.
 * Its `drivingPoints` are the [sample, x, y] of the samples that drive the edge.
 */
function createPointReader(expression) {
  const levels = atob(expression.levels);
  const rowsByGene = new Map(expression.genes.map((name, row) => [name, row]));
  const valuesPerGene = levels.length / rowsByGene.size; // with a lag, the earlier values and then the later ones
  const decodeValue = (row, column) =>
    expression.minima[row] + (expression.ranges[row] * levels.charCodeAt(row * valuesPerGene + column)) / 255;
  return (xGene, yGene, drivingPoints = []) => {
    if (!rowsByGene.has(xGene) || !rowsByGene.has(yGene)) return null;
    const sampledPoints = Array.from({ length: expression.plotted_sample_count }, (_, sample) => ({
      sample,
      x: decodeValue(rowsByGene.get(xGene), sample),
      y: decodeValue(rowsByGene.get(yGene), valuesPerGene - expression.plotted_sample_count + sample),
    }));
    const highlightedPoints = drivingPoints.map(([sample, x, y]) => ({ sample, x, y, isHighlighted: true }));
    return [
      ...sampledPoints.filter((point) => !highlightedPoints.some((highlighted) => highlighted.sample === point.sample)),
      ...highlightedPoints,
    ];
  };
}

/**
 * Returns a scatter plot. Points come from `describeSample`, with `x`, `y` and optionally `isHighlighted`.
 * The axes span `axisPoints`, so that panels can share them.
 */
function drawScatterPlot(points, titles, width, height, axisPoints = points) {
  const yTitleLines = wrapText(titles.y, height - 50);
  const left = 46 + LINE_HEIGHT * yTitleLines.length;
  const right = width - 16;
  const top = 16;
  const xTitleLines = wrapText(titles.x, right - left);
  const bottom = height - 10 - LINE_HEIGHT * (1 + xTitleLines.length);
  const xScale = createLinearScale(
    axisPoints.map((point) => point.x),
    left,
    right,
  );
  const yScale = createLinearScale(
    axisPoints.map((point) => point.y),
    bottom,
    top,
  );
  const axes = [
    ...yScale.ticks.flatMap((value) => [
      createSvgElement("path", { ...GRID_STYLE, d: `M${left} ${yScale.toPixel(value)}H${right}` }),
      createSvgElement(
        "text",
        { x: left - 6, y: yScale.toPixel(value) + 4, "text-anchor": "end", fill: MUTED_COLOUR },
        formatTick(value),
      ),
    ]),
    ...yTitleLines.map((line, index) =>
      createSvgElement(
        "text",
        {
          transform: `translate(${LINE_HEIGHT * (index + 1)} ${(top + bottom) / 2}) rotate(-90)`,
          "text-anchor": "middle",
        },
        line,
      ),
    ),
    ...drawXAxis(xScale, xTitleLines, { left, right, top, bottom }),
  ];
  const markers = points.map((point) =>
    drawSamplePoint(point, xScale.toPixel(point.x), yScale.toPixel(point.y), points.length > 500 ? 0.5 : 0.8),
  );
  // Two highlighted samples are often close, so the upper one is labelled above and the lower one below.
  const highlights = points
    .filter((point) => point.isHighlighted)
    .sort((a, b) => b.y - a.y)
    .flatMap((point, index) => {
      const cx = xScale.toPixel(point.x);
      const cy = yScale.toPixel(point.y);
      const labelPosition = cx > width / 2 ? { x: cx - 12, "text-anchor": "end" } : { x: cx + 12 };
      return [
        createSvgElement("circle", {
          class: "ring",
          cx,
          cy,
          r: 9,
          fill: "none",
          stroke: TEXT_COLOUR,
          "stroke-width": 1.5,
        }),
        createSvgElement(
          "text",
          {
            class: "name",
            y: Math.min(cy + (index ? 13 : -5), bottom - 4),
            "font-weight": "bold",
            ...TEXT_OUTLINE,
            ...labelPosition,
          },
          point.name,
        ),
      ];
    });
  return createSvgRoot(width, height, ...axes, ...markers, ...highlights);
}

/**
 * Returns a strip plot of the points' `y`, with their optional `marker` index and `opacity`.
 * Each of `groups` has the `group` of its points, a `text`, a `mean` and an `sd`.
 */
function drawStripPlot(points, groups, title, minWidth, maxLength) {
  const rowHeight = groups.length > 25 ? 16 : 26;
  const left =
    14 +
    measureLabelWidth(
      groups.map(({ text }) => text),
      maxLength,
    );
  const width = Math.max(minWidth, left + MIN_PLOT_AREA_WIDTH);
  const right = width - 16;
  const top = 8;
  const bottom = 8 + rowHeight * groups.length;
  const xTitleLines = wrapText(title, right - left);
  const xScale = createLinearScale(
    [...points.map(({ y }) => y), ...groups.flatMap(({ mean, sd }) => [mean - sd, mean + sd])],
    left,
    right,
  );
  const rowCentres = new Map(groups.map(({ group }, index) => [group, top + rowHeight * (index + 0.5)]));
  const getJitter = (index) => 0.55 * rowHeight * (((index * 0.618) % 1) - 0.5);
  return createSvgRoot(
    width,
    bottom + 10 + LINE_HEIGHT * (1 + xTitleLines.length),
    ...drawXAxis(xScale, xTitleLines, { left, right, top, bottom }),
    ...points.map((point, index) =>
      drawSamplePoint(
        { ...point, group: point.marker ?? 0 },
        xScale.toPixel(point.y),
        rowCentres.get(point.group) + getJitter(index),
        point.opacity ?? 0.45,
      ),
    ),
    ...groups.flatMap(({ group, text, mean, sd }) => [
      createSvgElement(
        "text",
        { x: left - 6, y: rowCentres.get(group) + 4, "text-anchor": "end" },
        truncateText(text, maxLength),
        createSvgElement("title", {}, text),
      ),
      createSvgElement("path", {
        class: "mean",
        d: `M${xScale.toPixel(mean)} ${rowCentres.get(group) - 7}v14M${xScale.toPixel(mean - sd)} ${rowCentres.get(group)}H${xScale.toPixel(mean + sd)}`,
        stroke: TEXT_COLOUR,
        "stroke-width": 1.6,
      }),
    ]),
  );
}
