"use strict";
// Helpers that all pages use. User-supplied text enters the page only as text nodes, never as markup.
const getElement = (id) => document.getElementById(id);
const readEmbeddedJson = (id) => JSON.parse(getElement(id).textContent);
const formatInteger = new Intl.NumberFormat("en").format;
const formatCount = (count, noun) => `${formatInteger(count)} ${noun}${count === 1 ? "" : "s"}`;
const formatList = (items) => new Intl.ListFormat("en-GB").format(items);
const formatDecimal = (value) => value.toFixed(2).replace(/^-(?=0\.00)/, "");
const formatPercent = (fraction) => `${Math.round(100 * fraction)}%`;
const compareNaturally = new Intl.Collator("en", { numeric: true }).compare;
const clamp = (value, min, max) => Math.max(min, Math.min(max, value));

/** Formats `value` with two significant digits, in scientific notation below 0.001. */
const formatQValue = (value) => (value && Math.abs(value) < 0.001 ? value.toExponential(1) : value.toPrecision(2));

/** Formats `value`, but with all its digits if `format` would make it look equal to the `limit` that it is tested on. */
const formatAgainstLimit = (value, limit, format) =>
  value !== limit && format(value) === format(limit) ? String(value) : format(value);

/** Removes accents, case and surrounding whitespace, for searching. */
const normalizeText = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();

function createElement(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Handlers are added with addEventListener, which ignores their result. An `on…` property that returns false
// would cancel the key or click.
function createButton(text, onClick, properties) {
  const button = createElement("button", { type: "button", ...properties }, text);
  button.addEventListener("click", onClick);
  return button;
}

/** Returns a button that applies `changes` to urlState, as `render_state_button` in report/table.py does. */
function createStateButton(text, changes) {
  const button = createElement("button", { type: "button", className: "link" }, text);
  button.dataset.state = JSON.stringify(changes);
  return button;
}

const createToolbar = (...buttons) => createElement("div", { className: "tools screen" }, ...buttons);

/** Calls `update`, and scrolls so that `element` stays where it is on the screen if content above it resizes. */
function preservePosition(element, update) {
  const previousTop = element.getBoundingClientRect().top;
  update();
  if (element.getClientRects().length) scrollBy(0, element.getBoundingClientRect().top - previousTop);
}

for (const section of document.querySelectorAll("[data-nav]")) {
  document.querySelector("nav").append(createElement("a", { href: `#${section.id}` }, section.dataset.nav));
}
