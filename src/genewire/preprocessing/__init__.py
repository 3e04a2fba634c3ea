"""Validation and preprocessing of expression data. `dataset.py` lists the stages in order."""
