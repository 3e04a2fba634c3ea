"""The ranking of regulators by how their targets differ between groups of samples, or in a signature."""
