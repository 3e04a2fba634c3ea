"use strict";
// The table of all reports, with sorting, filters, pages and export.
const DEFAULT_PAGE_SIZE = 15;
const RENDERED_PAGE_SIZE = 20; // a table from a template gets filters and pages only if it is longer
const ROW_INDEX = Symbol("row index"); // cannot collide with a field
const MAX_PRINTED_ROW_COUNT = 2000;
const YES_NO = { true: "yes", false: "no" };
const FILTER_PLACEHOLDERS = { text: "name…", min: "at least…", max: "at most…" };

/** Turns `heading` into a button that sets `stateKey` to `columnId` (ascending) or `-columnId` (descending). */
function addSortButton(heading, stateKey, columnId, isDescendingFirst) {
  const ascending = String(columnId);
  const descending = `-${columnId}`;
  const firstOrder = isDescendingFirst ? descending : ascending;
  const secondOrder = isDescendingFirst ? ascending : descending;
  heading.replaceChildren(createElement("button", { type: "button" }, heading.textContent));
  heading.addEventListener("click", () => {
    const order = urlState.get(stateKey) === firstOrder ? secondOrder : firstOrder;
    urlState.set({ [stateKey]: order, at: heading.closest("section")?.id ?? null });
  });
  const ariaSortByOrder = new Map([
    [ascending, "ascending"],
    [descending, "descending"],
  ]);
  urlState.watch([stateKey], () => (heading.ariaSort = ariaSortByOrder.get(urlState.get(stateKey)) ?? null));
}

/** Returns `rows` sorted by `getValue(row, columnId)`, with missing values last. See `addSortButton` for `order`. */
function sortRows(rows, order, getValue) {
  if (!order) return rows;
  const direction = order.startsWith("-") ? -1 : 1;
  const columnId = order.replace(/^-/, "");
  function compareValues(a, b) {
    if ((a == null) !== (b == null)) return a == null ? 1 : -1;
    return direction * (typeof a === "string" ? compareNaturally(a, b) : a - b);
  }
  const entries = rows.map((row) => ({ row, value: getValue(row, columnId) }));
  return entries.sort((a, b) => compareValues(a.value, b.value)).map(({ row }) => row);
}

/** Returns a row object for each record that `serialize_records` in report/json_values.py wrote. */
const decodeRecords = ({ fields, records }) =>
  records.map((values) => Object.fromEntries(fields.map((field, index) => [field, values[index]])));

const joinClassNames = (...names) => names.filter(Boolean).join(" ");

function createTableCell(tag, column, ...children) {
  const className = column.className ?? (["min", "max"].includes(column.filter) ? "number" : "");
  return createElement(tag, { className }, ...children);
}

function createFilterInput(column) {
  const ariaLabel = `Filter by ${column.title}`;
  if (column.filter === "choice") {
    const options = Object.entries(column.labels).map(([value, text]) => new Option(text, value));
    return createElement("select", { ariaLabel }, new Option("any", ""), ...options);
  }
  const placeholder = FILTER_PLACEHOLDERS[column.filter];
  return createElement("input", {
    type: "text",
    placeholder,
    size: 1,
    autocomplete: "off",
    spellcheck: false,
    ariaLabel,
  });
}

/** Returns an `element` with buttons that set `pageKey`, and `update(pageIndex, lastPageIndex)`. */
function createPager(pageKey) {
  let current = {};
  const createPageButton = (text, getPageIndex) =>
    createButton(text, () => {
      const pageIndex = clamp(getPageIndex(), 0, current.lastPageIndex);
      urlState.set({ [pageKey]: pageIndex ? pageIndex + 1 : null }, element);
    });
  const backButtons = [createPageButton("First", () => 0), createPageButton("Previous", () => current.pageIndex - 1)];
  const forwardButtons = [
    createPageButton("Next", () => current.pageIndex + 1),
    createPageButton("Last", () => Infinity),
  ];
  const element = createToolbar(...backButtons, ...forwardButtons);
  function update(pageIndex, lastPageIndex) {
    current = { pageIndex, lastPageIndex };
    element.hidden = lastPageIndex === 0;
    for (const button of backButtons) button.ariaDisabled = pageIndex === 0;
    for (const button of forwardButtons) button.ariaDisabled = pageIndex === lastPageIndex;
  }
  return { element, update };
}

/** Returns the parts of a file name that describe the `conditions` and the sort `order`. */
function formatViewName(conditions, order) {
  const wordsByOperator = { "≤": "max", "≥": "min", "<": "below", ">": "above" };
  const parts = conditions.map(({ description }) =>
    description.replace(/[≤≥<>]/g, (operator) => wordsByOperator[operator]).replace(/[“”:]/g, ""),
  );
  return [...parts, ...(order ? [`by ${order.replace(/^-/, "")}`] : [])];
}

