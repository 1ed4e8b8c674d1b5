"""What the benchmarks print: tables, which the manual shows too, and targets, which it does not.

With `WRITE_TABLES=1`, a table also replaces the block `<!-- benchmark: NAME -->` of docs/performance.md.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
OURS = "infoatoms"

Row = dict[str, str]


def rounded(value: float) -> str:
    """Two significant figures, or three from 100 up, without an exponent."""
    figures = 3 if value >= 100 else 2
    return f"{float(f'{value:.{figures}g}'):,.10g}"


def duration(seconds: float) -> str:
    return f"{rounded(seconds)} s" if seconds >= 0.1 else f"{rounded(seconds * 1e3)} ms"


def at_least(what: str, measured: float, target: float) -> None:
    _print_target(what, measured, f"at least {target:g}", measured >= target)


def at_most(what: str, measured: float, target: float) -> None:
    _print_target(what, measured, f"at most {target:g}", measured <= target)


def _print_target(what: str, measured: float, target: str, is_met: bool) -> None:
    print(f"{'met' if is_met else 'MISSED'}: {what}: {measured:.3g}, for a target of {target}", flush=True)


def ratios(
    work: str, seconds: Mapping[str, float], targets: Mapping[str, float] | None = None, ours: str = OURS
) -> Row:
    """Our time, and each other contender's as a multiple of it. `targets` holds the least multiples."""
    multiples = {name: value / seconds[ours] for name, value in seconds.items() if name != ours}
    for name, target in (targets or {}).items():
        if name in multiples:
            at_least(f"{work}, times as fast as {name}", multiples[name], target)
    cells = {name: f"{rounded(multiple)}x" for name, multiple in multiples.items()}
    return {"Work": work, ours: duration(seconds[ours])} | cells


def print_table(rows: Iterable[Row], name: str | None = None) -> None:
    """Print rows as Markdown, with a column for every key. `name` is that of the manual's block, if any."""
    # Imported late, since `benchmarks.analyze` also imports this module beside an older release.
    from infoatoms.report.markdown import markdown_table, rewrite_blocks

    rows = list(rows)
    head = list(dict.fromkeys(key for row in rows for key in row))
    table = markdown_table(head, [[row.get(key, "") for key in head] for row in rows])
    print(f"\n{table}\n", flush=True)
    if name and os.environ.get("WRITE_TABLES"):
        rewrite_blocks(PAGE, lambda kind, names: table if (kind, names) == ("benchmark", [name]) else None)
