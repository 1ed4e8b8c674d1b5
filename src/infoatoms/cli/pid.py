"""`infoatoms pid`: the `analyze` family on a user's table."""

import atexit
import gc
import json
from pathlib import Path
from typing import Annotated, Any

import typer

from infoatoms.cli.questions import answer, choose_question
from infoatoms.errors import InputError
from infoatoms.files import atomic_path, write_csv, write_json

OUTPUT_SUFFIXES = (".json", ".csv", ".png", ".svg", ".pdf")
EVERY_SOURCE = ("all", "full")  # params.yaml and the metrics say "full"
_MOST_LISTED = 40


def _option(metavar: str, help_text: str) -> Any:
    return typer.Option(metavar=metavar, help=help_text)


def _question(help_text: str, *flag: str, metavar: str | None = None) -> Any:
    return typer.Option(*flag, metavar=metavar, help=help_text, rich_help_panel="Further questions")


def pid(
    file: Annotated[Path, typer.Argument(help="A text, Excel, Parquet, NumPy, MATLAB or HDF5 file.")],
    sources: Annotated[list[str], _option("GLOB", "Source columns: names, globs or numbers from 0.")],
    target: Annotated[list[str] | None, _option("GLOB", "Target columns; several are one variable.")] = None,
    episodes: Annotated[str | None, _option("COLUMN", "Episode ids. Default: episode_id, if any.")] = None,
    order: Annotated[str | None, _option("N|all", "How many sources go together. Default: 2.")] = None,
    measure: Annotated[
        str | None, _option("NAME", "imin (default), mmi, broja, ccs, sx or gaussian.")
    ] = None,
    bins: Annotated[int | None, _option("N", "Bins for each source. Default: chosen from the data.")] = None,
    method: Annotated[str | None, _option("NAME", "How bins are placed: quantile or uniform.")] = None,
    edges: Annotated[str | None, _option("A,B,...", "The sources' bin edges, right-closed.")] = None,
    target_bins: Annotated[int | None, _option("N", "Bins for each target column.")] = None,
    target_edges: Annotated[str | None, _option("A,B,...", "The target's bin edges.")] = None,
    discrete: Annotated[bool, typer.Option("--discrete", help="Values are symbols: bin nothing.")] = False,
    sample_subsets: Annotated[int | None, _option("N", "Average over this many random subsets.")] = None,
    surrogates: Annotated[
        str | None, _option("NAME", "permutation, shift, circular, blocks or episode.")
    ] = None,
    n_surrogates: Annotated[int | None, _option("N", "Surrogates behind each test. Default: 200.")] = None,
    interval: Annotated[float | None, _option("LEVEL", "Add intervals at a level such as 0.95.")] = None,
    seed: Annotated[int, _option("N", "Seeds the surrogates.")] = 0,
    device: Annotated[str | None, _option("NAME", "A GPU to count on, such as cuda or cuda:1.")] = None,
    labels: Annotated[list[str] | None, _option("GLOB", "Columns of categories, taken as written.")] = None,
    drop_missing: Annotated[
        bool, typer.Option("--drop-missing", help="Leave out rows with missing values, and say how many.")
    ] = False,
    decimal: Annotated[str | None, _option("MARK", "The decimal mark, if the file leaves it open.")] = None,
    encoding: Annotated[str, _option("NAME", "The encoding of a text file.")] = "utf-8",
    header: Annotated[
        bool | None,
        typer.Option("--header/--no-header", help="Whether a row names the columns, if in doubt."),
    ] = None,
    row_names: Annotated[
        bool, typer.Option("--row-names", help="The header has no name for the first column.")
    ] = False,
    sheet: Annotated[str | None, _option("NAME", "The sheet of a workbook.")] = None,
    dim_order: Annotated[
        str | None, _option("AXES", "The arrays' axes, such as ps: s samples, p columns, r repeated trials.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")] = False,
    out: Annotated[
        list[Path] | None,
        _option("FILE", "Also write .json, .csv, or a plot (.png, .svg, .pdf). Repeatable."),
    ] = None,
    subsets_out: Annotated[Path | None, _option("FILE", "Also write a CSV with a row per subset.")] = None,
    significant: Annotated[str | None, _question("List what has any of this.", metavar="QUANTITY")] = None,
    per: Annotated[str | None, _question("List each subset (default) or unit.", metavar="NAME")] = None,
    control: Annotated[
        str | None, _question("Of false finds: fdr (default) or fwer.", metavar="NAME")
    ] = None,
    given: Annotated[list[str] | None, _question("Columns to condition on.", metavar="GLOB")] = None,
    lag: Annotated[int | None, _question("Take the target this many rows later.", metavar="N")] = None,
    compare_with: Annotated[
        list[str] | None, _question("Other sources, to subtract.", metavar="GLOB")
    ] = None,
    over_time: Annotated[bool, _question("At each step of the episodes, as trials.", "--over-time")] = False,
    correction: Annotated[str | None, _question("Across time: maximum or cluster.", metavar="NAME")] = None,
    dynamics: Annotated[bool, _question("How pairs interact over time (PhiID).", "--dynamics")] = False,
    interactions: Annotated[
        bool, _question("O-information of triplets, or --order.", "--interactions")
    ] = False,
    search: Annotated[int | None, _question("Find the best group of this size.", metavar="N")] = None,
    by: Annotated[str | None, _question("What to search for: synergy or redundancy.", metavar="NAME")] = None,
) -> None:
    """Estimate synergy and redundancy among the columns of your own table."""
    _check_outputs(file, out or [], subsets_out)
    flags = {"--compare-with": compare_with, "--over-time": over_time, "--dynamics": dynamics}
    question = choose_question(
        flags | {"--interactions": interactions, "--search": search is not None}, bool(target)
    )
    listing = {name: value for name, value in {"per": per, "control": control}.items() if value}
    _check_listing(question, significant, listing, subsets_out)
    if order is not None and order not in EVERY_SOURCE and not order.isdecimal():
        raise InputError(f"--order is a whole number or 'all', not {order!r}.")
    settings: dict[str, Any] = {
        "measure": measure,
        "bins": bins,
        "method": method,
        "edges": _numbers(edges),
        "target_bins": target_bins,
        "target_edges": _numbers(target_edges),
        "discrete": discrete,
        "sample_subsets": sample_subsets,
        "surrogates": surrogates,
        "n_surrogates": n_surrogates,
        "interval": interval,
        "seed": seed,
        "device": device,
        "lag": lag,
        "correction": correction,
        "size": search,
        "by": by,
    }
    settings = {name: value for name, value in settings.items() if value is not None}
    if order is not None:
        settings["order"] = None if order in EVERY_SOURCE else int(order)
    _collect_garbage_rarely()
    from infoatoms.recordings import TableOptions, read_table

    options = TableOptions(
        sources,
        target or (),
        episodes,
        labels or (),
        drop_missing,
        decimal,
        encoding,
        header,
        row_names,
        sheet,
        dim_order,
        given or (),
        compare_with or (),
    )
    table = read_table(file, options)
    for note in table.notes:
        typer.echo(f"Note: {note}", err=True)
    result = answer(question, table, settings)
    found = None if significant is None else _with_names_joined(result.significant(significant, **listing))
    numbers = result.to_dict() | ({"sources": list(result.sources)} if question == "--search" else {})
    numbers |= {} if found is None else {"significant": found.to_dict("records")}
    typer.echo(json.dumps(numbers, indent=2) if as_json else result)
    if found is not None and not as_json:
        typer.echo(f"\nSignificant {significant}: {len(found):,}")
        if len(found):
            typer.echo(found.to_string(index=False, max_rows=_MOST_LISTED, float_format="{:.4g}".format))
    for path in out or []:
        _write(result, numbers, path)
    if subsets_out:
        write_csv(subsets_out, _with_names_joined(_each_subset(result)) if found is None else found)


