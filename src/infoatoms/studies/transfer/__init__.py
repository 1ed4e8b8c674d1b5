"""Transfer between two tasks in both directions, with performance on both afterwards."""
