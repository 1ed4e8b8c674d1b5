"""Synergy between input and memory, in recurrent agents on a delayed-cue gate."""
