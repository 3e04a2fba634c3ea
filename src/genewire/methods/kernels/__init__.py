"""Estimators, solvers and compiled loops that the methods are built from."""