/**
 * Creates a table in `container`. Its filters, sort order and page are kept in urlState.
 *
 * A column has a `field` and a `title`. Optionally it has a `filter` ("text", "choice", "min" or "max");
 * `labels` by value, `format(value)` or `render(row)` for its cells; `isCount` or `isFraction` for parsing
 * its filter; and a `className`, such as "pinned" to stay visible during horizontal scrolling.
 *
 * Returns `save()`, which saves the rows as TSV, and `reset(changes)`, which removes the filters and the sort
 * order and applies further `changes` to urlState.
 */
function createTable(
  container,
  {
    name, // the prefix of the table's keys in urlState
    noun, // what a row represents
    columns,
    getRows,
    getConditions = () => [], // conditions from controls outside the table
    watchedKeys = [], // getRows and getConditions are called again when one of these keys changes
    onRowClick,
    onFilter, // receives the matching rows, and returns the status line
    hasFilters = true,
    pageSize = DEFAULT_PAGE_SIZE,
    exportedFields = columns.flatMap(({ field }) => field ?? []),
    getExportedValues = (row) => exportedFields.map((field) => row[field]),
    getFileName = () => name,
    exportsGraphml = false,
  },
) {
  const getFilterKey = (column) => `${name}.${column.field}`;
  const sortKey = `${name}:sort`;
  const pageKey = `${name}:page`;
  const filterColumns = hasFilters ? columns.filter(({ filter }) => filter) : [];
  const rowKeys = [...filterColumns.map(getFilterKey), ...watchedKeys];
  const filterInputs = new Map(filterColumns.map((column) => [column, createFilterInput(column)]));
  const headings = columns.map((column) => createTableCell("th", column, column.title));
  const filterCells = columns.map((column) => createTableCell("td", column, filterInputs.get(column) ?? ""));
  const head = createElement(
    "thead",
    {},
    createElement("tr", {}, ...headings),
    ...(hasFilters ? [createElement("tr", { className: "filters screen" }, ...filterCells)] : []),
  );
  const body = createElement("tbody");
  const statusLine = createElement("p", { role: "status", className: "count", hidden: !hasFilters });
  const errorLine = createElement("p", { role: "alert", className: "problem screen" });
  const emptyMessage = createElement("p", { className: "empty" });
  const rangeLabel = createElement("span");
  const pager = createPager(pageKey);
  let columnConditions = [];
  let matchingRows = [];
  let sortedRows = [];

  function clearFilters(changes) {
    urlState.set({ ...Object.fromEntries(filterColumns.map((column) => [getFilterKey(column), null])), ...changes });
    for (const discardInvalidText of inputResetters) discardInvalidText();
  }
  const clearButton = createButton("Clear filters", () => {
    clearFilters();
    filterInputs.values().next().value.focus(); // this button is now hidden
  });
  const getViewName = () => [getFileName(), ...formatViewName(columnConditions, urlState.get(sortKey))].join("-");
  const getTsv = () => formatTsv([exportedFields, ...sortedRows.map(getExportedValues)]);
  const save = () => saveText(getViewName(), "tsv", getTsv());
  const exportButtons = [createCopyButton(getTsv), createButton("Save TSV", save)];
  if (exportsGraphml) {
    const saveGraphml = () => saveText(getViewName(), "graphml", formatGraphml(sortedRows, exportedFields));
    exportButtons.push(createButton("Save for Cytoscape", saveGraphml));
  }
  container.classList.add("table");
  container.replaceChildren(
    statusLine,
    errorLine,
    createElement("div", { className: "scroll" }, createElement("table", {}, head, body)),
    emptyMessage,
    createElement(
      "div",
      { className: "table-footer" },
      createElement("div", { className: "pager" }, rangeLabel, pager.element),
      createToolbar(clearButton, ...exportButtons),
    ),
  );

  function renderRow(row) {
    const isUnselected = row.selected === false && row.q_value !== null;
    const className = joinClassNames(isUnselected && "unselected", onRowClick && "clickable");
    const cells = columns.map((column) =>
      createTableCell("td", column, column.render?.(row) ?? formatField(column, row[column.field])),
    );
    const element = createElement("tr", { className }, ...cells);
    element.addEventListener("click", ({ target }) => {
      const isSelectingText = !getSelection().isCollapsed;
      if (!target.closest("button, a") && !isSelectingText) onRowClick?.(row, element);
    });
    return element;
  }

  function renderPage(isPrinting = false) {
    const lastPageIndex = Math.max(0, Math.ceil(sortedRows.length / pageSize) - 1);
    const pageIndex = clamp(parseInt(urlState.get(pageKey)) - 1 || 0, 0, lastPageIndex);
    const start = isPrinting ? 0 : pageIndex * pageSize;
    const maxRowCount = isPrinting ? MAX_PRINTED_ROW_COUNT : pageSize;
    body.replaceChildren(...sortedRows.slice(start, start + maxRowCount).map(renderRow));
    const range = `${formatInteger(start + 1)} to ${formatInteger(start + body.rows.length)}`;
    rangeLabel.textContent =
      sortedRows.length > maxRowCount ? `Rows ${range} of ${formatInteger(sortedRows.length)}` : "";
    pager.update(pageIndex, lastPageIndex);
  }

  function applySortOrder() {
    sortedRows = sortRows(matchingRows, urlState.get(sortKey), (row, field) => row[field]);
    renderPage();
  }

  /** Names each filter whose text cannot be parsed, and the filter that applies meanwhile. */
  function showFilterErrors() {
    const errors = [...filterInputs]
      .filter(([, input]) => input.ariaInvalid === "true")
      .map(([column, input]) => {
        const condition = parseCondition(column, urlState.get(getFilterKey(column)) ?? "");
        const consequence = condition ? `the filter stays at ${condition.description}` : "this filter is off";
        return `${column.title}: “${input.value}” is not a number, so ${consequence}. Try 0.05, <1e-3 or 1 to 20.`;
      });
    errorLine.textContent = errors.join(" ");
    clearButton.hidden = !errors.length && !filterColumns.some((column) => urlState.get(getFilterKey(column)));
  }

  function applyFilters() {
    const allRows = getRows();
    columnConditions = filterColumns.flatMap((column) => {
      const text = urlState.get(getFilterKey(column));
      const condition = text && parseCondition(column, text, allRows);
      return condition ? [{ ...condition, removal: { [getFilterKey(column)]: null } }] : [];
    });
    const externalConditions = getConditions();
    const conditions = [...externalConditions, ...columnConditions];
    const candidateRows = filterRows(allRows, externalConditions);
    matchingRows = filterRows(candidateRows, columnConditions);

    let summary = formatCount(candidateRows.length, noun);
    if (columnConditions.length) summary = `${formatInteger(matchingRows.length)} of ${summary}`;
    if (conditions.length) summary += ` (${conditions.map(({ description }) => description).join("; ")})`;
    const renderEmptyMessage = () => (matchingRows.length ? [] : explainEmptyResult(allRows, conditions, noun));
    emptyMessage.replaceChildren(...renderEmptyMessage());
    for (const button of exportButtons) button.disabled = !matchingRows.length;
    statusLine.textContent = onFilter?.(matchingRows, { summary, conditions, renderEmptyMessage }) ?? `${summary}.`;
    showFilterErrors();
    applySortOrder();
  }

  for (const [index, column] of columns.entries()) {
    if (column.field) addSortButton(headings[index], sortKey, column.field, column.filter === "min");
  }
  const inputResetters = [...filterInputs].map(([column, input]) =>
    urlState.bind(input, getFilterKey(column), {
      isValid: (text) => parseCondition(column, text.trim()) !== null,
      onValidate: showFilterErrors,
    }),
  );
  urlState.resetOnChange(pageKey, [...rowKeys, sortKey]);
  urlState.watch(rowKeys, applyFilters);
  urlState.watch([sortKey], applySortOrder);
  urlState.watch([pageKey], renderPage);
  addEventListener("beforeprint", () => renderPage(true));
  addEventListener("afterprint", () => renderPage());
  matchMedia("print").addEventListener("change", ({ matches }) => renderPage(matches));
  return { save, reset: (changes) => clearFilters({ [sortKey]: null, ...changes }) };
}

