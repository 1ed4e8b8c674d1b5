"""Tasks as data: arena files read and written, the built-in gates, and the items that they may name."""
