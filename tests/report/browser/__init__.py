"""Tests that operate the reports in a browser. As a package, they share one launch of each browser."""
