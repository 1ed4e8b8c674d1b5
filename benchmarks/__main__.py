"""Runs every benchmark but `gpu`, each in a process of its own so that none warms or crowds another."""

import os
import subprocess
import sys
from pathlib import Path

WHOLE_RUNS = "pipeline"  # by far the longest, and timed as users run it; the others keep BLAS to one thread

names = [path.stem for path in Path(__file__).parent.glob("*.py") if "\ndef main(" in path.read_text()]
failed = []
for name in [*sorted(set(names) - {WHOLE_RUNS, "gpu"}), WHOLE_RUNS]:
    print(f"\n## {name}", flush=True)
    threads = {} if name == WHOLE_RUNS else {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], env=os.environ | threads).returncode:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
