"""The model that turns a signature, which is a statistic per gene, into a ranking of regulators."""
