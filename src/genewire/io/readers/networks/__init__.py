"""Readers of networks: edge lists, SIF, gene sets and matrices. `edges.py` is the entry point."""
