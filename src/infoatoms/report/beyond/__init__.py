"""Figures of the studies that go beyond the papers."""
