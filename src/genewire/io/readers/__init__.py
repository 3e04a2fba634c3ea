"""Readers of users' files and Python objects. `genewire.preprocessing` cleans what they return.

| entry point | returns |
|---|---|
| `expression.read_table` | a `RawTable` of expression values |
| `sample_sheet.read_sample_sheet` | the columns of a sample sheet |
| `regulators.read_regulators` | the names in a list of regulators |
| `networks.edges.read_edges`, `read_reference` | an edge table |
"""
