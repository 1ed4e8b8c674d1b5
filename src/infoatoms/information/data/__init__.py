"""Users' data as checked tables, symbols, bins, scores and subsets."""
