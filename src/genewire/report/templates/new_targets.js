"use strict";
// The table of each regulator's best new targets, which report/edges.py embeds.
const newTargetData = readEmbeddedJson("new-target-data");
const newTargets = decodeRecords(newTargetData).map((record, index) => ({
  ...edgesByRank.get(newTargetData.ranks[index]),
  ...record,
}));

createTable(getElement("new-target-list"), {
  name: "new_targets",
  noun: "candidate",
  getRows: () => newTargets,
  onRowClick: plotEdge,
  exportedFields: newTargetData.fields,
  columns: [
    ...getEdgeColumns(["regulator", "target", "score", "probability", "support", "q", "selected"]),
    { field: "target_rank", title: "Rank for the regulator", filter: "max", isCount: true },
    ...getEdgeColumns(["sign", "evidence", "reference", "rests", "plot"]),
  ],
});
