"""The long-format table of metrics, and the tables that are derived from it."""
