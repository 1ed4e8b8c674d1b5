"""`infoatoms pid`: the `analyze` family on a user's table."""

import atexit
import gc
import json
from pathlib import Path
from typing import Annotated, Any

import typer

from infoatoms.cli.pid_help import HELP
from infoatoms.cli.questions import answer, choose_question
from infoatoms.errors import InputError
from infoatoms.files import atomic_path, write_csv, write_json
from infoatoms.optional import require

PLOT_SUFFIXES = (".png", ".svg", ".pdf")
OUTPUT_SUFFIXES = (".json", ".csv", *PLOT_SUFFIXES)
EVERY_SOURCE = ("all", "full")  # params.yaml and the metrics say "full"
_MOST_LISTED = 40


def _option(name: str, metavar: str) -> Any:
    return typer.Option(metavar=metavar, help=HELP[name])


def _flag(name: str, spelling: str | None = None) -> Any:
    return typer.Option(spelling or f"--{name.replace('_', '-')}", help=HELP[name])


def pid(
    file: Annotated[Path, typer.Argument(help="A text, Excel, Parquet, NumPy, MATLAB or HDF5 file.")],
    sources: Annotated[list[str], _option("sources", "GLOB")],
    target: Annotated[list[str] | None, _option("target", "GLOB")] = None,
    episodes: Annotated[str | None, _option("episodes", "COLUMN")] = None,
    order: Annotated[str | None, _option("order", "N|all")] = None,
    measure: Annotated[str | None, _option("measure", "NAME")] = None,
    bins: Annotated[int | None, _option("bins", "N")] = None,
    method: Annotated[str | None, _option("method", "NAME")] = None,
    edges: Annotated[str | None, _option("edges", "A,B,...")] = None,
    target_bins: Annotated[int | None, _option("target_bins", "N")] = None,
    target_edges: Annotated[str | None, _option("target_edges", "A,B,...")] = None,
    discrete: Annotated[bool, _flag("discrete")] = False,
    sample_subsets: Annotated[int | None, _option("sample_subsets", "N")] = None,
    surrogates: Annotated[str | None, _option("surrogates", "NAME")] = None,
    n_surrogates: Annotated[int | None, _option("n_surrogates", "N")] = None,
    interval: Annotated[float | None, _option("interval", "LEVEL")] = None,
    seed: Annotated[int, _option("seed", "N")] = 0,
    device: Annotated[str | None, _option("device", "NAME")] = None,
    labels: Annotated[list[str] | None, _option("labels", "GLOB")] = None,
    drop_missing: Annotated[bool, _flag("drop_missing")] = False,
    decimal: Annotated[str | None, _option("decimal", "MARK")] = None,
    encoding: Annotated[str, _option("encoding", "NAME")] = "utf-8",
    header: Annotated[bool | None, _flag("header", "--header/--no-header")] = None,
    row_names: Annotated[bool, _flag("row_names")] = False,
    sheet: Annotated[str | None, _option("sheet", "NAME")] = None,
    dim_order: Annotated[str | None, _option("dim_order", "AXES")] = None,
    as_json: Annotated[bool, _flag("as_json", "--json")] = False,
    out: Annotated[list[Path] | None, _option("out", "FILE")] = None,
    subsets_out: Annotated[Path | None, _option("subsets_out", "FILE")] = None,
    significant: Annotated[str | None, _option("significant", "QUANTITY")] = None,
    per: Annotated[str | None, _option("per", "NAME")] = None,
    control: Annotated[str | None, _option("control", "NAME")] = None,
    given: Annotated[list[str] | None, _option("given", "GLOB")] = None,
    lag: Annotated[int | None, _option("lag", "N")] = None,
    compare_with: Annotated[list[str] | None, _option("compare_with", "GLOB")] = None,
    over_time: Annotated[bool, _flag("over_time")] = False,
    correction: Annotated[str | None, _option("correction", "NAME")] = None,
    dynamics: Annotated[bool, _flag("dynamics")] = False,
    interactions: Annotated[bool, _flag("interactions")] = False,
    search: Annotated[int | None, _option("search", "N")] = None,
    by: Annotated[str | None, _option("by", "NAME")] = None,
) -> None:
    """Estimate synergy and redundancy among the columns of your own table.

    Each row is a sample. For example: infoatoms pid activations.csv --sources 'unit_*' --target label
    """
    _check_outputs(file, out or [], subsets_out)
    flags = {"--compare-with": compare_with, "--over-time": over_time, "--dynamics": dynamics}
    flags |= {"--interactions": interactions, "--search": search is not None}
    question = choose_question(flags, bool(target))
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
    if as_json:
        typer.echo(json.dumps(numbers, indent=2))
    else:
        _show(result, significant, found)
    for path in out or []:
        _write(result, numbers, path)
    if subsets_out:
        write_csv(subsets_out, _with_names_joined(_each_subset(result)) if found is None else found)


def _show(result: Any, quantity: str | None, found: Any) -> None:
    typer.echo(result)
    if found is not None:
        typer.echo(f"\nSignificant {quantity}: {len(found):,}")
        if len(found):
            typer.echo(found.to_string(index=False, max_rows=_MOST_LISTED, float_format="{:.4g}".format))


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
        if path.suffix.lower() in PLOT_SUFFIXES:
            require(f"Drawing {path}", "matplotlib")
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
