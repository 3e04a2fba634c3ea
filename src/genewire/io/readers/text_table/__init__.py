"""The stages that convert a Grid to a RawTable, in order: `header`, `columns`, `body` and `assembly`."""
