"use strict";
// Draws a network. Each edge has the gene names `regulator` and `target`, and optionally `directed`.
const GENE_LABEL_LINE_LENGTH = 20; // characters; a longer name wraps
const GENE_LABEL_LINE_HEIGHT = 13;
const AREA_PER_GENE = 3400; // square pixels; a narrow graph becomes taller to provide this area
const GRAPH_HEIGHT = 540;
const MAX_ZOOM = 4;
const GENE_HIT_RADIUS = 10; // pixels; it covers the gap between a gene and its label, and is wide enough to tap

const getLineAttributes = ({ colour, width = 1.6, isDashed }) => ({
  fill: "none",
  stroke: colour,
  "stroke-width": width,
  ...(isDashed && { "stroke-dasharray": "4 3" }),
});
const createLineLegendEntry = (style, text) => ({
  text,
  drawSymbol: () => createSvgElement("path", { d: "M0 6H26", ...getLineAttributes(style) }),
});

/**
 * Rescales the coordinate `axis` of `points` to `length` pixels. With more points, positions are
 * blended more strongly with their ranks, which expands dense clusters.
 */
function rescaleAxis(points, axis, length, margin) {
  const sortedPoints = [...points].sort((a, b) => a[axis] - b[axis]);
  const low = sortedPoints[0]?.[axis];
  const high = sortedPoints.at(-1)?.[axis];
  const span = (length - 2 * margin) * Math.min(1, Math.sqrt(points.length / 30));
  const rankWeight = Math.min(0.6, points.length / 200);
  sortedPoints.forEach((point, rank) => {
    const fraction =
      high > low
        ? ((1 - rankWeight) * (point[axis] - low)) / (high - low) + (rankWeight * rank) / (points.length - 1)
        : 0.5;
    point[axis] = length / 2 + span * (fraction - 0.5);
  });
}

/** Moves two genes apart if their labels overlap, along the axis with the smaller overlap. */
function resolveLabelOverlap(a, b) {
  const offset = { x: b.x - a.x, y: b.y - a.y + (b.side * b.height - a.side * a.height) / 2 };
  const overlap = {
    x: (a.width + b.width) / 2 - Math.abs(offset.x),
    y: 17 + (a.height + b.height) / 2 - Math.abs(offset.y),
  };
  const axis = overlap.x < overlap.y ? "x" : "y";
  const step = (Math.max(0, overlap[axis]) / 2) * (offset[axis] > 0 ? 1 : -1);
  a[axis] -= step;
  b[axis] += step;
}

/** Sets `x`, `y` and the label's `side` of each gene, by a deterministic force-directed layout that fills `frame`. */
function computeLayout(genes, edges, frame) {
  const points = [...genes.values()];
  const links = edges.map((edge) => ({ source: genes.get(edge.regulator), target: genes.get(edge.target) }));
  const aspectFactor = Math.sqrt(frame.y / frame.x);
  d3.forceSimulation(points)
    .stop()
    .force("links", d3.forceLink(links).distance(45))
    .force("apart", d3.forceManyBody().strength(-160))
    .force("x", d3.forceX().strength(0.12 * aspectFactor))
    .force("y", d3.forceY().strength(0.12 / aspectFactor))
    .tick(200);
  const margin = {
    x: Math.max(...points.map((point) => point.width)) / 2 + 6,
    y: Math.max(...points.map((point) => point.height)) + 17,
  };
  for (const axis of ["x", "y"]) rescaleAxis(points, axis, frame[axis], margin[axis]);
  // A label goes above (-1) or below (1) its gene, away from the edges, so that it hides no arrowhead.
  for (const point of points) {
    const neighbours = links.flatMap(({ source, target }) =>
      source === point ? target : target === point ? source : [],
    );
    point.side = neighbours.reduce((sum, { y }) => sum + point.y - y, 0) > 0 ? 1 : -1;
  }
  for (let iteration = 0; iteration < 60; iteration++) {
    points.forEach((a, index) => points.slice(index + 1).forEach((b) => resolveLabelOverlap(a, b)));
    for (const point of points) {
      for (const axis of ["x", "y"]) point[axis] = clamp(point[axis], margin[axis], frame[axis] - margin[axis]);
    }
  }
}

/**
 * Returns the SVG paths of an edge and its arrowhead. `bend` offsets the curve, in pixels, to separate
 * parallel edges. Negative edges get arrowheads too, because a bar would imply inhibition.
 */
