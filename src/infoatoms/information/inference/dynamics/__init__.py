"""How pairs of units interact over time: ΦID, against uncoupled units."""
