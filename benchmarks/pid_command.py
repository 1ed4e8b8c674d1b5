"""Time and peak memory of `infoatoms pid` on small and large files, beside pandas merely reading them.

`python -m benchmarks.pid_command [ROWS]`; the large files need about 4 GB in the temporary folder. Unix only.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

SOURCES = 19
BLOCK_ROWS = 250_000


def write_tables(stem: Path, n_rows: int) -> list[Path]:
    """Nineteen real columns, and a text label that is the XOR of the first two signs."""
    rng, paths = np.random.default_rng(0), [stem.with_suffix(suffix) for suffix in (".csv", ".parquet")]
    schema = pa.schema([*((f"x{index}", pa.float64()) for index in range(SOURCES)), ("label", pa.string())])
    with (
        pyarrow.csv.CSVWriter(paths[0], schema) as text,
        pyarrow.parquet.ParquetWriter(paths[1], schema) as binary,
    ):
        for start in range(0, n_rows, BLOCK_ROWS):
            values = rng.normal(size=(SOURCES, min(BLOCK_ROWS, n_rows - start))).round(5)
            block = pa.table([*values, np.where(values[0] * values[1] > 0, "same", "other")], schema=schema)
            text.write_table(block)
            binary.write_table(block)
    return paths


def cost(*arguments: str) -> tuple[float, float, float]:
    """CPU seconds, wall seconds and peak gigabytes of a fresh Python process."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - start, peak_bytes / 1e9


def main() -> None:
    large = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000_000
    print("| Rows | Format | Program | CPU (s) | Wall (s) | Peak memory (GB) |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for n_rows, n_surrogates, rounds in ((1000, 200, 4), (large, 20, 1)):
            for path in write_tables(Path(folder) / str(n_rows), n_rows):
                options = f"--sources x* --target label --n-surrogates {n_surrogates}".split()
                programs = {
                    f"infoatoms pid, {n_surrogates} surrogates": (
                        "-m",
                        "infoatoms",
                        "pid",
                        str(path),
                        *options,
                    ),
                    "pandas, reading only": (
                        "-c",
                        f"import pandas; pandas.read_{path.suffix[1:]}({str(path)!r})",
                    ),
                }
                for name, arguments in programs.items():
                    cpu, wall, peak = min(cost(*arguments) for _ in range(rounds))
                    row = f"| {n_rows:,} | {path.suffix[1:]} | {name} | {cpu:.2f} | {wall:.2f} | {peak:.2f} |"
                    print(row, flush=True)


if __name__ == "__main__":
    main()
