"""Time and peak memory of `infoatoms pid` on small and large files, beside pandas merely reading them;
and how its time grows with the number of columns.

`python -m benchmarks.pid_command [ROWS]`; the large files need about 1 GB in the temporary folder. Unix only.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.tables import Row, at_most, duration, print_table

SOURCES = 19
WIDTHS, WIDE_ROWS = (4096, 16_384), 500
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


def cost(*arguments: str) -> tuple[float, float]:
    """CPU seconds and peak gigabytes of a fresh Python process."""
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return usage.ru_utime + usage.ru_stime, peak_bytes / 1e9


def compare_widths(folder: Path) -> None:
    """Every column is a source. Four times the columns should take at most four times as long."""
    for name, delimiter, has_header in (("CSV", ",", True), ("Aligned, no header", " ", False)):
        seconds = []
        for width in WIDTHS:
            path, values = folder / "wide.txt", np.random.default_rng(0).normal(size=(WIDE_ROWS, width))
            header = delimiter.join(f"x{index}" for index in range(width)) if has_header else ""
            np.savetxt(path, values, "%.5f" if has_header else "%9.5f", delimiter, header=header, comments="")
            target = "x0" if has_header else "0 --no-header"
            options = f"--sources * --target {target} --sample-subsets 100 --n-surrogates 20"
            seconds.append(
                min(cost("-m", "infoatoms", "pid", str(path), *options.split())[0] for _ in range(2))
            )
        at_most(f"{name}, the time of four times the columns", seconds[1] / seconds[0], 4)


def compare_lengths(folder: Path, large: int) -> Iterator[Row]:
    for n_rows, n_surrogates, rounds in ((1000, 200, 4), (large, 20, 1)):
        for path in write_tables(folder / str(n_rows), n_rows):
            options = f"--sources x* --target label --n-surrogates {n_surrogates}".split()
            programs = {
                "`pid`": ("-m", "infoatoms", "pid", str(path), *options),
                "pandas, reading only": (
                    "-c",
                    f"import pandas; pandas.read_{path.suffix[1:]}({str(path)!r})",
                ),
            }
            row = {"Rows": f"{n_rows:,}", "Format": path.suffix[1:], "Surrogates": str(n_surrogates)}
            for name, arguments in programs.items():
                seconds, peak = min(cost(*arguments) for _ in range(rounds))
                row[name] = f"{duration(seconds)}, {peak:.1f} GB"
            yield row


def main() -> None:
    large = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000
    with tempfile.TemporaryDirectory() as folder:
        print_table(compare_lengths(Path(folder), large), "pid_command")
        compare_widths(Path(folder))


if __name__ == "__main__":
    main()
