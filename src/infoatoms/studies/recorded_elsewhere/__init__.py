"""Activations made elsewhere, as files whose names give their seed, condition and step."""