/** Replaces the table that the macro `render_table` wrote into `container` by an interactive one. */
function initializeRenderedTable(container) {
  const { name, noun, columns, values, saved } = JSON.parse(container.querySelector("script").textContent);
  const rowElements = [...container.querySelector("tbody").rows];
  const rows = rowElements.map((_, rowIndex) => ({
    ...Object.fromEntries(columns.map(({ field }, index) => [field, values[index][rowIndex]])),
    [ROW_INDEX]: rowIndex,
  }));
  const cloneCellContent = (row, index) =>
    createElement("span", {}, ...rowElements[row[ROW_INDEX]].cells[index].cloneNode(true).childNodes);
  const firstCellButton = "td:first-child button";
  return createTable(container, {
    name,
    noun,
    columns: columns.map((column, index) => ({ ...column, render: (row) => cloneCellContent(row, index) })),
    getRows: () => rows,
    onRowClick:
      container.querySelector(firstCellButton) && ((_, element) => element.querySelector(firstCellButton).click()),
    hasFilters: rows.length > RENDERED_PAGE_SIZE,
    pageSize: RENDERED_PAGE_SIZE,
    exportedFields: saved.fields,
    getExportedValues: (row) => saved.records[row[ROW_INDEX]],
  });
}

const renderedTables = new Map(
  [...document.querySelectorAll(".table")].map((container) => [container, initializeRenderedTable(container)]),
);
