"use strict";
// Copies text to the clipboard, and saves tables and networks as files.
const MAX_FILE_STEM_LENGTH = 100;

/** Returns the last four base-36 digits of the FNV-1a hash of `text`. */
function computeChecksum(text) {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(36).padStart(4, "0").slice(-4);
}

/** Returns a name that begins with the page's, and ends in a checksum so that different contents differ in name. */
function createFileName(name, extension, content) {
  const stem = `${document.body.dataset.name.split(".")[0]}-${name}`.replace(/[^\p{L}\p{N}._-]+/gu, "_");
  return `${stem.slice(0, MAX_FILE_STEM_LENGTH)}-${computeChecksum(content)}.${extension}`;
}

function downloadFile(fileName, content) {
  const href = content instanceof Blob ? URL.createObjectURL(content) : content;
  createElement("a", { href, download: fileName }).click();
}

const saveText = (name, extension, text) =>
  downloadFile(createFileName(name, extension, text), new Blob([text], { type: "application/octet-stream" }));

// Uses execCommand which, unlike navigator.clipboard, also works on a page served over plain HTTP.
function createCopyButton(getText, properties) {
  return createButton(
    "Copy",
    ({ target }) => {
      document.addEventListener(
        "copy",
        (event) => {
          event.clipboardData.setData("text/plain", getText());
          event.preventDefault();
        },
        { once: true },
      );
      if (document.execCommand("copy")) target.textContent = "Copied";
      setTimeout(() => (target.textContent = "Copy"), 2000);
    },
    properties,
  );
}

/** Quotes a TSV field. As in io/formulas.py, text that a spreadsheet would evaluate gets an apostrophe. */
function escapeTsvField(value) {
  if (typeof value !== "string") return String(value ?? "");
  const field = /^'*([=+@-]|[#!](?!\w\S*$))/.test(value) ? `'${value}` : value;
  return /["\t\r\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field;
}

const formatTsv = (rows) => rows.map((fields) => `${fields.map(escapeTsvField).join("\t")}\n`).join("");

/** Returns GraphML for Cytoscape. Edges have a `regulator` and a `target`; other `fields` become attributes. */
function formatGraphml(edges, fields) {
  const escapeXml = (value) => String(value).replace(/[<>&"\t\r\n]/g, (character) => `&#${character.charCodeAt(0)};`);
  const graphmlTypes = { number: "double", boolean: "boolean", string: "string" };
  const attributeFields = fields.filter(
    (field) => field !== "regulator" && field !== "target" && edges.some((edge) => edge[field] != null),
  );
  const formatKeyElement = (field) => {
    const type = graphmlTypes[typeof edges.find((edge) => edge[field] != null)[field]];
    return `<key id="${escapeXml(field)}" for="edge" attr.name="${escapeXml(field)}" attr.type="${type}"/>`;
  };
  const formatDataElements = (edge) =>
    attributeFields.map((field) =>
      edge[field] == null ? "" : `<data key="${escapeXml(field)}">${escapeXml(edge[field])}</data>`,
    );
  const genes = [...new Set(edges.flatMap((edge) => [edge.regulator, edge.target]))].map(escapeXml);
  return [
    '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
    '<key id="name" for="node" attr.name="name" attr.type="string"/>',
    ...attributeFields.map(formatKeyElement),
    `<graph edgedefault="${edges.some((edge) => edge.directed) ? "directed" : "undirected"}">`,
    ...genes.map((gene) => `<node id="${gene}"><data key="name">${gene}</data></node>`),
    ...edges.map(
      (edge) =>
        `<edge source="${escapeXml(edge.regulator)}" target="${escapeXml(edge.target)}">${formatDataElements(edge).join("")}</edge>`,
    ),
    "</graph>\n</graphml>\n",
  ].join("\n");
}

getElement("copy")?.replaceWith(createCopyButton(() => getElement("paragraph").innerText, { id: "copy" }));
