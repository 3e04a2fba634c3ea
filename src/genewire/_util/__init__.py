"""Utilities without domain knowledge: errors, files, seeds, threads, progress and text formatting."""
