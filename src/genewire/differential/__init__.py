"""Differential co-expression: the edges whose correlation differs between groups of samples.

Begin with `edges.py`, which calls the stages in order. `null_model.py` states the null hypothesis.
"""
