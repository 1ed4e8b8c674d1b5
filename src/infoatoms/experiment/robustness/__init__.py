"""Sweeps over architecture and analysis, which ask in how many settings each claim holds."""
