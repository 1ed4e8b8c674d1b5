"""Writes stored results into Markdown pages: `python -m infoatoms.report.markdown RESULTS PAGE...`.

In a page, whatever stands between `<!-- KIND: NAMES -->` and `<!-- end -->` is replaced. The kinds are:

- `claims` and `tally`: the verdicts on families or single claims, and how many there are of each;
- `sweep`: for groups of a sweep, the share of settings with each verdict;
- `table`: any table of the report, as `STUDY/NAME` for `results/STUDY/figures/NAME.csv`. The tables of one
  name from several studies are stacked.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
import typer

from infoatoms.errors import InputError
from infoatoms.experiment.robustness.stored import SHARES, GroupResults
from infoatoms.experiment.sealed import verified_seal
from infoatoms.files import atomic_path
from infoatoms.report import wording
from infoatoms.report.sections import saved_items
from infoatoms.report.wording import METHODS, Entry

BLOCK = re.compile(r"^<!-- (\w+): ([^\n]+?) -->\n(?:(?!^<!-- ).)*?^<!-- end -->$", re.M | re.S)


def markdown_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table whose cells stay text, whatever they hold."""

    def line(cells: Sequence[object]) -> str:
        texts = (re.sub(r"([\\|]|<(?! ))", r"\\\1", " ".join(str(cell).split())) for cell in cells)
        return f"| {' | '.join(texts)} |"

    return "\n".join([line(head), "|---" * len(head) + "|", *map(line, rows)])


def rewrite_blocks(page: Path, fill: Callable[[str, list[str]], str | None]) -> None:
    """Replace each marked block of a page by `fill(kind, names)`, or leave it if that is None."""

    def rewritten(block: re.Match[str]) -> str:
        content = fill(block[1], [name.strip() for name in block[2].split(",")])
        return block[0] if content is None else f"<!-- {block[1]}: {block[2]} -->\n{content}\n\n<!-- end -->"

    text = BLOCK.sub(rewritten, page.read_text(encoding="utf-8"))
    with atomic_path(page) as scratch:
        scratch.write_text(text, encoding="utf-8")


def fill_pages(results: Path, pages: list[Path]) -> None:
    """Rewrite the marked tables of each page from a results folder."""
    if not (results / "claims.json").is_file():
        sys.exit(f"{results} has no claims.json. Name the results folder of a lab that has been run.")
    entries = json.loads((results / "claims.json").read_bytes())
    if not all("least_favourable" in entry for entry in entries):
        sys.exit(f"The verdicts in {results} are an earlier version's. Run `infoatoms report` first.")
    for page in pages:
        if not page.is_file() or not BLOCK.search(page.read_text(encoding="utf-8")):
            sys.exit(
                f"{page} is no page with a marked table, such as `<!-- claims: NAME -->` to `<!-- end -->`."
            )
        rewrite_blocks(page, partial(_fill, results, entries, page))


def _fill(results: Path, entries: Sequence[Entry], page: Path, kind: str, names: list[str]) -> str | None:
    block = f"{kind}: {', '.join(names)}"
    try:
        content = _content(results, entries, kind, names)
    except InputError as error:
        print(f"{page}: LEFT AS IT WAS, {block} ({error})")
        return None
    print(f"{page}: wrote {block}")
    return content


def _content(results: Path, entries: Sequence[Entry], kind: str, names: list[str]) -> str:
    match kind:
        case "tally":
            return _tally(_chosen(entries, names))
        case "claims":
            return _claims(_chosen(entries, names))
        case "sweep":
            return "\n\n".join(_shares(results / "sweep" / name) for name in names)
        case "table":
            return _saved_tables(results, names)
    raise InputError("the kinds are tally, claims, sweep and table")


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
    head = ["", *map(str.capitalize, wording.VERDICT_MEANINGS)]
    return f"{wording.answer(entries)}\n\n{markdown_table(head, rows)}"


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
    return markdown_table(["Claim", "Unit; prediction", "Seeds", *METHODS.values()], rows)


def _cell(entry: Entry, prefix: str) -> str:
    result = wording.result_of(entry, prefix)
    if prefix and not entry["controls"]:
        return "no control applies"
    if result["effect"] is None:
        return f"{result['verdict']}: {result['reason']}"
    verdict = f"**{result['verdict']}**" if result["verdict"] == wording.CONTRADICTED else result["verdict"]
    notes = [result["reason"], *(phrase for phrase, _ in wording.by_construction(entry, prefix))]
    remark = f" ({'; '.join(filter(None, notes))})" if any(notes) else ""
    return f"{verdict}, {wording.estimate(result)}{remark}"


def _shares(folder: Path) -> str:
    if not (folder / SHARES).is_file():
        raise InputError(f"{folder.name} has not been swept")
    table = (
        GroupResults(folder).overview().map(lambda cell: f"{cell:.0%}" if isinstance(cell, float) else cell)
    )
    table["claim"] = "`" + table["claim"] + "`"
    return markdown_table([name.capitalize() for name in table], table.to_numpy().tolist())


def _saved_tables(results: Path, addresses: Sequence[str]) -> str:
    by_name: dict[str, dict[str, pd.DataFrame]] = {}
    for address in addresses:
        study, _, name = address.partition("/")
        by_name.setdefault(name, {})[study] = _saved_table(results, study, name)
    return "\n\n".join(map(_stacked, by_name.values()))


def _stacked(by_study: dict[str, pd.DataFrame]) -> str:
    table = pd.concat(by_study).fillna("")
    if len(by_study) > 1:
        table.insert(0, "study", table.index.get_level_values(0), allow_duplicates=True)
    return markdown_table(list(table), table.to_numpy().tolist())


def _saved_table(results: Path, study: str, name: str) -> pd.DataFrame:
    if (verified_seal(results / study) or {}).get("quick"):
        raise InputError(f"{study} has had only a quick run")
    tables = {item.name: item.table for item in saved_items(results / study) if item.table}
    if name not in tables:
        raise InputError(f"{study} has no table called {name}; it has {', '.join(tables) or 'none'}")
    return pd.DataFrame(**tables[name])


if __name__ == "__main__":
    typer.run(fill_pages)
