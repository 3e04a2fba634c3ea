"use strict";
// Row filters. A condition has a `description`, a predicate `matches(row)`, and `removal`: the changes to
// `urlState` that turn it off.
const COMPARATORS = {
  "<": (a, b) => a < b,
  "≤": (a, b) => a <= b,
  ">": (a, b) => a > b,
  "≥": (a, b) => a >= b,
  "=": (a, b) => a === b,
};

/**
 * Parses user input as a number, or returns NaN. A comma separates thousands if `isCount` or if a decimal
 * point follows; otherwise it is the decimal mark. If `isFraction`, a value above 1 is a percentage.
 */
function parseNumber(text, { isCount, isFraction } = {}) {
  const thousandsSeparator = isCount ? /,(?=\d{3}(\D|$))/g : /,(?=.*\.)/g;
  const normalized = text.replace(/\s/g, "").replaceAll("−", "-").replace(thousandsSeparator, "").replace(",", ".");
  const value = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?%?$/i.test(normalized) ? parseFloat(normalized) : NaN;
  const isPercentage = normalized.endsWith("%") || (isFraction && value > 1);
  return isPercentage ? Number((value / 100).toPrecision(12)) : value;
}

function formatField(column, value) {
  if (value == null) return "–";
  return column.labels?.[value] ?? (column.format ?? String)(value);
}

/** Parses "<0.001", "0,5", "60%" or "1 to 20" as bounds. `column.filter` gives the operator of a bare number. */
function parseBounds(column, text) {
  const expression = text
    .replace("<=", "≤")
    .replace(">=", "≥")
    .replace(/^([<>≤≥=]?)\s*/, "$1");
  const range = expression.split(/\s*(?:to|–|\.\.|(?<=[\d%]\s*)-)\s*/);
  const createBound = (operator, literal) => ({ operator, literal, limit: parseNumber(literal, column) });
  if (range.length === 2) return [createBound("≥", range[0]), createBound("≤", range[1])];
  if (expression[0] in COMPARATORS) return [createBound(expression[0], expression.slice(1))];
  return [createBound(column.filter === "max" ? "≤" : "≥", expression)];
}

function createNumberCondition(column, text) {
  const bounds = parseBounds(column, text);
  if (bounds.some(({ limit }) => isNaN(limit))) return null;
  function isWithinBound(value, { operator, literal, limit }) {
    if (COMPARATORS[operator](value, limit)) return true;
    // The table rounds values, so a value also equals the text that is displayed for it.
    return "≤≥=".includes(operator) && formatField(column, value) === literal.replace(",", ".").toLowerCase();
  }
  function formatLimit(limit) {
    if (column.isFraction) return `${Number((100 * limit).toPrecision(12))}%`;
    return column.isCount ? formatInteger(limit) : limit;
  }
  const boundTexts = bounds.map(({ operator, limit }) => `${operator} ${formatLimit(limit)}`);
  return {
    description: `${column.title} ${boundTexts.join(" and ")}`,
    matches: (row) => row[column.field] != null && bounds.every((bound) => isWithinBound(row[column.field], bound)),
  };
}

const removeQuotes = (text) => text.match(/^["“](.+)["”]$/)?.[1]; // undefined if `text` is not quoted
const splitNames = (text) =>
  text
    .split(/[,;]|: /)
    .map(normalizeText)
    .filter(Boolean);

/**
 * Matches fields that have any of the comma-separated terms in `text`, ignoring case and accents.
 *
 * A term matches whole names if it is in quotes, has the wildcard *, or is a whole name in one of `rows`.
 * Any other term matches part of a field.
 */
function createTextCondition(column, text, rows) {
  const values = new Set(rows.map((row) => row[column.field] ?? ""));
  const wholeName = removeQuotes(text) ?? text;
  if (splitNames(text).length > 1 && values.has(wholeName)) {
    // The text is one name that contains a separator, such as "RegnANN, batch".
    return { description: `${column.title} is “${wholeName}”`, matches: (row) => row[column.field] === wholeName };
  }
  const namesByValue = new Map([...values].map((value) => [value, splitNames(value)]));
  const allNames = new Set([...namesByValue.values()].flat());
  const terms = splitNames(text).map((term) => {
    if (allNames.has(term)) return { verb: "is", matches: (name) => name === term };
    const unquoted = removeQuotes(term);
    if (unquoted) return { verb: "is", matches: (name) => name === unquoted };
    if (!term.includes("*")) return { verb: "contains", matches: (name) => name.includes(term) };
    const pattern = new RegExp(`^${term.replace(/[.+?^${}()|[\]\\]/g, "\\$&").replace(/\*+/g, ".*")}$`);
    return { verb: "matches", matches: (name) => pattern.test(name) };
  });
  const matchingValues = new Set(
    [...values].filter((value) => namesByValue.get(value).some((name) => terms.some(({ matches }) => matches(name)))),
  );
  const verbs = [...new Set(terms.map(({ verb }) => verb))];
  return {
    description: `${column.title} ${verbs.length === 1 ? verbs[0] : "matches"} “${text}”`,
    matches: (row) => matchingValues.has(row[column.field] ?? ""),
  };
}

const createChoiceCondition = (column, text) => ({
  description: `${column.title}: ${column.labels[text] ?? text}`,
  matches: (row) => String(row[column.field]) === text,
});

/** Returns the condition that `text` expresses for `column` of `rows`, or null if it cannot be parsed. */
function parseCondition(column, text, rows = []) {
  if (column.filter === "text") return createTextCondition(column, text, rows);
  if (column.filter === "choice") return createChoiceCondition(column, text);
  return createNumberCondition(column, text);
}

const filterRows = (rows, conditions) => conditions.reduce((remaining, { matches }) => remaining.filter(matches), rows);

/** Returns nodes that name the conditions which leave no row, with buttons that remove them. */
function explainEmptyResult(rows, conditions, noun) {
  if (!rows.length) return [`There is no ${noun} to list.`];
  const describeConditions = (items) => formatList(items.map(({ description }) => description));
  function createRemoveButton(text, removedConditions) {
    const changes = Object.assign({}, ...removedConditions.map(({ removal }) => removal));
    const onClick = ({ target }) => urlState.navigate({ at: target.closest("section").id, ...changes });
    return createButton(text, onClick, { className: "screen" });
  }
  const countRowsWithout = (condition) =>
    filterRows(
      rows,
      conditions.filter((other) => other !== condition),
    ).length;
  const blockingConditions = conditions
    .map((condition) => ({ ...condition, restoredRowCount: countRowsWithout(condition) }))
    .filter(({ restoredRowCount }) => restoredRowCount > 0);
  if (!blockingConditions.length) {
    return [
      `No ${noun} passes ${describeConditions(conditions)} together. `,
      createRemoveButton("Remove them all", conditions),
    ];
  }
  const pronoun = blockingConditions.length > 1 ? "these together" : "this";
  const buttons = blockingConditions.map((condition) => {
    const restoredRows = formatCount(condition.restoredRowCount, noun);
    return createRemoveButton(`Remove ${condition.description} (${restoredRows})`, [condition]);
  });
  return [`No ${noun} is left by ${pronoun}: ${describeConditions(blockingConditions)}. `, ...buttons];
}
