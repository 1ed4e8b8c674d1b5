"""The compiled simulator: its state, spawning, motion and rays. `arena.engine` runs episodes with it."""
