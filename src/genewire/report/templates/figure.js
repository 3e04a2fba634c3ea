"use strict";
// Figures are SVG with inline styles, so that a saved figure looks as it does in the page.
const TEXT_COLOUR = "#1c2530";
const MUTED_COLOUR = "#5a6572";
const CHARACTER_WIDTH = 6.6; // approximate, in pixels
const LINE_HEIGHT = 17;
const TEXT_OUTLINE = { stroke: "white", "stroke-width": 3, "stroke-linejoin": "round", "paint-order": "stroke" };
const PNG_SCALE = 3;
const FONT_FAMILY = "Helvetica, Arial, sans-serif";
const MAX_LABEL_LENGTH = 40; // on the screen; a saved figure has whole labels
const MAX_LABEL_WIDTH_FRACTION = 0.36;
const MIN_SAVED_WIDTH = 640;
const MIN_PLOT_AREA_WIDTH = 140;

function createSvgElement(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const createSvgRoot = (width, height, ...children) =>
  createSvgElement(
    "svg",
    {
      width,
      height,
      viewBox: `0 0 ${width} ${height}`,
      "font-family": FONT_FAMILY,
      "font-size": 12,
      fill: TEXT_COLOUR,
    },
    ...children,
  );

const truncateText = (text, maxLength) => (text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text);

const textMeasurer = Object.assign(createElement("canvas").getContext("2d"), { font: `12px ${FONT_FAMILY}` });

/** Returns the width in pixels of the widest of `labels`, each cut to `maxLength` characters. */
const measureLabelWidth = (labels, maxLength = Infinity) =>
  Math.ceil(Math.max(0, ...labels.map((label) => textMeasurer.measureText(truncateText(label, maxLength)).width)));

/** Splits `text` into lines of at most `width` pixels. */
function wrapText(text, width) {
  const maxLength = Math.floor(width / CHARACTER_WIDTH);
  return text.match(new RegExp(`\\S.{0,${maxLength - 1}}(?=\\s|$)|\\S{${maxLength}}`, "g")) ?? [];
}

/** Returns a standalone SVG with the title, `plot`, the legend and the notes. */
function addTitleAndLegend(plot, { title, legendEntries = [], notes = [] }) {
  const width = Math.max(480, plot.width.baseVal.value);
  const height = plot.height.baseVal.value;
  const children = [];
  let x = 0;
  let y = 8;
  const appendParagraph = (text, style) => {
    for (const line of wrapText(text, 0.9 * width)) {
      y += LINE_HEIGHT;
      children.push(createSvgElement("text", { x: 12, y, ...style }, line));
    }
  };
  appendParagraph(title, { "font-weight": "bold" });
  plot.setAttribute("y", y + 8);
  children.push(plot);
  y += height + 12;
  for (const { drawSymbol, text } of legendEntries) {
    const entryWidth = 44 + CHARACTER_WIDTH * text.length;
    if (!x || x + entryWidth > width) {
      x = 12;
      y += LINE_HEIGHT;
    }
    children.push(
      createSvgElement(
        "g",
        { transform: `translate(${x} ${y - 10})` },
        drawSymbol(),
        createSvgElement("text", { x: 30, y: 10 }, text),
      ),
    );
    x += entryWidth;
  }
  for (const note of notes) appendParagraph(note, { fill: MUTED_COLOUR });
  return createSvgRoot(
    width,
    y + 14,
    createSvgElement("rect", { width: "100%", height: "100%", fill: "white" }),
    ...children,
  );
}

async function savePng(name, imageUrl) {
  const image = createElement("img", { src: imageUrl });
  await image.decode();
  const canvas = createElement("canvas", { width: PNG_SCALE * image.width, height: PNG_SCALE * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => downloadFile(createFileName(name, "png", imageUrl), blob));
}

/**
 * Creates a figure in `container` that is redrawn when its width changes, and returns `showFigure(content)`.
 *
 * The content has `draw(width, maxLabelLength)`, which returns the SVG; a `name` for saved files; a `title`;
 * `notes`; and `legendEntries`, each with a `text` and a `drawSymbol()` that fills 26 × 12 pixels. A saved figure
 * is drawn again with whole labels, unless `drawSaved()` returns its `plot` and further `notes`.
 */
function createFigure(container, ...extraButtons) {
  const plotContainer = createElement("div", { className: "frame", role: "group", tabIndex: 0 });
  const legend = createElement("div", { className: "legend" });
  let currentContent = null;
  let width = 0;
  function serializeSvg() {
    const { draw, drawSaved, notes = [] } = currentContent;
    const saved = drawSaved?.() ?? { plot: draw(Math.max(width, MIN_SAVED_WIDTH), Infinity), notes: [] };
    const figure = addTitleAndLegend(saved.plot, { ...currentContent, notes: [...saved.notes, ...notes] });
    return new XMLSerializer().serializeToString(figure);
  }
  container.append(
    plotContainer,
    legend,
    createToolbar(
      ...extraButtons,
      createButton("Save SVG", () => saveText(currentContent.name, "svg", serializeSvg())),
      createButton("Save PNG", () =>
        savePng(currentContent.name, `data:image/svg+xml,${encodeURIComponent(serializeSvg())}`),
      ),
    ),
  );

  function showFigure(content = currentContent) {
    currentContent = content;
    width = plotContainer.offsetWidth;
    if (!currentContent || !width) return;
    const maxLabelLength = Math.min(MAX_LABEL_LENGTH, Math.floor((MAX_LABEL_WIDTH_FRACTION * width) / CHARACTER_WIDTH));
    plotContainer.replaceChildren(currentContent.draw(width, maxLabelLength));
    plotContainer.ariaLabel = currentContent.title;
    const renderLegendEntry = ({ drawSymbol, text }) =>
      createElement(
        "span",
        {},
        createSvgElement("svg", { width: 26, height: 12, "aria-hidden": true }, drawSymbol()),
        text,
      );
    legend.replaceChildren(
      ...(currentContent.legendEntries ?? []).map(renderLegendEntry),
      ...(currentContent.notes ?? []).map((note) => createElement("p", {}, note)),
    );
  }
  new ResizeObserver(() =>
    requestAnimationFrame(() => {
      if (plotContainer.offsetWidth !== width) showFigure();
    }),
  ).observe(plotContainer);
  return showFigure;
}
