"""Runs every benchmark, each in a process of its own so that none warms or crowds another."""

import subprocess
import sys
from pathlib import Path

failed = []
for path in sorted(Path(__file__).parent.glob("*.py")):
    if "\ndef main(" in path.read_text() and path.name != "__main__.py":
        print(f"\n## {path.stem}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{path.stem}"]).returncode:
            failed.append(path.stem)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