def _each_subset(result: Any) -> Any:
    return result.subsets_frame() if hasattr(result, "subsets_frame") else result.corrected.to_frame()


def _check_listing(question: str, significant: str | None, listing: dict, subsets_out: Path | None) -> None:
    if listing and (significant is None or question == "--over-time"):
        raise InputError("--per and --control apply only with --significant, and not with --over-time.")
    if question in ("--compare-with", "--search") and (significant or subsets_out):
        raise InputError(f"{question} has no subsets to list. Leave out --significant and --subsets-out.")
    if question == "--over-time" and subsets_out and not significant:
        raise InputError("With --over-time, --out FILE.csv has a row for each time. Leave out --subsets-out.")


def _with_names_joined(frame: Any) -> Any:
    if "sources" not in frame:
        return frame
    return frame.assign(sources=[" & ".join(map(str, sources)) for sources in frame["sources"]])


def _collect_garbage_rarely() -> None:
    """On a small file, a quarter of the time would go on scanning the objects that imports create."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def _check_outputs(file: Path, out: list[Path], subsets_out: Path | None) -> None:
    for path in out:
        if path.suffix.lower() not in OUTPUT_SUFFIXES:
            raise InputError(f"--out {path} must end in one of {', '.join(OUTPUT_SUFFIXES)}.")
    for path in filter(None, [*out, subsets_out]):
        if path.exists() and file.exists() and path.samefile(file):
            raise InputError(f"Writing to {path} would overwrite your data. Choose another name.")
    if subsets_out and subsets_out.resolve() in map(Path.resolve, out):
        raise InputError(f"--out and --subsets-out both name {subsets_out}. Choose two names.")


def _numbers(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in text.split(",")]
    except ValueError as error:
        raise InputError(
            f"Give edges as numbers with commas between, as in 0,2.5,5; not {text!r}."
        ) from error


def _write(result: Any, numbers: dict[str, Any], path: Path) -> None:
    if path.suffix.lower() == ".json":
        write_json(path, numbers)
    elif path.suffix.lower() == ".csv":
        write_csv(path, _with_names_joined(result.to_frame()))
    else:
        import matplotlib.pyplot as plt

        from infoatoms.information import Analysis
        from infoatoms.report.plots import plot_analysis

        plt.switch_backend("agg")
        figure = plot_analysis(result) if isinstance(result, Analysis) else result.plot()
        with atomic_path(path) as scratch:
            figure.savefig(scratch, dpi=150)
        plt.close(figure)
