"""Accuracy against a true or reference network, and distances between networks."""
