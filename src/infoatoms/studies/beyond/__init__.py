"""Studies of the questions that the two papers leave open. Each ends in verdicts of its own."""
