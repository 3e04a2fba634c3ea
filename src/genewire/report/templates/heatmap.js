"use strict";
// Draws regulators by groups: a heatmap or, for one group, a bar chart.
const HEATMAP_ROW_HEIGHT = 19;
const MIN_HEATMAP_COLUMN_WIDTH = 19;
const MAX_HEATMAP_COLUMN_WIDTH = 64;
const HIGHER_COLOUR = [178, 53, 24];
const LOWER_COLOUR = [0, 98, 163];
const COLOUR_BAR_STEP_COUNT = 21;
const COLOUR_BAR_WIDTH = 200; // pixels, including its title

/** Returns the colour of `fraction`, which runs from -1 (blue) through 0 (nearly white) to 1 (red). */
function getDivergingColour(fraction) {
  const endColour = fraction < 0 ? LOWER_COLOUR : HIGHER_COLOUR;
  const weight = Math.min(Math.abs(fraction), 1);
  return `rgb(${endColour.map((channel) => Math.round(246 + (channel - 246) * weight)).join(",")})`;
}

const drawSelectedMark = (x, y, fill = TEXT_COLOUR) => createSvgElement("circle", { cx: x, cy: y, r: 2.6, fill });
const drawUnexpressedMark = (x, y, stroke = TEXT_COLOUR) =>
  createSvgElement("path", { d: `M${x - 3} ${y - 3}l6 6m0-6l-6 6`, stroke, "stroke-width": 1.3 });

/** Returns the marks of an entry, centred on (x, y). */
function drawEntryMarks({ isSelected, isUnexpressed }, x, y, colour) {
  const offset = isSelected && isUnexpressed ? 4 : 0;
  return [
    ...(isSelected ? [drawSelectedMark(x - offset, y, colour)] : []),
    ...(isUnexpressed ? [drawUnexpressedMark(x + offset, y, colour)] : []),
  ];
}

function createEntryNode(entry, ...children) {
  const node = createSvgElement("g", { class: "entry" }, ...children, createSvgElement("title", {}, entry.title));
  node.addEventListener("click", entry.onClick);
  return node;
}

const drawRowLabels = (rows, right, top, maxLabelLength) =>
  rows.map(({ label }, index) =>
    createSvgElement(
      "text",
      { class: "row-label", x: right, y: top + HEATMAP_ROW_HEIGHT * (index + 0.5) + 4, "text-anchor": "end" },
      truncateText(label, maxLabelLength),
    ),
  );

function drawColourBar(limit, title, left, top) {
  const stepWidth = 8;
  const width = stepWidth * COLOUR_BAR_STEP_COUNT;
  const drawTick = (value, x, anchor) =>
    createSvgElement("text", { x, y: top + 24, "text-anchor": anchor, fill: MUTED_COLOUR }, String(value));
  return [
    ...Array.from({ length: COLOUR_BAR_STEP_COUNT }, (_, step) =>
      createSvgElement("rect", {
        x: left + stepWidth * step,
        y: top,
        width: stepWidth,
        height: 10,
        fill: getDivergingColour((2 * step) / (COLOUR_BAR_STEP_COUNT - 1) - 1),
        "shape-rendering": "crispEdges",
      }),
    ),
    drawTick(-limit, left, "start"),
    drawTick(0, left + width / 2, "middle"),
    drawTick(limit, left + width, "end"),
    createSvgElement("text", { x: left, y: top + 24 + LINE_HEIGHT }, title),
  ];
}

/**
 * Returns a heatmap, which may be wider than `width` if its columns need that.
 *
 * Each of `rows` has a `label` and `entries`, one per column. An entry has a `value` (null if there is none),
 * `isSelected`, `isUnexpressed`, a tooltip `title` and `onClick`.
 */