function computeEdgePaths(from, to, bend) {
  const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
  const controlPoint = {
    x: (from.x + to.x) / 2 + (bend * (to.y - from.y)) / length,
    y: (from.y + to.y) / 2 - (bend * (to.x - from.x)) / length,
  };
  const angle = Math.atan2(controlPoint.y - to.y, controlPoint.x - to.x);
  const formatPointBeforeTarget = (distance, lateralOffset = 0) => {
    const x = to.x + distance * Math.cos(angle) - lateralOffset * Math.sin(angle);
    const y = to.y + distance * Math.sin(angle) + lateralOffset * Math.cos(angle);
    return `${x.toFixed(1)} ${y.toFixed(1)}`;
  };
  const arrowCorners = [3.8, -3.8].map((offset) => formatPointBeforeTarget(to.radius + 9, offset));
  return {
    line: `M${from.x} ${from.y}Q${controlPoint.x} ${controlPoint.y} ${formatPointBeforeTarget(to.radius + 1)}`,
    arrow: `M${formatPointBeforeTarget(to.radius)}L${arrowCorners.join("L")}z`,
  };
}

/**
 * Returns a `plot` of the part of a graph that is visible in the scrolling element `frame`, and `notes` on it.
 * A label that the border would cut is moved inwards.
 */
function copyVisibleGraph(frame) {
  const graph = frame.firstChild;
  const plot = graph.cloneNode(true);
  const width = Math.min(frame.clientWidth, graph.width.baseVal.value);
  const height = Math.min(frame.clientHeight, graph.height.baseVal.value);
  const nodeCopies = plot.querySelectorAll(".node");
  graph.querySelectorAll(".node").forEach((node, index) => {
    const { e: graphX, f: graphY } = node.transform.baseVal[0].matrix;
    const x = graphX - frame.scrollLeft;
    const y = graphY - frame.scrollTop;
    if (x < 0 || x > width || y < 0 || y > height) return nodeCopies[index].remove();
    const label = node.querySelector("text").getBBox();
    const xShift = clamp(0, -x - label.x, width - x - label.x - label.width);
    const yShift = clamp(0, -y - label.y, height - y - label.y - label.height);
    nodeCopies[index].querySelector("text").setAttribute("transform", `translate(${xShift} ${yShift})`);
  });
  const viewBox = `${frame.scrollLeft} ${frame.scrollTop} ${width} ${height}`;
  for (const [name, value] of Object.entries({ width, height, viewBox })) plot.setAttribute(name, value);
  const visibleCount = plot.querySelectorAll(".node").length;
  const notes =
    visibleCount < nodeCopies.length
      ? [`This detail shows ${visibleCount} of the ${nodeCopies.length} genes drawn.`]
      : [];
  return { plot, notes };
}

/**
 * Creates a network figure in `container`, and returns `draw(edges, content)`.
 *
 * The content is as for `createFigure`, with `getEdgeStyle(edge)`, which returns `colour`, `width`, `isDashed`
 * and `isFaint`, and optionally the name of a gene to `focus` on. The mouse wheel scrolls the page.
 */
