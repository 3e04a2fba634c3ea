"""Each data-dependent sentence of the reports, with a run where it is true and one where it is false."""