function drawHeatmap(rows, columnLabels, valueTitle, width, maxLabelLength) {
  const left =
    14 +
    measureLabelWidth(
      rows.map(({ label }) => label),
      maxLabelLength,
    );
  // The column labels rise at 45 degrees, so they need this margin above and to the right.
  const labelMargin = 14 + Math.SQRT1_2 * measureLabelWidth(columnLabels, maxLabelLength);
  const columnWidth = Math.floor(
    clamp((width - left - labelMargin) / columnLabels.length, MIN_HEATMAP_COLUMN_WIDTH, MAX_HEATMAP_COLUMN_WIDTH),
  );
  const top = labelMargin + 6;
  const bottom = top + HEATMAP_ROW_HEIGHT * rows.length;
  const magnitudes = rows.flatMap(({ entries }) => entries.map(({ value }) => Math.abs(value ?? 0)));
  const limit = Number((Math.max(...magnitudes) || 1).toPrecision(2));
  const drawEntry = (entry, rowIndex, columnIndex) => {
    const x = left + columnWidth * columnIndex;
    const y = top + HEATMAP_ROW_HEIGHT * rowIndex;
    const fill = entry.value === null ? "white" : getDivergingColour(entry.value / limit);
    const markColour = Math.abs(entry.value) > 0.6 * limit ? "white" : TEXT_COLOUR;
    return createEntryNode(
      entry,
      createSvgElement("rect", { x, y, width: columnWidth - 1, height: HEATMAP_ROW_HEIGHT - 1, fill }),
      ...drawEntryMarks(entry, x + (columnWidth - 1) / 2, y + (HEATMAP_ROW_HEIGHT - 1) / 2, markColour),
    );
  };
  return createSvgRoot(
    Math.ceil(left + Math.max(columnWidth * columnLabels.length + labelMargin, COLOUR_BAR_WIDTH)),
    bottom + 60,
    ...columnLabels.map((label, index) =>
      createSvgElement(
        "text",
        { transform: `translate(${left + columnWidth * (index + 0.5)} ${top - 6}) rotate(-45)` },
        truncateText(label, maxLabelLength),
      ),
    ),
    ...drawRowLabels(rows, left - 6, top, maxLabelLength),
    ...rows.flatMap(({ entries }, rowIndex) => entries.map((entry, index) => drawEntry(entry, rowIndex, index))),
    ...drawColourBar(limit, valueTitle, left, bottom + 12),
  );
}

/** Returns a bar per row of `rows`, which are as for `drawHeatmap` and have one entry each. Unsigned bars are grey. */
function drawEntryBars(rows, valueTitle, isSigned, width, maxLabelLength) {
  const labelsRight =
    8 +
    measureLabelWidth(
      rows.map(({ label }) => label),
      maxLabelLength,
    );
  const box = {
    left: labelsRight + 26,
    right: Math.min(width, 760) - 16,
    top: 8,
    bottom: 8 + HEATMAP_ROW_HEIGHT * rows.length,
  };
  const entries = rows.map((row) => row.entries[0]);
  const xScale = createLinearScale([0, ...entries.map(({ value }) => value)], box.left, box.right);
  return createSvgRoot(
    width,
    box.bottom + 10 + 2 * LINE_HEIGHT,
    ...drawXAxis(xScale, [valueTitle], box),
    ...drawRowLabels(rows, labelsRight, box.top, maxLabelLength),
    ...entries.map((entry, index) => {
      const y = box.top + HEATMAP_ROW_HEIGHT * (index + 0.5);
      return createEntryNode(
        entry,
        createSvgElement("rect", {
          x: xScale.toPixel(Math.min(0, entry.value)),
          y: y - 7,
          width: Math.abs(xScale.toPixel(entry.value) - xScale.toPixel(0)),
          height: 14,
          fill: isSigned ? getDivergingColour(0.85 * Math.sign(entry.value)) : MUTED_COLOUR,
        }),
        ...drawEntryMarks(entry, labelsRight + 13, y),
      );
    }),
  );
}
