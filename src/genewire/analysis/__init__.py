"""Reliability of an inferred network, for any method: support, q-values, instability and simulated accuracy.

Begin with `parts.py`, which lists the computations, and `assembly.py`, which combines their results.
"""