function createGraph(container, { onGeneClick, onEdgeClick }) {
  let zoom = 1;
  let wasDragged = false;
  function setZoom(level) {
    zoom = clamp(level, 1, MAX_ZOOM);
    showFigure();
    const frame = container.querySelector(".frame");
    frame.scrollTo((frame.scrollWidth - frame.clientWidth) / 2, (frame.scrollHeight - frame.clientHeight) / 2);
  }
  const showFigure = createFigure(
    container,
    createButton("Zoom in", () => setZoom(zoom * 1.5)),
    createButton("Zoom out", () => setZoom(zoom / 1.5)),
    createButton("Fit", () => setZoom(1)),
  );

  function drawGeneNode(gene, isFocus, onMove) {
    const labelTop = gene.side > 0 ? gene.radius : -gene.radius - 3 - gene.height;
    const node = createSvgElement(
      "g",
      { class: "node", tabindex: 0, role: "button" },
      createSvgElement("circle", { r: GENE_HIT_RADIUS, fill: "none", "pointer-events": "all" }),
      createSvgElement("circle", { r: gene.radius, fill: isFocus ? TEXT_COLOUR : "#7d8b99" }),
      createSvgElement(
        "text",
        {
          "text-anchor": "middle",
          ...TEXT_OUTLINE,
          ...(isFocus && { "font-weight": "bold", "font-size": 14 }),
        },
        ...gene.lines.map((line, index) =>
          createSvgElement("tspan", { x: 0, y: labelTop + GENE_LABEL_LINE_HEIGHT * (index + 1) }, line),
        ),
      ),
      createSvgElement("title", {}, gene.name),
    );
    node.addEventListener("click", () => {
      if (!wasDragged) onGeneClick(gene.name);
    });
    node.addEventListener("keydown", (event) => {
      if (event.key === "Escape") container.querySelector(".tools button").focus(); // the first control after the genes
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      onGeneClick(gene.name);
    });
    let dragStart = null;
    node.addEventListener("pointerdown", ({ pointerId, pointerType, clientX, clientY }) => {
      wasDragged = false;
      if (pointerType !== "mouse") return; // touch input scrolls the page
      dragStart = { x: gene.x, y: gene.y, clientX, clientY };
      node.setPointerCapture(pointerId);
    });
    node.addEventListener("lostpointercapture", () => (dragStart = null));
    node.addEventListener("pointermove", ({ clientX, clientY }) => {
      if (!dragStart) return;
      const offset = { x: clientX - dragStart.clientX, y: clientY - dragStart.clientY };
      wasDragged ||= Math.hypot(offset.x, offset.y) > 4;
      if (wasDragged) onMove(Object.assign(gene, { x: dragStart.x + offset.x, y: dragStart.y + offset.y }));
    });
    return node;
  }

  function drawNetwork(edges, { getEdgeStyle, focus }, width) {
    const degrees = new Map(focus == null ? [] : [[focus, 0]]);
    for (const name of edges.flatMap((edge) => [edge.regulator, edge.target]))
      degrees.set(name, (degrees.get(name) ?? 0) + 1);
    const genes = new Map(
      [...degrees].map(([name, degree]) => {
        const lines = wrapText(name, CHARACTER_WIDTH * (GENE_LABEL_LINE_LENGTH + 0.5));
        const labelSize = { width: measureLabelWidth(lines) + 8, height: GENE_LABEL_LINE_HEIGHT * lines.length };
        return [name, { name, lines, radius: Math.min(11, 2.5 + 1.5 * Math.sqrt(degree)), ...labelSize }];
      }),
    );
    const height = Math.round(
      Math.max(Math.min(GRAPH_HEIGHT, 120 + 25 * genes.size), (AREA_PER_GENE * genes.size) / width),
    );
    const frame = { x: width * zoom, y: height * zoom };
    container.style.setProperty("--height", `${height}px`);
    container.classList.toggle("zoomed", zoom > 1);
    computeLayout(genes, edges, frame);

    const edgesByPair = Map.groupBy(edges, (edge) => [edge.regulator, edge.target].sort().join("\n"));
    const edgeViews = [...edgesByPair.values()]
      .flatMap((parallelEdges) =>
        parallelEdges.map((edge, index) => {
          const node = createSvgElement(
            "g",
            { class: "edge", opacity: getEdgeStyle(edge).isFaint ? 0.2 : 1 },
            createSvgElement("path", { fill: "none", "stroke-width": 9 }),
            createSvgElement("path", getLineAttributes(getEdgeStyle(edge))),
            ...(edge.directed ? [createSvgElement("path", { fill: getEdgeStyle(edge).colour })] : []),
          );
          node.addEventListener("click", () => onEdgeClick(edge));
          return {
            edge,
            node,
            bend: 22 * (index - (parallelEdges.length - 1) / 2) * (edge.regulator < edge.target ? 1 : -1),
          };
        }),
      )
      .sort((a, b) => (getEdgeStyle(a.edge).width ?? 0) - (getEdgeStyle(b.edge).width ?? 0));
    const geneViews = [...genes.values()].map((gene) => ({
      gene,
      node: drawGeneNode(gene, gene.name === focus, updatePositions),
    }));
    function updatePositions() {
      for (const { gene, node } of geneViews) node.setAttribute("transform", `translate(${gene.x} ${gene.y})`);
      for (const { edge, node, bend } of edgeViews) {
        const { line, arrow } = computeEdgePaths(genes.get(edge.regulator), genes.get(edge.target), bend);
        [...node.children].forEach((path, index) => path.setAttribute("d", index < 2 ? line : arrow));
      }
    }
    updatePositions();
    // The edge table provides keyboard access, so only the genes of highest degree are tab stops.
    for (const { node } of [...geneViews].sort((a, b) => b.gene.radius - a.gene.radius).slice(8)) node.tabIndex = -1;
    return createSvgRoot(frame.x, frame.y, ...[...edgeViews, ...geneViews].map(({ node }) => node));
  }

  const drawSaved = () => copyVisibleGraph(container.querySelector(".frame"));
  return (edges, content) => {
    zoom = 1;
    showFigure({ ...content, draw: (width) => drawNetwork(edges, content, width), drawSaved });
  };
}
