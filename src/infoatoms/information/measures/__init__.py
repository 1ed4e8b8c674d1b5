"""The measures, the lattice, and their exact values for the rows given."""
