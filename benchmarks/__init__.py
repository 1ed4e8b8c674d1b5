"""Speed and memory, measured side by side with peers. Run one with `python -m benchmarks.NAME`."""
