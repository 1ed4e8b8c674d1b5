"""Writes stored verdicts into Markdown pages: `python -m infoatoms.report.markdown RESULTS PAGE...`.

In a page, whatever stands between `<!-- KIND: NAMES -->` and `<!-- end -->` is replaced. The kind is `tally`
or `claims`, for families or single claims, or `sweep`, for groups of a sweep.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import typer

from infoatoms.errors import InputError
from infoatoms.experiment.robustness.stored import SHARES, GroupResults
from infoatoms.files import atomic_path
from infoatoms.report import wording
from infoatoms.report.wording import METHODS, Entry

BLOCK = re.compile(r"^<!-- (tally|claims|sweep): ([^\n]+?) -->\n(?:(?!^<!-- ).)*?^<!-- end -->$", re.M | re.S)


def fill_pages(results: Path, pages: list[Path]) -> None:
    """Rewrite the marked tables of each page from a results folder."""
    if not (results / "claims.json").is_file():
        sys.exit(f"{results} has no claims.json. Name the results folder of a lab that has been run.")
    entries = json.loads((results / "claims.json").read_bytes())
    if not all("least_favourable" in entry for entry in entries):
        sys.exit(f"The verdicts in {results} are an earlier version's. Run `infoatoms report` first.")
    for page in pages:
        if not page.is_file() or not BLOCK.search(text := page.read_text(encoding="utf-8")):
            sys.exit(
                f"{page} is no page with a marked table, such as `<!-- claims: NAME -->` to `<!-- end -->`."
            )
        with atomic_path(page) as scratch:
            scratch.write_text(BLOCK.sub(partial(_filled, results, entries, page), text), encoding="utf-8")


def _filled(results: Path, entries: Sequence[Entry], page: Path, block: re.Match[str]) -> str:
    kind, names = block[1], [name.strip() for name in block[2].split(",")]
    try:
        if kind == "sweep":
            content = "\n\n".join(_shares(results / "sweep" / name) for name in names)
        else:
            content = {"tally": _tally, "claims": _claims}[kind](_chosen(entries, names))
    except InputError as error:
        print(f"{page}: LEFT AS IT WAS, {kind}: {block[2]} ({error})")
        return block[0]
    print(f"{page}: wrote {kind}: {block[2]}")
    return f"<!-- {kind}: {block[2]} -->\n{content}\n\n<!-- end -->"


def _chosen(entries: Sequence[Entry], names: Sequence[str]) -> list[Entry]:
    chosen = []
    for name in names:
        if not (found := [entry for entry in entries if name in (entry["family"], entry["name"])]):
            raise InputError(f"no family or claim is called {name}")
        chosen += found
    for entry in chosen:
        if not entry["has_data"]:
            raise InputError(entry["reason"])
    return chosen


def _tally(entries: Sequence[Entry]) -> str:
    rows = [[METHODS[key], *counts.values()] for key, counts in wording.tally(entries).items()]
    return (
        f"{wording.answer(entries)}\n\n{_table(['', *map(str.capitalize, wording.VERDICT_MEANINGS)], rows)}"
    )


def _claims(entries: Sequence[Entry]) -> str:
    rows = [
        [
            (entry["says"] or entry["name"]).removesuffix("."),
            f"{entry['unit']}; {wording.expectation(entry)}",
            entry["n_seeds"] or "",
            *(_cell(entry, prefix) for prefix in METHODS),
        ]
        for entry in entries
    ]
    return _table(["Claim", "Unit; prediction", "Seeds", *METHODS.values()], rows)


def _cell(entry: Entry, prefix: str) -> str:
    result = wording.result_of(entry, prefix)
    if prefix and not entry["controls"]:
        return "no control applies"
    if result["effect"] is None:
        return f"{result['verdict']}: {result['reason']}"
    verdict = f"**{result['verdict']}**" if result["verdict"] == wording.CONTRADICTED else result["verdict"]
    notes = list(filter(None, [result["reason"], *(phrase for phrase, _ in wording.forced(entry, prefix))]))
    return f"{verdict}, {wording.estimate(result)}" + (f" ({'; '.join(notes)})" if notes else "")


def _shares(folder: Path) -> str:
    if not (folder / SHARES).is_file():
        raise InputError(f"{folder.name} has not been swept")
    table = (
        GroupResults(folder).overview().map(lambda cell: f"{cell:.0%}" if isinstance(cell, float) else cell)
    )
    table["claim"] = "`" + table["claim"] + "`"
    return _table([name.capitalize() for name in table], table.to_numpy().tolist())


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        texts = (re.sub(r"([\\|]|<(?! ))", r"\\\1", " ".join(str(cell).split())) for cell in cells)
        return f"| {' | '.join(texts)} |"

    return "\n".join([line(head), "|---" * len(head) + "|", *map(line, rows)])


if __name__ == "__main__":
    typer.run(fill_pages)
