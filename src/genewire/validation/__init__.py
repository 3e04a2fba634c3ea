"""Measurements of accuracy and error rates. `studies/validation_catalog.py` lists them for the workflow."""
