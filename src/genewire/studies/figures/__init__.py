"""Figures of studies. Each kind of study has a module that returns a figure and the plotted numbers."""
