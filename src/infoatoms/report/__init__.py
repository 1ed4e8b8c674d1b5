"""Figures and the HTML report, drawn from stored files."""
