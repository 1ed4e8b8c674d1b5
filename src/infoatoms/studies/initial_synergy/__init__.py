"""Whether the synergy that an agent starts with predicts how fast it learns."""
